//go:build e2e

package e2e_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

const greeting = "Hello there."

var (
	smallTalk = rig.Script{Pieces: []string{"Hello", " there."}}
	// callUnderSchema is a second reply, which a model gives only when a JSON grammar forbids its first.
	callUnderSchema = []string{`{"name":`, ` "get_weather",`, ` "arguments":`, ` {"location":`, ` "Tokyo"}}`}
)

// Ollama's parser for Gemma takes only braces, and says nothing about a call in parentheses.
// The call has as many tokens as a real model's, since their count is the only trace that it leaves.
var swallowedByGemma = []string{
	"One", " moment", ".",
	"<|tool_call>", "call", ":", "get", "_", "weather", "(", "location", `="`, "Tok", "yo", `")`, "<tool_call|>",
}

func TestCallSwallowedByOllamaIsRecovered(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pieces []string
		prose  string
	}{
		"after prose": {swallowedByGemma, "One moment."},
		"alone":       {swallowedByGemma[3:], ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := rig.Ollama(t, rig.Script{Pieces: c.pieces}.Write(t), rig.OllamaGemma)
			proxy := rig.Proxy(t, backend.URL)
			bothWays(t, func(t *testing.T, streamed bool) {
				newAgent(backend.URL, streamed).expect(t, saying(c.prose))
				newAgent(proxy.URL, streamed).expect(t, callingAfter(c.prose))
			})
		})
	}
}

// schemaBackends enforce a JSON schema, with and without tools of their own.
var schemaBackends = map[string]struct {
	template string
	start    starter
}{
	"llama-server with tools":    {"chatml-tools", llama()},
	"llama-server without tools": {"chatml", llama()},
	"ollama with tools":          {"", ollama(rig.OllamaQwenCoder)},
	"ollama without tools":       {"", ollama(rig.OllamaChatML)},
}

func TestToolChoiceIsHonoured(t *testing.T) {
	t.Parallel()
	weather := openai.ChatCompletionNamedToolChoiceFunctionParam{Name: "get_weather"}
	choices := map[string]openai.ChatCompletionToolChoiceOptionUnionParam{
		"required": {OfAuto: openai.String("required")},
		"named":    openai.ToolChoiceOptionFunctionToolChoice(weather),
	}
	for name, c := range schemaBackends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := rig.Script{Pieces: smallTalk.Pieces, Otherwise: callUnderSchema, Template: c.template}
			backend := c.start(t, script.Write(t))
			proxy := rig.Proxy(t, backend.URL)
			bothWays(t, func(t *testing.T, streamed bool) {
				// Left to choose, the model only chats, and that must never be turned into a call.
				newAgent(proxy.URL, streamed).expect(t, saying(greeting))
				for choiceName, choice := range choices {
					a := newAgent(proxy.URL, streamed)
					a.request.ToolChoice = choice
					if diff := cmp.Diff([]string{tokyoCall}, a.mustTurn(t).Calls); diff != "" {
						t.Errorf("%s: calls (-want +got):\n%s", choiceName, diff)
					}
				}
			})
		})
	}
}

func TestUnreadableCallIsAskedForAgain(t *testing.T) {
	t.Parallel()
	script := rig.Script{
		Pieces:    []string{"One moment.", "<tool_call>", `{"name": "get_weather", "arguments": {"location": "Tok`},
		Otherwise: callUnderSchema,
	}
	for name, start := range map[string]starter{"llama-server": llama(), "ollama": ollama(rig.OllamaChatML)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := start(t, script.Write(t))
			once, twice := rig.Proxy(t, backend.URL, "--retries", "0"), rig.Proxy(t, backend.URL)
			bothWays(t, func(t *testing.T, streamed bool) {
				newAgent(once.URL, streamed).expect(t, saying("One moment. Sorry, I could not do that."))
				newAgent(twice.URL, streamed).expect(t, callingAfter("One moment."))
			})
		})
	}
}
