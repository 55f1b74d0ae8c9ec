package parsers

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// quotations is which quotations are open at the cursor, other than code in backticks and JSON on lines of its own.
// Most count only if they close, which is looked up when a marker stands in one.
type quotations struct {
	openPlaces uint16 // the places that they add

	mark       string // the quotation mark that would close the one on this line
	markEnd    int    // where the last one that opened in mid-line ends
	apostrophe string // the mark that has just closed one, unless a letter follows: 'it's
	element    string // the name of the HTML element of code

	quotedLine   bool // the line is a block quote or a table's row
	inQuotedCall bool // a call that began on such a line has not closed, so the next line continues the quote
	indented     bool // the line belongs to an indented block
}

const quotePlaces = inProse | inQuotes | afterApostrophe

var (
	quoteMarks = []pair{
		{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}, {"»", "«"}, {"「", "」"}, {"『", "』"},
	}
	quotingElements = []string{"code", "pre", "kbd", "samp", "blockquote", "CODE", "PRE"}
)

func addQuotations() {
	for _, marks := range quoteMarks {
		add(marks.close, quoteMark, inQuotes)
		opens := inProse
		if marks.open == "'" {
			opens = wordStart
		}
		add(marks.open, quoteMark, opens).close = marks.close
	}
	for _, name := range quotingElements {
		for _, tag := range []string{"<" + name + ">", "<" + name + " ", "</" + name + ">"} {
			add(tag, quotingTag, inProse)
		}
	}
	for b := range begins {
		begins[b] |= afterApostrophe
	}
}

func isApostrophe(mark string) bool { return mark == "'" || mark == "’" }

// takeQuoting takes a quotation mark or a tag as text, and notes what it opens or closes.
func (fs *fieldScanner) takeQuoting(m *marker, length int) {
	prev, inCode, beganLine := fs.prev, fs.inCodeOrJSON(), fs.lastNonBlank == 0
	fs.takeAsText(length)
	switch {
	case inCode, prev == '\\':
	case m.kind == quotingTag:
		fs.observeTag(m)
	case m.text == fs.mark && isApostrophe(m.text):
		fs.apostrophe, fs.mark, fs.openPlaces = m.text, "", afterApostrophe
	case m.text == fs.mark:
		fs.setMark("")
	case fs.mark == "" && isWordBreak(prev): // and not the inches of 5"
		fs.setMark(m.close)
		if !beganLine {
			fs.markEnd = fs.c.Pos()
		}
	}
}

func (q *quotations) observeTag(m *marker) {
	closes := strings.HasPrefix(m.text, "</")
	if closes && q.element == m.tag {
		q.element = ""
	} else if !closes && q.element == "" {
		q.element = m.tag
	}
}

func (q *quotations) setMark(mark string) {
	q.mark, q.apostrophe, q.openPlaces = mark, "", 0
	if mark != "" {
		q.openPlaces = inQuotes
	}
}

// observeAfterApostrophe takes note of the byte after a mark that may have closed a quotation.
func (q *quotations) observeAfterApostrophe(b byte) {
	if cursor.Letters[b] {
		q.setMark(q.apostrophe)
	} else {
		q.setMark("")
	}
}

// beginLine takes note of the first byte of a line that is no blank.
func (p *position) beginLine(b byte) {
	p.quotedLine = p.quotedLine || b == '>' || b == '|'
	p.indented = p.indent >= codeIndent
}

// endQuotedLine ends the quotations that reach no further than their line.
func (p *position) endQuotedLine() {
	p.setMark("")
	p.inQuotedCall = p.inQuotedCall && p.lastNonBlank != 0
	p.quotedLine = p.inQuotedCall
}

// inQuotation reports whether what begins at fs.start is quoted. It is a marker that has just been read, or nil.
func (fs *fieldScanner) inQuotation(m *marker) bool {
	ofCall := m == nil || m.isAny(callOpener, callCloser, callPart, argumentOpener)
	// A thought or a message may end on any line, and its closer must not be lost with the answer after it.
	mayEndBlock := !ofCall && (fs.thinking || fs.messages.hasTokens || m.is(thinkCloser))
	switch {
	case ofCall && fs.messages.toUser:
		return true
	case fs.mark != "" && fs.closesAhead(func() bool { return fs.findMark(mayEndBlock) }):
		return true
	case fs.element != "" && (ofCall || !fs.thinking) && fs.closesAhead(fs.findElementEnd):
		return true
	case mayEndBlock:
		return false
	case fs.quotedLine, fs.lastNonBlank == '|' && fs.prev == ' ':
		awaitsCloser := m.opensCall() && m.openings[0].close != "" && !fs.c.At(" ")
		fs.quotedLine, fs.inQuotedCall = true, awaitsCloser || fs.inQuotedCall && !m.is(callCloser)
		return true
	}
	indented := fs.indented && fs.lastNonBlank != 0 || fs.lastNonBlank == 0 && fs.indent >= codeIndent
	return indented && fs.emitted().begun && !fs.afterCall && fs.closesAhead(fs.findNextParagraph)
}

// closesAhead reports whether find moves to the end of a quotation, and if so notes that all before it is quoted.
func (fs *fieldScanner) closesAhead(find func() bool) bool {
	c := &fs.c
	defer c.MoveTo(c.Pos())
	closes := !c.MayRewind() || c.WithEscapes(false, find)
	if closes {
		fs.quotedEnd = c.Pos()
	}
	return closes
}

// mightHaveCome reports whether the text is cut off here, so that nobody knows whether a quotation closes.
func (fs *fieldScanner) mightHaveCome() bool { return fs.c.Peek() == cursor.EOF && !fs.c.Stopped() }

var beforeInnerString = cursor.NewSet("{[(:=|")

// findMark moves to the mark that closes the quotation on this line, past the strings of the markup in it:
// "<tool_call>{"name": "stop"}</tool_call>". If near is set, it gives up after a few words.
func (fs *fieldScanner) findMark(near bool) bool {
	const fewWords = 48
	c, start := &fs.c, fs.c.Pos()
	// A mark in a sentence that touches the marker quotes it, also if the call has lines of its own.
	touches := fs.markEnd == fs.start && !near
	lineEnds := func() bool { return c.Peek() == '\n' && (!touches || c.At("\n\n")) }
	inner, prev := 0, int('>')
	for c.Peek() != cursor.EOF && !lineEnds() && (!near || c.Pos()-start < fewWords) {
		at, isMark := c.Pos(), c.At(fs.mark)
		b := c.Next()
		isQuote := b == '"' || b == '\''
		switch {
		case b == '\\' && c.Peek() != '\n':
			c.Next()
		case inner != 0:
			if b == inner {
				inner = 0
			}
		case isQuote && fs.opensInnerString(prev):
			inner = b
		case isMark:
			c.MoveTo(at + len(fs.mark))
			if !isApostrophe(fs.mark) || !cursor.Letters.Has(c.Peek()) {
				return true
			}
		}
		prev = b
	}
	if inner != 0 && inner == int(fs.mark[0]) && !near {
		return true // the mark was taken for the start of a string: "<function=" opens it
	}
	fs.setMark("")
	return fs.mightHaveCome()
}

// opensInnerString reports whether the quote just read, after prev, begins a string and does not end the quotation.
func (fs *fieldScanner) opensInnerString(prev int) bool {
	if beforeInnerString.Has(prev) {
		return true
	}
	next := fs.c.Peek()
	return (prev == ',' || cursor.Spaces.Has(prev)) && next != cursor.EOF && !cursor.Spaces.Has(next)
}

// findElementEnd moves to the tag that closes the open element.
func (fs *fieldScanner) findElementEnd() bool {
	c := &fs.c
	opener, closer := "<"+fs.element+">", "</"+fs.element+">"
	for depth := 1; c.Until(tagStart) != cursor.EOF; c.Next() {
		if c.At(opener) {
			depth++
		} else if c.At(closer) {
			depth--
		}
		if depth == 0 {
			return true
		}
	}
	fs.element = ""
	return fs.mightHaveCome()
}

var continuesMarkup = cursor.NewSet(`{}[]<"`)

// findNextParagraph moves to the end of the indented block, and reports whether prose follows it.
func (fs *fieldScanner) findNextParagraph() bool {
	c := &fs.c
	blankBefore := false
	for c.Until(cursor.Newline) != cursor.EOF {
		c.Next()
		start := c.Pos()
		indented := c.At("    ", "\t")
		c.Skip(cursor.Blanks)
		switch {
		case c.Peek() == '\n':
			blankBefore = true
		case indented, c.Peek() == cursor.EOF:
			blankBefore = false
		default:
			isProse := peekMarker(c) == nil && (blankBefore || !continuesMarkup.Has(c.Peek()))
			c.MoveTo(start)
			return isProse
		}
	}
	return fs.mightHaveCome()
}
