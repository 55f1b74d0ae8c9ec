package literal

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

var (
	hexDigits = cursor.NewSet("0123456789abcdefABCDEF")
	pathBytes = cursor.LettersAnd(`0123456789_-.:\`)
)

// unquote decodes the escapes in the source of a string.
//
// An escape that means nothing, such as \d, stays as it was written. It also shows that the writer does not escape
// every backslash, which puts the others in doubt: "C:\Users\tom" is a path with no tab in it, "import re\nr = '\d'"
// has two lines, and of "src\utils\new.py" nobody can tell.
func unquote(source string, python bool) (string, error) {
	if !strings.Contains(source, `\`) {
		return source, nil
	}
	var out strings.Builder
	out.Grow(len(source))
	var seen escapes
	for rest := source; ; {
		before, after, found := strings.Cut(rest, `\`)
		out.WriteString(before)
		if !found {
			break
		}
		r, width := escape(after, python)
		seen.note(before, after, width, python)
		if r != noRune {
			out.WriteRune(r)
		}
		rest = after[width:]
	}
	switch {
	case !seen.unknown && !seen.twoMeanings:
	case isWindowsPath(source):
		return source, nil
	case seen.twoMeanings, seen.doubtful:
		return "", ErrSyntax
	}
	return out.String(), nil
}

// escapes is what the escapes of one string say of each other.
type escapes struct {
	unknown     bool // one means nothing
	doubtful    bool // one is as likely a backslash and a letter, if any means nothing
	twoMeanings bool // one means something to Python that a model seldom intends: \1, \alpha

	unknownInWord, knownInWord bool // in the present run of what a path is made of
	inPath                     bool // a drive's letter has come, after which a path may hold spaces
}

// note takes note of the escape between two texts, of which the second's first width bytes were decoded.
func (e *escapes) note(before, after string, width int, python bool) {
	for i := len(before) - 1; i >= 0; i-- {
		if !pathBytes[before[i]] && (!e.inPath || before[i] != ' ') {
			e.unknownInWord, e.knownInWord, e.inPath = false, false, false
			break
		}
	}
	e.inPath = e.inPath || endsInDrive(before)
	switch {
	case width == 0:
		e.unknown, e.unknownInWord = true, true
		meansMore := after != "" && strings.IndexByte("1234567av", after[0]) >= 0 || strings.HasPrefix(after, "N{")
		e.twoMeanings = e.twoMeanings || python && meansMore
	case after[0] == '"', after[0] == '\'':
		e.unknownInWord, e.knownInWord, e.inPath = false, false, false
	case after[0] == 'b', after[0] == 'f':
		e.doubtful = true // \bword\b, \frac
	default:
		beginsWord := before != "" && len(after) > 1 && cursor.Letters[after[1]]
		e.doubtful = e.doubtful || beginsWord && (after[0] == 't' || after[0] == 'r') // \times, \rho
		e.knownInWord = true
	}
	e.doubtful = e.doubtful || e.unknownInWord && e.knownInWord
}

func endsInDrive(text string) bool {
	n := len(text)
	return n >= 2 && text[n-1] == ':' && cursor.Letters[text[n-2]] && (n == 2 || !cursor.Alnums[text[n-3]])
}

// isWindowsPath reports whether a text is a drive and then nothing but names with one backslash before each.
func isWindowsPath(text string) bool {
	drive, rest, _ := strings.Cut(text, `\`)
	return len(drive) == 2 && endsInDrive(drive) && !strings.Contains(text, `\\`) && !strings.ContainsAny(rest, "\":<>|\n")
}

// noRune is what a backslash at the end of a line of Python stands for.
const noRune = -1

// escape decodes what follows a backslash. The width is 0 if that is no escape.
func escape(s string, python bool) (r rune, width int) {
	if s == "" || python && s[0] == '/' {
		return '\\', 0
	}
	i := strings.IndexByte(`"'\/bfnrt`, s[0])
	if i >= 0 {
		return rune("\"'\\/\b\f\n\r\t"[i]), 1
	}
	if r, ok := numericEscape(s, "u", 4, 16); ok {
		if low, ok := numericEscape(s[5:], `\u`, 4, 16); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), 11
		}
		return r, 5
	}
	if python {
		return pythonEscape(s)
	}
	return '\\', 0
}

func pythonEscape(s string) (r rune, width int) {
	if r, ok := numericEscape(s, "x", 2, 16); ok {
		return r, 3
	}
	if r, ok := numericEscape(s, "U", 8, 16); ok {
		return r, 9
	}
	for digits := 3; digits > 0; digits-- {
		// A short one that does not begin with 0 is more often a group of a regular expression.
		if r, ok := numericEscape(s, "", digits, 8); ok && (digits == 3 || s[0] == '0') {
			return r, digits
		}
	}
	if s[0] == '\n' {
		return noRune, 1
	}
	return '\\', 0
}

func numericEscape(s, prefix string, digits, base int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits || !hexDigits[s[0]] {
		return 0, false
	}
	n, err := strconv.ParseInt(s[:digits], base, 32)
	return rune(n), err == nil
}
