//go:build e2e

package e2e_test

import (
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// openThought continues a think block that the prompt opened.
var openThought = rig.Script{Pieces: []string{"Need the weather.\n", "</think>", "\n\n", "Sunny."}}

func TestThinkBlockOpenedByTheTemplateIsNeverSpoken(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		template string
		start    starter
	}{
		"unnoticed by llama-server": {"chatml-think-open", llama()},
		"reasoning format none":     {"chatml-think", llama("--reasoning-format", "none")},
		"unnoticed by ollama":       {"", ollama(`TEMPLATE "{{ .Prompt }}<think>"`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := c.start(t, openThought.With(c.template).Write(t))
			bothWays(t, func(t *testing.T, streamed bool) {
				raw := newAgent(backend.URL, streamed)
				raw.request.Tools = nil
				reply := raw.mustTurn(t)
				if !strings.Contains(reply.Text, "Need the weather.") {
					t.Fatalf("the backend alone gave %+v, want the reasoning in the text", reply)
				}
				// A new proxy has no earlier reply to learn from, only the template.
				proxied := newAgent(rig.Proxy(t, backend.URL).URL, streamed)
				proxied.request.Tools = nil
				proxied.expect(t, saying("Sunny."))
			})
		})
	}
}

func TestThinkingOffClosesTheBlockInThePrompt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start starter
		own   map[string]any // the request's own way of asking for thinking
	}{
		"llama-server": {llama(), map[string]any{"chat_template_kwargs": map[string]any{"enable_thinking": true}}},
		"ollama":       {ollama("RENDERER qwen3.5", "PARSER qwen3.5"), map[string]any{"reasoning_effort": "low"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tap := rig.NewTap(t, c.start(t, smallTalk.With("chatml-think").Write(t)))
			expectEnding := func(want string) {
				t.Helper()
				prompt := tap.Prompt(t)
				if !strings.HasSuffix(strings.TrimSpace(prompt), want) {
					t.Errorf("the prompt does not end with %s:\n%s", want, prompt)
				}
			}
			newAgent(tap.URL, true).mustTurn(t)
			expectEnding("<think>")

			proxy := rig.Proxy(t, tap.URL, "--thinking", "off")
			newAgent(proxy.URL, true).expect(t, saying(greeting))
			expectEnding("</think>")

			insisting := newAgent(rig.Proxy(t, tap.URL, "--thinking", "off", "--retries", "0").URL, true)
			insisting.request.SetExtraFields(c.own)
			insisting.mustTurn(t)
			expectEnding("<think>")
		})
	}
}
