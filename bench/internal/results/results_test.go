package results

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func scores(values ...float64) map[string]float64 {
	byTask := map[string]float64{}
	for i, value := range values {
		byTask[fmt.Sprint(i)] = value
	}
	return byTask
}

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct {
		before, after map[string]float64
		want          Difference
	}{
		// Student's sleep data, whose paired interval is 0.70 to 2.46.
		"textbook": {
			scores(0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2), scores(1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4),
			Difference{1.58, 0.70, 2.46, false},
		},
		"one gain in four": {scores(0, 0, 0, 0), scores(100, 0, 0, 0), Difference{25, -54.55, 100, true}},
		"no change":        {scores(25, 100), scores(25, 100), Difference{0, 0, 0, true}},
		"one task in both": {scores(0, 0), scores(100), Difference{100, -100, 100, true}},
	} {
		if diff := cmp.Diff(c.want, Compare(c.before, c.after), cmpopts.EquateApprox(0, 0.005)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestStudentAgreesWithTheTables(t *testing.T) {
	for freedom, want := range map[int]float64{11: 2.201, 19: 2.093, 39: 2.023, 300: 1.968} {
		if got := student(freedom); math.Abs(got-want) > 0.001 {
			t.Errorf("student(%d) = %v, want %v", freedom, got, want)
		}
	}
}

func TestSummarise(t *testing.T) {
	right := func(seconds float64) Attempt {
		reply := task.Reply{Calls: []task.Call{{Name: "a"}}, Seconds: seconds, FirstToken: 1, CompletionTokens: 12}
		return Attempt{Outcome: task.Outcome{Score: 100, RightTool: true}, Turns: []Turn{{Reply: reply}}}
	}
	miss := func(cause task.Cause, reply task.Reply) Attempt {
		return Attempt{Outcome: task.Outcome{Cause: cause}, Blame: Server, Turns: []Turn{{Reply: reply}}}
	}
	run := &Run{Complete: true, Trials: []Trial{
		{Task: "a", Raw: miss(task.Leaked, task.Reply{Markup: true, Seconds: 2}), Proxied: right(2)},
		{Task: "a", Repeat: 1, Raw: miss(task.Failed, task.Reply{Error: "no", Seconds: 0.01}), Proxied: right(4)},
		{Task: "b", Raw: right(6), Proxied: right(6)},
	}}
	r := Results{Models: []*Run{run}, Suite: Suite{Voice: true, Tasks: []task.Info{
		{ID: "a", Group: "quick", NeedsCall: true}, {ID: "b", Group: "slow", NeedsCall: true},
	}}}
	r.Summarise()
	want := Side{
		Score: 50, Passed: 33.333333, RightTool: 33.333333, CallRate: new(33.333333), Replies: 3, Markup: 1,
		FirstToken: 1, ReplySeconds: 4, ReplyP95: 6, TaskSeconds: 4, TokensPerSecond: 2, Verdict: Inaccurate,
		Causes: map[task.Cause]int{task.Leaked: 1, task.Failed: 1}, Blame: map[Blame]int{Server: 2},
	}
	if diff := cmp.Diff(want, run.Raw); diff != "" {
		t.Errorf("raw side (-want +got):\n%s", diff)
	}
	verdicts := []Verdict{run.Proxied.Verdict, run.Groups[0].Proxied.Verdict, run.Groups[1].Proxied.Verdict}
	if diff := cmp.Diff([]Verdict{Ready, Ready, TooSlow}, verdicts); diff != "" || run.Lift != 50 || run.Parsed != nil {
		t.Errorf("lift %v, parsed %v, verdicts (-want +got):\n%s", run.Lift, run.Parsed, diff)
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "it is not JSON",
		"{\n\"version\": 1,\n}":                "line 3",
		`{"models":[]}`:                        "neither a results.json",
		`{"version":2,"suite":{"source":"a"}}`: "version 2",
		`{"version":1,"suite":{"source":"a"},"models":[null]}`: "null",
		`{"models":[{"slug":"a","scenarios":3}]}`:              "looks like EdgeVox's",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
