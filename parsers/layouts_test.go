package parsers

import (
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// readRow reads one call in a body as a new row of the table would, and returns its arguments.
func readRow(t *testing.T, b body, text string) string {
	t.Helper()
	r := &callReader{c: cursor.Over(text), opening: opening{dialect: &dialect{name: "new", body: b}}}
	if err := b.read(r); err != nil || len(r.results) != 1 || r.results[0].kind != callResult {
		t.Fatalf("%q gives %+v and the error %v", text, r.results, err)
	}
	return r.results[0].call.Arguments
}

func TestALayoutDoesNotDependOnItsSpelling(t *testing.T) {
	const rest = "f><parameter=city>\nOslo\n</parameter></function>"
	for _, open := range []string{"<function=", "<fn=", "<function name=", "<invoke name="} {
		if got := readRow(t, tagged{function(open)}, open+rest); got != `{"city":"Oslo"}` {
			t.Errorf("a printed value after %s is %s", open, got)
		}
		if got := readRow(t, tagged{function(open).inline()}, open+rest); got != `{"city":"\nOslo\n"}` {
			t.Errorf("an inline value after %s is %s", open, got)
		}
		_, alone := function(open).bareHead()
		_, asXML := function(open).alsoXML().bareHead()
		if alone != certain || asXML != ambiguous {
			t.Errorf("%s has the trust %d, and as XML %d", open, alone, asXML)
		}
	}
}

func TestCharacterDataDoesNotDependOnTheTagsSpelling(t *testing.T) {
	for _, name := range []string{"param", "arg"} {
		for cdata, want := range map[bool]string{true: `{"a":"x"}`, false: `{"a":"<![CDATA[x]]>"}`} {
			layout := invoke("")
			layout.arguments = []argumentTags{{pair{"<" + name, "</" + name + ">"}, cdata}}
			text := strings.ReplaceAll(`<invoke name="f"><TAG name="a"><![CDATA[x]]></TAG></invoke>`, "TAG", name)
			if got := readRow(t, tagged{layout}, text); got != want {
				t.Errorf("%s with cdata %v gives %s", text, cdata, got)
			}
		}
	}
}
