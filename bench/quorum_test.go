package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/cli/configfile"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/proxy"
)

// timerSuite asks for timers of 0 to 7 minutes.
func timerSuite(t *testing.T) string {
	t.Helper()
	text := "scoring: exact\nsurfaces:\n- name: kitchen\n  tools:\n  - name: timer\n" +
		"    parameters: {type: object, properties: {minutes: {type: integer}}}\n  scenarios:\n"
	for n := range 8 {
		text += fmt.Sprintf("  - {id: t%d, user: '%[1]d', tool: timer, arguments: {minutes: %[1]d}}\n", n)
	}
	path := filepath.Join(t.TempDir(), "timers.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// recordVoter records a scripted model that answers task n with the nth digit of says, and leaves it running.
func recordVoter(t *testing.T, suite, name, dialect, says string) (folder string) {
	t.Helper()
	base, stop, err := fake.Start(fake.Backend{Models: []string{name}, Respond: func(request gjson.Result) fake.Reply {
		return fake.Reply{Content: fmt.Sprintf(dialect, says[request.Get("messages.0.content").Int()])}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	folder = t.TempDir()
	if err := Run(t.Context(), Options{Backend: base, Suite: suite, Out: folder}, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestChosenQuorumScoresAsPredictedWhenServed(t *testing.T) {
	const (
		hermes = `<tool_call>{"name": "timer", "arguments": {"minutes": %c}}</tool_call>`
		gemma  = `<|tool_call>call:timer{minutes:%c}<tool_call|>`
		xml    = "<function=timer>\n<parameter=minutes>\n%c\n</parameter>\n</function>"
	)
	suite, out := timerSuite(t), t.TempDir()
	// Two of three are right on tasks 0 to 4 and wrong on task 5. On 6 and 7 they all differ, and big is right on 6.
	o := Options{Quorum: true, Fallback: "big", Out: out, Replay: []string{
		recordVoter(t, suite, "a", hermes, "91239911"), recordVoter(t, suite, "b", gemma, "01834922"),
		recordVoter(t, suite, "c", xml, "09284533"), recordVoter(t, suite, "big", hermes, "99999969"),
	}}
	if err := os.WriteFile(filepath.Join(out, "quorum.yaml"), []byte("# edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	var table bytes.Buffer
	if err := Run(t.Context(), o, &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(table.String(), "quorum: [a, b, c]") {
		t.Errorf("the winner is missing from\n%s", &table)
	}
	if kept, _ := filepath.Glob(filepath.Join(out, "quorum.*.yaml")); len(kept) != 1 {
		t.Errorf("the edited config was kept as %q", kept)
	}
	var choice tuning.QuorumChoice
	text, err := os.ReadFile(filepath.Join(out, "quorum.json"))
	if err != nil || json.Unmarshal(text, &choice) != nil {
		t.Fatal(err, string(text))
	}
	if q := choice.Quorums[0]; q.Picking.Accuracy != 100 || q.HeldOut.Accuracy != 50 || q.HeldOut.Saved != 3 {
		t.Errorf("predicted %+v", q)
	}

	var config proxy.Config
	if err := configfile.Load(filepath.Join(out, "quorum.yaml"), &config); err != nil {
		t.Fatal(err)
	}
	voice := config.Quorums["voice"]
	voice.Timeout = 0 // a loaded machine must not cost a vote
	config.Quorums["voice"] = voice
	base, stop, err := loopback.StartConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	var live bytes.Buffer
	o = Options{Backend: base, Models: []string{"voice"}, Suite: suite, Out: t.TempDir(), JSON: true}
	if err := Run(t.Context(), o, &live, io.Discard); err != nil {
		t.Fatal(err)
	}
	if got := gjson.Get(live.String(), "models.0.trials.#.raw.score").Raw; got != "[100,100,100,100,100,0,100,0]" {
		t.Errorf("served, it scored %s", got)
	}
}

func TestQuorumFlagsAreChecked(t *testing.T) {
	for want, o := range map[string]Options{
		"goes with --quorum":    {Backend: "unused", Fallback: "big"},
		"from recorded results": {Backend: "unused", Quorum: true},
		"--min-score is a gate": {Demo: true, Quorum: true, MinScore: 50},
	} {
		if err := Run(t.Context(), o, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
