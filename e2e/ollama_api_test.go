//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// ollamaLines makes a request, a GET if there is no body, and returns the lines of the answer as an array.
func ollamaLines(t *testing.T, url, body string) gjson.Result {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(answer)), "\n", ",") + "]")
}

// asHomeAssistant asks with a context size that is not the Modelfile's, and for the model to stay loaded for ever.
func asHomeAssistant(t *testing.T, server *rig.Server, streamed bool, history string) gjson.Result {
	t.Helper()
	return ollamaLines(t, server.URL+"/api/chat", fmt.Sprintf(
		`{"model":%q,"stream":%t,"keep_alive":-1,"options":{"num_ctx":2048},"messages":[{"role":"user","content":%q}%s],`+
			`"tools":[{"type":"function","function":{"name":"get_weather","parameters":`+
			`{"type":"object","properties":{"location":{"type":"string"}},"required":["location"]}}}]}`,
		rig.ModelName, streamed, question, history))
}

func spokenAndCalled(lines gjson.Result) (text, calls string) {
	for _, piece := range lines.Get("#.message.content").Array() {
		text += piece.Str
	}
	return strings.TrimSpace(text), lines.Get("#.message.tool_calls|@flatten|#.function.[name,arguments]|@ugly").Raw
}

func TestOllamasOwnAPIGetsCallsAndKeepsTheModelAsAsked(t *testing.T) {
	t.Parallel()
	const (
		call    = `[["get_weather",{"location":"Tokyo"}]]`
		history = `,{"role":"assistant","tool_calls":[{"function":{"name":"get_weather","arguments":{"location":"Tokyo"}}}]},` +
			`{"role":"tool","content":"` + rig.Forecast + `"}`
	)
	swallowed := rig.Script{Pieces: swallowedByGemma}
	unreadable := rig.Script{
		Pieces:    []string{"One moment.", "<tool_call>", `{"name": "get_weather", "arguments": {"location": "Tok`},
		Otherwise: callUnderSchema,
	}
	for name, c := range map[string]struct {
		script    rig.Script
		modelfile string
		flags     []string
		path      string // in the toolhoist field, to show how the call was got
	}{
		"model without tools":  {rig.Hermes.Answering(), rig.OllamaChatML, nil, `adapted.#(=="tools_in_prompt")`},
		"leak past its parser": {rig.QwenXML.Answering(), rig.OllamaQwenCoder, nil, "recovered.0"},
		"raw retry":            {swallowed, rig.OllamaGemma, nil, `adapted.#(=="raw_generate")`},
		"retry under a schema": {unreadable, rig.OllamaChatML, nil, "retries"},
		"logprobs":             {rig.Hermes, rig.OllamaChatML, []string{"--min-confidence", "0.5"}, "confidence.0.probability"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := rig.Ollama(t, c.script.Write(t), c.modelfile)
			proxy := rig.Proxy(t, backend.URL, c.flags...)
			bothWays(t, func(t *testing.T, streamed bool) {
				lines := asHomeAssistant(t, proxy, streamed, "")
				text, calls := spokenAndCalled(lines)
				last := lines.Get("@reverse.0")
				if text != "One moment." || calls != call || !last.Get("toolhoist."+c.path).Exists() {
					t.Errorf("want prose, the call and %s: %s", c.path, lines)
				}
				timed := last.Get("load_duration").Int() > 0 && last.Get("eval_duration").Int() > 0
				if !timed || lines.Get("#.logprobs.0").Raw != "[]" {
					t.Errorf("want Ollama's durations, and no logprobs: %s", lines)
				}
				if c.script.Cue != "" {
					if text, _ = spokenAndCalled(asHomeAssistant(t, proxy, streamed, history)); text != rig.Answer {
						t.Errorf("after the result: %q", text)
					}
				}
			})
			expectLoadedOnce(t, backend, proxy)

			unload := ollamaLines(t, proxy.URL+"/api/chat", `{"model":"`+rig.ModelName+`","keep_alive":0}`)
			if unload.Get("0.done_reason").Str != "unload" {
				t.Errorf("unloading: %s", unload)
			}
			rig.Eventually(t, "the model to be unloaded", func() bool {
				return !ollamaLines(t, proxy.URL+"/api/ps", "").Get("0.models.0").Exists()
			})
			if _, calls := spokenAndCalled(asHomeAssistant(t, backend, true, "")); calls == call {
				t.Error("Ollama alone delivers the call, so this case shows nothing")
			}
		})
	}
}

func expectLoadedOnce(t *testing.T, backend, proxy *rig.Server) {
	t.Helper()
	loaded := ollamaLines(t, proxy.URL+"/api/ps", "").Get("0.models.0")
	type state struct {
		Context, Loads int
		ForEver        bool
	}
	got := state{
		int(loaded.Get("context_length").Int()), strings.Count(backend.Log(t), `msg="loaded runners"`),
		time.Until(loaded.Get("expires_at").Time()) > 24*time.Hour,
	}
	if diff := cmp.Diff(state{2048, 1, true}, got); diff != "" {
		t.Errorf("the loaded model (-want +got):\n%s", diff)
	}
}

func TestDiagnoseTestsEachProtocolOnRealServers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script   rig.Script
		start    starter
		verdicts map[string]string // by protocol
	}{
		"llama-server": {rig.Hermes.With("chatml-tools"), llama("--skip-chat-parsing"),
			map[string]string{"responses": "leak", "messages": "leak", "ollama": "no_route"}},
		"ollama": {rig.QwenXML, ollama(rig.OllamaQwenCoder),
			map[string]string{"responses": "leak", "messages": "leak", "ollama": "leak"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := c.start(t, c.script.Write(t))
			proxy := rig.Proxy(t, backend.URL)
			for protocol, verdict := range c.verdicts {
				got, report := diagnose(t, backend, "--quick", "--protocol", protocol)
				if got.Verdict != verdict || !got.ProxyFixes {
					t.Errorf("%s: want %s, fixed by the proxy: %s", protocol, verdict, report)
				}
				got, report = diagnose(t, proxy, "--quick", "--protocol", protocol)
				if got.Verdict != "ok" {
					t.Errorf("%s through the proxy: %s", protocol, report)
				}
			}
		})
	}
}
