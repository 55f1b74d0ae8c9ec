// Package corpus tells whether a passage stands in some texts, however it was spaced, quoted or escaped there.
package corpus

import (
	"bytes"
	"html"
	"index/suffixarray"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// directSearches is how often the texts are searched from end to end. An index costs about as much as that.
	directSearches = 32
	// deepestEscape is how often a text may have been put into a JSON string.
	deepestEscape = 3
)

// Corpus is a set of texts. The zero value is empty. It does no work until it is searched.
type Corpus struct {
	Texts []string
	// Work counts the bytes that have been passed.
	Work int

	folded   []byte
	searches int
	index    *suffixarray.Index
}

// Holds reports whether a passage stands in one of the texts. Any number of searches take linear time together.
func (c *Corpus) Holds(passage string) bool {
	if len(c.Texts) == 0 {
		return false
	}
	if c.searches == 0 {
		c.foldTexts()
	}
	for reading := range Readings(passage) {
		if c.search(fold(nil, reading)) {
			return true
		}
	}
	return false
}

func (c *Corpus) foldTexts() {
	size := 0
	for _, text := range c.Texts {
		size += len(text) + 1
	}
	c.folded = make([]byte, 0, size)
	for _, text := range c.Texts {
		for reading := range Readings(text) {
			c.folded = append(fold(c.folded, reading), '\n') // no folded passage reaches across white space
			c.Work += len(reading)
		}
	}
}

func (c *Corpus) search(passage []byte) bool {
	c.searches++
	c.Work += len(passage)
	if c.searches <= directSearches {
		c.Work += len(c.folded)
		return len(passage) > 0 && bytes.Contains(c.folded, passage)
	}
	if c.index == nil {
		c.Work += len(c.folded)
		c.index = suffixarray.New(c.folded)
	}
	return len(c.index.Lookup(passage, 1)) > 0
}

// foldedASCII is what each ASCII byte is compared as, or 0 if it is left out.
var foldedASCII = func() (table [utf8.RuneSelf]byte) {
	for b := '!'; b < utf8.RuneSelf; b++ {
		if !strings.ContainsRune(`"'\`, b) {
			table[b] = byte(unicode.ToLower(b))
		}
	}
	return table
}()

// fold appends text without what a copy may change: white space, invisible characters, quotes and letter case.
func fold(out []byte, text string) []byte {
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			if foldedASCII[r] != 0 {
				out = append(out, foldedASCII[r])
			}
		case !unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Pi, unicode.Pf):
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// Readings yields a text, and then what it says as each layer of JSON's escapes, and last HTML's, is taken off.
func Readings(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(text) {
			return
		}
		for range deepestEscape {
			plainer := unescape(text)
			if len(plainer) == len(text) {
				break
			}
			text = plainer
			if !yield(text) {
				return
			}
		}
		plainer := html.UnescapeString(text)
		if plainer != text {
			yield(plainer)
		}
	}
}

// unescape decodes JSON's escapes wherever they stand, and leaves every other backslash.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	var out strings.Builder
	out.Grow(len(text))
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			out.WriteString(text)
			return out.String()
		}
		out.WriteString(text[:at])
		text = text[at:]
		r, width := unicodeEscape(text)
		if i := strings.IndexByte(escapes, text[1]); i >= 0 {
			r, width = rune(meanings[i]), 2
		}
		out.WriteRune(r)
		text = text[width:]
	}
}

// unicodeEscape reads \u00e9 or a pair of surrogates. Anything else is a backslash.
func unicodeEscape(text string) (r rune, width int) {
	const length = len(`\u00e9`)
	unit := func(text string) (rune, bool) {
		if len(text) < length || !strings.HasPrefix(text, `\u`) {
			return 0, false
		}
		n, err := strconv.ParseUint(text[2:length], 16, 16)
		return rune(n), err == nil
	}
	first, ok := unit(text)
	if !ok {
		return '\\', 1
	}
	if second, ok := unit(text[length:]); ok && utf16.IsSurrogate(first) {
		return utf16.DecodeRune(first, second), 2 * length
	}
	return first, length
}
