// Package secret keeps keys out of the text that a server sends back.
package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Set is some secrets, each in the spellings in which a server may repeat it. The zero value has none.
type Set struct{ pattern *regexp.Regexp }

// shortWord matches a dummy key such as "x", which must not blank out parts of other words.
var shortWord = regexp.MustCompile(`^\w{1,5}$`)

// New ignores empty values.
func New(values ...string) Set {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var forms []string
	for _, value := range slices.SortedFunc(slices.Values(values), longestFirst) {
		if value == "" {
			continue
		}
		quoted, _ := json.Marshal(value)
		for _, form := range []string{
			value, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`), url.QueryEscape(value),
		} {
			form = regexp.QuoteMeta(strings.ToValidUTF8(form, "\uFFFD"))
			if shortWord.MatchString(value) {
				form = `\b` + form + `\b`
			}
			forms = append(forms, form)
		}
	}
	if forms == nil {
		return Set{}
	}
	return Set{regexp.MustCompile(strings.Join(forms, "|"))}
}

// Empty reports whether there are no secrets.
func (s Set) Empty() bool { return s.pattern == nil }

// In reports whether text holds a secret.
func (s Set) In(text string) bool { return !s.Empty() && s.pattern.MatchString(text) }

// Hide replaces each secret. Call it before text is cut short, which could leave the beginning of one.
func (s Set) Hide(text string) string {
	if s.Empty() {
		return text
	}
	return s.pattern.ReplaceAllLiteralString(text, "[hidden]")
}
