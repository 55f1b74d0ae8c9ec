package template

import (
	"errors"
	"strings"
)

// ErrUnknown means that a template writes the sample in a way that fits no shape.
var ErrUnknown = errors.New("the template's syntax is of no known shape")

// longestTurn bounds what is compared. The sample's turn takes a few hundred bytes.
const longestTurn = 8 << 10

// Study is the examination of one template. It renders at most eight conversations.
type Study struct {
	render func(request string) (string, error)
	whole  conversation // the richest that the template takes
	text   string       // what it makes of that
}

// Begin renders a turn with reasoning, prose and two calls. If the template refuses that, it tries one call, then none.
// render returns the prompt that the template makes of a chat request.
func Begin(render func(request string) (string, error)) (s *Study, err error) {
	s = &Study{render: render}
	for _, calls := range [][]Call{fullCalls, fullCalls[:1], nil} {
		s.whole = conversation{thinks: true, speaks: true, calls: calls, results: calls != nil, noTools: calls == nil}
		s.text, err = s.after(s.whole)
		if err == nil {
			break
		}
	}
	return s, err
}

// after returns what a conversation's prompt has after the question, up to the text of the message after the turn.
func (s *Study) after(c conversation) (string, error) {
	c.noTools = s.whole.noTools
	prompt, err := s.render(c.request())
	if err != nil {
		return "", err
	}
	_, text, found := strings.Cut(prompt, question)
	text, _, _ = strings.Cut(text, outcome)
	text, _, _ = strings.Cut(text, followUp)
	if !found || len(text) > longestTurn {
		return "", ErrUnknown
	}
	return text, nil
}

// Rough returns the first turn with the headers on each side of it, which costs no further rendering.
func (s *Study) Rough() Turn { return turnOf(s.text, s.whole.calls) }

// Format is how a template writes a turn.
type Format struct {
	ThinkOpen, ThinkClose string
	// Frames are what else stands around the answer, or after the turn.
	Frames []string
	// Calls is nil if the template writes none, or in no known shape.
	Calls *Calls
	// Turns are what the format was derived from, as a model would write them.
	Turns []Turn
}

// Format renders further conversations and compares them. endOfTurn returns where a token in a text ends the turn, or
// the text's length.
func (s *Study) Format(endOfTurn func(text string) int) (Format, error) {
	opening, err := s.after(conversation{})
	if err != nil {
		return Format{}, err
	}
	plain, err := s.after(conversation{speaks: true})
	if err != nil {
		return Format{}, err
	}
	beforeProse, afterProse, found := strings.Cut(plain, Prose)
	if !found {
		return Format{}, ErrUnknown
	}
	header := commonPrefix(commonPrefix(opening, beforeProse), s.text)
	t := turns{Study: s, header: header, afterProse: afterProse, endOfTurn: endOfTurn}
	var f Format
	text, callsHead := s.text[len(header):], ""
	if len(s.Rough().Calls) > 0 {
		text, callsHead, err = t.readCalls(&f, text)
		if err != nil {
			return Format{}, err
		}
	} else if end := strings.Index(text, Prose); end >= 0 {
		text = text[:end+len(Prose)]
	}
	f.Turns = append(f.Turns, turnOf(text, s.whole.calls))
	f.readProse(header, beforeProse[len(header):], text, callsHead)
	f.Frames = append(f.Frames, firstMarker(afterProse))
	return f, nil
}

func firstMarker(text string) string {
	for _, t := range Tokens(strings.TrimSpace(text)) {
		return t
	}
	return ""
}

// readProse finds what stands around the reasoning and the prose of a turn. answerOpen is what stands before prose alone.
func (f *Format) readProse(header, answerOpen, text, callsHead string) {
	answerOpen = strings.TrimSpace(answerOpen)
	text, _, _ = strings.Cut(text, firstName)
	text = strings.TrimSuffix(text, callsHead)
	text, answerClose, _ := strings.Cut(text, Prose)
	open, closer, thinks := strings.Cut(text, Thought)
	if !thinks {
		f.Frames = []string{answerOpen, strings.TrimSpace(answerClose)}
		return
	}
	open, closer = strings.TrimSpace(open), strings.TrimSpace(closer)
	switch {
	case open == "": // every turn has the block, even an empty one, so its opener was taken for the header
		tokens := Tokens(strings.TrimSpace(header))
		open, answerOpen = strings.Join(tokens[max(len(tokens)-1, 0):], ""), ""
		f.Turns[len(f.Turns)-1].Text = header[strings.LastIndex(header, open):] + f.Turns[len(f.Turns)-1].Text
	case strings.HasPrefix(answerOpen, open), answerOpen == closer:
		answerOpen = ""
	default:
		closer = strings.TrimSpace(strings.TrimSuffix(closer, answerOpen))
	}
	f.ThinkOpen, f.ThinkClose, f.Frames = open, closer, []string{answerOpen, strings.TrimSpace(answerClose)}
}

// turns cuts the model's own turn out of prompts.
type turns struct {
	*Study
	header     string // what comes between the question and the turn
	afterProse string // what comes between prose and the user's next message
	endOfTurn  func(string) int
	answered   bool // the template takes calls only with their results
}

// ofCalls returns a turn of nothing but calls.
func (t *turns) ofCalls(calls []Call) (string, error) {
	text, err := t.after(conversation{calls: calls, results: t.answered})
	if err != nil && !t.answered {
		t.answered = true
		return t.ofCalls(calls)
	}
	if err != nil {
		return "", err
	}
	text = text[len(commonPrefix(text, t.header)):]
	// The header of a result may name the tool too, so the last call is found from the front.
	last := max(strings.Index(text, calls[len(calls)-1].Name), 0)
	tail := text[last:]
	end := strings.Index(tail, firstMarker(t.afterProse))
	switch {
	case !t.answered:
		tail = withoutCommonSuffix(tail, t.afterProse)
	case end > 0:
		tail = tail[:end]
	}
	return text[:last] + tail[:t.endOfTurn(tail)], nil
}

// readCalls derives the format of calls. It returns the whole turn without what follows it, and what begins its calls.
func (t *turns) readCalls(f *Format, whole string) (turn, head string, err error) {
	calls := t.Rough().Calls
	full, err := t.ofCalls(calls)
	if err != nil {
		return "", "", err
	}
	before, _, _ := strings.Cut(whole, firstName)
	head, rest, found := strings.Cut(full, firstName)
	if !found {
		return "", "", ErrUnknown
	}
	head = commonSuffix(before, head)
	_, afterThought, thinks := strings.Cut(before, Thought)
	afterThought = strings.TrimLeft(afterThought, " \n")
	if thinks && strings.HasSuffix(head, afterThought) {
		// Calls without reasoning have an empty block before them, whose closer is no part of their head.
		head = strings.TrimPrefix(afterThought, firstMarker(afterThought))
	}
	full = head + firstName + rest
	bare, err := t.ofCalls(bareCalls[:len(calls)])
	if err != nil {
		return "", "", err
	}
	bareHead, rest, _ := strings.Cut(bare, firstName)
	bare = bareHead[max(len(bareHead)-len(head), 0):] + firstName + rest
	if strings.Contains(head, textStart) { // the arguments come before the name
		bare = bareHead[max(strings.Index(bareHead, firstMarker(head)), 0):] + firstName + rest
	}
	f.Calls, f.Turns = callsOf(full, bare), []Turn{turnOf(full, calls), turnOf(bare, bareCalls)}
	return strings.TrimSuffix(before, head) + full, head, nil
}
