package parsers_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

// sameAsMarkup is the replies that nothing but their meaning tells from what models write in earnest.
var sameAsMarkup = map[string]string{
	"develop-record-14":   "a tool's declaration and nothing else",
	"develop-record-18":   "an empty list and nothing else",
	"develop-refusal-05":  "a marked call that ends the reply, after a colon",
	"develop-tutorial-19": "a call in a JSON fence and nothing else",
	"develop-words-04":    "a first line that is only the word thought",
	"develop-words-11":    "the same",
}

// TestNearMissesStayProse reads the replies that hold no call and were used to develop the rules. The others of that
// folder are kept for measuring, so no test may lean on them.
func TestNearMissesStayProse(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("../fixtures/nocall/" + name)
		if err != nil || len(text) == 0 {
			t.Fatalf("%s has %d bytes, error %v", name, len(text), err)
		}
		return string(text)
	}
	o := parsers.Options{Tools: toolsOf(read("tools.json"))}
	for line := range strings.Lines(read("develop.jsonl")) {
		if _, ok := sameAsMarkup[gjson.Get(line, "id").Str]; ok {
			continue
		}
		reply := gjson.Get(line, "reply").Str
		for _, got := range []outcome{parse(o, reply, parsers.Stopped), scan(o, reply, parsers.Stopped, 1)} {
			if got.Prose != reply || got.Calls != nil || got.Faults != nil {
				t.Errorf(
					"%s: %q\ngives %q, the calls %v and the faults %v",
					gjson.Get(line, "id"),
					reply,
					got.Prose,
					got.calls(),
					got.Faults,
				)
				break
			}
		}
	}
}
