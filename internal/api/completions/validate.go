package completions

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// validator checks syntax and nesting, and finds an object's members, in one pass. A request waits for this before its
// first byte goes on, and separate passes with gjson took more than half of a 1 MB request's time to its first token.
type validator struct {
	text    string
	at      int
	tooDeep bool
	// member, if set, receives each member of the outermost object, as JSON.
	member func(key, value string)
	// known, if set, returns the length of such a member's value at the start of rest if it needs no check, and otherwise 0.
	known func(key, rest string) int
}

// IsJSON reports whether text is one valid JSON value within the limit of nesting.
func IsJSON(text []byte) bool {
	v := validator{text: chat.View(text)}
	return v.document()
}

func (v *validator) document() bool { return v.value(0) && v.peek() == 0 && v.at == len(v.text) }

// peek skips white space and returns the next byte, or 0 at the end.
func (v *validator) peek() byte {
	for ; v.at < len(v.text); v.at++ {
		if c := v.text[v.at]; c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// take moves past a byte, if it is the next after white space.
func (v *validator) take(c byte) bool {
	if v.peek() != c {
		return false
	}
	v.at++
	return true
}

func (v *validator) value(depth int) bool {
	switch v.peek() {
	case '"':
		return v.string()
	case '{':
		return v.container('}', depth+1)
	case '[':
		return v.container(']', depth+1)
	case 't':
		return v.word("true")
	case 'f':
		return v.word("false")
	case 'n':
		return v.word(null)
	}
	return v.number()
}

func (v *validator) container(closer byte, depth int) bool {
	v.at++
	v.tooDeep = depth > maxDepth
	if v.tooDeep || v.take(closer) {
		return !v.tooDeep
	}
	for {
		var key string
		if closer == '}' {
			isString, start := v.peek() == '"', v.at
			if !isString || !v.string() {
				return false
			}
			key = v.text[start:v.at]
			if !v.take(':') {
				return false
			}
		}
		v.peek()
		start := v.at
		if depth == 1 && v.known != nil {
			v.at += v.known(key, v.text[start:])
		}
		if v.at == start && !v.value(depth) {
			return false
		}
		if depth == 1 && key != "" && v.member != nil {
			v.member(key, v.text[start:v.at])
		}
		if !v.take(',') {
			return v.take(closer)
		}
	}
}

func (v *validator) word(word string) bool {
	found := strings.HasPrefix(v.text[v.at:], word)
	if found {
		v.at += len(word)
	}
	return found
}

// run moves past up to limit bytes from a set, and reports how many there were.
func (v *validator) run(set string, limit int) (n int) {
	for n < limit && v.at < len(v.text) && strings.IndexByte(set, v.text[v.at]) >= 0 {
		v.at, n = v.at+1, n+1
	}
	return n
}

func (v *validator) number() bool {
	digits := func() bool { return v.run("0123456789", len(v.text)) > 0 }
	v.word("-")
	hasWhole := v.word("0") || digits()
	if !hasWhole || v.word(".") && !digits() {
		return false
	}
	if v.run("eE", 1) == 0 {
		return true
	}
	v.run("+-", 1)
	return digits()
}

func (v *validator) string() bool {
	v.at++
	for {
		v.at += plainLength(v.text[v.at:])
		if v.at == len(v.text) || v.text[v.at] < ' ' {
			return false
		}
		v.at++
		if v.text[v.at-1] == '"' {
			return true
		}
		if v.at < len(v.text) && isShortEscape(v.text[v.at]) {
			v.at++
		} else if !v.word("u") || v.run("0123456789abcdefABCDEF", 4) < 4 {
			return false
		}
	}
}

func isShortEscape(c byte) bool {
	switch c {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return true
	}
	return false
}

// plainLength counts the bytes before the first quote, backslash or control character, eight at a time.
func plainLength(s string) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; len(s)-n >= 8; n += 8 {
		word := binary.LittleEndian.Uint64(chat.Bytes(s[n : n+8]))
		// A subtraction sets the high bit of a byte that is below what it subtracts, and XOR makes a sought byte zero.
		found := ((word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) &^ word & highBits
		if found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(s) && isPlain(s[n]) {
		n++
	}
	return n
}

func isPlain(c byte) bool { return c >= ' ' && c != '"' && c != '\\' }
