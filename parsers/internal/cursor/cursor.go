// Package cursor reads text that is still arriving as if all of it were there.
//
// Only the cursor knows where the chunks of a stream begin and end. Code that reads through it sees one byte after
// another, and so cannot depend on how the text was cut.
package cursor

import "slices"

// EOF is what [Cursor.Peek] returns when there is no byte to read.
const EOF = -1

const (
	// Going back further than shortSeek is a rewind. Rewinds may add up to rewindRatio times the text read, plus
	// rewindAllowance, which keeps time linear on text that defeats every guess.
	shortSeek       = 256
	rewindRatio     = 8
	rewindAllowance = 1 << 20
	// spareBuffer is the largest buffer that is kept while little is held.
	spareBuffer = 512
)

// Set is a set of bytes.
type Set [256]bool

// NewSet returns the set of the bytes in s.
func NewSet(s string) *Set {
	var set Set
	for i := range len(s) {
		set[s[i]] = true
	}
	return &set
}

// Has reports whether b, which may be [EOF], is in the set.
func (s *Set) Has(b int) bool { return b != EOF && s[byte(b)] }

// Cursor is a position in a text. Positions count bytes from the start of the text. The zero value is an empty text
// that has not ended.
type Cursor struct {
	// Wait blocks until more text has been fed or the text has ended. While it is nil, reads never block.
	Wait func()

	ended, cutOff bool
	over          bool // a read has been refused at the limit
	borrowed      bool // buf is the feeder's own slice
	escaped       bool // reads decode the HTML entities of ASCII characters
	misses        int  // how many reads have found no byte

	buf, spare   []byte
	base, i      int  // buf[0] is at position base, and buf[i] is next
	end          int  // buf[:end] may be read
	limit        int  // the position that reads may not pass, or 0
	wanted       *Set // what a blocked Until is waiting for
	far, rewound int  // the furthest position that was left by a rewind, and the sum of rewinds
	reread       int  // the sum of all moves back, however short
}

// Over returns a cursor at the start of a whole text.
func Over(text string) *Cursor {
	c := &Cursor{}
	c.Feed([]byte(text))
	c.End(false)
	return c
}

// Feed appends p, and reports whether a blocked reader has anything to wake for. The cursor may refer to p until the
// next call of [Cursor.Keep].
func (c *Cursor) Feed(p []byte) bool {
	if len(c.buf) == 0 {
		c.buf, c.borrowed = p[:len(p):len(p)], true
	} else {
		if len(p) > cap(c.buf)-len(c.buf) {
			c.buf = slices.Grow(c.buf, max(len(p), len(c.buf))) // doubling copies less than append would
		}
		c.buf = append(c.buf, p...)
	}
	c.clamp()
	return c.wanted == nil || c.scan(c.wanted) || c.end < len(c.buf)
}

// Pass counts n bytes as fed, read and forgotten. It may be used only while the cursor holds nothing.
func (c *Cursor) Pass(n int) { c.base += n }

// Holds reports whether the cursor has text that it has not forgotten.
func (c *Cursor) Holds() bool { return len(c.buf) > 0 }

// Keep forgets the text before from, and makes its own copy of the rest.
func (c *Cursor) Keep(from int) {
	n := from - c.base
	if n == 0 && !c.borrowed {
		return
	}
	rest := c.buf[n:]
	switch {
	case len(rest) <= spareBuffer:
		if !c.borrowed && cap(c.buf) <= 2*spareBuffer {
			c.spare = c.buf
		}
		c.spare = append(c.spare[:0], rest...)
		c.buf = c.spare
	case c.borrowed:
		c.buf = append([]byte(nil), rest...)
	default:
		c.buf = rest
	}
	c.base, c.i, c.borrowed = from, c.i-n, false
	c.clamp()
}

// End says that no more text will come, and whether that is because it was cut off.
func (c *Cursor) End(cut bool) { c.ended, c.cutOff = true, cut }

// Ended reports whether all of the text has been fed.
func (c *Cursor) Ended() bool { return c.ended }

// Stopped reports, after a read has returned [EOF], whether that is where the writer meant the text to end.
func (c *Cursor) Stopped() bool { return c.ended && !c.cutOff && !c.over }

func (c *Cursor) clamp() {
	c.end = len(c.buf)
	if c.limit > 0 {
		c.end = min(c.end, c.limit-c.base)
	}
}

// has reports whether buf[i+n] can be read, waiting for it if it may.
func (c *Cursor) has(n int) bool {
	for c.i+n >= c.end {
		if c.end < len(c.buf) {
			c.over = true
		}
		if c.over || c.ended || c.Wait == nil {
			c.misses++
			return false
		}
		c.Wait()
	}
	return true
}

// Pos returns the position of the next byte.
func (c *Cursor) Pos() int { return c.base + c.i }

// MoveTo moves to a position that has been fed and not forgotten.
func (c *Cursor) MoveTo(pos int) {
	back := c.Pos() - pos
	c.reread += max(back, 0)
	if back > shortSeek {
		c.far, c.rewound = max(c.far, c.Pos()), c.rewound+back
	}
	c.i = pos - c.base
}

// MayRewind reports whether a reader can still afford to read far ahead on a guess.
func (c *Cursor) MayRewind() bool {
	return c.rewound <= rewindRatio*max(c.far, c.Pos())+rewindAllowance
}

// Work returns how many bytes the cursor has moved over, counting each as often as it was passed.
func (c *Cursor) Work() int { return c.Pos() + c.reread }

// Rest returns the bytes that have been fed and not read. They are valid until the next read or feed.
func (c *Cursor) Rest() []byte { return c.buf[c.i:] }

// Bytes returns the text between two positions as it was fed. It is valid until the next read or feed.
func (c *Cursor) Bytes(from, to int) []byte { return c.buf[from-c.base : to-c.base] }

// Text returns the text between two positions as reads see it.
func (c *Cursor) Text(from, to int) string {
	if c.escaped {
		return unescape(c.Bytes(from, to))
	}
	return string(c.Bytes(from, to))
}

// Peek returns the next byte, or [EOF].
func (c *Cursor) Peek() int {
	if c.i < c.end && !c.escaped {
		return int(c.buf[c.i])
	}
	b, _ := c.decode()
	return b
}

// Next returns the next byte and moves past it, or returns [EOF].
func (c *Cursor) Next() int {
	b, width := c.decode()
	c.i += width
	return b
}

func (c *Cursor) decode() (b, width int) {
	if !c.has(0) {
		return EOF, 0
	}
	if c.escaped && c.buf[c.i] == '&' {
		return c.entity()
	}
	return int(c.buf[c.i]), 1
}

// Take moves past s if it comes next. It reads no further than the first byte that differs.
func (c *Cursor) Take(s string) bool {
	start := c.Pos()
	for i := range len(s) {
		if c.Next() != int(s[i]) {
			c.MoveTo(start)
			return false
		}
	}
	return s != ""
}

// TakeAny moves past the first of the strings that comes next, and returns it or "".
func (c *Cursor) TakeAny(options ...string) string {
	for _, s := range options {
		if c.Take(s) {
			return s
		}
	}
	return ""
}

// At reports whether one of the strings comes next.
func (c *Cursor) At(options ...string) bool {
	start := c.Pos()
	found := c.TakeAny(options...) != ""
	c.MoveTo(start)
	return found
}

// Skip moves past the bytes that are in the set, and reports whether there were any.
func (c *Cursor) Skip(set *Set) bool {
	start := c.Pos()
	for set.Has(c.Peek()) {
		c.Next()
	}
	return c.Pos() > start
}

// Span moves past at most limit bytes that are in the set, and returns them.
func (c *Cursor) Span(set *Set, limit int) string {
	start := c.Pos()
	for ; limit > 0 && set.Has(c.Peek()); limit-- {
		c.Next()
	}
	return c.Text(start, c.Pos())
}

// Until moves to the next byte that is in the set and returns it, or [EOF]. It is not woken for other bytes.
func (c *Cursor) Until(set *Set) int {
	if c.escaped {
		for b := c.Peek(); b != EOF && !set.Has(b); b = c.Peek() {
			c.Next()
		}
		return c.Peek()
	}
	c.wanted = set
	for !c.scan(set) {
		if !c.has(0) {
			break
		}
	}
	c.wanted = nil
	return c.Peek()
}

func (c *Cursor) scan(set *Set) bool {
	for n, b := range c.buf[c.i:c.end] {
		if set[b] {
			c.i += n
			return true
		}
	}
	c.i = c.end
	return false
}
