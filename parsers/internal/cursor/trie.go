package cursor

import "strings"

// Trie finds which of many strings comes next. Each string belongs to some classes, the bits of a mask, and a search
// sees only the classes that it asks for. The zero value is empty.
type Trie[T any] struct {
	value      *T
	own, below uint16 // the classes of the string that ends here, and of the longer ones
	edges      string
	hasEdge    [4]uint64 // the same bytes as bits, to rule most out at once
	children   []*Trie[T]
}

// Add puts a string into some classes and returns its value, which is zero if the string is new.
func (t *Trie[T]) Add(s string, classes uint16) *T {
	for i := range len(s) {
		t.below |= classes
		edge := strings.IndexByte(t.edges, s[i])
		if edge < 0 {
			edge = len(t.edges)
			t.hasEdge[s[i]/64] |= 1 << (s[i] % 64)
			t.edges, t.children = t.edges+s[i:i+1], append(t.children, &Trie[T]{})
		}
		t = t.children[edge]
	}
	if t.value == nil {
		t.value = new(T)
	}
	t.own |= classes
	return t.value
}

// After returns the trie of what follows a prefix, which is empty if no string has it.
func (t *Trie[T]) After(prefix string) *Trie[T] {
	for i := range len(prefix) {
		edge := strings.IndexByte(t.edges, prefix[i])
		if edge < 0 {
			return &Trie[T]{}
		}
		t = t.children[edge]
	}
	return t
}

// Get returns the value of a string, or nil.
func (t *Trie[T]) Get(s string) *T { return t.After(s).value }

// Take moves past the longest string that comes next and returns its value, or nil. It looks at a byte only if some
// string could go on with one.
func (t *Trie[T]) Take(c *Cursor, classes uint16) *T {
	var found *T
	end := c.Pos()
	for t.below&classes != 0 {
		b := c.Next()
		if b == EOF {
			break
		}
		edge := strings.IndexByte(t.edges, byte(b))
		if edge < 0 {
			break
		}
		t = t.children[edge]
		if t.own&classes != 0 {
			found, end = t.value, c.Pos()
		}
	}
	c.MoveTo(end)
	return found
}

// Begins reports whether text could be the start of one of the strings, or starts with one.
func (t *Trie[T]) Begins(text []byte) bool {
	for _, b := range text {
		if t.hasEdge[b/64]>>(b%64)&1 == 0 {
			return false
		}
		t = t.children[strings.IndexByte(t.edges, b)]
		if t.own != 0 {
			break
		}
	}
	return true
}
