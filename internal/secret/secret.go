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
type Set struct {
	spellings []string // searched for first, which is much quicker than the pattern
	pattern   *regexp.Regexp
}

// shortWord matches a dummy key such as "x", which must not blank out parts of other words.
var shortWord = regexp.MustCompile(`^\w{1,5}$`)

// tellingStart matches the beginning of a long key, which is hidden too, since servers cut a key short when they quote it.
var tellingStart = regexp.MustCompile(`^([\w-]{16}).{8}`)

// New ignores empty values.
func New(values ...string) Set {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var spellings, whole, cutShort []string
	for _, value := range slices.SortedFunc(slices.Values(values), longestFirst) {
		if value == "" {
			continue
		}
		quoted, _ := json.Marshal(value)
		for _, spelling := range slices.Compact([]string{
			value, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`), url.QueryEscape(value),
		}) {
			form := regexp.QuoteMeta(strings.ToValidUTF8(spelling, "\uFFFD"))
			if shortWord.MatchString(value) {
				form = `\b` + form + `\b`
			}
			spellings, whole = append(spellings, spelling), append(whole, form)
		}
		if start := tellingStart.FindStringSubmatch(value); start != nil {
			spellings, cutShort = append(spellings, start[1]), append(cutShort, start[1]+`[\w-]*`)
		}
	}
	if spellings == nil {
		return Set{}
	}
	return Set{spellings, regexp.MustCompile(strings.Join(append(whole, cutShort...), "|"))}
}

// Empty reports whether there are no secrets.
func (s Set) Empty() bool { return s.pattern == nil }

// In reports whether text holds a secret.
func (s Set) In(text string) bool {
	holds := func(spelling string) bool { return strings.Contains(text, spelling) }
	return slices.ContainsFunc(s.spellings, holds) && s.pattern.MatchString(text)
}

// Hide replaces each secret. Call it before text is cut short, which could leave the beginning of one.
func (s Set) Hide(text string) string {
	if !s.In(text) {
		return text
	}
	return s.pattern.ReplaceAllLiteralString(text, "[hidden]")
}
