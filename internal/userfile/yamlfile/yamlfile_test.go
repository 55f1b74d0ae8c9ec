package yamlfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type item struct {
	MaxTokens int `yaml:"max_tokens"`
}

type sample struct {
	Count  int             `yaml:"count"`
	Share  float64         `yaml:"share"`
	On     bool            `yaml:"enabled"`
	Name   string          `yaml:"name"`
	Items  []item          `yaml:"items"`
	ByName map[string]item `yaml:"by_name"`
}

func decode(text string) (sample, error) {
	var s sample
	root, err := Parse([]byte(text))
	if err != nil {
		return s, err
	}
	return s, Decode(root, &s)
}

// These messages are made from the library's own, so a new version of it may change them.
func TestErrorsAreInPlainWords(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\ncount: many":  `line 2: expected a whole number, found "many"`,
		"share: half":           `line 1: expected a number, found "half"`,
		"enabled: perhaps":      `line 1: expected true or false, found "perhaps"`,
		"name: [a]":             `line 1: expected a text, found a list`,
		"items: {a: 1}":         `line 1: expected a list, found keys and values`,
		"by_name: 3":            `line 1: expected keys and values, found "3"`,
		"items:\n  - tokens: 1": `line 2: unknown key "tokens"; the keys here are max_tokens`,
		"# nothing\n":           `the file is empty`,
	} {
		if _, err := decode(text); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestErrorsNameWhatPastingLeaves(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nname: a\n```":       "(remove the ``` lines)",
		"items:\n\t- max_tokens: 1":   "(indent with spaces, not tabs)",
		"name:\u00a0a\ncount: 1\n- b": "(replace the non-breaking spaces)",
	} {
		if _, err := decode(
			text,
		); err == nil || !strings.HasPrefix(err.Error(), "line ") ||
			!strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: got %v, want a line and %s", text, err, want)
		}
	}
}

func TestKeysMayBeSpeltFreelyButNamesAreKept(t *testing.T) {
	got, err := decode("Items: [&a {Max-Tokens: 1}, *a]\nBY-NAME: {My-Name: {<<: *a}}")
	want := sample{Items: []item{{1}, {1}}, ByName: map[string]item{"My-Name": {1}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestLookupFollowsAliases(t *testing.T) {
	root, err := Parse([]byte("size: &n 5\nfirst: &a\n  Max-Tokens: *n\nsecond: *a\nlist: [max_tokens, 1]"))
	if err != nil {
		t.Fatal(err)
	}
	second, list := root.Content[5], root.Content[7]
	if _, value := Lookup(second, "max_tokens"); value == nil || value.Value != "5" {
		t.Errorf("got %+v, want 5", value)
	}
	if key, _ := Lookup(list, "max_tokens"); key != nil {
		t.Errorf("found a key in a list: %+v", key)
	}
	for name, want := range map[string]string{"max_tokens": "line 3: wrong", "absent": "line 4: wrong"} {
		if got := KeyErrorf(second, name, "wrong").Error(); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
