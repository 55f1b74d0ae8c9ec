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
	colons    = ":：﹕︓፦—–→⇒👇" // and the signs that lead on as a colon does
	questions = "?？؟﹖⁇⁈⁉፧\u037e"
)

// EndingOf returns how a line ends, white space, emphasis, closing quotes and emoji aside: **Shall I?** 🙂 is a question.
func EndingOf(line []byte) Ending {
	line = bytes.TrimRightFunc(line, isOrnament)
	last, _ := utf8.DecodeLastRune(line)
	before, _ := utf8.DecodeLastRune(bytes.TrimRight(line, "!)）"))
	switch {
	case strings.ContainsRune(questions, before):
		return Question
	case strings.ContainsRune(colons, last):
		return Colon
	case endsInAbbreviation(line):
		return Open
	case strings.ContainsRune(stops, before), strings.ContainsRune(stops, last):
		return Stop
	}
	return Open
}

func isOrnament(r rune) bool {
	isSign := unicode.In(r, unicode.Pf, unicode.So, unicode.Cf, unicode.Variation_Selector) && !strings.ContainsRune(colons, r)
	return isSign || unicode.IsSpace(r) || strings.ContainsRune(`*_"'“」』`, r)
}

// endsInAbbreviation reports whether a line ends as "e.g." does, in a full stop that ends no sentence.
func endsInAbbreviation(line []byte) bool {
	end := line[max(0, len(line)-len(".g.")):]
	return len(end) == len(".g.") && end[0] == '.' && cursor.Letters[end[1]] && end[2] == '.'
}

// Introduces reports whether a line that ends so leads up to something that is shown.
func (e Ending) Introduces() bool { return e == Colon || e == Question }

// line is what is remembered of a line. It is read only when something may begin, so that prose costs little.
type line struct {
	tail
	first byte
	item  bool // it is an item of a list
}

// tail is the last bytes of a line that are no blanks, the latest lowest.
type tail uint64

// withByte returns the tail of a line after one more byte. Where blanks fall cannot be foreseen, so it has no branch.
func withByte(t tail, b byte) tail {
	return t<<(inTail[b].width&63) | tail(inTail[b].value)
}

var inTail = func() (table [256]struct{ width, value byte }) {
	for b := range table {
		if !cursor.Blanks[b] {
			table[b].width, table[b].value = 8, max(byte(b), 1)
		}
	}
	return table
}()

func (t tail) ending() Ending {
	var last [8]byte
	binary.BigEndian.PutUint64(last[:], uint64(t))
	return EndingOf(last[:])
}

// lines is what is remembered of the lines since the last markup.
type lines struct {
	this, above line // above is the last one that was not blank
	twoAbove    tail // and this is the one before that
	intro       tail // the last one before this paragraph
	blankAbove  bool
	hadCode     bool // a line was indented, or ended as a statement of a program does
}

var endsStatement = cursor.NewSet(";{})")

func (l *lines) next(indented bool) {
	if l.this.tail == 0 {
		l.intro, l.blankAbove = l.above.tail, true
		return
	}
	l.hadCode = l.hadCode || indented || endsStatement[byte(l.this.tail)]
	l.this, l.above, l.twoAbove, l.blankAbove = line{}, l.this, l.above.tail, false
}

// LeadIn returns how the text before the cursor ends: that of its own line, or else that of the line above.
func (p *Position) LeadIn() Ending {
	if p.BeginsLine() {
		return p.lines.above.ending()
	}
	return p.lines.this.ending()
}

// beginsParagraph reports whether the cursor begins a line with a blank one above it.
func (p *Position) beginsParagraph() bool { return p.BeginsLine() && p.lines.blankAbove }

// InIntroducedParagraph reports whether the paragraph before this one ends in a colon or a question mark.
func (p *Position) InIntroducedParagraph() bool { return p.lines.intro.ending().Introduces() }

// BelowText reports whether a line of text stands above this one.
func (p *Position) BelowText() bool { return p.lines.above.tail != 0 }

// UnderHeading reports whether the cursor begins the line under a heading or a comment, or is indented under an item of
// a list. A heading may also be a rule, a line in bold or one in brackets: **Example**, [DRY RUN], <summary>.
func (p *Position) UnderHeading() bool {
	above := p.lines.above
	switch {
	case !p.BeginsLine() || !p.BelowText():
		return false
	case above.first == '#', above.first == '/', above.item && p.indent > 0:
		return true
	case above.first == '*' && byte(above.tail>>8) != '*':
		return false // a stage direction: *nods*
	}
	return byte(above.tail) == headingEnds[above.first] && above.ending() == Open
}

// headingEnds gives the last byte of a heading for its first.
var headingEnds = [256]byte{'*': '*', '_': '_', '=': '=', '-': '-', '[': ']', '<': '>', '{': '}'}

// UnderRecord reports whether the cursor begins the line under two that end no sentence and are no list. Those are a form,
// a log or a verse, and no announcement of a call.
func (p *Position) UnderRecord() bool {
	above, twoAbove := p.lines.above, p.lines.twoAbove
	if !p.BeginsLine() || twoAbove == 0 || above.item {
		return false
	}
	return above.ending() == Open && twoAbove.ending() != Stop
}

// UnderCode reports whether the cursor begins the line under one that is no sentence, and may be a part of a program or
// run on into this one.
func (p *Position) UnderCode() bool {
	above := p.lines.above
	likeCode := p.lines.hadCode || cursor.Lower[above.first] || byte(above.tail) == ','
	return p.BeginsLine() && likeCode && above.ending() == Open
}
