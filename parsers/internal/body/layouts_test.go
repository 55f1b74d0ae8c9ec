package body

import (
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// readRow reads one call in a body as a new row of the table would, and returns its arguments.
func readRow(t *testing.T, b Body, text string) string {
	t.Helper()
	var results []Result
	r := Source{
		Cursor:  cursor.Over(text),
		Markers: &marker.Table{},
	}.reader(
		0,
		func(res Result) { results = append(results, res) },
	)
	r.format = &Format{Name: "new", Body: b}
	if err := b.read(r); err != nil || len(results) != 1 || results[0].Kind != Whole {
		t.Fatalf("%q gives %+v and the error %v", text, results, err)
	}
	return results[0].Arguments
}

func TestALayoutDoesNotDependOnItsSpelling(t *testing.T) {
	const rest = "f><parameter=city>\nOslo\n</parameter></function>"
	for _, open := range []string{"<function=", "<fn=", "<function name=", "<invoke name="} {
		if got := readRow(t, Function(open), open+rest); got != `{"city":"Oslo"}` {
			t.Errorf("a printed value after %s is %s", open, got)
		}
		if got := readRow(t, Function(open).Inline(), open+rest); got != `{"city":"\nOslo\n"}` {
			t.Errorf("an inline value after %s is %s", open, got)
		}
		_, alone := Function(open).BareHead()
		_, asXML := Function(open).AlsoXML().BareHead()
		if alone != marker.Certain || asXML != marker.Ambiguous {
			t.Errorf("%s has the trust %d, and as XML %d", open, alone, asXML)
		}
	}
}

func TestCharacterDataDoesNotDependOnTheTagsSpelling(t *testing.T) {
	for _, name := range []string{"param", "arg"} {
		for cdata, want := range map[bool]string{true: `{"a":"x"}`, false: `{"a":"<![CDATA[x]]>"}`} {
			layout := Invoke("")
			layout.Arguments = []ArgumentTags{{Pair{"<" + name, "</" + name + ">"}, cdata}}
			text := strings.ReplaceAll(`<invoke name="f"><TAG name="a"><![CDATA[x]]></TAG></invoke>`, "TAG", name)
			if got := readRow(t, layout, text); got != want {
				t.Errorf("%s with cdata %v gives %s", text, cdata, got)
			}
		}
	}
}
