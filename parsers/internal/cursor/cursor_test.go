package cursor_test

import (
	"testing"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// trickle returns a cursor that is fed one byte each time it waits, and the number of bytes fed so far.
func trickle(text string) (*cursor.Cursor, *int) {
	c, fed := &cursor.Cursor{}, 0
	c.Wait = func() {
		if fed == len(text) {
			c.End(false)
			return
		}
		c.Feed([]byte{text[fed]})
		fed++
	}
	return c, &fed
}

func TestReadsWaitForNoMoreThanTheyNeed(t *testing.T) {
	var trie cursor.Trie[string]
	*trie.Add("<a>", 1) = "short"
	*trie.Add("<a>long", 2) = "long"
	c, fed := trickle("<a>lonely")
	if c.Take("<b>") || *fed != 2 {
		t.Errorf("a mismatch at the second byte read %d", *fed)
	}
	if got := trie.Take(c, 1); *got != "short" || *fed != 3 {
		t.Errorf("the first class gives %q after %d bytes", *got, *fed)
	}
	c.MoveTo(0)
	if got := trie.Take(c, 3); *got != "short" || *fed != 7 || c.Pos() != 3 {
		t.Errorf("both classes give %q after %d bytes, and stop at %d", *got, *fed, c.Pos())
	}
}

func TestEscaped(t *testing.T) {
	c, _ := trickle("&lt;a&#62;&#233;&amp;lt;?x=1&copy=2&copy;&#x22;")
	c.BeginEscapes()
	if !c.Take("<a>") {
		t.Fatal("the tag was not matched")
	}
	start := c.Pos()
	c.Until(cursor.NewSet(`"`))
	if got, want := c.Text(start, c.Pos()), "é&lt;?x=1&copy=2&copy;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeepCopiesWhatWasBorrowed(t *testing.T) {
	var c cursor.Cursor
	chunk := []byte("abc")
	c.Feed(chunk)
	c.Take("ab")
	c.Keep(1)
	clear(chunk)
	c.Feed([]byte("d"))
	if got := c.Text(1, 4); got != "bcd" || c.Pos() != 2 {
		t.Errorf("got %q at %d", got, c.Pos())
	}
}

func TestALimitLooksLikeACut(t *testing.T) {
	c := cursor.Over("abc\n")
	if !c.WithLimit(2, func() bool { return c.Until(cursor.Newline) == cursor.EOF && !c.Stopped() && c.OverLimit() }) {
		t.Error("the limit was passed")
	}
	if c.Until(cursor.Newline) != '\n' || c.OverLimit() {
		t.Error("the limit stayed")
	}
}

func TestEscapesEndWithTheirScope(t *testing.T) {
	c := cursor.Over("&lt;")
	decoded := c.WithEscapes(false, func() bool {
		c.BeginEscapes()
		return c.WithEscapes(false, func() bool { return c.At("&") }) && c.At("<")
	})
	if !decoded || !c.At("&") {
		t.Errorf("decoded within the scope: %v; after it: %v", decoded, c.Escaped())
	}
}

func TestEachWatchSeesItsOwnReads(t *testing.T) {
	c := cursor.Over("<tool_ca")
	outer := c.WatchEnd()
	if !c.HitsEnd(func() { c.Take("<tool_call>") }) {
		t.Error("a marker that is cut off did not hit the end")
	}
	if c.HitsEnd(func() { c.Take("<think>") }) {
		t.Error("a mismatch hit the end")
	}
	if !outer.Hit() {
		t.Error("an inner watch hid the end from an outer one")
	}
}

func TestRewindsRunOut(t *testing.T) {
	c := cursor.Over(string(make([]byte, 1<<20)))
	passes := 0
	for ; c.MayRewind() && passes < 100; passes++ {
		c.Until(cursor.Newline)
		c.MoveTo(0)
	}
	if passes != 10 {
		t.Errorf("the text was read %d times", passes)
	}
}
