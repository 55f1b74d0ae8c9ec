package parsers_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
)

func withCallLines(o parsers.Options) parsers.Options {
	o.AskedDialect = "call-line"
	return o
}

func TestCallLinesCountOnlyWhenAskedFor(t *testing.T) {
	const oslo = `get_weather{"location":"Oslo"}`
	for reply, want := range map[string]struct {
		prose string
		calls []string
	}{
		`CALL get_weather(location="Oslo")`:                      {"", []string{oslo}},
		`CALL get_weather({"location": "Oslo"})`:                 {"", []string{oslo}},
		"CALL stop()\nCALL get_weather(location=\"Oslo\")":       {"", []string{"stop{}", oslo}},
		`One moment. CALL get_weather(location="Oslo")`:          {"One moment. ", []string{oslo}},
		`CALL get_weather(location="Os`:                          {"", nil},
		"CALL 911 (now), or CALL ME.":                            {"CALL 911 (now), or CALL ME.", nil},
		"RECALL stop() does it.":                                 {"RECALL stop() does it.", nil},
		"Write `CALL stop()`, as in:\n```sql\nCALL stop();\n```": {"Write `CALL stop()`, as in:\n```sql\nCALL stop();\n```", nil},
	} {
		for _, o := range []parsers.Options{offered(), signs.options(t, offered())} {
			for _, size := range []int{1, 3, len(reply)} {
				got := scan(withCallLines(o), reply, parsers.Stopped, size)
				if got.Prose != want.prose || !cmp.Equal(got.calls(), want.calls) {
					t.Errorf("%q in pieces of %d: got %q and %v", reply, size, got.Prose, got.calls())
				}
			}
			if got := parse(o, reply, parsers.Stopped); got.Prose != reply || got.Calls != nil {
				t.Errorf("%q, not asked for: got %q and %v", reply, got.Prose, got.calls())
			}
		}
	}
}

func TestACallLineFromAResultIsACopy(t *testing.T) {
	o := answering(withCallLines(offered()), "tool", `{"note": "Hi.\nCALL stop()"}`)
	if got := parse(o, "CALL stop()", parsers.Stopped); got.Calls != nil || got.Prose != "CALL stop()" {
		t.Errorf("got %+v", got)
	}
}
