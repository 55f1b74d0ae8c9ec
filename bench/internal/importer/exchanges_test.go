package importer

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARecordingIsReadAsItIsUsed(t *testing.T) {
	one := exchange(`{"role": "user", "content": "Hi"}`, `"reply": "Hello."`)
	for name, text := range map[string]string{
		"lines":    strings.Repeat(one, 10000),
		"indented": strings.Repeat(strings.ReplaceAll(one, `, "r`, ",\n  \"r"), 10000),
		"a list":   "[" + strings.Repeat(strings.TrimSpace(one)+",", 10000) + one + "]",
	} {
		probed, source := strings.NewReader(text), strings.NewReader(text)
		if !isRecording(probed) || probed.Len() < len(text)*9/10 {
			t.Errorf("%s: it took %d bytes to tell the format, or it was not told", name, len(text)-probed.Len())
		}
		count := 0
		for _, err := range requests(exchanges(source, nil)) {
			count++
			if ahead := len(text) - source.Len() - count*len(text)/10000; err != nil || ahead > 256<<10 {
				t.Fatalf("%s: request %d came with the error %v, after reading %d bytes ahead", name, count, err, ahead)
			}
		}
		if count < 10000 {
			t.Errorf("%s: read %d requests", name, count)
		}
	}
}

func TestARecordingJoinsASuiteInBracketsWithItsTextWhole(t *testing.T) {
	const base = `{surfaces: [{name: a, persona: Be brief., scenarios: [{id: old, user: Old, tool: none}],
  tools: [{name: say, parameters: {type: object, properties: {volume: {type: number}}}}]}]}`
	const said = "One\n\n  scenarios:\n    end: end\u2028two"
	recording := exchange(`{"role": "user", "content": "One\n\n  scenarios:\n    end: end\u2028two"}`, `"reply": "say()"`) +
		exchange(`{"role": "user", "content": "Next"}`, `"reply": "No."`)
	_, got := tasksOf(t, Input{Base: []byte(base)}, recording, "user,tool\nLast,say")
	want := []string{
		"a/old | Old | no call", "a/one_scenarios_end_end_two | " + said + " | say()",
		"a/next | Next | no call", "a/last | Last | say()",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
