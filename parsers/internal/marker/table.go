package marker

import "github.com/toolhoist/toolhoist/parsers/internal/cursor"

// Table finds markers as they were added, and in their usual respellings. An HTML-escaped one is found by reading through
// a cursor that decodes. The zero value is empty. Once nothing more is added, a Table is safe for concurrent use.
type Table struct {
	trie   cursor.Trie[Marker]
	base   *Table     // the table that this one extends, if any
	starts [256]Place // for each byte, the places in mid-line where it needs a closer look
	// seconds has for each byte a bit for each that follows it in a marker, by its low bits. It rules most words out.
	seconds [256]uint32

	tagPrefixes []string
	tagStarts   cursor.Set // the first bytes of those
}

// Extend returns a table to which more markers can be added, and in which they take precedence. It leaves t as it is.
func (t *Table) Extend() *Table {
	return &Table{base: t, starts: t.starts, seconds: t.seconds, tagPrefixes: t.tagPrefixes, tagStarts: t.tagStarts}
}

// Add makes a text a marker of some kind in some places, and returns it to be filled in. A text that is there already
// keeps its other places and fields.
func (t *Table) Add(text string, kind Kind, at Place) *Marker {
	m := t.trie.Add(text, uint16(at))
	m.Text, m.Kind, m.Tag = text, kind, TagName(text)
	t.Watch(text[0], at)
	if len(text) > 1 {
		t.seconds[text[0]] |= 1 << (text[1] % 32)
	} else {
		t.seconds[text[0]] = ^uint32(0)
	}
	return m
}

// Watch notes that a byte needs a closer look in some places, although it may begin no marker.
func (t *Table) Watch(b byte, at Place) { t.starts[b] |= at }

// Watched returns the places in mid-line where a byte needs a closer look.
func (t *Table) Watched(b byte) Place { return t.starts[b] }

// Get returns the marker that was added to t itself with exactly this text, or nil.
func (t *Table) Get(text string) *Marker { return t.trie.Get(text) }

// MayBegin reports whether text could be the start of a marker as it was added, or starts with one.
func (t *Table) MayBegin(text []byte) bool {
	return (len(text) < 2 || t.seconds[text[0]]>>(text[1]%32)&1 != 0) && t.begins(text)
}

func (t *Table) begins(text []byte) bool {
	return t.trie.Begins(text) || t.base != nil && t.base.begins(text)
}

// Peek returns the marker that comes next, if it is one that counts anywhere, or nil.
func (t *Table) Peek(c *cursor.Cursor) *Marker {
	defer c.MoveTo(c.Pos())
	return t.Take(c, Anywhere)
}

// Take moves past the longest marker that comes next and counts in one of the places. It returns that, or nil.
func (t *Table) Take(c *cursor.Cursor, places Place) *Marker {
	if t.base == nil {
		return t.takeAnySpelling(c, places)
	}
	start := c.Pos()
	if m := t.trie.Take(c, uint16(places)); m != nil && m.countsHere(c, places) {
		return m
	}
	c.MoveTo(start)
	return t.base.Take(c, places)
}

// countsHere reports whether a marker that has just been read is more than a part of ordinary text.
func (m *Marker) countsHere(c *cursor.Cursor, places Place) bool {
	if m.OnlyInThought {
		return places&InThought != 0
	}
	return !m.WholeWord || !cursor.Lower.Has(c.Peek())
}

func (t *Table) takeAnySpelling(c *cursor.Cursor, places Place) *Marker {
	start := c.Pos()
	mayBeRespelled := places&Anywhere != 0 && c.Peek() == '<'
	m := t.trie.Take(c, uint16(places))
	if m != nil && m.Kind != UnknownToken || !mayBeRespelled {
		return m
	}
	end := c.Pos()
	c.MoveTo(start)
	if respelled := t.TakeRespelled(c); respelled != nil {
		respelled.Text = c.Text(start, c.Pos())
		return respelled
	}
	c.MoveTo(end)
	return m
}

// AddTagPrefix adds a token that some model writes before every tag of a call. It counts in any call with tags, as one
// that has lost its opener may be read as another dialect's.
func (t *Table) AddTagPrefix(text string) {
	t.Add(text, CallPart, Anywhere)
	t.tagPrefixes = append(t.tagPrefixes, text)
	t.tagStarts[text[0]] = true
}

// TakeTagPrefix moves past a tag prefix, if one comes next.
func (t *Table) TakeTagPrefix(c *cursor.Cursor) bool { return c.TakeAny(t.tagPrefixes...) != "" }

// TagStarts returns the bytes with which a tag or its prefix may begin.
func (t *Table) TagStarts() cursor.Set {
	starts := t.tagStarts
	starts['<'] = true
	return starts
}
