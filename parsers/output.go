package parsers

import (
	"bytes"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// output is the state of a lane's text on its way out.
type output struct {
	from  int // the first byte that has been neither emitted nor removed
	start int // where the thing that is being read began; text before it is settled

	// quiet means that what lies after from waits for the next word: white space, or in reasoning also calls.
	quiet bool
	// gap means that markup was removed just before from.
	gap bool

	answer, thought voice
	parked          []parked
}

// voice is what has been emitted of the answer or of the reasoning.
type voice struct {
	begun bool // it has had more than white space
	last  byte
}

// parked is a piece of the answer that what follows will decide: its findings count if no prose comes, and otherwise
// its text is prose. One with no text is certain, and only waits its turn.
type parked struct {
	findings []finding
	text     []byte
	gap      bool
}

// finding is a call, a fault, or if it has neither an empty list of calls.
type finding struct {
	call  *Call
	fault *Fault
}

func (l *lane) voice() *voice {
	if l.thinking {
		return &l.thought
	}
	return &l.answer
}

func (l *lane) say(text []byte) {
	kind := Prose
	if l.thinking {
		kind = Thought
	}
	l.voice().last = text[len(text)-1]
	l.s.emit(Event{Kind: kind, Field: l.field, Text: text})
}

// flush emits the text before a position.
func (l *lane) flush(to int) {
	if from := l.from; to > from {
		l.from = to
		l.say(l.c.Bytes(from, to))
	}
}

// wholeRunes returns the last position up to the given one that does not divide a character.
func (l *lane) wholeRunes(to int) int {
	if to <= l.from || l.prev < utf8.RuneSelf {
		return to
	}
	text := l.c.Bytes(max(l.from, to-utf8.UTFMax+1), to)
	for i := len(text) - 1; i >= 0; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return to - len(text[i:])
			}
			break
		}
	}
	return to
}

// speak takes the n bytes at the cursor, of which the first is no white space, as text.
func (l *lane) speak(n int) {
	at := l.c.Pos()
	text := l.c.Bytes(at, at+n)
	if l.thinking {
		l.s.drafts = nil
	} else if len(l.parked) > 0 {
		l.releaseParked()
	}
	if l.gap {
		l.from += l.bridge(l.c.Bytes(l.from, at+1))
	}
	l.quiet, l.gap, l.fresh, l.afterCall, l.turnEnded = false, false, false, false, false
	opensJSON := !l.thinking && l.mark == 0 && l.jsonDepth == 0 && l.fence == 0 && (text[0] == '{' || text[0] == '[')
	l.voice().begun = true
	for _, b := range text {
		l.observe(b)
	}
	if opensJSON {
		l.jsonDepth = 1
	}
	l.c.MoveTo(at + n)
}

var noSpaceBefore = cursor.NewSet(".,;:!?)")

// bridge joins text to what was said before the markup in between, so that one word break is left. It returns how
// much of the white space at the start of text is to go.
func (l *lane) bridge(text []byte) int {
	words := bytes.TrimLeft(text, " \t\r\n")
	space, last := text[:len(text)-len(words)], l.voice().last
	switch {
	case last == 0, last == '\n', cursor.Blanks[last] && bytes.IndexByte(space, '\n') < 0:
		return len(space)
	case len(space) == 0 && !noSpaceBefore[words[0]]:
		l.say([]byte{' '})
	}
	return 0
}

// pause emits the text before what is being read, and holds what follows until the next word.
func (l *lane) pause() {
	if !l.quiet {
		l.flush(l.start)
	}
	l.quiet, l.fresh, l.turnEnded = true, false, false
	l.prev, l.mark, l.indent, l.ticks, l.wordAfterTicks = '\n', 0, 0, 0, false
}

// cut removes what has been read, with anything that waited before it.
func (l *lane) cut() {
	l.pause()
	l.from, l.gap = l.c.Pos(), true
}

// remove removes a marker. After a call in reasoning it waits with that call, to be text if the thought goes on.
func (l *lane) remove() {
	if l.thinking && len(l.s.drafts) > 0 {
		l.pause()
	} else {
		l.cut()
	}
}

// park sets what has been read aside.
func (l *lane) park(findings []finding) {
	l.pause()
	l.parked = append(l.parked, parked{findings, bytes.Clone(l.c.Bytes(l.from, l.c.Pos())), l.gap})
	l.from, l.gap = l.c.Pos(), false
}

// deliver reports a finding that is certain, after any that are parked.
func (l *lane) deliver(f finding) {
	if !l.quiet {
		l.flush(l.start)
	}
	l.s.attempted = l.s.attempted || f.call != nil || f.fault != nil
	if len(l.parked) == 1 && l.parked[0].repeats(f.call) {
		l.parked, l.gap = nil, true
	}
	if len(l.parked) > 0 {
		l.parked = append(l.parked, parked{findings: []finding{f}})
	} else {
		l.report(f)
	}
}

func (p parked) repeats(call *Call) bool {
	return call != nil && call.Origin == Marked && len(p.findings) == 1 && p.findings[0].call != nil &&
		p.findings[0].call.Name == call.Name && identity(p.findings[0].call) == identity(call)
}

func (l *lane) report(f finding) {
	s := l.s
	switch {
	case f.fault != nil:
		s.attempted = true
		s.emit(Event{Kind: Dropped, Fault: f.fault})
	case f.call == nil:
		s.summary.EmptyList = true
	case s.ledger.admit(f.call) || s.options.MarkedOnly && f.call.Origin == Marked:
		s.attempted = true
		s.emit(Event{Kind: Called, Call: f.call})
	}
}

// releaseParked emits what is parked as the prose that it has proved to be.
func (l *lane) releaseParked() {
	for _, p := range l.takeParked() {
		if p.text == nil {
			l.report(p.findings[0])
			continue
		}
		if p.gap {
			p.text = p.text[l.bridge(p.text):]
		}
		l.say(p.text)
	}
}

// settleParked reports what is parked, as it has ended the answer. If the reply was cut off, nobody knows that.
func (l *lane) settleParked(end End) {
	for _, p := range l.takeParked() {
		for _, f := range p.findings {
			if end == Cut && p.text != nil && f.call != nil {
				f = finding{fault: &Fault{Reason: CutOff, Dialect: f.call.Dialect}}
			}
			l.report(f)
		}
	}
}

func (l *lane) takeParked() []parked {
	all := l.parked
	l.parked = nil
	return all
}
