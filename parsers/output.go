package parsers

import (
	"bytes"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// output is the state of a field's text on its way out. Between two readers, each byte is in exactly one place:
//
//	before pending    emitted, dropped as markup, or copied into parked
//	pending to start  text, which goes out with the next flush unless it is held
//	from start on     not yet judged
//
// Nothing overtakes what came before it. So while anything is parked, the answer's text is held and new results queue
// behind it. Only takeAsText ends a hold, and it releases what is parked first.
type output struct {
	pending int // the first byte that has been neither emitted nor dropped
	start   int // where the thing that is being read began
	flow    flow

	answer, thought emitted
	parked          []parked
	leadIn          []byte // dropped markup that leads up to a call
}

// flow says whether pending text may go out.
type flow uint8

const (
	flowing         flow = iota
	held                 // until the next word: white space, or in reasoning also drafts
	heldAfterMarkup      // and markup was dropped just before it, so the next word must be joined to the last
)

func (o *output) holding() bool { return o.flow != flowing }

// emitted is what has been emitted of the answer or of the reasoning.
type emitted struct {
	begun bool // it has had more than white space
	last  byte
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
	if to > fs.pending {
		text := fs.c.Bytes(fs.pending, to)
		fs.pending = to
		fs.emit(text)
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
	if fs.flow == heldAfterMarkup {
		fs.pending += fs.joinText(fs.c.Bytes(fs.pending, at+1))
	}
	fs.flow, fs.atStart, fs.afterCall, fs.turnEnded = flowing, false, false, false
	fs.leadIn = nil
	beginsProseLine := !fs.thinking && fs.lastNonBlank == 0 && fs.jsonDepth == 0 && fs.fence == 0
	opensJSON := beginsProseLine && (text[0] == '{' || text[0] == '[')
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

// joinText joins text to what was emitted before the markup in between, so that one word break is left:
// "One <bos> two" and "One<bos>two" both give "One two". It returns how much of the white space at the start of text
// is to go.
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
	if !fs.holding() {
		fs.flush(fs.start)
		fs.flow = held
	}
	fs.atStart, fs.turnEnded = false, false
	fs.prev, fs.lastNonBlank, fs.indent, fs.ticks, fs.wordAfterTicks = '\n', 0, 0, 0, false
	fs.bullet = noBullet
	fs.setMark("")
}

// dropMarkup removes what has been read, with anything that waited before it.
func (fs *fieldScanner) dropMarkup() {
	fs.hold()
	fs.pending, fs.flow = fs.c.Pos(), heldAfterMarkup
}

// dropMarker removes a marker. After a call in reasoning it waits with that call, to be text if the thought goes on.
func (fs *fieldScanner) dropMarker() {
	if fs.thinking && fs.s.provisional.endsInDraft() {
		fs.hold()
	} else {
		fs.dropMarkup()
	}
}
