package cursor

import (
	"bytes"
	"html"
	"strings"
	"unicode/utf8"
)

const longestEntity = len("&#x10FFFF;")

var entityBytes = LettersAnd("0123456789#")

// entity reads what begins with the ampersand at the cursor. An entity beyond ASCII is left for Text to decode.
func (c *Cursor) entity() (b, width int) {
	for n := 1; n < longestEntity && c.has(n); n++ {
		last := c.buf[c.i+n]
		if last == ';' {
			text := entityText(c.buf[c.i : c.i+n+1])
			if len(text) == 1 {
				return int(text[0]), n + 1
			}
			break
		} else if !entityBytes[last] || n == 1 && !strings.ContainsRune("#lgaq", rune(last)) {
			break
		}
	}
	return '&', 1
}

// entityText returns what an entity stands for, or "". Only those that escaping writes are known, so that text such
// as "?a=1&copy=2" is safe.
func entityText(entity []byte) string {
	switch string(entity) {
	case "&lt;":
		return "<"
	case "&gt;":
		return ">"
	case "&amp;":
		return "&"
	case "&quot;":
		return `"`
	case "&apos;":
		return "'"
	}
	if entity[1] == '#' {
		text := html.UnescapeString(string(entity))
		if utf8.RuneCountInString(text) == 1 {
			return text
		}
	}
	return ""
}

func unescape(raw []byte) string {
	var out strings.Builder
	for {
		amp := bytes.IndexByte(raw, '&')
		if amp < 0 {
			out.Write(raw)
			return out.String()
		}
		out.Write(raw[:amp])
		raw = raw[amp:]
		text, width := "&", 1
		semicolon := bytes.IndexByte(raw[:min(len(raw), longestEntity)], ';')
		if semicolon > 0 {
			decoded := entityText(raw[:semicolon+1])
			if decoded != "" {
				text, width = decoded, semicolon+1
			}
		}
		out.WriteString(text)
		raw = raw[width:]
	}
}
