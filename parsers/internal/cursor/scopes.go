package cursor

// HitsEnd runs read, and reports whether it asked for a byte that was not there: past the end of the text, past the
// limit or, while [Cursor.Wait] is nil, not yet fed. That tells `<tool_ca` (cut off) from `<tool_cat` (no match).
func (c *Cursor) HitsEnd(read func()) bool {
	watch := c.WatchEnd()
	read()
	return watch.Hit()
}

// EndWatch is [Cursor.HitsEnd] for reads that span several functions. Watches do not disturb one another.
type EndWatch struct {
	cursor *Cursor
	misses int
}

// WatchEnd returns a watch on the reads from now on.
func (c *Cursor) WatchEnd() EndWatch { return EndWatch{c, c.misses} }

// Hit reports whether a read has found no byte since the watch began.
func (w EndWatch) Hit() bool { return w.cursor != nil && w.cursor.misses > w.misses }

// WithEscapes reports what read finds while `&lt;` is, or is not, read as `<`. Then the earlier setting returns.
func (c *Cursor) WithEscapes(decode bool, read func() bool) bool {
	outer := c.escaped
	c.escaped = decode
	found := read()
	c.escaped = outer
	return found
}

// BeginEscapes decodes entities for the rest of the enclosing [Cursor.WithEscapes].
func (c *Cursor) BeginEscapes() { c.escaped = true }

// Escaped reports whether reads decode entities.
func (c *Cursor) Escaped() bool { return c.escaped }

// NoLimit is the limit that refuses no read.
const NoLimit = 0

// WithLimit reports what read finds in a text that seems cut off n bytes from here. Then the earlier limit returns.
func (c *Cursor) WithLimit(n int, read func() bool) bool {
	limit, over := c.limit, c.over
	c.ResetLimit(n)
	found := read()
	c.limit, c.over = limit, over
	c.clamp()
	return found
}

// ResetLimit moves the limit to n bytes from here, for the rest of the enclosing [Cursor.WithLimit].
func (c *Cursor) ResetLimit(n int) {
	c.limit, c.over = 0, false
	if n != NoLimit {
		c.limit = c.Pos() + n
	}
	c.clamp()
}

// OverLimit reports whether a read has been refused since the limit was set.
func (c *Cursor) OverLimit() bool { return c.over }
