package parsers

import "github.com/toolhoist/toolhoist/parsers/internal/cursor"

// Cohere's models write a cited span as <co>in Leeds</co: 0:[1,2]>, or formerly as <co: 0>in Leeds</co: 0>.
const citationOpen, citationClose = "<co", "</co: "

var sourceBytes = cursor.NewSet("0123456789:,[] ")

func addCitations() {
	for _, text := range []string{citationOpen + ">", citationOpen + ": ", citationClose} {
		add(text, citationTag, anywhere)
	}
}

// dropCitationTag removes a tag around a cited span, and reports whether it was one. It leaves no word break, as the
// span may begin or end within a word.
func (fs *fieldScanner) dropCitationTag(m *marker) bool {
	c := &fs.c
	if m.text == citationOpen+">" {
		if !c.MayRewind() || !c.Ahead(fs.citationCloses) {
			return false
		}
	} else if c.Span(sourceBytes, 2*longestName) == "" || !c.Take(">") {
		return false
	}
	if fs.holding() {
		fs.dropMarkup()
	} else {
		fs.flush(fs.start)
		fs.pending = c.Pos()
	}
	return true
}

// citationCloses reports whether the next tag of this name lists sources, which that of ordinary XML does not.
func (fs *fieldScanner) citationCloses() bool {
	const longestSpan = 2 << 10
	c := &fs.c
	for end := c.Pos() + longestSpan; c.Pos() < end && c.Peek() != cursor.EOF; c.Next() {
		if c.At("</co", citationOpen+">") {
			return c.At(citationClose)
		}
	}
	return c.Peek() == cursor.EOF && !c.Stopped()
}
