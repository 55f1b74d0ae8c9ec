//go:build e2e

package e2e_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

var callsNatively = rig.Script{Pieces: rig.HermesCall, Template: "chatml-tools"}

func TestAPatternThatLlamaMakesNoGrammarOf(t *testing.T) {
	t.Parallel()
	pattern := []string{"tools.0.function.parameters.properties.location.pattern", `"[a-z]+"`}
	tap := rig.NewTap(t, rig.Llama(t, callsNatively.Write(t)))
	proxy := rig.Proxy(t, tap.URL, "--strict")
	bothWays(t, func(t *testing.T, streamed bool) {
		exchange(t, tap.URL, streamed, pattern...).expectRefusal(t, "JSON schema conversion failed")
		exchange(t, proxy.URL, streamed, pattern...).expect(t, callingAfter(""))
		if prompt := tap.Prompt(t); !strings.Contains(prompt, "You may call these tools") || !strings.Contains(prompt, "[a-z]+") {
			t.Errorf("the template does not show the whole schema:\n%s", prompt)
		}
		exchange(t, proxy.URL, streamed, append(pattern, "tool_choice", `"required"`)...).expect(t, callingAfter(""))

		exchange(t, proxy.URL, streamed).expect(t, callingAfter(""))
		if gjson.GetBytes(tap.Request(), "tool_choice").Exists() {
			t.Errorf("other tools are adapted too: %s", tap.Request())
		}
	})

	// The retry's own schema has to bind the reply although the tools make no grammar.
	talker := rig.Script{Pieces: smallTalk.Pieces, Otherwise: callUnderSchema, Template: "chatml-tools"}
	proxy = rig.Proxy(t, rig.Llama(t, talker.Write(t)).URL)
	exchange(t, proxy.URL, true, append(pattern, "tool_choice", `"required"`)...).expect(t, callingAfter(greeting))
}

func TestLogprobsThatLlamaRefusesInAStreamWithTools(t *testing.T) {
	t.Parallel()
	backend := rig.Llama(t, callsNatively.Write(t))
	exchange(t, backend.URL, true, "logprobs", "true").expectRefusal(t, "logprobs is not supported")
	got := exchange(t, rig.Proxy(t, backend.URL).URL, true, "logprobs", "true")
	got.expect(t, callingAfter(""))
	if !strings.Contains(got.get("choices.0.logprobs.content.#.token"), "get_weather") {
		t.Errorf("the logprobs lack the tool's name:\n%s", got.body)
	}
}

func TestDraftTokensPassNoCall(t *testing.T) {
	t.Parallel()
	const cure = "--spec-type none"
	// The grammar of any other tool would forbid the script, which aborts the server.
	const request = `{"messages":[{"role":"user","content":"Hi"}],"tools":[{"type":"function","function":{"name":"get_weather",` +
		`"parameters":{"type":"object","properties":{"location":{"type":"string"}}}}}]}`
	model := callsNatively.Write(t)
	for _, drafts := range []bool{false, true} {
		var flags []string
		if drafts {
			flags = []string{"--model-draft", model, "--spec-type", "draft-simple"}
		}
		backend := rig.Llama(t, model, flags...)
		proxy := rig.Proxy(t, backend.URL, "--min-confidence", "0.7", "--retries", "0")
		bothWays(t, func(t *testing.T, streamed bool) {
			got := exchange(t, proxy.URL, streamed)
			if strings.Contains(got.body, "false_logprobs") != drafts || (got.message("tool_calls") == "") != drafts {
				t.Errorf("with drafts %t:\n%s", drafts, got.body)
			}
		})
		if strings.Contains(proxy.Log(t), cure) != drafts {
			t.Errorf("with drafts %t, the log is:\n%s", drafts, proxy.Log(t))
		}
		report := rig.Toolhoist(t, "diagnose", "--json", "-d", request, backend.URL).Stdout
		status := gjson.Get(report, `checks.#(name=="logprobs").raw.status`).Str
		if status != map[bool]string{false: "pass", true: "warn"}[drafts] || strings.Contains(report, cure) != drafts {
			t.Errorf("with drafts %t, diagnose says:\n%s", drafts, report)
		}
	}
}

// Ollama's parsers hold text back and split it, which must not look like tokens that lack their logprobs.
func TestOllamasLogprobsAreTrusted(t *testing.T) {
	t.Parallel()
	script := rig.Script{Pieces: append([]string{"One", " ", "moment."}, rig.QwenXML.Pieces[1:]...)}
	for _, modelfile := range []string{rig.OllamaChatML, rig.OllamaQwenCoder} {
		proxy := rig.Proxy(t, rig.Ollama(t, script.Write(t), modelfile).URL, "--min-confidence", "0.7")
		bothWays(t, func(t *testing.T, streamed bool) {
			exchange(t, proxy.URL, streamed).expect(t, callingAfter("One moment."))
		})
	}
}
