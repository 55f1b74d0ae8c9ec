//go:build e2e

package e2e_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// chatMLTurns splits a ChatML prompt into the role and the text of each turn.
func chatMLTurns(prompt string) (roles, texts []string) {
	for _, turn := range strings.Split(prompt, "<|im_start|>")[1:] {
		role, text, _ := strings.Cut(turn, "\n")
		roles, texts = append(roles, role), append(texts, text)
	}
	return roles, texts
}

// expectPrompt checks the roles of the rendered prompt, and that each turn holds its words. It returns the turns.
func expectPrompt(t *testing.T, prompt string, roles []string, words ...[]string) []string {
	t.Helper()
	gotRoles, texts := chatMLTurns(prompt)
	if diff := cmp.Diff(roles, gotRoles); diff != "" {
		t.Fatalf("roles (-want +got):\n%s\nin the prompt:\n%s", diff, prompt)
	}
	for i := range words {
		for _, word := range words[i] {
			if !strings.Contains(texts[i], word) {
				t.Errorf("turn %d (%s) lacks %q in the prompt:\n%s", i, roles[i], word, prompt)
			}
		}
	}
	return texts
}

func TestToolsWorkWhereTheBackendRefusesOrDropsThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script  rig.Script
		start   starter
		status  int // of the backend's own refusal, or 0 if it drops the tools silently
		refusal string
	}{
		"ollama without tools":   {rig.Hermes, ollama(rig.OllamaChatML), 400, "does not support tools"},
		"llama-server no jinja":  {rig.Hermes, llama("--no-jinja"), 500, "requires --jinja"},
		"template without tools": {script: rig.Hermes, start: llama()},
		"alternating template":   {script: rig.Hermes.With("chatml-alternating"), start: llama()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tap := rig.NewTap(t, c.start(t, c.script.Answering().Write(t)))
			bothWays(t, func(t *testing.T, streamed bool) {
				raw := newAgent(tap.URL, streamed)
				if c.status != 0 {
					raw.expectRefusal(t, c.status, c.refusal)
				} else {
					raw.mustTurn(t)
					if strings.Contains(tap.Prompt(t), "get_weather") {
						t.Fatal("the backend alone puts the tools in the prompt, so this case shows nothing")
					}
				}

				// A new proxy each time: the very first request must work too.
				a := newAgent(rig.Proxy(t, tap.URL).URL, streamed)
				system := []string{instructions, "get_weather", weatherDescription, "location"}
				a.expect(t, callingAfter("One moment."))
				first := expectPrompt(t, tap.Prompt(t), []string{"system", "user", "assistant"},
					system, []string{question})

				a.expect(t, saying(rig.Answer))
				second := expectPrompt(t, tap.Prompt(t), []string{"system", "user", "assistant", "user", "assistant"},
					system, []string{question}, []string{"One moment.", "get_weather", "Tokyo"}, []string{rig.Forecast})
				if diff := cmp.Diff(first[:2], second[:2]); diff != "" {
					t.Errorf("the prompt's start changed, so the prefix cache misses (-first +second):\n%s", diff)
				}
			})
		})
	}
}

func assistantCall(id, arguments string) openai.ChatCompletionMessageParamUnion {
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &openai.ChatCompletionAssistantMessageParam{
		ToolCalls: []openai.ChatCompletionMessageToolCallUnionParam{{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID: id,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{
					Name: "get_weather", Arguments: arguments,
				},
			},
		}},
	}}
}

func TestHistoryThatTheBackendRejectsIsMended(t *testing.T) {
	t.Parallel()
	result := openai.ToolMessage(rig.Forecast, "call_1")
	wellFormed := history{assistantCall("call_1", `{"location":"Tokyo"}`), result}
	brokenArguments := history{assistantCall("call_1", `{"location":`), result}
	lateSystem := history{openai.AssistantMessage("Let me see."), openai.SystemMessage("It is " + rig.Forecast + "."),
		openai.UserMessage("Well?")}
	twoUsers := history{openai.UserMessage("I received it is " + rig.Forecast + ".")}

	for name, c := range map[string]struct {
		template string
		start    starter
		history  history
		status   int
		refusal  string
	}{
		"role tool":           {"chatml-alternating", llama(), wellFormed, 400, "must alternate"},
		"late system message": {"chatml-alternating", llama(), lateSystem, 400, "must alternate"},
		"two user messages":   {"chatml-alternating", llama(), twoUsers, 400, "must alternate"},
		"broken arguments on llama-server": {
			"chatml-tools", llama(), brokenArguments, 500, "tool call arguments",
		},
		"broken arguments on ollama": {
			"", ollama(rig.OllamaQwenCoder), brokenArguments, 400, "tool call arguments",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := c.start(t, smallTalk.With(c.template).Answering().Write(t))
			bothWays(t, func(t *testing.T, streamed bool) {
				raw, proxied := newAgent(backend.URL, streamed), newAgent(rig.Proxy(t, backend.URL).URL, streamed)
				raw.add(c.history...)
				raw.expectRefusal(t, c.status, c.refusal)
				proxied.add(c.history...)
				proxied.expect(t, saying(rig.Answer))
			})
		})
	}
}

func TestNativeBackendGetsTheRequestUnchanged(t *testing.T) {
	t.Parallel()
	qwen := rig.Script{Pieces: []string{
		"<tool_call>", "<function=get_weather>", "\n<parameter=location>\nTokyo\n</parameter>\n</function>",
		"</tool_call>",
	}}
	for name, c := range map[string]struct {
		script rig.Script
		start  starter
	}{
		"llama-server": {rig.Script{Pieces: rig.HermesCall, Template: "chatml-tools"}, llama()},
		"ollama":       {qwen, ollama(rig.OllamaQwenCoder)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tap := rig.NewTap(t, c.start(t, c.script.Answering().Write(t)))
			proxy := rig.Proxy(t, tap.URL)
			bothWays(t, func(t *testing.T, streamed bool) {
				proxied := newAgent(proxy.URL, streamed)
				for _, want := range []received{callingAfter(""), saying(rig.Answer)} {
					raw := newAgent(tap.URL, streamed)
					raw.request = proxied.request
					raw.expect(t, want)
					sent := tap.Request()
					proxied.expect(t, want)
					if diff := cmp.Diff(string(sent), string(tap.Request())); diff != "" {
						t.Errorf("request (-raw +proxied):\n%s", diff)
					}
				}
			})
		})
	}
}
