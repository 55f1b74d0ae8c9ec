package configfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

func load(t *testing.T, text string) (proxy.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "models.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config := proxy.Config{Backend: proxy.Backend{Retries: 1, Timeout: time.Minute}}
	err := Load(path, &config)
	return config, err
}

const sample = `version: 1
models:
  Tiny: {backend: "127.0.0.1:8081", model: "lfm2.5", thinking: off, retries: 0}
  big:
    backend: https://llm.example.com/v1
    api_key_env: BIG_KEY
    fallback_text: Pardon 😀
  voice: {quorum: [Tiny, big], need: 2, timeout: 400ms, fallback: big, match: name, hedge: true}
`

func TestLoadAsPeopleSaveIt(t *testing.T) {
	t.Setenv("BIG_KEY", "k")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"plain":        sample,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":       utf16,
		"other spelling": strings.NewReplacer("models", "Models", "api_key_env", "API-KEY-ENV", "off", "OFF", "400ms", "400 ms",
			"hedge: true", "Hedge: yes").Replace(sample),
		"JSON": `{"models": {"Tiny": {"backend": "127.0.0.1:8081", "model": "lfm2.5", "thinking": "off", "retries": 0},` + "\n\t" +
			`"big": {"backend": "https:\/\/llm.example.com/v1", "api_key": "k", "fallback_text": "Pardon \ud83d\ude00"},` +
			`"voice": {"quorum": ["Tiny", "big"], "need": 2, "timeout": "0.4s", "fallback": "big", "match": "name", "hedge": true}}}`,
	} {
		got, err := load(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want := []any{
			map[string]proxy.Backend{
				"Tiny": {URL: "127.0.0.1:8081", Model: "lfm2.5", Thinking: "off", Timeout: time.Minute},
				"big":  {URL: "https://llm.example.com/v1", Key: "k", Retries: 1, Timeout: time.Minute, FallbackText: "Pardon 😀"},
			},
			map[string]proxy.Quorum{"voice": {
				Members: []string{"Tiny", "big"}, Need: 2, Match: "name",
				Timeout: 400 * time.Millisecond, Fallback: "big", Hedge: true,
			}},
		}
		if diff := cmp.Diff(want, []any{got.Models, got.Quorums}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	const start = "models:\n  a: {backend: 'localhost:1'}\n  b:\n"
	for rest, want := range map[string]string{
		"    backend: x\n    retrys: 2":                    `line 5: unknown key "retrys"`,
		"    backend: x\n    retries: many":                `line 5: expected a whole number, found "many"`,
		"    backend: x\n    timeout: 400":                 `line 5: "400" is not a duration`,
		"    backend: x\n    tools: always":                `line 5: model "b": tools: "always" is not`,
		"    backend: x\n    api_key_env: TOOLHOIST_UNSET": `line 5: model "b": api_key_env: the variable TOOLHOIST_UNSET is not set`,
		"    backend: x\n    need: 1":                      `line 5: model "b": need: it needs a "quorum"`,
		"    backend: x\n    Backend: y":                   `line 5: mapping key "backend" already defined`,
		"    model: x":                                     `line 4: model "b": backend: the URL is empty`,
		"    need: 1\n    quorum: [a, c]":                  `line 5: model "b": quorum: there is no model "c"`,
		"    quorum: [a]\n    need: 2":                     `line 5: model "b": need: 2 is not between 1 and the 1 members`,
		"    quorum: [a]\n    need: 0":                     `line 5: model "b": need: it must be at least 1`,
		"    quorum: [a, a]":                               `line 4: model "b": quorum: it lists a member twice`,
		"    quorum: a":                                    `line 4: expected a list, found "a"`,
		"    quorum: [a]\n    strict: true":                `line 5: model "b": strict: a quorum has no such setting`,
		"    quorum: [c]\n  c: {quorum: [a], fallback: b}": `line 5: model "c": fallback: a cycle: b -> c -> b`,
		"    backend: x\n    fallback: b":                  `line 5: model "b": fallback: a cycle: b -> b`,
		"    quorum: [c]\n  c: {backend: x, fallback: b}":  `line 4: model "b": quorum: a cycle: c -> b -> c`,
		"    backend: x\n    fallback: c":                  `line 5: model "b": fallback: there is no model "c"`,
		"    backend: x\n    first_token_timeout: -1s":     `line 5: model "b": first_token_timeout: it cannot be negative`,
		"    backend: x\n  a: {backend: y}":                `line 5: the model "a" is defined twice`,
		"    backend: x\nversion: 2":                       `line 5: version 2 is not known`,
		"    backend: x\n\tmodel: y":                       `line 5: found a tab character that violates indentation (indent with spaces`,
		"":                                                 `line 3: the model "b" needs settings`,
	} {
		if _, err := load(t, start+rest); err == nil || !strings.Contains(err.Error(), "models.yaml: "+want) {
			t.Errorf("%q: got %v, want %s", rest, err, want)
		}
	}
}

func TestEverySettingIsAKey(t *testing.T) {
	text := "models:\n  a:\n    backend: localhost:1\n"
	for _, setting := range settingstest.Changed().List() {
		text += fmt.Sprintf("    %s: %v\n", setting.Key, setting.Value)
	}
	config, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(settingstest.Changed(), settings.From(config.Models["a"])); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
