package bench

import "testing"

func TestEveryKindOfSuiteHasItsHeaderChecked(t *testing.T) {
	for _, first := range []string{"name: scenarios\n", "Kind: Workspace\n"} {
		for line, want := range map[string]string{
			"version: 2":        "line 2: this toolhoist reads version 1 of the format, not 2",
			"temperature: 2.5":  "line 2: temperature must be from 0 to 2",
			"temperature: .nan": "line 2: temperature must be from 0 to 2",
			"Max-Tokens: 0":     "line 2: max_tokens must be at least 1",
		} {
			if _, err := parseSuite([]byte(first+line), "s"); err == nil || err.Error() != want {
				t.Errorf("%q: got %v, want %s", first+line, err, want)
			}
		}
	}
	const want = `line 2: kind is one of bfcl, workspace, or left out for scenarios, not "quiz"`
	if _, err := parseSuite([]byte("name: a\nkind: quiz"), "s"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
