//go:build e2e

package e2e_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func templateFile(t *testing.T, text string) string {
	t.Helper()
	return rig.WriteFile(t, "template.jinja", text)
}

func expectGreeting(t *testing.T, backend *rig.Server) {
	t.Helper()
	bothWays(t, func(t *testing.T, streamed bool) {
		exchange(t, backend.URL, streamed, "messages", greetsFirst, "tool_choice", `"none"`).expectRefusal(t, "No user query")
		exchange(t, rig.Proxy(t, backend.URL).URL, streamed, "messages", greetsFirst).expect(t, saying(greeting))
	})
}

func TestAgentThatGreetsFirstOnLlama(t *testing.T) {
	t.Parallel()
	template := templateFile(t, rig.DemandsUser+rig.ListsTools+rig.ChatML)
	expectGreeting(t, rig.Llama(t, smallTalk.With(template).Write(t)))
}

// expectAnswerAtOnce checks that the answer does not first go out as reasoning, to be repeated when the reply ends.
func expectAnswerAtOnce(t *testing.T, proxy *rig.Server, fields ...string) {
	t.Helper()
	tries := 0
	// On a loaded machine a request can overtake the probe.
	rig.Eventually(t, "an answer that is not held back", func() bool {
		got := exchange(t, proxy.URL, true, fields...)
		got.expect(t, saying(greeting))
		got.expectField(t, "toolhoist", "")
		if tries++; tries > 5 {
			t.Fatalf("the answer is held back:\n%s", got.body)
		}
		return strings.TrimSpace(got.reasoning()) == ""
	})
}

func TestEmptyThoughtHoldsNothingBack(t *testing.T) {
	t.Parallel()
	script := rig.Script{Pieces: slices.Concat([]string{"</think>"}, smallTalk.Pieces), Template: "chatml-think"}
	for name, start := range map[string]starter{"llama-server": llama(), "ollama": ollama("RENDERER qwen3.5", "PARSER qwen3.5")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectAnswerAtOnce(t, rig.Proxy(t, start(t, script.Write(t)).URL))
		})
	}
}

func TestStartLoadsNoModelOnTheRouter(t *testing.T) {
	t.Parallel()
	router := rig.LlamaRouter(t, smallTalk.Write(t), "first", rig.ModelName, "unused")
	newAgent(router.URL, false).expect(t, saying(greeting))
	addr, config := rig.FreeAddr(t), rig.WriteFile(t, "config.yaml", "models: {unused: {backend: '"+router.URL+"'}}")
	rig.Start(t, rig.Command(t, rig.Binary(t), "serve", "--listen", addr, "--config", config), addr, "/healthz")
	newAgent(rig.Proxy(t, router.URL).URL, true).expect(t, saying(greeting))

	listing := readAll(t, open(t, http.MethodGet, router.URL+"/v1/models", nil)) //nolint:bodyclose // readAll does
	listing.expectField(t, `data.#(status.value!="unloaded")#.id`, `["`+rig.ModelName+`"]`)
	if loads := strings.Count(router.Log(t), "spawning server instance with name"); loads != 1 {
		t.Errorf("%d models were loaded, want the one that was asked for", loads)
	}
}

// Under gpt-oss's template tool_choice "none" does not stop llama-server's parser, which fails on this reply.
func TestHarmonyThatLlamaCannotParse(t *testing.T) {
	t.Parallel()
	const template = "{% if tools %}<|start|>developer<|message|>{{ tools | tojson }}<|end|>{% endif %}" +
		"{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final{% endif %}" +
		"<|message|>{{ m.content or '' }}{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}<|end|>" +
		"{% endfor %}{% if add_generation_prompt %}<|start|>assistant{% endif %}"
	script := rig.Script{Pieces: rig.HermesCall, Template: templateFile(t, template)}
	backend := rig.Llama(t, script.Write(t))
	proxy := rig.Proxy(t, backend.URL)
	exchange(t, backend.URL, true, "tool_choice", `"none"`).expectRefusal(t, "Failed to parse input")
	bothWays(t, func(t *testing.T, streamed bool) { exchange(t, proxy.URL, streamed).expect(t, callingAfter("")) })
}

// Under Kimi K2's template llama-server ignores a schema, so the retry rests on its words alone.
func TestRetryInWordsWhereLlamaIgnoresTheSchema(t *testing.T) {
	t.Parallel()
	const likeKimi = "{% if tools %}{{ tools | tojson }}{% endif %}" +
		"{% for m in messages %}<|im_{{ m.role }}|>{{ m.role }}<|im_middle|>{{ m.content }}" +
		"{% for c in m.tool_calls or [] %}<|tool_calls_section_begin|><|tool_call_begin|>{{ c.function | tojson }}{% endfor %}" +
		"<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_assistant|>assistant<|im_middle|>{% endif %}"
	script := rig.Script{
		Pieces: smallTalk.Pieces, Cue: "JSON object only", Otherwise: callUnderSchema,
		Template: templateFile(t, likeKimi),
	}
	backend := rig.Llama(t, script.Write(t))
	format := `{"type":"json_schema","json_schema":{"name":"n","schema":{"type":"object"}}}`
	exchange(t, backend.URL, false, "response_format", format).expect(t, saying(greeting))
	named := `{"type":"function","function":{"name":"get_weather"}}`
	exchange(t, rig.Proxy(t, backend.URL).URL, true, "tool_choice", named).expect(t, callingAfter(greeting))
}

func TestFieldsThatOllamaIgnores(t *testing.T) {
	t.Parallel()
	const showsThinking = "TEMPLATE \"\"\"{{ .Tools }}{{ range .Messages }}{{ .Thinking }}{{ .Content }}{{ end }}\"\"\""
	backend := rig.Ollama(t, smallTalk.Answering().Write(t), showsThinking)
	proxy := rig.Proxy(t, backend.URL)

	earlierThought := []string{
		"messages.2", `{"role":"assistant","content":"Let me see.","reasoning_content":"It is ` + rig.Forecast + `."}`,
		"messages.3", `{"role":"user","content":"Well?"}`,
	}
	exchange(t, backend.URL, false, earlierThought...).expect(t, saying(greeting))
	exchange(t, proxy.URL, false, earlierThought...).expect(t, saying(rig.Answer))

	exchange(t, backend.URL, false, "max_completion_tokens", "1").expect(t, saying(greeting))
	exchange(t, proxy.URL, false, "max_completion_tokens", "1").expect(t, received{Text: "Hello", Finish: "length"})
}

func TestTextStandsWhenOllamaStopsARepetition(t *testing.T) {
	t.Parallel()
	backend := rig.Ollama(t, rig.Script{Pieces: []string{"tick "}, Loop: true}.Write(t), rig.OllamaQwenCoder)
	direct := exchange(t, backend.URL, false)
	direct.expectField(t, "choices.0.finish_reason", "")
	text := strings.TrimSpace(direct.message("content"))
	exchange(t, rig.Proxy(t, backend.URL).URL, false).expect(t, received{Text: text, Finish: "length"})
}

func TestCallSwallowedByOllamaIsNoticedWithoutUsage(t *testing.T) {
	t.Parallel()
	backend := rig.Ollama(t, rig.Script{Pieces: swallowedByGemma}.Write(t), rig.OllamaGemma)
	got := exchange(t, rig.Proxy(t, backend.URL).URL, true)
	got.expect(t, callingAfter("One moment."))
	got.expectField(t, "usage", "")
}

func TestDiagnoseSeesOllamaDropOldTurns(t *testing.T) {
	t.Parallel()
	gguf := rig.Script{Pieces: rig.HermesCall}.Write(t)
	backend := rig.Ollama(t, gguf, "RENDERER qwen3-vl-instruct", "PARSER qwen3-vl-instruct", "PARAMETER num_ctx 4096")
	for filler, want := range map[int]string{1: "warn", 400: "fail"} {
		request := `{"messages":[{"role":"user","content":"I am Ada."},{"role":"assistant","content":` +
			strconv.Quote(strings.Repeat("Hello, Ada. ", filler)) + `},{"role":"user","content":"Weather in Tokyo?"}],` +
			`"tools":[{"type":"function","function":{"name":"get_weather"}}]}`
		_, report := diagnose(t, backend, "-d", request)
		got := report.Get(`checks.#(name=="context").raw.status`).Str
		if got != want || !strings.Contains(report.Get("caution").Str, "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("the context check gave %q, want %q and the setting's name:\n%s", got, want, report)
		}
	}
}

func TestDiagnosesParserForOllamaSeparatesReasoning(t *testing.T) {
	t.Parallel()
	gguf := rig.Hermes.Write(t)
	const renderer = "RENDERER qwen3-vl-instruct"
	before, report := diagnose(t, rig.Ollama(t, gguf, rig.OllamaGemma), "--quick")
	if before.Fix != "FROM scripted:latest; PARSER qwen3-thinking" {
		t.Fatalf("got %+v\n%s", before, report)
	}
	fixed := rig.Ollama(t, gguf, renderer, strings.Split(before.Fix, "; ")[1])
	expectDiagnosis(t, fixed, diagnosis{Verdict: "ok", Backend: "ollama"}, "--quick", "--fail-on-any")
}
