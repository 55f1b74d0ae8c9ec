package prose

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// quotations is which quotations are open at the cursor, other than code in backticks and JSON on lines of its own.
// Most count only if they close, which is looked up when a marker stands in one.
type quotations struct {
	openPlaces marker.Place // the places that they add

	mark       string // the quotation mark that would close the one on this line
	markEnd    int    // where the last one that opened in mid-line ends
	apostrophe string // the mark that has just closed one, unless a letter follows: 'it's
	element    string // the name of the HTML element of code

	quotedLine   bool // the line is a block quote or a table's row
	inQuotedCall bool // a call that began on such a line has not closed, so the next line continues the quote
	indented     bool // the line belongs to an indented block
}

var stringPrefixes = cursor.NewSet("fr")

func isApostrophe(mark string) bool { return mark == "'" || mark == "’" }

// ObserveQuoting takes note of a quotation mark or a tag, which has this text and ends at end, and of what it opens or closes.
func (p *Position) ObserveQuoting(m *marker.Marker, text []byte, end int) {
	prev, inCode, beganLine := p.prev, p.InCodeOrJSON(), p.BeginsLine()
	p.ObserveText(text)
	switch {
	case inCode, prev == '\\':
	case m.Kind == marker.QuotingTag:
		p.observeTag(m)
	case m.Text == p.mark && isApostrophe(m.Text):
		p.apostrophe, p.mark, p.openPlaces = m.Text, "", marker.AfterApostrophe
	case m.Text == p.mark:
		p.setMark("")
	case p.mark == "" && (marker.IsWordBreak(prev) || stringPrefixes[prev]): // f"…", and not the inches of 5"
		p.setMark(m.Close)
		if !beganLine {
			p.markEnd = end
		}
	}
}

func (q *quotations) observeTag(m *marker.Marker) {
	closes := strings.HasPrefix(m.Text, "</")
	if closes && q.element == m.Tag {
		q.element = ""
	} else if !closes && q.element == "" {
		q.element = m.Tag
	}
}

func (q *quotations) setMark(mark string) {
	q.mark, q.apostrophe, q.openPlaces = mark, "", 0
	if mark != "" {
		q.openPlaces = marker.InQuotes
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
func (p *Position) beginLine(b byte) {
	p.quotedLine = p.quotedLine || b == '>' || b == '|'
	p.indented, p.lines.this.first = p.indent >= codeIndent, b
}

// endQuotedLine ends the quotations that reach no further than their line.
func (p *Position) endQuotedLine() {
	p.setMark("")
	p.inQuotedCall = p.inQuotedCall && p.lastNonBlank != 0
	p.quotedLine = p.inQuotedCall
}

// inQuotation reports whether what begins at s.Start is quoted. It is a marker that has just been read, or nil.
func (s Spot) inQuotation(m *marker.Marker) bool {
	ofCall := m == nil || m.IsAny(marker.CallOpener, marker.CallCloser, marker.CallPart, marker.ArgumentOpener)
	// A thought or a message may end on any line, and its closer must not be lost with the answer after it.
	mayEndBlock := !ofCall && (s.inThought || s.InMessages || m.Is(marker.ThinkCloser))
	switch {
	case ofCall && s.ToUser:
		return true
	case s.mark != "" && s.closesAhead(func() bool { return s.findMark(mayEndBlock) }):
		return true
	case s.element != "" && (ofCall || !s.inThought) && s.closesAhead(s.findElementEnd):
		return true
	case mayEndBlock:
		return false
	case s.quotedLine, s.lastNonBlank == '|' && s.prev == ' ':
		awaitsCloser := m.OpensCall() && m.Openings[0].Close != "" && !s.Cursor.At(" ")
		s.quotedLine, s.inQuotedCall = true, awaitsCloser || s.inQuotedCall && !m.Is(marker.CallCloser)
		return true
	}
	indented := s.indented && !s.BeginsLine() || s.Indented()
	afterProse := s.Begun && !s.AfterCall
	return indented && afterProse && s.closesAhead(s.findNextParagraph)
}

// closesAhead reports whether find moves to the end of a quotation, and if so notes that all before it is quoted.
func (s Spot) closesAhead(find func() bool) bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	closes := !c.MayRewind() || c.WithEscapes(false, find)
	if closes {
		s.quotedEnd = c.Pos()
	}
	return closes
}

// mightHaveCome reports whether the text is cut off here, so that nobody knows whether a quotation closes.
func (s Spot) mightHaveCome() bool { return s.Cursor.Peek() == cursor.EOF && !s.Cursor.Stopped() }

var beforeInnerString = cursor.NewSet("{[(:=|")

// findMark moves to the mark that closes the quotation on this line, past the strings of the markup in it:
// "<tool_call>{"name": "stop"}</tool_call>". If near is set, it gives up after a few words.
func (s Spot) findMark(near bool) bool {
	const fewWords = 48
	c, start := s.Cursor, s.Cursor.Pos()
	// A mark in a sentence that touches the marker quotes it, also if the call has lines of its own.
	touches := s.markEnd == s.Start && !near
	lineEnds := func() bool { return c.Peek() == '\n' && (!touches || c.At("\n\n")) }
	inner, prev := 0, int('>')
	inReach := func() bool { return !near || c.Pos()-start < fewWords }
	for c.Peek() != cursor.EOF && !lineEnds() && inReach() {
		at, isMark := c.Pos(), c.At(s.mark)
		b := c.Next()
		isQuote := b == '"' || b == '\''
		switch {
		case b == '\\' && c.Peek() != '\n':
			c.Next()
		case inner != 0:
			if b == inner {
				inner = 0
			}
		case isQuote && s.opensInnerString(prev):
			inner = b
		case isMark:
			c.MoveTo(at + len(s.mark))
			if !isApostrophe(s.mark) || !cursor.Letters.Has(c.Peek()) {
				return true
			}
		}
		prev = b
	}
	if inner != 0 && inner == int(s.mark[0]) && !near {
		return true // the mark was taken for the start of a string: "<function=" opens it
	}
	s.setMark("")
	return s.mightHaveCome()
}

// opensInnerString reports whether the quote just read, after prev, begins a string and does not end the quotation.
func (s Spot) opensInnerString(prev int) bool {
	if beforeInnerString.Has(prev) {
		return true
	}
	next := s.Cursor.Peek()
	setOff := prev == ',' || cursor.Spaces.Has(prev)
	return setOff && next != cursor.EOF && !cursor.Spaces.Has(next)
}

var tagStart = cursor.NewSet("<")

// findElementEnd moves to the tag that closes the open element.
func (s Spot) findElementEnd() bool {
	c := s.Cursor
	opener, closer := "<"+s.element+">", "</"+s.element+">"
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
	s.element = ""
	return s.mightHaveCome()
}

var continuesMarkup = cursor.NewSet(`{}[]<"`)

// findNextParagraph moves to the end of the indented block, and reports whether prose follows it.
func (s Spot) findNextParagraph() bool {
	c := s.Cursor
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
			isProse := s.Markers.Peek(c) == nil && (blankBefore || !continuesMarkup.Has(c.Peek()))
			c.MoveTo(start)
			return isProse
		}
	}
	return s.mightHaveCome()
}
