package completions

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestQuotingAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := []string{
		"a",
		"long enough",
		`"`,
		`\`,
		`\u`,
		"/",
		"\n",
		"\r",
		"\t",
		"\b",
		"\f",
		"\x00",
		"<",
		"é",
		"😀",
		"\u2028",
		"\xff",
	}
	random := rand.New(rand.NewPCG(29, 1))
	for range 5000 {
		var said strings.Builder
		for range random.IntN(6) {
			said.WriteString(pieces[random.IntN(len(pieces))])
		}
		standard, _ := json.Marshal(said.String())
		var want, got string
		_ = json.Unmarshal(standard, &want)
		quoted := AppendQuoted(nil, said.String())
		if err := json.Unmarshal(quoted, &got); err != nil || got != want || !IsJSON(quoted) {
			t.Fatalf("%q was quoted as %s: %v", said.String(), quoted, err)
		}
		for _, raw := range []string{string(standard), string(quoted), strings.ReplaceAll(string(quoted), "/", `\/`)} {
			if Text(raw) != want {
				t.Fatalf("%s was read as %q", raw, Text(raw))
			}
		}
	}
}

func TestKnownToolsExcuseNothingAroundThem(t *testing.T) {
	const list = `[{"name":"known"}]`
	for rest, want := range map[string]string{
		list + `}`:                           "known",
		list + `,"tools":[{"name":"late"}]}`: "late",
		list + `,"user":` + list + `}`:       "known",
		`[{"name":"known"},{"name":"b"}]}`:   "b",
		list + `]}`:                          "",
		list + `,"user":"\x"}`:               "",
		list:                                 "",
	} {
		if _, err := ParseRequest([]byte(`{"messages":[],"tools":` + list + `}`)); err != nil {
			t.Fatal(err)
		}
		got := ""
		if r, err := ParseRequest([]byte(`{"messages":[],"tools":` + rest)); err == nil {
			got = r.Tools[len(r.Tools)-1].Name
		}
		if got != want {
			t.Errorf("%s: the last tool is %q, not %q", rest, got, want)
		}
	}
}
