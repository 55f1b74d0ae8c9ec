package cursor

// The classes of bytes that readers share. Every byte of a non-ASCII character counts as a letter.
var (
	Blanks  = NewSet(" \t\r")
	Spaces  = NewSet(" \t\r\n")
	Newline = NewSet("\n")
	Digits  = NewSet("0123456789")
	Lower   = NewSet("abcdefghijklmnopqrstuvwxyz")
	Upper   = NewSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	Letters = LettersAnd("")
	Alnums  = LettersAnd("0123456789")
)

// LettersAnd returns the set of letters and of the bytes in s.
func LettersAnd(s string) *Set {
	set := NewSet(s)
	for b := range set {
		if b >= 0x80 || 'a' <= b|0x20 && b|0x20 <= 'z' {
			set[b] = true
		}
	}
	return set
}

// SkipSpace moves past white space and returns the next byte, or [EOF].
func (c *Cursor) SkipSpace() int {
	c.Skip(Spaces)
	return c.Peek()
}

// Ahead reports what test finds from here on, and leaves the cursor where it was.
func (c *Cursor) Ahead(test func() bool) bool {
	start := c.Pos()
	found := test()
	c.MoveTo(start)
	return found
}

// Try reports what read finds, and leaves the cursor where it was if that is nothing.
func (c *Cursor) Try(read func() bool) bool {
	start := c.Pos()
	if read() {
		return true
	}
	c.MoveTo(start)
	return false
}

// Repeat reads for as long as read finds something, and returns how often it did.
func (c *Cursor) Repeat(read func() bool) int {
	n := 0
	for c.Try(read) {
		n++
	}
	return n
}

// TakeAfterSpace moves past white space and one of the strings, or not at all.
func (c *Cursor) TakeAfterSpace(options ...string) bool {
	return c.Try(func() bool {
		c.SkipSpace()
		return c.TakeAny(options...) != ""
	})
}
