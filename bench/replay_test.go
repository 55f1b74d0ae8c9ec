package bench

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/fixtures"
)

func TestReplayOfThePublishedReplies(t *testing.T) {
	path := os.Getenv("TOOLHOIST_EDGEVOX_JSON")
	if path == "" {
		t.Skip("TOOLHOIST_EDGEVOX_JSON does not name EdgeVox's published results")
	}
	var proxied, published []float64
	for _, run := range mustRun(t, Options{Replay: []string{path}}).Models {
		if run.Raw.Score != 7.5 || run.Proxied.Markup > 0 || !run.Complete {
			t.Errorf("%s: raw %v, markup in %d proxied replies, complete %v", run.Model, run.Raw.Score, run.Proxied.Markup,
				run.Complete)
		}
		proxied, published = append(proxied, run.Proxied.Score), append(published, *run.Published)
	}
	if results.Mean(proxied) <= results.Mean(published) {
		t.Errorf("the proxied scores %v are no better than the published %v", proxied, published)
	}
}

func TestPublishedFormat(t *testing.T) {
	path := writeFile(t, "published.json", "\ufeff"+`{"config": {"temperature": 0.1}, "models": [{"slug": "a", "scenarios": {
		"irsim/stop": {"user": "Halt.", "reply_text": "<tool_call>{\"name\":\"stop\"}</tool_call>", "score": 25, "elapsed_s": 7}
	}}, {"slug": "failed to load", "scenarios": {}}]}`)
	out := t.TempDir()
	// The second replay is of the first one's results.
	for _, o := range []Options{{Replay: []string{path}, Out: out}, {Replay: []string{out}}} {
		run := mustRun(t, o).Models[0]
		said := run.Trials[0].Raw.Turns[0].Sent[0].Content
		got := []any{run.Raw.Score, run.Proxied.Score, *run.Published, run.Proxied.ReplySeconds, said}
		if diff := cmp.Diff([]any{0.0, 100.0, 25.0, 7.0, "Halt."}, got); diff != "" {
			t.Error(diff)
		}
	}
	mustFail(t, Options{Replay: []string{path}, Models: []string{"b"}}, "it has a, failed to load")
	mustFail(t, Options{Replay: []string{path}, Suite: "chains"}, "no reply to any task")
}

func TestDemoShowsALiftAndKeepsItsScores(t *testing.T) {
	recorded, err := results.Parse(fixtures.BenchDemo)
	if err != nil {
		t.Fatal(err)
	}
	lifted := false
	for i, run := range mustRun(t, Options{Demo: true}).Models {
		if was := recorded.Models[i]; run.Raw.Score != was.Raw.Score || run.Proxied.Score < was.Proxied.Score {
			t.Errorf("%s scores %v and %v, but was recorded with %v and %v", run.Name(), run.Raw.Score, run.Proxied.Score,
				was.Raw.Score, was.Proxied.Score)
		}
		lifted = lifted || run.Lifts.Parser.Low > 0
	}
	if !lifted {
		t.Error("the parser lifts no model beyond the noise")
	}
}

func TestAReplayOfAReplayGivesTheSameScores(t *testing.T) {
	out := t.TempDir()
	once := mustRun(t, Options{Demo: true, Out: out})
	for i, run := range mustRun(t, Options{Replay: []string{out}}).Models {
		if was := once.Models[i].Proxied.Score; run.Proxied.Score != was {
			t.Errorf("%s scores %v, and then %v", run.Name(), was, run.Proxied.Score)
		}
	}
}

func TestReplayByACorrectedSuite(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	mustRun(t, o)
	corrected := writeFile(t, "lamp.yaml", strings.Replace(lampSuite, "{level: 3}", "{level: 4}", 1))
	if run := mustRun(t, Options{Replay: []string{o.Out}, Suite: corrected}).Models[0]; run.Proxied.Score != 90 {
		t.Errorf("scored %v, want 90", run.Proxied.Score)
	}
}

func TestStarterCopiesAreValid(t *testing.T) {
	names := []string{""}
	for name := range builtIn {
		names = append(names, name)
	}
	for _, name := range names {
		for _, file := range []string{"suite.yaml", "suite.json"} {
			path := filepath.Join(t.TempDir(), file)
			if err := Init(path, name); err != nil {
				t.Fatal(err)
			}
			if err := Check(path, io.Discard); err != nil {
				t.Errorf("the copy of %q: %v", name, err)
			}
			if err := Init(path, name); !os.IsExist(err) {
				t.Errorf("writing over a file gave %v", err)
			}
		}
	}
}
