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
	return loadOver(t, proxy.Backend{Retries: 1, Timeout: time.Minute}, text)
}

func loadOver(t *testing.T, flags proxy.Backend, text string) (proxy.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "models.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config := proxy.Config{Backend: flags}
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
		"    backend: x\n    retries: many":                `line 5: model "b": retries: it must be a whole number`,
		"    backend: x\n    timeout: 400":                 `line 5: model "b": timeout: it must be a time with its unit`,
		"    backend: x\n    tools: always":                `line 5: model "b": tools: it must be auto, native or prompt`,
		"    backend: x\n    api_key_env: TOOLHOIST_UNSET": `line 5: model "b": api_key_env: the variable that it names is not set`,
		"    {backend:x}":                                  `line 4: unknown key at column 6 (write a key, a colon, a space`,
		"    &b {<<: *b}":                                  `line 4: an alias cannot stand inside its own anchor`,
		"    backend: x\n    guarded: a b":                 `line 5: model "b": guarded: it must be the names of tools with commas`,
		"    backend: x\n    cacert: ca.pem":               `line 5: model "b": cacert: cannot read the CA certificate: open `,
		"    backend: x\n    need: 1":                      `line 5: model "b": need: it needs a "quorum"`,
		"    backend: x\n    Backend: y":                   `line 5: mapping key "backend" already defined`,
		"    model: x":                                     `line 4: model "b": backend: the URL is empty`,
		"    need: 1\n    quorum: [a, c]":                  `line 5: model "b": quorum: there is no model "c"`,
		"    quorum: [a]\n    need: 2":                     `line 5: model "b": need: 2 is not between 1 and the 1 members`,
		"    quorum: [a]\n    need: 0":                     `line 5: model "b": need: it must be at least 1`,
		"    quorum: [a, a]":                               `line 4: model "b": quorum: it lists a member twice`,
		"    quorum: a":                                    `line 4: model "b": quorum: it must be a list`,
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
	want := settingstest.Changed()
	for _, setting := range settings.OfBench(&want) {
		text += fmt.Sprintf("    %s: %v\n", setting.Key, setting.Value())
	}
	config, err := load(t, text)
	want.URL, want.Timeout = "localhost:1", time.Minute
	if diff := cmp.Diff(want, config.Models["a"]); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestFlagsAreDefaultsThatKeysReplace(t *testing.T) {
	flags := proxy.Backend{Key: "only for --backend", Guarded: "pay", NoFallbackText: true}
	config, err := loadOver(t, flags, `models:
  a: &shared {backend: "a:1", safe: [stop, look], fallback_text: null}
  b: {<<: *shared, Guarded: [], fallback-text: "Eh?"}
  c: {<<: [*shared], safe: "stop", fallback_text: ""}
  all: {<<: *shared, quorum: [a, b]}
  any: {quorum: [a, b], fallback_text: "Eh?"}`)
	want := []any{
		map[string]proxy.Backend{
			"a": {URL: "a:1", Safe: "stop,look", Guarded: "pay", NoFallbackText: true},
			"b": {URL: "a:1", Safe: "stop,look", FallbackText: "Eh?"},
			"c": {URL: "a:1", Safe: "stop", Guarded: "pay", NoFallbackText: true},
		},
		map[string]proxy.Quorum{
			"all": {Members: []string{"a", "b"}, NoFallbackText: true}, "any": {Members: []string{"a", "b"}, FallbackText: "Eh?"},
		},
	}
	if diff := cmp.Diff(want, []any{config.Models, config.Quorums}); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	config, err = loadOver(t, proxy.Backend{FallbackText: "Eh?"}, `models: {a: {backend: "a:1", fallback_text: ""}}`)
	if got := config.Models["a"]; err != nil || got.FallbackText != "" || !got.NoFallbackText {
		t.Errorf("an empty text gives %+v, %v", got, err)
	}
}

func TestNoMistakeShowsAKey(t *testing.T) {
	slips := []string{
		"api_key:KEY", "api_key=KEY", "api_key KEY", "api_key, KEY", "KEY", "apikey: KEY", "api_key: [KEY]", "api_key: {KEY}",
		"api_key: *KEY", "api_key: !!int KEY", "api_key: 'KEY", "api_key: @KEY", "api_key: KEY: x", "api_key: KEY, api_key: KEY",
		"api_key_env: KEY", "api_key_env: $KEY", "<<: KEY", "<<: [{KEY}]", "? [KEY] : x", "api_key: x}, api_key:KEY, b: {",
	}
	for _, key := range []string{"timeout", "tools", "retries", "strict", "fallback", "cacert", "warm", "examples"} {
		slips = append(slips, key+": KEY")
	}
	files := []string{
		"KEY", "TOKEN=KEY", "models: KEY", "models: {a: KEY}", "version: KEY", "- KEY", "api_key: KEY",
		"models: {a: {quorum: [KEY]}}", "models: {a: {backend http://me:KEY@host}}", "models: {a: {backend: 'me:KEY@host'}}",
		"models: {a: {backend: 'host?key=KEY'}}",
	}
	for _, slip := range slips {
		files = append(files, "models: {a: {backend: x, "+slip+"}}", "models:\n  a:\n    backend: x\n    "+slip+"\n")
	}
	// Each has "ordfi" early, so that the beginning of one is found too.
	for _, key := range []string{"sk-ordfish", "s4ordfi9ZqQ", "ORDFISH_KEY_1", "a//ordfi+Q=="} {
		for _, file := range files {
			_, err := load(t, strings.ReplaceAll(file, "KEY", key))
			if err == nil || strings.Contains(strings.ToLower(err.Error()), "ordfi") {
				t.Errorf("%q with %s gives: %v", file, key, err)
			}
		}
	}
}
