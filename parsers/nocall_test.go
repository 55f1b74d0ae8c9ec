package parsers_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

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
		if gjson.Get(line, "same_as").Exists() {
			continue // only its meaning tells it from markup that is meant
		}
		id, reply := gjson.Get(line, "id").Str, gjson.Get(line, "reply").Str
		for _, got := range []outcome{parse(o, reply, parsers.Stopped), scan(o, reply, parsers.Stopped, 1)} {
			if got.Prose != reply || got.Calls != nil || got.Faults != nil {
				t.Errorf("%s: %q\ngives %q, the calls %v and the faults %v", id, reply, got.Prose, got.calls(), got.Faults)
				break
			}
		}
	}
}
