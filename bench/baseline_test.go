package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func mustFailTheGate(t *testing.T, o Options, want string) {
	t.Helper()
	var out strings.Builder
	err := Run(t.Context(), o, &out, io.Discard)
	if !errors.Is(err, ErrFailedTask) || !strings.HasSuffix(err.Error(), "("+want+")") {
		t.Errorf("got %v, want a failed gate with (%s)", err, want)
	}
	_, id, _ := strings.Cut(want, ": ")
	if !strings.Contains(out.String(), "Fails the gate") || !strings.Contains(out.String(), id) {
		t.Errorf("the tables do not show why:\n%s", out.String())
	}
}

func TestAnExtraCallFailsAGateWhateverTheScoring(t *testing.T) {
	rash := serve(t, func(request gjson.Result) fake.Reply {
		reply := leaks(request)
		if level(request) == "1" {
			reply.Content += `<tool_call>{"name": "dim", "arguments": {"level": 9}}</tool_call>`
		}
		return reply
	}, nil)
	for _, scoring := range []string{"", "scoring: exact", "scoring: strict"} {
		o := rash.options(t)
		o.Suite = writeFile(t, "must.yaml", scoring+strings.Replace(lampSuite, "id: one,", "id: one, must_pass: true,", 1))
		mustFailTheGate(t, o, "must pass: lamp/one")
		if verdict := saved(t, o.Out).Models[0].Proxied.Verdict; verdict == results.Ready || verdict == results.TooSlow {
			t.Errorf("%q: the verdict is %s", scoring, verdict)
		}
	}
	clean, o := serve(t, leaks, nil).options(t), rash.options(t)
	mustRun(t, clean)
	mustRun(t, o)
	o.Baseline = o.Out
	mustRun(t, o) // the baseline made that call too
	o.Baseline = clean.Out
	mustFailTheGate(t, o, "passed in the baseline: lamp/one")
}

func TestANewTaskMustPass(t *testing.T) {
	o := serve(t, misses("5"), nil).options(t)
	mustRun(t, o)
	o.Baseline = o.Out
	o.Suite = writeFile(t, "more.yaml", lampSuite+`
      - {id: four, user: Level 4, tool: dim}
      - {id: five, user: Level 5, tool: dim}`)
	mustFailTheGate(t, o, "new since the baseline: lamp/five")
	mustFailTheGate(t, o, "new since the baseline: lamp/five")
}

func TestABaselineThatPassedNothingIsRefused(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	o.Suite = writeFile(t, "groups.yaml", strings.Replace(lampSuite, "id: one,", "id: one, group: hard,", 1))
	mustRun(t, o)
	o.Baseline, o.Surfaces = o.Out, []string{"hard"}
	mustFail(t, o, "would hold the run to nothing")
}

func TestARegressionStaysOneWhenTheResultsReplaceTheBaseline(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	mustRun(t, o)
	o.Baseline = o.Out
	good := o
	o.Backend = serve(t, misses("2"), nil).URL

	ctx, interrupt := context.WithCancel(t.Context())
	stopped := o
	stopped.Backend = serve(t, func(request gjson.Result) fake.Reply {
		if level(request) == "3" {
			if gate := saved(t, o.Out).Models[0].Gate; gate == nil || len(gate.HeldTo) != 4 {
				t.Errorf("a run that was killed now would leave the gate %+v", gate)
			}
			interrupt()
		}
		return misses("2")(request)
	}, nil).URL
	if err := Run(ctx, stopped, io.Discard, io.Discard); !strings.Contains(fmt.Sprint(err), "interrupted") {
		t.Fatalf("got %v", err)
	}
	resumed := o
	resumed.Resume = true
	mustFailTheGate(t, resumed, "passed in the baseline: lamp/two")
	mustFailTheGate(t, o, "passed in the baseline: lamp/two")

	path := filepath.Join(o.Out, resultsFile)
	older, _ := sjson.Delete(written(t, o.Out, resultsFile), "models.0.gate.held_to")
	if err := os.WriteFile(path, []byte(older), 0o600); err != nil {
		t.Fatal(err)
	}
	mustFailTheGate(t, o, "passed in the baseline: lamp/two")

	good.Backend = serve(t, leaks, nil).URL
	good.Out = t.TempDir()
	mustRun(t, good)
	mustRun(t, Options{Replay: []string{o.Out}, Out: o.Out}) // which accepts the regression
	mustRun(t, o)
}

func TestIDsThatMoveHideNoRegression(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	mustRun(t, o)
	o.Baseline, o.Out = o.Out, t.TempDir()
	o.Suite = writeFile(t, "swapped.yaml", strings.NewReplacer("id: one", "id: two", "id: two", "id: one").Replace(lampSuite))
	mustRun(t, o)
	o.Backend = serve(t, misses("2"), nil).URL
	mustFailTheGate(t, o, "passed in the baseline: lamp/one")

	inserted := strings.Replace(lampSuite, "id: one", "id: moved", 1) + "      - {id: one, user: Level 5, tool: dim}"
	o.Suite, o.Backend = writeFile(t, "inserted.yaml", inserted), serve(t, misses("5"), nil).URL
	mustFailTheGate(t, o, "new since the baseline: lamp/one")
}

func TestAnUnwritableReportLeavesTheTables(t *testing.T) {
	backend := serve(t, eager, nil)
	live, tuned := backend.options(t), tuneOptions(t, backend, "confidence")
	replayed := Options{Replay: []string{live.Out}, Out: t.TempDir()}
	for _, c := range []struct {
		folder, table string
		run           func(out io.Writer) error
	}{
		{live.Out, "Scores", func(out io.Writer) error { return Run(t.Context(), live, out, io.Discard) }},
		{replayed.Out, "Scores", func(out io.Writer) error { return Run(t.Context(), replayed, out, io.Discard) }},
		{tuned.Out, "On the held-out half", func(out io.Writer) error { return Tune(t.Context(), tuned, out, io.Discard) }},
	} {
		if err := os.Mkdir(filepath.Join(c.folder, "report.html"), 0o700); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := c.run(&out); !strings.Contains(fmt.Sprint(err), "report.html") || !strings.Contains(out.String(), c.table) {
			t.Errorf("got the error %v, and:\n%s", err, out.String())
		}
	}
	served(t, tuned.Out)
}
