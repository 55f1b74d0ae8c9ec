package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

// configOf returns what serve makes of its flags, without running it.
func configOf(t *testing.T, flags ...string) proxy.Config {
	t.Helper()
	var all commands
	if _, err := newParser(&all).Parse(append([]string{"serve"}, flags...)); err != nil {
		t.Fatal(err)
	}
	config, err := all.Serve.proxyConfig()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func flagsOf(b proxy.Backend) (flags []string) {
	for _, setting := range settings.OfBench(&b) {
		flags = append(flags, fmt.Sprintf("%s=%v", setting.Flag, setting.Value()))
	}
	return flags
}

func TestEverySettingIsAFlagAndAVariableOfServe(t *testing.T) {
	want := settingstest.Defaults()
	want.Timeout = 10 * time.Minute
	if diff := cmp.Diff(want, configOf(t).Backend); diff != "" {
		t.Errorf("with no flags (-want +got):\n%s", diff)
	}
	want = settingstest.Changed()
	flags := append(flagsOf(want), "--backend=host:1", "--backend-key= k ", "--timeout=2 S", "--warm=warm.json")
	want.URL, want.Key, want.Timeout, want.Warm = "host:1", "k", 2*time.Second, "warm.json"
	if diff := cmp.Diff(want, configOf(t, flags...).Backend); diff != "" {
		t.Errorf("as flags (-want +got):\n%s", diff)
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		t.Setenv("TOOLHOIST_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")), value)
	}
	if diff := cmp.Diff(want, configOf(t).Backend); diff != "" {
		t.Errorf("as variables (-want +got):\n%s", diff)
	}
}

func TestAnEmptyFallbackTextTurnsItOff(t *testing.T) {
	for _, c := range []struct {
		variable *string
		flags    []string
		text     string
		off      bool
	}{
		{nil, nil, "", false},
		{nil, []string{"--fallback-text="}, "", true},
		{nil, []string{"--fallback-text", ""}, "", true},
		{nil, []string{"--fallback-text=Sorry?"}, "Sorry?", false},
		{new(""), nil, "", true},
		{new(""), []string{"--fallback-text=Sorry?"}, "Sorry?", false},
		{new("Sorry?"), []string{"--fallback-text="}, "", true},
	} {
		if c.variable != nil {
			t.Setenv("TOOLHOIST_FALLBACK_TEXT", *c.variable)
		}
		if got := configOf(t, c.flags...).Backend; got.FallbackText != c.text || got.NoFallbackText != c.off {
			t.Errorf("%+v gives the text %q, and off is %v", c, got.FallbackText, got.NoFallbackText)
		}
	}
}

func TestListsMayBeRepeatedAndReplaceTheirVariable(t *testing.T) {
	t.Setenv("TOOLHOIST_GUARDED", "old")
	t.Setenv("TOOLHOIST_ALLOW_HOST", "rover,rover.local")
	config := configOf(t, "--guarded=open,close", "--guarded", "pay", "--allow-origin=https://a,https://b", "--allow-origin=null")
	got := []any{config.Backend.Guarded, config.AllowOrigins, config.AllowHosts}
	want := []any{"open,close,pay", []string{"https://a", "https://b", "null"}, []string{"rover", "rover.local"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Each key has "wordfis" in it, so that a part of one is found too.
var strayKeys = []string{
	"sk-swordfish", "sk-proj-4swordfish9Zq", "hf_Swordfish", "SWORDFISH_wordfis_1", "a9/wordfis+Q==", "eyJh.wordfis.x9Q",
	"-----BEGIN PRIVATE KEY-----\nswordfish\n-----END PRIVATE KEY-----\n", `swordfish "and" chips`,
}

func TestNoMistakeInFlagsShowsAKey(t *testing.T) {
	mistakes := [][]string{
		{"KEY"}, {"--api-key=", "KEY"}, {"--api-key", "=", "KEY"}, {"--api-key", "-KEY"}, {"--api-keyKEY"}, {"--api-kye=KEY"},
		{"--api-key KEY"}, {"--api_key=KEY"}, {"--tls-key", "KEY", "--tls-cert", "flags_test.go"}, {"--tls-cert=KEY"},
		{"--cacert=KEY"}, {"--listen=KEY"}, {"--warm=KEY"}, {"--examples=KEY"}, {"--record=no/KEY"}, {"--retries=KEY"},
		{"--timeout=KEY"}, {"--tools=KEY"}, {"--strict=KEY"}, {"--min-confidence=KEY"}, {"--log-level=KEY"},
		{"--allow-origin=https://me:KEY@host"},
		{"--backend=", "--config=KEY"}, {"--backend=http://me:KEY@host"}, {"--backend=host/v1?key=KEY"},
	}
	for _, key := range strayKeys {
		for _, mistake := range mistakes {
			args := []string{"serve", "--check", "--backend=host:1"}
			for _, arg := range mistake {
				args = append(args, strings.ReplaceAll(arg, "KEY", key))
			}
			requireRefusalWithoutKey(t, args...)
		}
	}
	for _, plainWord := range [][]string{{"--api-key", "=", "swordfish"}, {"--api-key=", "swordfish"}, {"--api-keyswordfish"}} {
		requireRefusalWithoutKey(t, append([]string{"serve", "--check", "--demo"}, plainWord...)...)
	}
}

func TestNoMistakeInVariablesShowsAKey(t *testing.T) {
	for _, variable := range []string{"RETRIES", "TIMEOUT", "TOOLS", "STRICT", "STORE_MB", "TLS_CERT", "CACERT", "LISTEN"} {
		t.Run(variable, func(t *testing.T) {
			for _, key := range strayKeys {
				t.Setenv("TOOLHOIST_"+variable, key)
				requireRefusalWithoutKey(t, "serve", "--check", "--backend=host:1")
			}
		})
	}
}

func requireRefusalWithoutKey(t *testing.T, args ...string) {
	t.Helper()
	out, errs, code := runWithInput("", args...)
	if code != exitCannotRun || strings.Contains(out+errs, "wordfis") {
		t.Errorf("%q exits with %d and says: %s%s", args, code, out, errs)
	}
}
