package completions

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Text returns what a JSON string says, and "" for any other value. Without escapes it shares raw's bytes.
func Text(raw string) string {
	switch {
	case len(raw) < 2 || raw[0] != '"':
		return ""
	case strings.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	return unescape(raw)
}

// unescape copies the runs between short escapes whole. It leaves \u and its surrogates to gjson.
func unescape(raw string) string {
	said := make([]byte, 0, len(raw))
	for rest := raw[1 : len(raw)-1]; ; {
		at := strings.IndexByte(rest, '\\')
		if at < 0 {
			return chat.View(append(said, rest...))
		}
		if at+1 == len(rest) { // only in a string that was cut short
			return unescapeAny(raw)
		}
		short := strings.IndexByte(`"\/bfnrt`, rest[at+1])
		if short < 0 {
			return unescapeAny(raw)
		}
		said, rest = append(append(said, rest[:at]...), "\"\\/\b\f\n\r\t"[short]), rest[at+2:]
	}
}

// unescapeAny is kept apart, so that gjson's large results stay out of the callers' frames.
//
//go:noinline
func unescapeAny(raw string) string { return gjson.Parse(raw).Str }

// AppendQuoted writes a text as a JSON string, copying its plain runs whole. Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(b []byte, text string) []byte {
	if !utf8.ValidString(text) {
		return gjson.AppendJSONString(b, text)
	}
	b = append(b, '"')
	for {
		plain := plainLength(text)
		if b = append(b, text[:plain]...); plain == len(text) {
			return append(b, '"')
		}
		if short := strings.IndexByte("\"\\\n\r\t", text[plain]); short >= 0 {
			b = append(b, '\\', `"\nrt`[short])
		} else {
			b = fmt.Appendf(b, `\u%04x`, text[plain])
		}
		text = text[plain+1:]
	}
}
