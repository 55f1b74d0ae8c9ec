//go:build !slim

package cli

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
)

func TestBenchExitCodes(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "mine.yaml")
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--demo", "--model=granite-4.0-350m", "--min-score=70"}, 0, "Lift (95% interval)"},
		{[]string{"--demo", "--surface=panda", "--min-score=100", "--json"}, 1, "below the minimum score of 100"},
		{[]string{"--init", suite}, 0, "Wrote"},
		{[]string{"--check", "--suite", suite}, 0, "home is valid: 6 tasks"},
		{[]string{"--init", suite}, 2, "exists"},
		{nil, 2, "give --backend URL"},
		{[]string{"--replay", suite}, 2, "it is not JSON"},
		{[]string{"--check", "--suite=robots"}, 2, "neither a file nor one of chains"},
		{[]string{"--demo", "--surface=moon"}, 2, "it has scout, irsim, panda, humanoid"},
		{[]string{"--demo", "--repeats=0"}, 2, "at least 1"},
		{[]string{"--demo", "--min-score=101"}, 2, "from 0 to 100"},
	} {
		var text strings.Builder
		code := Main(t.Context(), append([]string{"bench"}, c.args...), &Streams{Out: &text, Err: &text})
		if code != c.code || !strings.Contains(text.String(), c.says) {
			t.Errorf("%q: exit code %d, want %d with %q, in:\n%.2000s", c.args, code, c.code, c.says, text.String())
		}
	}
}

func TestEverySettingIsAFlagOfBench(t *testing.T) {
	server := httptest.NewServer(fake.Demo())
	defer server.Close()
	args := []string{"bench", "--backend", server.URL, "--surface=panda", "--json", "--out", t.TempDir()}
	out, errs, code := runWithInput("", append(args, flagsOf(settingstest.Changed())...)...)
	stored := gjson.Get(out, "models.0.conditions.settings")
	for _, setting := range settings.OfBench(new(settingstest.Changed())) {
		if got := stored.Get(setting.Key).String(); code != 0 || got != fmt.Sprint(setting.Value()) {
			t.Errorf("exit code %d, and %s is stored as %q:\n%s", code, setting.Key, got, errs)
		}
	}
}

func TestBenchStoresThatTheFallbackTextIsOff(t *testing.T) {
	for flag, want := range map[string]string{"--fallback-text=": `""`, "--fallback-text=Eh?": `"Eh?"`, "--strict": ""} {
		out, errs, _ := runWithInput("", "bench", "--demo", "--surface=panda", "--model=granite-4.0-350m", "--json", flag)
		if stored := gjson.Get(out, "models.0.conditions.settings"); !stored.Exists() || stored.Get("fallback_text").Raw != want {
			t.Errorf("%s stores %s:\n%s", flag, stored, errs)
		}
	}
}
