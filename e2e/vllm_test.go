//go:build e2e

package e2e_test

import (
	"bufio"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// There is one test here for each set of vLLM's flags, and its cases take turns on that server.

const (
	jsonCall   = `{"name": "get_weather", "arguments": {"location": "Tokyo"}}`
	hermesCall = "<tool_call>\n" + jsonCall + "\n</tool_call>"
	xmlCall    = "<tool_call>\n<function=get_weather>\n<parameter=location>\nTokyo\n</parameter>\n</function>\n</tool_call>"
	// longProse has so many more bytes than tokens that a call's tokens can hide behind it.
	longProse = "That is a good question, and I would rather look the answer up than guess at it, because the weather " +
		"there changes from one hour to the next. Please give me a moment while I ask for the latest report."
	greetsFirst = `[{"role":"system","content":"Greet the caller."}]`
)

var answersResult = rig.Rule{If: rig.Forecast, Say: rig.Answer}

func lastPrompt(t *testing.T, v *rig.VLLM) string {
	t.Helper()
	prompts := v.Prompts(t)
	return prompts[len(prompts)-1].Str
}

// converses checks a call and the answer after it, and that the model was given the tools in these words.
func converses(t *testing.T, v *rig.VLLM, url, listing string) {
	t.Helper()
	v.Script(t, answersResult, rig.Rule{If: weatherDescription, Say: "One moment." + hermesCall}, rig.Rule{Say: greeting})
	bothWays(t, func(t *testing.T, streamed bool) {
		a := newAgent(rig.Proxy(t, url).URL, streamed)
		a.expect(t, callingAfter("One moment."))
		a.expect(t, saying(rig.Answer))
		if prompt := lastPrompt(t, v); !strings.Contains(prompt, listing) {
			t.Errorf("%q is not in the prompt:\n%s", listing, prompt)
		}
	})
}

func expectDiagnosis(t *testing.T, server *rig.Server, want diagnosis, flags ...string) {
	t.Helper()
	got, report := diagnose(t, server, flags...)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, report)
	}
}

const (
	byTemplate  = "You may call these tools"
	byProxy     = "You can call these tools"
	vllmsHermes = "--enable-auto-tool-choice --tool-call-parser hermes"
)

func TestVLLMWithoutParsers(t *testing.T) {
	t.Parallel()
	v := rig.StartVLLM(t)
	proxy := rig.Proxy(t, v.URL)

	t.Run("refuses tools", func(t *testing.T) {
		newAgent(v.URL, false).expectRefusal(t, 400, "--enable-auto-tool-choice")
		converses(t, v, v.URL, byTemplate)
	})
	t.Run("refuses a budget for reasoning inside the stream", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: "Hello"})
		request := `{"model":"` + rig.ModelName + `","stream":true,"thinking":{"type":"enabled","budget_tokens":50},` +
			`"top_k":5,"cache_salt":"a","messages":[{"role":"user","content":"Hi"}]}`
		got := readAll(t, open(t, "POST", proxy.URL+"/v1/messages", []byte(request))) //nolint:bodyclose // readAll does
		got.expectField(t, "delta.text", "Hello")
	})
	t.Run("template without tools", func(t *testing.T) { converses(t, v, v.Under(t, rig.ChatML).URL, byProxy) })
	t.Run("special tokens", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: `<|tool_call>call:get_weather{location:<|"|>Tokyo<|"|>}<tool_call|>`})
		exchange(t, v.URL, true, "tool_choice", `"none"`).expect(t, saying("call:get_weather{location:Tokyo}"))
		got := exchange(t, proxy.URL, true)
		got.expect(t, callingAfter(""))
		got.expectField(t, "toolhoist.adapted", `["tool_choice_none"]`)
	})
	t.Run("tool_choice under a schema", func(t *testing.T) {
		v.Script(t, rig.Rule{UnderGrammar: true, Say: jsonCall}, rig.Rule{Say: greeting})
		const awkward = `{"type":"object","properties":{"files":{"type":"array","uniqueItems":true,` +
			`"items":{"type":"string","format":"path"}}}}`
		format := `{"type":"json_schema","json_schema":{"name":"n","schema":` + awkward + `}}`
		exchange(t, v.URL, false, "tool_choice", `"none"`, "response_format", format).expectRefusal(t, "uniqueItems")
		bothWays(t, func(t *testing.T, streamed bool) {
			exchange(t, proxy.URL, streamed, "tool_choice", `"required"`,
				"tools.1", `{"type":"function","function":{"name":"attach","parameters":`+awkward+`}}`,
			).expect(t, callingAfter(greeting))
		})
	})
	t.Run("the template opens a think block", func(t *testing.T) {
		thinking := v.Under(t, rig.ListsTools+rig.ChatML+rig.OpensThought)
		v.Script(t, rig.Rule{If: "</think>", Say: "Sunny."}, rig.Rule{Say: "Hm.</think>Sunny."})
		exchange(t, thinking.URL, true, "tool_choice", `"none"`).expect(t, saying("Hm.</think>Sunny."))
		exchange(t, rig.Proxy(t, thinking.URL).URL, true).expect(t, saying("Sunny."))
		got := exchange(t, rig.Proxy(t, thinking.URL, "--thinking", "off").URL, true)
		got.expect(t, saying("Sunny."))
		if got.reasoning() != "" {
			t.Errorf("thinking is not off:\n%s", got.body)
		}
	})
	t.Run("the agent greets first", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: greeting})
		expectGreeting(t, v.Under(t, rig.DemandsUser+rig.ListsTools+rig.ChatML))
	})
	t.Run("hang-up", func(t *testing.T) {
		const tokens = 4000
		v.Script(t, rig.Rule{Say: strings.Repeat(" more", tokens)})
		response := newAgent(proxy.URL, true).send(t, proxy.URL)
		lines := bufio.NewScanner(response.Body)
		for lines.Scan() {
			if strings.Contains(lines.Text(), "more") {
				break
			}
		}
		response.Body.Close()
		rig.Eventually(t, "vLLM to drop the request", func() bool {
			return slices.ContainsFunc(v.Unspoken(t), func(left gjson.Result) bool { return left.Int() > tokens/2 })
		})
	})
	t.Run("diagnose", func(t *testing.T) {
		v.Script(t, rig.Rule{If: weatherDescription[:15], Say: hermesCall}, rig.Rule{Say: greeting})
		expectDiagnosis(t, v.Server, diagnosis{1, "refused", "vllm", "hermes", true, vllmsHermes}, "--quick")
	})
}

func TestVLLMThatExcludesTools(t *testing.T) {
	t.Parallel()
	v := rig.StartVLLM(t, "--exclude-tools-when-tool-choice-none")
	converses(t, v, v.URL, byProxy)
}

func TestVLLMWithHermesParser(t *testing.T) {
	t.Parallel()
	v := rig.StartVLLM(t, strings.Fields(vllmsHermes)...)
	proxy := rig.Proxy(t, v.URL)

	t.Run("native", func(t *testing.T) { converses(t, v, v.URL, byTemplate) })
	t.Run("swallowed call", func(t *testing.T) {
		for _, prose := range []string{"", "One moment.", longProse} {
			v.Script(t, rig.Rule{Say: prose + xmlCall})
			exchange(t, v.URL, true).expect(t, saying(prose))
			newAgent(proxy.URL, true).expect(t, callingAfter(prose))
			got := exchange(t, proxy.URL, true)
			got.expect(t, callingAfter(prose))
			got.expectField(t, "toolhoist.adapted", `["raw_generate"]`)
			got.expectField(t, "usage", "")
		}
	})
	t.Run("prose is asked for once", func(t *testing.T) {
		for _, prose := range []string{greeting, longProse, "東京は晴れです。🌞🌞🌞 1234567890 1234567890"} {
			v.Script(t, rig.Rule{Say: prose})
			bothWays(t, func(t *testing.T, streamed bool) {
				got := exchange(t, proxy.URL, streamed)
				got.expect(t, saying(prose))
				got.expectField(t, "toolhoist", "")
			})
		}
	})
	t.Run("diagnose", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: hermesCall})
		expectDiagnosis(t, v.Server, diagnosis{Verdict: "ok", Backend: "vllm"}, "--quick", "--fail-on-any")

		v.Script(t, rig.Rule{Say: "<think>Hm.</think>" + hermesCall})
		leaks := diagnosis{1, "ok", "vllm", "", true, "--reasoning-parser deepseek_r1"}
		expectDiagnosis(t, v.Server, leaks, "--quick", "--fail-on-any")

		v.Script(t, rig.Rule{Say: "Let me check the weather."})
		expectDiagnosis(t, v.Server, diagnosis{Code: 1, Verdict: "no_call", Backend: "vllm"}, "--quick")
	})
}

func TestVLLMWithQwenParsers(t *testing.T) {
	t.Parallel()
	v := rig.StartVLLM(t, "--enable-auto-tool-choice", "--tool-call-parser", "qwen3_coder", "--reasoning-parser", "qwen3")
	server := v.Under(t, rig.ListsTools+rig.ChatML+rig.OpensThought)
	proxy := rig.Proxy(t, server.URL)
	const thought = "I need the weather.</think>"

	t.Run("swallowed call", func(t *testing.T) {
		inPrompt := rig.Proxy(t, server.URL, "--tools", "prompt")
		for _, prose := range []string{"", "One moment.", longProse} {
			v.Script(t, rig.Rule{Say: thought + prose + hermesCall})
			bothWays(t, func(t *testing.T, streamed bool) {
				exchange(t, server.URL, streamed).expect(t, saying(prose))
				exchange(t, proxy.URL, streamed).expect(t, callingAfter(prose))
				exchange(t, inPrompt.URL, streamed).expect(t, callingAfter(prose))
			})
		}
	})
	t.Run("empty thought", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: "</think>" + greeting})
		expectAnswerAtOnce(t, proxy)
	})
	t.Run("withheld reasoning", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: longProse + "</think>" + greeting})
		expectAnswerAtOnce(t, proxy, "include_reasoning", "false")
	})
	t.Run("diagnose", func(t *testing.T) {
		v.Script(t, rig.Rule{Say: thought + "One moment." + hermesCall})
		expectDiagnosis(t, server, diagnosis{1, "malformed", "vllm", "hermes", true, vllmsHermes}, "--quick")

		v.Script(t, rig.Rule{Say: thought + xmlCall})
		expectDiagnosis(t, server, diagnosis{Verdict: "ok", Backend: "vllm"}, "--quick")
	})
}

func TestVLLMWithMistralTokenizer(t *testing.T) {
	t.Parallel()
	v := rig.StartMistralVLLM(t)
	v.Script(t, rig.Rule{Say: greeting})
	exchange(t, v.URL, false, "chat_template_kwargs", `{"enable_thinking":false}`).expectRefusal(t, "chat_template is not")

	proxy := rig.Proxy(t, v.URL, "--thinking", "off")
	refusals := func() int { return strings.Count(v.Log(t), `completions HTTP/1.1" 400`) }
	bothWays(t, func(t *testing.T, streamed bool) { exchange(t, proxy.URL, streamed).expect(t, saying(greeting)) })
	rig.Eventually(t, "the refusal to be remembered", func() bool {
		before := refusals()
		exchange(t, proxy.URL, false).expect(t, saying(greeting))
		return before > 0 && refusals() == before
	})
}
