package parsers

import (
	"bytes"
	"errors"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// readFence reads a code fence that opens the answer, and parks it if it holds nothing but calls.
func (fs *fieldScanner) readFence() bool {
	c := &fs.c
	fence := c.Span(cursor.NewSet(c.Text(c.Pos(), c.Pos()+1)), longestName)
	c.Try(func() bool { c.Skip(cursor.Blanks); return c.Skip(nameBytes) && c.At("\n", "\r", " ", "[", `{"`) })
	var results []result
	for c.SkipSpace() != cursor.EOF && !c.Take(fence) && !peekMarker(c).endsTurn() {
		if c.Ahead(func() bool { return c.Skip(cursor.NewSet(fence)) && c.Peek() == cursor.EOF }) {
			c.MoveTo(c.Pos() + len(c.Rest()))
			break
		}
		start := c.Pos()
		more := fs.readInFence()
		if more == nil || c.OverLimit() {
			return false
		}
		if more[len(more)-1].kind == faultResult && bytes.Contains(c.Bytes(start, c.Pos()), []byte("\n"+fence+"\n")) {
			return false // an unfinished example has run on into the prose
		}
		results = append(results, more...)
	}
	if len(results) == 0 {
		return false
	}
	if !fs.keepEchoes(results) {
		fs.park(results)
	}
	return true
}

// readInFence reads marked or unmarked calls, and returns nil if there are none.
func (fs *fieldScanner) readInFence() []result {
	c := &fs.c
	marked := &callReader{c: c, tools: fs.s.options.Tools, fenced: true}
	fs.watchEchoes(marked, c.Pos(), (*echoWatch).gather)
	namesTool := c.Ahead(func() bool { return marked.tools.skipName(c) })
	if !namesTool && c.Try(func() bool { return c.WithEscapes(false, marked.readMarkedInFence) }) {
		return marked.results
	}
	calls, ok := fs.readLine(true, true)
	if !ok || calls.proseAdjacent {
		return nil
	}
	if calls.closedBy != "" {
		fs.markAsClosed(&calls)
	}
	return calls.results
}

// readMarkedInFence reads an opener and its calls, and reports whether that gave any result.
func (r *callReader) readMarkedInFence() bool {
	c := r.c
	for {
		start := c.Pos()
		if c.Peek() == '&' {
			c.BeginEscapes()
		}
		m := markers.Take(c, anywhere|wordStart|lineStart|afterBoundary)
		if !m.is(callOpener) {
			return false
		}
		err := r.readAfterOpener(m, start)
		unmatched := errors.Is(err, errNoMatch)
		switch {
		case unmatched && !m.opensCall():
			return false
		case unmatched && c.Try(func() bool { c.SkipSpace(); return peekMarker(c).is(callOpener) }):
			continue // it opened a section
		case err != nil:
			r.fail(err)
			r.skipBroken(!unmatched)
		}
		r.skipTail()
		return len(r.results) > 0
	}
}
