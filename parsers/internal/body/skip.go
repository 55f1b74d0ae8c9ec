package body

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

var brokenStops = cursor.NewSet("\"\\\n<[]`&\xe2")

// skipBroken moves to the end of a call that cannot be read: its closer, the next opener or the end of the turn.
// Markers inside its strings do not count. Where its strings cannot be told, as after a call's head was read, another
// dialect's opener counts only at the start of a line.
func (r *Reader) skipBroken(headRead bool) {
	c := r.c
	if r.restSkipped && (r.close == "" || r.needsOfferedTool()) {
		return
	}
	inString, lineStart := false, -1
	stops := *brokenStops
	if r.close != "" {
		stops[r.close[0]] = true
	}
	for b := c.Until(&stops); b != cursor.EOF; b = c.Until(&stops) {
		switch {
		case b == '\n' && r.needsOfferedTool():
			return
		case b == '\n':
			inString, lineStart = false, c.Pos()+1
		case b == '"':
			inString = !inString
		case b == '\\' && inString:
			c.Next()
		case inString:
			if r.closesLine() {
				return
			}
		case r.skipRawValue():
			continue
		case c.At(r.close), r.fenced && c.At(CodeFence), r.endsBroken(r.peekMarker(), headRead, c.Pos() == lineStart):
			return
		}
		c.Next()
	}
}

// closesLine reports whether the closer comes next and nothing of a string follows it.
func (r *Reader) closesLine() bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	return c.Take(r.close) && (c.At("\n", "\r", r.format.Open) || c.Peek() == cursor.EOF)
}

func (r *Reader) endsBroken(m *marker.Marker, headRead, beginsLine bool) bool {
	if m.OpensCall() {
		inner := slices.ContainsFunc(m.Openings, func(o marker.Opening) bool { return o.InBody })
		return !headRead || beginsLine && !inner || m.Text == r.format.Open
	}
	return m.IsAny(marker.CallCloser, marker.ThinkCloser, marker.MessageHeader) || m.SurelyEndsTurn()
}

var tagStart = cursor.NewSet("<")

// skipRawValue moves past a value in which nothing is escaped, if one begins here.
func (r *Reader) skipRawValue() bool {
	c := r.c
	end := c.TakeAny(literal.Delimiters...)
	if end != "" && surplus.Has(c.Peek()) {
		return true // it closes a string
	}
	if end == "" && c.Take(r.valueTags.Open) {
		end = r.valueTags.Close
	}
	for end != "" && c.Until(tagStart) != cursor.EOF && !c.Take(end) {
		c.Next()
	}
	return end != ""
}

// codeFollows reports whether the calls stand in a fence that has more in it, which is then no prose.
func (r *Reader) codeFollows() bool {
	c := r.c
	return r.closedByFence() && c.Ahead(func() bool {
		c.Repeat(func() bool { c.SkipSpace(); return r.takeSurplus() })
		return c.SkipSpace() != cursor.EOF && c.Peek() != '`' && r.peekMarker() == nil
	})
}

// skipTail moves past what is left of the markup after a call: surplus brackets and quotes, and closing tags.
func (r *Reader) skipTail() {
	c := r.c
	for closed := false; ; {
		end := c.Pos()
		b := c.SkipSpace()
		m := r.peekMarker()
		switch {
		case !closed && c.Take(r.close):
			closed = true
			if r.closedByFence() {
				return
			}
		case m.Is(marker.CallCloser), m.Is(marker.CallPart):
			c.Take(m.Text)
		case m == nil && r.takeLeftover(b, closed):
			c.Take("}")
		default:
			c.MoveTo(end)
			return
		}
	}
}

// takeLeftover reports whether the byte b at the cursor begins something left over from a call, and moves past it unless
// it is a brace. After the closer, a quote or a bracket may as well begin prose.
func (r *Reader) takeLeftover(b int, closed bool) bool {
	if b == '<' {
		return r.c.Try(r.closingTag)
	}
	return b == '}' || !closed && r.takeSurplus()
}

// takeSurplus moves past one bracket, quote or separator, but not a quote that opens a word: "Done".
func (r *Reader) takeSurplus() bool {
	c := r.c
	return c.Try(func() bool {
		b := c.Next()
		return surplus.Has(b) && (b != '"' && b != '\'' || !cursor.Alnums.Has(c.Peek()))
	})
}

var tagBytes = cursor.LettersAnd("0123456789_-.:")

// closingTag reads a closing tag of any name, or the start of one with which the text ends.
func (r *Reader) closingTag() bool {
	c := r.c
	return c.Take("</") && c.Span(tagBytes, longestName) != "" && (c.Take(">") || c.Peek() == cursor.EOF)
}

var bracketStops = cursor.NewSet("{}[]()\"\\\n")

// SkipBalanced moves past the first pair of brackets and all that is in it. A string ends with its line.
func SkipBalanced(c *cursor.Cursor) {
	for depth, inString := 0, false; c.Until(bracketStops) != cursor.EOF; {
		b := c.Next()
		switch {
		case b == '\\':
			c.Next()
		case b == '"', b == '\n':
			inString = b == '"' && !inString
		case inString:
		case b == '{', b == '[', b == '(':
			depth++
		default:
			depth--
			if depth <= 0 {
				return
			}
		}
	}
}
