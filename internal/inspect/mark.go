package inspect

import (
	"bytes"
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/parsers"
)

// span is a stretch of a model's text.
type span struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// kind is what the parser made of a byte.
type kind uint8

const (
	markup kind = iota
	dropped
	call   // one that the client got
	flawed // one that it got, which fits no offered tool
	unsent // one that it has not got, although nothing was wrong with it
	prose
	thought
)

var kindNames = [...]string{
	markup: "markup", dropped: "dropped", call: "call", flawed: "flawed", unsent: "unsent", prose: "prose", thought: "reasoning",
}

// marker paints each byte of a text with what a scanner's events made of it. An event says where a call begins but not where
// its markup ends, so a call or a fault reaches up to the next text.
type marker struct {
	text  []byte
	kinds []kind
	calls []callStart
	judge func(*parsers.Call) kind
}

// callStart is where a call begins, or markup that was dropped.
type callStart struct {
	at int
	as kind
}

// mark divides an attempt's content into spans, by parsing it again as the answer to the client's messages. judge says
// what became of each call.
func mark(a *record.Attempt, messages string, judge func(*parsers.Call) kind) []span {
	m := &marker{text: a.Content[:min(len(a.Content), MaxText)], judge: judge}
	m.kinds = make([]kind, len(m.text))
	options, end := a.Reading, parsers.Stopped
	if a.Finish == chat.Length || a.Failure != nil || a.End == 0 {
		end = parsers.Cut
	}
	options.History = parsers.NewHistory((&chat.Request{Messages: messages}).GivenTexts)
	options.ThinkOpen = options.ThinkOpen && len(a.Reasoning) == 0
	if a.Whole != nil && *a.Whole && len(a.Reasoning) == 0 { // a closing tag without an opener was understood
		options.ThinkOpen = options.ThinkOpen || parsers.Parse(options, "", string(m.text), end, func(parsers.Event) {}).Preopened
	}
	scanner := parsers.NewScanner(options, m.note)
	scanner.Write(parsers.Content, m.text)
	scanner.Close(end)
	m.paintCalls()
	return m.spans()
}

func (m *marker) note(e parsers.Event) {
	switch {
	case e.Kind == parsers.Called:
		m.calls = append(m.calls, callStart{e.Offset, m.judge(e.Call)})
	case e.Kind == parsers.Dropped && e.Fault.Reason == parsers.Echoed: // it stays in the text
	case e.Kind == parsers.Dropped, e.Kind == parsers.Invented:
		m.calls = append(m.calls, callStart{e.Offset, dropped})
	case !bytes.HasPrefix(m.text[e.Offset:], e.Text): // a space in the place of markup
	case e.Kind == parsers.Thought:
		m.paint(e.Offset, e.Offset+len(e.Text), thought)
	default:
		m.paint(e.Offset, e.Offset+len(e.Text), prose)
	}
}

// paintCalls paints from the start of each call to the next call or text, without the white space before that.
func (m *marker) paintCalls() {
	slices.SortStableFunc(m.calls, func(a, b callStart) int { return a.at - b.at })
	for _, start := range slices.Backward(m.calls) {
		end := start.at
		for end < len(m.text) && m.kinds[end] == markup {
			end++
		}
		if sameFollows := end < len(m.text) && m.kinds[end] == start.as; !sameFollows {
			end = start.at + len(bytes.TrimRight(m.text[start.at:end], " \t\r\n"))
		}
		m.paint(start.at, end, start.as)
	}
}

func (m *marker) paint(from, to int, as kind) {
	for i := from; i < to; i++ {
		m.kinds[i] = as
	}
}

func (m *marker) spans() (spans []span) {
	start := 0
	for end := 1; end <= len(m.text); end++ {
		if end == len(m.text) || m.kinds[end] != m.kinds[start] {
			spans, start = append(spans, span{kindNames[m.kinds[start]], string(m.text[start:end])}), end
		}
	}
	return spans
}
