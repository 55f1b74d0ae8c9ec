package runner

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func TestMissingSkipsWhatIsDoneAndKeepsRepeatsApart(t *testing.T) {
	run := &results.Run{Trials: []results.Trial{{Task: "b", Repeat: 0}}}
	run.Conditions.Settings.Repeats = 2
	var got []string
	for _, job := range Missing(run, []task.Task{{Info: task.Info{ID: "a"}}, {Info: task.Info{ID: "b"}}, {Info: task.Info{ID: "c"}}}) {
		got = append(got, fmt.Sprint(job.Task.ID, job.Repeat))
	}
	if diff := cmp.Diff([]string{"a0", "c0", "a1", "b1", "c1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAReplayEndsWhereTheConversationDiffers(t *testing.T) {
	turn := func(sent, reply string) results.Turn {
		return results.Turn{Sent: []task.Message{{Role: task.User, Content: sent}}, Reply: task.Reply{Content: reply}}
	}
	answer := replayed([]results.Turn{turn("1", "one"), turn("2", "two"), turn("3", "three"), turn("4", "four")}, rawAgain)
	var got []string
	for _, sent := range []string{"reworded", "2", "other", "4"} {
		played, err := answer(t.Context(), client.Request{}, turn(sent, "").Sent)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, played.Reply.Content+played.Reply.Error)
	}
	const left = "the conversation left its recorded course"
	if diff := cmp.Diff([]string{"one", "two", left, left}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHoldsMarkup(t *testing.T) {
	for text, want := range map[string]bool{
		"<tool_call>": true, "Hm.</think>": true, `{"name": "x"}`: true, "dim(level=1)": true,
		"I think I can dim it (a little).": false, "sin(x)": false,
	} {
		if holdsMarkup(text, []task.Tool{{Name: "dim"}}) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestBlame(t *testing.T) {
	prompted := []results.Turn{{Reply: task.Reply{Proxy: task.Account{Adapted: []string{"tools_in_prompt"}}}}}
	retried := []results.Turn{{Reply: task.Reply{Proxy: task.Account{Retries: 1}}, Upstream: []task.Reply{{Content: "dim("}}}}
	for name, c := range map[string]struct {
		cause task.Cause
		tools string
		turns []results.Turn
		want  results.Blame
	}{
		"no miss":                       {"", toolsAccepted, nil, ""},
		"a leak":                        {task.Leaked, toolsAccepted, nil, results.Server},
		"cut off":                       {task.CutOff, toolsAccepted, nil, results.Limit},
		"no call":                       {task.NoCall, toolsAccepted, nil, results.Model},
		"the tools were never shown":    {task.NoCall, toolsDropped, nil, results.Server},
		"the proxy showed them":         {task.NoCall, toolsDropped, prompted, results.Model},
		"swallowed":                     {task.Swallowed, toolsAccepted, nil, results.Server},
		"swallowed, and broken as text": {task.Swallowed, toolsAccepted, retried, results.Model},
	} {
		run := &results.Run{}
		run.Conditions.Backend.Tools = c.tools
		done := results.Trial{Proxied: results.Attempt{Outcome: task.Outcome{Cause: c.cause}, Turns: c.turns}}
		trial{run: run, task: task.Task{Info: task.Info{NeedsCall: true}}}.blame(&done)
		if done.Proxied.Blame != c.want {
			t.Errorf("%s: got %q, want %q", name, done.Proxied.Blame, c.want)
		}
	}
}
