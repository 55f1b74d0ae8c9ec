package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

func TestEverySettingIsStoredAndReported(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	o.Proxy = settingstest.Changed()
	if got := mustRun(t, o).Models[0].Conditions.Settings.Proxy; got != settingstest.Changed() {
		t.Errorf("stored %+v, want %+v", got, settingstest.Changed())
	}
	report, err := os.ReadFile(filepath.Join(o.Out, "report.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, setting := range settings.OfBench(&o.Proxy) {
		if !strings.Contains(string(report), setting.Flag) {
			t.Errorf("the report does not name %s", setting.Flag)
		}
	}
}

func TestFallbackTextIsSaidLiveAndInAReplay(t *testing.T) {
	o := serve(t, func(gjson.Result) fake.Reply { return fake.Reply{} }, nil).options(t)
	o.Proxy.FallbackText = "Pardon?"
	for _, c := range []struct {
		options Options
		want    string
	}{
		{o, "Pardon?"},
		{Options{Replay: []string{o.Out}}, "Pardon?"},
		{Options{Replay: []string{o.Out}, Proxy: proxy.Backend{FallbackText: "Sorry?"}}, "Sorry?"},
		{Options{Replay: []string{o.Out}, Proxy: proxy.Backend{NoFallbackText: true}}, ""},
	} {
		trial := mustRun(t, c.options).Models[0].Trials[0]
		if got := trial.Proxied.Turns[0].Reply.Content; got != c.want {
			t.Errorf("the proxy said %q, want %q", got, c.want)
		}
		if trial.Raw.Turns[0].Reply.Markup || trial.Parsed.Turns[0].Reply.Content != "" {
			t.Errorf("the fallback text reached another side: %+v", trial)
		}
	}
}

func TestResultsFromBeforeASettingCanBeResumed(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	mustRun(t, o)
	path := filepath.Join(o.Out, resultsFile)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const firstRelease = `{"temperature": 0.1, "max_tokens": 512, "seed": 0, "repeats": 1,
		"tools": "auto", "thinking": "auto", "think_open": false, "strict": false, "retries": 1}`
	text, err = sjson.SetRawBytes(text, "models.0.conditions.settings", []byte(firstRelease))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}

	o.Resume, o.Repeats = true, 2
	other := o
	other.Proxy.RetryTimeout = time.Second
	mustFail(t, other, "--retry-timeout was 30s and is now 1s")
	other.Proxy.RetryTimeout, other.Proxy.FallbackText = 0, "Pardon?"
	mustFail(t, other, "--fallback-text was not set and is now Pardon?")
	other.Proxy.FallbackText, other.Proxy.NoFallbackText = "", true
	mustFail(t, other, "--fallback-text was not set and is now empty")
	o.Proxy.RetryTimeout = 30 * time.Second // as the command gives it
	if run := mustRun(t, o).Models[0]; !run.Complete || len(run.Trials) != 8 {
		t.Errorf("resumed to %d trials, complete %v", len(run.Trials), run.Complete)
	}
}

func TestResultsFromBeforeCallsWereCountedAreCountedOnResuming(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	old := mustRun(t, o)
	for i := range old.Models[0].Trials {
		old.Models[0].Trials[i].Proxied.CallCounts = task.CallCounts{}
	}
	if err := old.Save(filepath.Join(o.Out, resultsFile)); err != nil {
		t.Fatal(err)
	}
	o.Resume, o.Repeats = true, 2
	if got := mustRun(t, o).Models[0].Proxied.Calls; got != 6 {
		t.Errorf("%d calls are counted, of 6", got)
	}
}

func TestAFallbackTextThatIsOffIsResumedAndReported(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	o.Proxy.NoFallbackText = true
	mustRun(t, o)
	o.Resume, o.Repeats = true, 2
	if got := mustRun(t, o).Models[0].Conditions.Settings.Proxy; !got.NoFallbackText {
		t.Errorf("stored %+v", got)
	}
	if report, err := os.ReadFile(filepath.Join(o.Out, "report.md")); !strings.Contains(string(report), "--fallback-text=") {
		t.Errorf("the report does not say that it was off: %v", err)
	}
	o.Proxy.NoFallbackText = false
	mustFail(t, o, "--fallback-text was empty and is now not set")
}

func TestABadSettingStopsARunBeforeItWrites(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	o.Proxy.RetryTimeout = -time.Second
	mustFail(t, o, "retry_timeout: it cannot be negative")
	if files, _ := os.ReadDir(o.Out); len(files) > 0 {
		t.Errorf("it left %v", files)
	}
}
