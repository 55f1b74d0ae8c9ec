package inspect

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

// span is a stretch of a model's text.
type span struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// kind is what the parser made of a byte. Where several stand between the same two texts, the greatest shows.
type kind uint8

const (
	markup kind = iota
	dropped
	call
	prose
	thought
)

var kindNames = [...]string{markup: "markup", dropped: "dropped", call: "call", prose: "prose", thought: "reasoning"}

// marker finds where a scanner's events stood in its input. The scanner reports no positions, which would cost every stream
// something. But prose and reasoning come out verbatim, so what lies between them is markup.
type marker struct {
	text   []byte
	kinds  []kind
	placed int             // where the last prose or reasoning ended
	gap    kind            // of what has come since
	events []parsers.Event // since the last character was written
}

// mark divides an attempt's content into spans, by parsing it again as the answer to the client's messages.
func mark(a *record.Attempt, messages string) []span {
	m := &marker{text: a.Content[:min(len(a.Content), MaxText)]}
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
	scanner := parsers.NewScanner(options, func(e parsers.Event) {
		e.Text = bytes.Clone(e.Text)
		m.events = append(m.events, e)
	})
	for at := 0; at < len(m.text); {
		_, size := utf8.DecodeRune(m.text[at:])
		scanner.Write(parsers.Content, m.text[at:at+size])
		at += size
		m.place(at)
	}
	scanner.Close(end)
	m.place(len(m.text))
	m.closeGap(len(m.text))
	return m.spans()
}

// place puts the waiting events into the text before written. It looks from the back, since prose such as "Tokyo" may also
// stand in the call before it.
func (m *marker) place(written int) {
	starts := make([]int, len(m.events))
	for i, e := range slices.Backward(m.events) {
		starts[i] = bytes.LastIndex(m.text[m.placed:written], e.Text)
		if starts[i] >= 0 {
			starts[i] += m.placed
			written = starts[i]
		}
	}
	for i, e := range m.events {
		switch {
		case e.Kind == parsers.Called:
			m.gap = call
		case e.Kind == parsers.Dropped && e.Fault.Reason == parsers.Echoed: // it stays in the text
		case e.Kind == parsers.Dropped, e.Kind == parsers.Invented:
			m.gap = max(m.gap, dropped)
		default:
			m.placeText(e, starts[i])
		}
	}
	m.events = m.events[:0]
}

func (m *marker) placeText(e parsers.Event, start int) {
	as := prose
	if e.Kind == parsers.Thought {
		as = thought
	}
	// In "x<<2" the first "<" comes out once the second is written. No marker is short enough to lie between them.
	if skipped := start - m.placed; skipped > 0 && skipped < 3 && bytes.HasPrefix(m.text[m.placed:], e.Text) {
		start = m.placed
	}
	if start >= 0 {
		m.closeGap(start)
		m.placed = start + len(e.Text)
	} else if as == prose && len(bytes.TrimSpace(e.Text)) > 0 {
		start = bytes.Index(m.text, e.Text) // it came as reasoning first, in a block that never closed
	}
	if start >= 0 {
		m.paint(start, start+len(e.Text), as)
	}
}

var styles = reasoning.Styles()

// closeGap paints what lies between the last text and the next. In "</think><tool_call>..." the first tag is no part of
// the call.
func (m *marker) closeGap(end int) {
	if m.gap == markup {
		return
	}
	gap := m.text[m.placed:end]
	for _, style := range styles {
		rest := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(gap), []byte(style.Open)))
		if bytes.HasPrefix(rest, []byte(style.Close)) {
			_, gap, _ = bytes.Cut(gap, []byte(style.Close))
		}
	}
	start := end - len(bytes.TrimLeft(gap, " \t\r\n"))
	m.paint(start, start+len(bytes.Trim(gap, " \t\r\n")), m.gap)
	m.gap = markup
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
