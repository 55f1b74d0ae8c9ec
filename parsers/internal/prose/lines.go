package prose

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// Ending says how a line, or as much of it as has come, ends.
type Ending uint8

// The endings. Each stands for the signs of any script.
const (
	Open Ending = iota // with no sign that ends a sentence
	Stop
	Colon
	Question
)

const (
	stops     = ".!。．！｡…।॥۔።։"
	colons    = ":：﹕︓፦"
	questions = "?？؟﹖⁇⁈⁉፧\u037e"
)

// EndingOf returns how a line ends, white space, emphasis, closing quotes and emoji aside: **Shall I?** 🙂 is a question.
func EndingOf(line []byte) Ending {
	line = bytes.TrimRightFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`*_"'“」』`, r) ||
			unicode.In(r, unicode.Pf, unicode.So, unicode.Cf, unicode.Variation_Selector)
	})
	last, _ := utf8.DecodeLastRune(line)
	before, _ := utf8.DecodeLastRune(bytes.TrimRight(line, "!)）"))
	switch {
	case strings.ContainsRune(questions, before):
		return Question
	case strings.ContainsRune(colons, last):
		return Colon
	case strings.ContainsRune(stops, before), strings.ContainsRune(stops, last):
		return Stop
	}
	return Open
}

// Introduces reports whether a line that ends so leads up to something that is shown.
func (e Ending) Introduces() bool { return e == Colon || e == Question }

// line is what is remembered of a line. It is read only when something may begin, so that prose costs little.
type line struct {
	tail  uint64 // its last bytes that are no blanks, the latest lowest
	first byte
}

// withByte returns the tail of a line after one more byte. Where blanks fall cannot be foreseen, so it has no branch.
func withByte(tail uint64, b byte) uint64 {
	return tail<<(inTail[b].width&63) | uint64(inTail[b].value)
}

var inTail = func() (table [256]struct{ width, value byte }) {
	for b := range table {
		if !cursor.Blanks[b] {
			table[b].width, table[b].value = 8, max(byte(b), 1)
		}
	}
	return table
}()

func (l line) ending() Ending {
	var last [8]byte
	binary.BigEndian.PutUint64(last[:], l.tail)
	return EndingOf(last[:])
}

// lines is what is remembered of the lines since the last markup.
type lines struct {
	this, above line // above is the last one that was not blank
	intro       line // the last one before this paragraph
	blankAbove  bool
	hadCode     bool // a line was indented, or ended as a statement of a program does
}

var endsStatement = cursor.NewSet(";{})")

func (l *lines) next(indented bool) {
	if l.this.tail == 0 {
		l.intro, l.blankAbove = l.above, true
		return
	}
	l.hadCode = l.hadCode || indented || endsStatement[byte(l.this.tail)]
	l.this, l.above, l.blankAbove = line{}, l.this, false
}

// LeadIn returns how the text before the cursor ends: that of its own line, or else that of the line above.
func (p *Position) LeadIn() Ending {
	if p.BeginsLine() {
		return p.lines.above.ending()
	}
	return p.lines.this.ending()
}

// BeginsParagraph reports whether the cursor begins a line with a blank one above it.
func (p *Position) BeginsParagraph() bool { return p.BeginsLine() && p.lines.blankAbove }

// InIntroducedParagraph reports whether the paragraph before this one ends in a colon or a question mark.
func (p *Position) InIntroducedParagraph() bool { return p.lines.intro.ending().Introduces() }

// UnderHeading reports whether the cursor begins the line under a heading, which may be a line in bold, or under a comment.
func (p *Position) UnderHeading() bool {
	above := p.lines.above
	isBoldOrRule := drawsHeading[above.first] && byte(above.tail) == above.first && above.ending() == Open
	return p.BeginsLine() && (above.first == '#' || above.first == '/' || isBoldOrRule)
}

// UnderCode reports whether the cursor begins the line under one that is no sentence, and may be a part of a program.
func (p *Position) UnderCode() bool {
	above := p.lines.above
	likeCode := p.lines.hadCode || cursor.Lower[above.first]
	return p.BeginsLine() && likeCode && above.ending() == Open
}

var drawsHeading = cursor.NewSet("*_=-")
