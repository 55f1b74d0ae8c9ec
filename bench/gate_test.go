package bench

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// misses answers the request for one level with words alone.
func misses(missed string) func(gjson.Result) fake.Reply {
	return func(request gjson.Result) fake.Reply {
		if level(request) == missed {
			return fake.Reply{Content: "Done."}
		}
		return leaks(request)
	}
}

func TestBaselineFailsOnATaskThatPassedBefore(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	mustRun(t, o)
	o.Baseline = o.Out // which the new results are about to replace
	if gate := mustRun(t, o).Models[0].Gate; !gate.Passed {
		t.Errorf("the same miss failed the gate: %+v", gate)
	}
	o.Backend, o.Label = serve(t, misses("2"), nil).URL, "new" // the score is the same
	err := Run(t.Context(), o, io.Discard, io.Discard)
	const message = "m (new) misses required tasks (passed in the baseline: lamp/two)"
	if !errors.Is(err, ErrFailedTask) || err.Error() != message {
		t.Errorf("got %v, want %s", err, message)
	}
	want := &results.Gate{Baseline: "m", Regressions: []string{"lamp/two"}}
	want.HeldTo = map[string]results.Standing{
		"lamp/one": results.Fails, "lamp/two": results.Passes, "lamp/three": results.Passes, "lamp/hello": results.Passes,
	}
	if diff := cmp.Diff(want, saved(t, o.Out).Models[0].Gate); diff != "" {
		t.Errorf("gate (-want +got):\n%s", diff)
	}
	earlier := filepath.Join(o.Out, "results.1.json")
	err = Run(t.Context(), Options{Replay: []string{o.Out}, Baseline: earlier}, io.Discard, io.Discard)
	if !errors.Is(err, ErrFailedTask) {
		t.Errorf("a replay gave %v", err)
	}
	o.Suite = "chains"
	mustFail(t, o, "has graded no task of the suite chains")
	o.Baseline = "nowhere.json"
	mustFail(t, o, "cannot read the baseline")
}

func TestTheSuitesOwnGates(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	before := o.Out
	mustRun(t, o)
	minimum := writeFile(t, "minimum.yaml", "min_score: 100"+lampSuite)
	must := writeFile(t, "must.yaml", strings.Replace(lampSuite, "id: one,", "id: one, must_pass: true,", 1))
	for name, c := range map[string]struct {
		options Options
		want    error
	}{
		"min_score":             {Options{Suite: minimum}, ErrLowScore},
		"a lower --min-score":   {Options{Suite: minimum, MinScore: 75}, nil},
		"--min-score 0":         {Options{Suite: minimum, IgnoreSuiteMinScore: true}, nil},
		"a baseline instead":    {Options{Suite: minimum, Baseline: before}, nil},
		"must_pass":             {Options{Suite: must}, ErrFailedTask},
		"whatever failed then":  {Options{Suite: must, Baseline: before, MinScore: 50}, ErrFailedTask},
		"a baseline and scores": {Options{Baseline: before, MinScore: 80}, ErrLowScore},
	} {
		c.options.Replay = []string{before}
		if err := Run(t.Context(), c.options, io.Discard, io.Discard); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestVoiceLimitsAreSetAndKept(t *testing.T) {
	o := serve(t, misses("1"), nil).options(t)
	demanding := o
	demanding.Suite, demanding.IgnoreSuiteMinScore = writeFile(t, "minimum.yaml", "min_score: 95"+lampSuite), true
	if got := mustRun(t, demanding).Suite.VoiceLimits.Score; got != 95 {
		t.Errorf("a score of %v is ready, below the suite's own minimum", got)
	}
	o.VoiceScore, o.VoiceFirstWord, o.VoiceReply = 75, time.Hour, time.Hour
	mustRun(t, o)
	for _, c := range []struct {
		options Options
		want    results.Verdict
	}{
		{Options{}, results.Ready},
		{Options{VoiceScore: 76}, results.Inaccurate},
		{Options{VoiceFirstWord: time.Nanosecond}, results.TooSlow},
		{Options{VoiceReply: time.Nanosecond}, results.TooSlow},
	} {
		c.options.Replay = []string{o.Out}
		if got := mustRun(t, c.options).Models[0].Proxied.Verdict; got != c.want {
			t.Errorf("%+v: got %s, want %s", c.options, got, c.want)
		}
	}
}

func TestResumingCountsTheCallsOfOlderResults(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	mustRun(t, o)
	path := filepath.Join(o.Out, resultsFile)
	text, err := os.ReadFile(path)
	if err == nil {
		text, err = sjson.DeleteBytes(text, "models.0.trials.0.proxied.calls")
	}
	if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	o.Resume = true
	if got := mustRun(t, o).Models[0].Proxied.Calls; got != 3 {
		t.Errorf("counted %d calls, want 3", got)
	}
}

func TestAKeyThatAnErrorEchoesIsHidden(t *testing.T) {
	const key = "sk-live/4242424242"
	echo := `{"error":{"message":"bad token ` + key + `"}}`
	o := serve(t, func(request gjson.Result) fake.Reply {
		switch level(request) {
		case "1":
			return fake.Reply{Status: http.StatusBadRequest, Content: echo}
		case "2": // the message is cut short inside the key
			return fake.Reply{Status: http.StatusBadRequest, Content: strings.Replace(echo, "bad", strings.Repeat("x", 283), 1)}
		case "3":
			return fake.Reply{Status: http.StatusOK, Content: "data: " + strings.ReplaceAll(echo, "/", `\/`) + "\n\n"}
		}
		return leaks(request)
	}, nil).options(t)
	o.Key = key
	var printed strings.Builder
	if err := Run(t.Context(), o, &printed, &printed); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{resultsFile, "report.md", "report.html"} {
		text, err := os.ReadFile(filepath.Join(o.Out, name))
		leaked := strings.Contains(string(text)+printed.String(), "sk-live")
		if err != nil || leaked || !strings.Contains(string(text), "[hidden]") {
			t.Errorf("%s shows the key, or not the error: %v", name, err)
		}
	}
	refuses := func(gjson.Result) fake.Reply { return fake.Reply{Status: http.StatusBadRequest, Content: echo} }
	o.Backend = serve(t, refuses, nil).URL
	mustFail(t, o, "bad token [hidden]")
}
