package configfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/proxy"
)

const oneModel = "models:\n  voice: {backend: localhost:8080}\n"

func TestKeysComeFromTheFileAVariableOrAnotherFile(t *testing.T) {
	t.Setenv("ROVER_KEY", "one")
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte("\uFEFFthree\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := load(t, oneModel+`keys:
  rover-1: {key_env: ROVER_KEY, models: [voice], max_requests: 4, requests_per_minute: 120}
  rover-2: {key: 0222}
  rover-3: {Key-File: '`+file+"'}")
	want := map[string]proxy.Key{
		"rover-1": {Secret: "one", Models: []string{"voice"}, MaxRequests: 4, RequestsPerMinute: 120},
		"rover-2": {Secret: "0222"},
		"rover-3": {Secret: "three"},
	}
	if diff := cmp.Diff(want, got.Keys); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAnEmptyListOfKeysStillNeedsOne(t *testing.T) {
	for text, want := range map[string]bool{"": false, "keys: {}": true, "keys:\n  # rover: {key: a}": true} {
		if got, err := load(t, oneModel+text); err != nil || (got.Keys != nil) != want {
			t.Errorf("%q gives the keys %#v, and %v", text, got.Keys, err)
		}
	}
}

func TestMistakesInKeysAreLocatedAndRepeatNoKey(t *testing.T) {
	const key = "sk-Zq81xYt0Lm"
	for entries, want := range map[string]string{
		"a: {models: [voice]}":              `line 4: key "a": key: give exactly one of`,
		"a: {key: KEY, key_env: B}":         "give exactly one of",
		"a: {key_env: KEY}":                 "key_env: the variable that it names is not set",
		"a: {key_file: KEY}":                "key_file: cannot read it",
		"a: {key: KEY, models: [vioce]}":    `there is no model "vioce"`,
		"a: {key: KEY, models: []}":         "the list is empty",
		"a: {key: KEY, models: }":           "the list is empty",
		"a: {key: KEY, max_requests: 0}":    "it must be at least 1",
		"a: {key: KEY, max_requests: -1}":   "it cannot be negative",
		"a: {key: KEY, max_request: 1}":     "max_request",
		"a: {key:KEY}":                      "line 4",
		"a: KEY":                            `the key "a" needs settings`,
		"- KEY":                             "must map names",
		"a: {key: KEY}\n  b: {key: ' KEY'}": `line 5: key "b": key: it is the same as that of "a"`,
		"a: {key: KEY}\n  a: {key: b}":      `"a"`,
	} {
		_, err := load(t, oneModel+"keys:\n  "+strings.ReplaceAll(entries, "KEY", key))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "zq81") {
			t.Errorf("%s: got %v, want %q", entries, err, want)
		}
	}
}
