package completions

import (
	"iter"
	"strconv"
	"strings"
)

// walker steps through an object or array that is known to be valid JSON. Every token passes through it, and gjson's
// ForEach in its place doubles the stack of each open stream.
type walker struct {
	rest       string
	key, value string // value is JSON
}

// members walks an object; anything else has none.
func members(raw string) walker { return enter(raw, '{') }

// items walks an array; anything else has none.
func items(raw string) walker { return enter(raw, '[') }

// Members yields the keys of a valid JSON object, each with its value as JSON.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for m := members(object); m.nextMember(); {
			if !yield(m.key, m.value) {
				return
			}
		}
	}
}

// Items yields the JSON of each item of a valid array.
func Items(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := items(array); item.nextItem(); {
			if !yield(item.value) {
				return
			}
		}
	}
}

// member returns the value of a key, or "".
func member(object, key string) string {
	for m := members(object); m.nextMember(); {
		if m.key == key {
			return m.value
		}
	}
	return ""
}

func enter(raw string, opener byte) walker {
	raw = skipGap(raw)
	if raw == "" || raw[0] != opener {
		return walker{}
	}
	return walker{rest: raw[1:]}
}

func (w *walker) nextMember() bool {
	if !w.nextItem() {
		return false
	}
	w.key = Text(w.value)
	return w.nextItem()
}

func (w *walker) nextItem() bool {
	rest := skipGap(w.rest)
	if rest == "" || rest[0] == '}' || rest[0] == ']' {
		return false
	}
	end := valueEnd(rest)
	w.value, w.rest = rest[:end], rest[end:]
	return true
}

func isGap(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// skipGap moves past white space and the separators between values.
func skipGap(s string) string {
	for s != "" && isGap(s[0]) {
		s = s[1:]
	}
	return s
}

func valueEnd(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			i = stringEnd(s, i+1)
			if depth == 0 {
				return i + 1
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth == 0 {
				return i
			}
			depth--
			if depth == 0 {
				return i + 1
			}
		case depth == 0 && (c == ',' || c <= ' '):
			return i
		}
	}
	return len(s)
}

// stringEnd returns the position of the quote that closes a string whose text begins at from.
func stringEnd(s string, from int) int {
	for {
		found := strings.IndexByte(s[from:], '"')
		if found < 0 {
			return len(s) - 1
		}
		quote, slashes := from+found, 0
		for s[quote-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// integer returns a JSON number without its fraction, and 0 for any other value.
func integer(raw string) int64 {
	if !isNumber(raw) {
		return 0
	}
	digits, _, _ := strings.Cut(raw, ".")
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func isNumber(raw string) bool { return raw != "" && strings.IndexByte("-0123456789", raw[0]) >= 0 }
func isObject(raw string) bool { return strings.HasPrefix(raw, "{") }
func isArray(raw string) bool  { return strings.HasPrefix(raw, "[") }

const null = "null"
