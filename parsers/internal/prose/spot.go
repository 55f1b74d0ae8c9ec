package prose

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Spot is a place in a reply where something may begin, with the text on both sides of it. The cursor is past the marker,
// if one has been read, and the Position is still before it. Methods may wait for text, and leave the cursor where it was.
type Spot struct {
	*Position
	Cursor  *cursor.Cursor
	Markers *marker.Table
	Tools   *toolset.Set
	Start   int // where the marker or the call begins
	Context
}

// Context is what the layout of a text does not show.
type Context struct {
	AtStart    bool // nothing but white space has come
	Begun      bool // this answer or block has had text
	AfterCall  bool // no text has come since a call
	AmidCalls  bool // a call, or what may be one, is open or waits to be judged
	InMessages bool // the reply is made of messages whose headers have their tokens
	ToUser     bool // this message is addressed to the user, so call syntax in it is prose
}

// Quoted reports whether the marker just read stands in code or in a quotation, or is talked about.
// Inline code must close on its line: "Use `<think>` here" quotes the marker, and "It`s <think>" does not.
func (s Spot) Quoted(m *marker.Marker) bool {
	opensFence := s.ticks >= fenceLength && s.ticksBeginLine && !s.inThought
	switch {
	case s.Verbatim() || opensFence:
		return !s.endsReply(m)
	case s.Start < s.quotedEnd:
		return true
	case s.ticks > 0 && s.closesAhead(s.findCodeEnd):
		return true
	}
	s.ticks = 0
	return s.inQuotation(m) && !s.endsReply(m) || s.isSubject(m) || s.isShown(m)
}

// CallIsQuoted reports whether an unmarked call at the cursor would stand in code or in a quotation.
func (s Spot) CallIsQuoted() bool {
	return s.Start < s.quotedEnd || s.sample == inSample || s.inQuotation(nil)
}

var backtickOrNewline = cursor.NewSet("`\n")

// findCodeEnd moves past the backticks that close the open inline code. Where the text is cut off first, they might
// have come.
func (s Spot) findCodeEnd() bool {
	c := s.Cursor
	for c.Until(backtickOrNewline) == '`' {
		if c.Repeat(func() bool { return c.Take("`") }) == s.ticks {
			return true
		}
	}
	return s.mightHaveCome()
}
