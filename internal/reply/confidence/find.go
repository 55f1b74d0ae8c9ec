package confidence

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// span is a stretch of a reply's text.
type span struct{ start, end int }

// gap is the most bytes of tags, escapes and space that may lie between two words of one text.
const gap = 64

// find locates a name or a value at or after from. It goes by letters and digits, since quotes and escapes differ
// between dialects: `it's "so"` may stand as 'it\'s "so"'.
func (r *Reply) find(from int, text string) (s span, found bool) {
	text = lower(text)
	if at := strings.Index(r.text[from:], text); at >= 0 {
		return span{from + at, from + at + len(text)}, text != ""
	}
	words := slices.Collect(wordsOf(text))
	if len(words) == 0 {
		return s, false
	}
	at := strings.Index(r.text[from:], words[0])
	if at < 0 {
		return s, false
	}
	s = span{from + at, from + at}
	missed := 0
	for _, word := range words {
		end, ok := r.near(s.end, word)
		s.end = end
		if !ok {
			missed++
		}
	}
	return s, missed <= len(words)/4 // "get_time" is not found in "get_date"
}

// wordsOf yields the runs of letters and digits in a text.
func wordsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// skip returns where a text ends that begins at about from.
func (r *Reply) skip(from int, text string) int {
	for word := range strings.FieldsSeq(lower(text)) {
		end, found := r.near(from, word)
		from = end
		if found {
			continue
		}
		for _, c := range word { // a server may leave out the tokens that hold part of a character
			from, _ = r.near(from, string(c))
		}
	}
	return from
}

// near returns the end of a word that begins within gap bytes of from, or else from.
func (r *Reply) near(from int, word string) (end int, found bool) {
	at := strings.Index(r.text[from:min(from+gap+len(word), len(r.text))], word)
	if at < 0 {
		return from, false
	}
	return from + at + len(word), true
}

// lower changes only ASCII, so that offsets and parts of characters stay as they are.
func lower(text string) string {
	b := []byte(text)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}
