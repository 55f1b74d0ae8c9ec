package template

import (
	"regexp"
	"slices"
	"strings"
)

// token matches the pieces at whose ends one marker may give way to the next: white space, a word in any brackets, a
// word with the signs that are stuck to it, or one sign of JSON.
var token = regexp.MustCompile(`\s+|[<\p{Ps}\p{Pi}][^\s<>"\p{Ps}\p{Pe}\p{Pi}\p{Pf}]+[>\p{Pe}\p{Pf}]|` +
	`<?[^\s<>"',\p{Ps}\p{Pe}\p{Pi}\p{Pf}]+|(?s:.)`)

// Tokens cuts markup into its markers, and the signs and spaces between them.
func Tokens(text string) []string { return token.FindAllString(text, -1) }

// commonPrefix returns all of one text if the other begins with it, or else the tokens with which both begin.
func commonPrefix(a, b string) string {
	if len(a) > len(b) {
		a, b = b, a
	}
	if strings.HasPrefix(b, a) {
		return a
	}
	return strings.Join(sharedTokens(Tokens(a), Tokens(b)), "")
}

// commonSuffix is commonPrefix for the other end.
func commonSuffix(a, b string) string {
	if len(a) > len(b) {
		a, b = b, a
	}
	if strings.HasSuffix(b, a) {
		return a
	}
	x, y := Tokens(a), Tokens(b)
	slices.Reverse(x)
	slices.Reverse(y)
	shared := sharedTokens(x, y)
	slices.Reverse(shared)
	return strings.Join(shared, "")
}

func sharedTokens(a, b []string) []string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

func withoutCommonSuffix(text, other string) string {
	return strings.TrimSuffix(text, commonSuffix(text, other))
}

// between returns the text after the first from and before the next to, or to the end if to is empty.
func between(text, from, to string) (string, bool) {
	_, rest, found := strings.Cut(text, from)
	if !found || to == "" {
		return rest, found
	}
	inner, _, found := strings.Cut(rest, to)
	return inner, found
}
