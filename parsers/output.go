package parsers

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// output is the state of a lane's text on its way out.
type output struct {
	pending int // the first byte that has been neither emitted nor removed
	start   int // where the thing that is being read began; text before it is settled

	// quiet means that what lies after from waits for the next word: white space, or in reasoning also calls.
	quiet bool
	// gap means that markup was removed just before from.
	gap bool

	answer, thought emitted
	parked          []parked
}

// emitted is what has been emitted of the answer or of the reasoning.
type emitted struct {
	begun bool // it has had more than white space
	last  byte
}

// parked is a piece of the answer that what follows will decide: its findings count if no prose comes, and otherwise
// its text is prose. One with no text is certain, and only waits its turn.
type parked struct {
	results []result
	text    []byte
	gap     bool
}

// result is a call, a fault, or if it has neither an empty list of calls.
type result struct {
	call  *Call
	fault *Fault
}

func (fs *fieldScanner) emitted() *emitted {
	if fs.thinking {
		return &fs.thought
	}
	return &fs.answer
}

func (fs *fieldScanner) emit(text []byte) {
	kind := Prose
	if fs.thinking {
		kind = Thought
	}
	fs.emitted().last = text[len(text)-1]
	fs.s.emit(Event{Kind: kind, Field: fs.field, Text: text})
}

// flush emits the text before a position.
func (fs *fieldScanner) flush(to int) {
	if from := fs.pending; to > from {
		fs.pending = to
		fs.emit(fs.c.Bytes(from, to))
	}
}

// wholeRunes returns the last position up to the given one that does not divide a character.
func (fs *fieldScanner) wholeRunes(to int) int {
	if to <= fs.pending || fs.prev < utf8.RuneSelf {
		return to
	}
	text := fs.c.Bytes(max(fs.pending, to-utf8.UTFMax+1), to)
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

// takeAsText takes the n bytes at the cursor, of which the first is no white space, as text.
func (fs *fieldScanner) takeAsText(n int) {
	at := fs.c.Pos()
	text := fs.c.Bytes(at, at+n)
	if fs.thinking {
		fs.s.provisional.dropDrafts()
	} else if len(fs.parked) > 0 {
		fs.releaseParked()
	}
	if fs.gap {
		fs.pending += fs.joinText(fs.c.Bytes(fs.pending, at+1))
	}
	fs.quiet, fs.gap, fs.atStart, fs.afterCall, fs.turnEnded = false, false, false, false, false
	opensJSON := !fs.thinking && fs.lastNonBlank == 0 && fs.jsonDepth == 0 && fs.fence == 0 && (text[0] == '{' || text[0] == '[')
	fs.emitted().begun = true
	for _, b := range text {
		fs.observe(b)
	}
	if opensJSON {
		fs.jsonDepth = 1
	}
	fs.c.MoveTo(at + n)
}

var noSpaceBefore = cursor.NewSet(".,;:!?)")

// joinText joins text to what was said before the markup in between, so that one word break is left. It returns how
// much of the white space at the start of text is to go.
func (fs *fieldScanner) joinText(text []byte) int {
	words := bytes.TrimLeft(text, " \t\r\n")
	space, last := text[:len(text)-len(words)], fs.emitted().last
	switch {
	case last == 0, last == '\n', cursor.Blanks[last] && bytes.IndexByte(space, '\n') < 0:
		return len(space)
	case len(space) == 0 && !noSpaceBefore[words[0]]:
		fs.emit([]byte{' '})
	}
	return 0
}

// hold emits the text before what is being read, and holds what follows until the next word.
func (fs *fieldScanner) hold() {
	if !fs.quiet {
		fs.flush(fs.start)
	}
	fs.quiet, fs.atStart, fs.turnEnded = true, false, false
	fs.prev, fs.lastNonBlank, fs.indent, fs.ticks, fs.wordAfterTicks = '\n', 0, 0, 0, false
}

// dropMarkup removes what has been read, with anything that waited before it.
func (fs *fieldScanner) dropMarkup() {
	fs.hold()
	fs.pending, fs.gap = fs.c.Pos(), true
}

// dropMarker removes a marker. After a call in reasoning it waits with that call, to be text if the thought goes on.
func (fs *fieldScanner) dropMarker() {
	if fs.thinking && fs.s.provisional.endsInDraft() {
		fs.hold()
	} else {
		fs.dropMarkup()
	}
}

// park sets what has been read aside.
func (fs *fieldScanner) park(results []result) {
	fs.hold()
	fs.parked = append(fs.parked, parked{results, bytes.Clone(fs.c.Bytes(fs.pending, fs.c.Pos())), fs.gap})
	fs.pending, fs.gap = fs.c.Pos(), false
}

// deliver reports a finding that is certain, after any that are parked.
func (fs *fieldScanner) deliver(res result) {
	if !fs.quiet {
		fs.flush(fs.start)
	}
	fs.s.attempted = fs.s.attempted || res.call != nil || res.fault != nil
	if len(fs.parked) == 1 && fs.parked[0].repeats(res.call) {
		fs.parked, fs.gap = nil, true
	}
	if len(fs.parked) > 0 {
		fs.parked = append(fs.parked, parked{results: []result{res}})
	} else {
		fs.report(res)
	}
}

func (p parked) repeats(call *Call) bool {
	return call != nil && call.Origin == Marked && len(p.results) == 1 && p.results[0].call != nil &&
		p.results[0].call.Name == call.Name && callKey(p.results[0].call) == callKey(call)
}

func (fs *fieldScanner) report(res result) {
	s := fs.s
	switch {
	case res.fault != nil:
		s.attempted = true
		s.emit(Event{Kind: Dropped, Fault: res.fault})
	case res.call == nil:
		s.summary.EmptyList = true
	case !s.repeats.Repeats(res.call.Name, res.call.Arguments, res.call.Origin == Unmarked) || s.options.MarkedOnly && res.call.Origin == Marked:
		s.attempted = true
		s.emit(Event{Kind: Called, Call: res.call})
	}
}

// releaseParked emits what is parked as the prose that it has proved to be.
func (fs *fieldScanner) releaseParked() {
	for _, p := range fs.takeParked() {
		if p.text == nil {
			fs.report(p.results[0])
			continue
		}
		if p.gap {
			p.text = p.text[fs.joinText(p.text):]
		}
		fs.emit(p.text)
	}
}

// settleParked reports what is parked, as it has ended the answer. If the reply was cut off, nobody knows that.
func (fs *fieldScanner) settleParked(end End) {
	for _, p := range fs.takeParked() {
		for _, res := range p.results {
			if end == Cut && p.text != nil && res.call != nil {
				res = result{fault: &Fault{Reason: CutOff, Dialect: res.call.Dialect}}
			}
			fs.report(res)
		}
	}
}

func (fs *fieldScanner) takeParked() []parked {
	all := fs.parked
	fs.parked = nil
	return all
}

func callKey(call *Call) string { return canonical.Call(call.Name, call.Arguments) }

// distinct returns each of the calls once.
func distinct(calls []*Call) []*Call {
	if len(calls) == 1 {
		return calls
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(calls, func(call *Call) bool {
		key := callKey(call)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
