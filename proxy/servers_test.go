package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// These mocks stand for servers, models and hosted providers that the end-to-end tests cannot run. They follow the
// servers' sources, and for the providers their users' reports.

func asVLLM(s *script) *script { return s.route("/version", fixed(`{"version":"0.35.0"}`)) }

func TestLookalikeIsNotProbed(t *testing.T) {
	for name, c := range map[string]struct{ route, version, models string }{
		"llama-swap":        {"/api/version", `{"version":"250"}`, `{"data":[{"id":"m","owned_by":"llama-swap"}]}`},
		"LocalAI":           {"/version", `{"version":"v3.9.0"}`, `{"data":[{"id":"m"}]}`},
		"another toolhoist": {"/api/version", `{"version":"0.24.0","toolhoist":true}`, `{"data":[{"id":"m"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			backend := replying(fake.Reply{Content: "Hi."}).route(c.route, fixed(c.version)).route("/v1/models", fixed(c.models))
			for _, probe := range []string{"/api/show", "/tokenize", "/apply-template"} {
				backend.HandleFunc(probe, func(http.ResponseWriter, *http.Request) { t.Errorf("probed at %s", probe) })
			}
			proxyFor(t, backend, Backend{Thinking: "off"}).ask(streamed).is(t, says("Hi."))
			equal(t, "requests, with the sample that shows an open think block", len(backend.seen()), 2)
			equal(t, "switch", backend.last().Get("[chat_template_kwargs,reasoning_effort]").Raw, `[{"enable_thinking":false}]`)
		})
	}
}

func TestToolsRefusedInAnyWords(t *testing.T) {
	for message, status := range map[string]int{
		"No endpoints found that support tool use.":           404,
		"`tool calling` is not supported with this model":     400,
		"Function calling is not enabled for models/gemma-3n": 400,
		"Extra inputs are not permitted":                      422,
	} {
		backend := refusingTools(status, message)
		p := proxyFor(t, backend, Backend{})
		bothWays(t, question, func(t *testing.T, body string) { p.ask(body).is(t, calls("", weatherCall)) })
		equal(t, message+": requests, of which one was refused", len(backend.generations()), 3)
	}
}

func TestOneCallersToolsBeingRefusedChangesNothing(t *testing.T) {
	backend := responding(func(request gjson.Result) fake.Reply {
		if strings.Contains(request.Get("tools").Raw, "bad name") {
			return refusal(400, "Invalid 'tools[0].function.name'")
		}
		return fake.Reply{Content: "Hi."}
	})
	p := proxyFor(t, backend, Backend{})
	for range 3 {
		p.ask(with(question, "tools.0.function.name", `"bad name"`)).is(t, outcome{Error: "Invalid 'tools[0].function.name'"})
	}
	p.ask(question).is(t, says("Hi."))
	equal(t, "request", backend.last().Raw, question)
	equal(t, "probes", len(backend.seen())-len(backend.generations()), 1)
}

// settles asks until a request reaches the backend only once, which it does when a probe has confirmed the refusal.
func settles(t *testing.T, p *running, backend *script, body string) {
	t.Helper()
	p.eventually("the refusal to be remembered", func() bool {
		before := len(backend.generations())
		p.ask(body).is(t, says("Hi."))
		return len(backend.generations()) == before+1
	})
}

func refusingIf(path, message string) *script {
	return responding(func(request gjson.Result) fake.Reply {
		if request.Get(path).Exists() {
			return refusal(400, message)
		}
		return fake.Reply{Content: "Hi."}
	})
}

func TestRefusedThinkingSwitchIsRemembered(t *testing.T) {
	backend := refusingIf("chat_template_kwargs", "Bad request.")
	settles(t, proxyFor(t, backend, Backend{Thinking: "off"}), backend, question)
}

func TestOneCallerCannotSwitchThinkingBackOn(t *testing.T) {
	backend := refusingIf("[chat_template_kwargs,logprobs].1", "chat_template_kwargs cannot be used with logprobs")
	p := proxyFor(t, backend, Backend{Thinking: "off"})
	p.ask(with(question, "logprobs", "true")).is(t, says("Hi."))
	p.eventually("the probes", func() bool { return len(backend.seen())-len(backend.generations()) == 2 })
	p.ask(question)
	equal(t, "switch", backend.last().Get("chat_template_kwargs").Raw, `{"enable_thinking":false}`)
}

func TestHistoryIsMendedWhateverTheErrorSays(t *testing.T) {
	echoed := with(question, "messages.1", `{"role":"assistant","content":"Hm?","reasoning_content":"Hm."}`,
		"messages.2", `{"role":"user","content":"Well?"}`)
	const thought = "messages.#.reasoning_content|0"
	for name, c := range map[string]struct{ body, path, message string }{
		"Groq":              {echoed, thought, "'messages.1' : for 'role:assistant' property 'reasoning_content' is unsupported"},
		"reasoning, mutely": {echoed, thought, "Bad request."},
		"no user, mutely":   {with(question, "messages.0.role", `"system"`), `messages.@reverse.[0].#(role=="system")`, "Bad request."},
	} {
		t.Run(name, func(t *testing.T) {
			backend := refusingIf(c.path, c.message)
			settles(t, proxyFor(t, backend, Backend{}), backend, c.body)
		})
	}
}

func groqFailure(generation string) string {
	return `{"error":{"message":"Failed to call a function. Please adjust your prompt.","type":"invalid_request_error",` +
		`"code":"tool_use_failed","failed_generation":` + chat.Quote(generation) + `}}`
}

func TestFailedGeneration(t *testing.T) {
	const (
		written = `<function=get_weather>{"location": "Tokyo"}</function>`
		excuse  = "Tool use failed: JSON does not match the expected schema for tool calls"
	)
	status := func(generation string) http.Handler {
		return replying(fake.Reply{Status: 400, Content: groqFailure(generation)})
	}
	event := func(generation string, before ...string) http.Handler {
		return pushing(append(before, "event: error\ndata: "+groqFailure(generation)+"\n\n")...)
	}
	for name, c := range map[string]struct {
		first   http.Handler
		want    outcome
		retries int64
	}{
		"in a 400":               {status(written), calls("", weatherCall), 0},
		"in an event":            {event(written), calls("", weatherCall), 0},
		"after the first chunk":  {event("Wait."+written, text("")), calls("Wait.", weatherCall), 0},
		"after prose":            {event("Wait."+written, text("Wait.")), calls("Wait.", weatherCall), 1},
		"the provider's own 400": {status(excuse), calls("", weatherCall), 1},
		"its own event":          {event(excuse), calls("", weatherCall), 1},
	} {
		t.Run(name, func(t *testing.T) {
			got := proxyFor(t, inTurn(c.first, replying(fake.Reply{Content: leakedCall})), Backend{Retries: 1}).ask(streamed)
			got.is(t, c.want)
			equal(t, "retries", got.report.Get("retries").Int(), c.retries)
		})
	}
	proxyFor(t, status(written), Backend{}).ask(question).is(t, calls("", weatherCall))
	proxyFor(t, status(excuse), Backend{}).ask(question).is(t, outcome{Error: "tool_use_failed"})
}

func TestRetryWhereTheSchemaIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		refuses func(request gjson.Result) bool
		adapted string
	}{
		"a root without a type": {func(r gjson.Result) bool { return r.Get("response_format.json_schema.schema.type").Str != "object" }, ""},
		"a schema beside tools": {func(r gjson.Result) bool { return r.Get("tools").Exists() }, `["no_schema"]`},
	} {
		backend := responding(func(request gjson.Result) fake.Reply {
			switch {
			case request.Get("response_format").Exists() && c.refuses(request):
				return refusal(400, "This response_format cannot be used here.")
			case strings.Contains(request.Raw, "one JSON object only"):
				return fake.Reply{Content: callAsJSON}
			}
			return fake.Reply{Content: junk}
		})
		got := proxyFor(t, backend, Backend{Retries: 1}).ask(question)
		got.is(t, calls("", weatherCall))
		equal(t, name, got.report.Get("adapted").Raw, c.adapted)
	}
}

// call returns the first call that the client got.
func (r result) call() gjson.Result {
	for _, event := range r.events {
		if call := event.Get("choices.0.[delta,message].0.tool_calls.0"); call.Exists() {
			return call
		}
	}
	return gjson.Result{}
}

func TestKimiGetsIDsThatItsTemplateTakesBack(t *testing.T) {
	const kimiCall = `<|tool_calls_section_begin|><|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>` +
		`{"location": "Tokyo"}<|tool_call_end|><|tool_calls_section_end|>`
	for name, c := range map[string]struct{ body, reply, want string }{
		"by its dialect": {question, kimiCall, "functions.get_weather:0"},
		"by its name":    {with(question, "model", `"moonshotai/Kimi-K2-Instruct"`), leakedCall, "functions.get_weather:0"},
		"a later turn":   {with(question, "messages", secondTurn), kimiCall, "functions.get_weather:1"},
	} {
		equal(t, name, proxyFor(t, replying(fake.Reply{Content: c.reply}), Backend{}).ask(c.body).call().Get("id").Str, c.want)
	}
}

func TestRetriedCallKeepsTheFirstOnesIDAndSignature(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln"}}`
	for _, arguments := range []string{`{"minutes":2 * 3}`, `?!`} {
		first := fmt.Sprintf(`{"index":0,"id":"call_1","function":{"name":"set_timer","arguments":%q},"extra_content":%s}`,
			arguments, signature)
		bothWays(t, question, func(t *testing.T, body string) {
			backend := replying(fake.Reply{Calls: []json.RawMessage{[]byte(first)}, Finish: "tool_calls"},
				fake.Reply{Content: `{"name":"set_timer","arguments":{"minutes":5}}`})
			got := proxyFor(t, backend, Backend{Retries: 1}).ask(body)
			got.is(t, calls("", `set_timer{"minutes":5}`))
			equal(t, "call", got.call().Get("[id,extra_content]").Raw, `["call_1",`+signature+`]`)
		})
	}
}

// Ollama 0.40 keeps special tokens only for a parser, and the raw route has none.
func TestRawTextWithoutItsSpecialTokens(t *testing.T) {
	backend := asOllama(responding(func(request gjson.Result) fake.Reply {
		if request.Get("_debug_render_only").Bool() {
			return fake.Reply{Status: 200, Content: `{"_debug_info":{"rendered_template":"PROMPT"}}`}
		}
		return fake.Reply{}
	}), `["tools"]`).route("/api/generate", fixed(`{"response":"call:get_weather{location:Tokyo}","done_reason":"stop"}`))
	proxyFor(t, backend, Backend{Retries: 1}).ask(streamed).is(t, calls("", weatherCall))
}

// Kimi K3's template turns tool_choice "none" into an order not to call.
func TestVLLMThatShowsToolChoiceToTheModel(t *testing.T) {
	for order, inPrompt := range map[int]bool{0: false, 12: true} {
		tokens := func(request gjson.Result) int {
			return 5 + 40*int(request.Get("tools.#").Int()) + map[string]int{"none": order}[request.Get("tool_choice").Str]
		}
		backend := responding(func(request gjson.Result) fake.Reply {
			switch {
			case request.Get("tools").Exists() && request.Get("tool_choice").Str != "none":
				return refusal(400, `"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`)
			case request.Get("max_tokens").Int() == 1:
				return fake.Reply{Status: 200, Content: fmt.Sprintf(`{"usage":{"prompt_tokens":%d}}`, tokens(request))}
			}
			return fake.Reply{Content: leakedCall}
		}).route("/tokenize", func(request gjson.Result) (int, string) {
			return http.StatusOK, fmt.Sprintf(`{"count":%d}`, tokens(request))
		})
		proxyFor(t, backend, Backend{}).ask(question).is(t, calls("", weatherCall))
		equal(t, "the tools are in the prompt", !backend.last().Get("tools").Exists(), inPrompt)
	}
}

// For gpt-oss, a vLLM without a tool parser takes the tools, and sends the reasoning without the call.
func TestVLLMThatDiscardsAHarmonyCall(t *testing.T) {
	const harmony = `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary ` +
		`to=functions.get_weather <|constrain|>json<|message|>{"location":"Tokyo"}`
	backend := asVLLM(replying(fake.Reply{Reasoning: "Hm."})).
		route("/tokenize", fixed(`{"tokens":[1,2],"count":2,"max_model_len":100}`)).
		route("/detokenize", fixed(`{"prompt":"toolhoist_probe"}`)).
		route("/v1/completions", func(request gjson.Result) (int, string) {
			equal(t, "request", request.Get("[prompt,max_tokens,skip_special_tokens,seed,tools]").Raw, `[[1,2],98,false,7]`)
			return http.StatusOK, `{"choices":[{"text":` + chat.Quote(harmony) + `,"finish_reason":"stop"}]}`
		})
	p := proxyFor(t, backend, Backend{Retries: 1})
	bothWays(t, with(question, "seed", "7"), func(t *testing.T, body string) { p.ask(body).is(t, calls("", weatherCall)) })
}

func TestUsageThatTheProxyAskedForStaysWithIt(t *testing.T) {
	usage := `data: {"choices":[],"usage":{"completion_tokens":2}}` + "\n\n"
	finish := chunk("{}", `"stop"`)
	for name, c := range map[string]struct {
		events []string
		usage  bool
	}{
		"asked for":        {[]string{text("Hi."), finish, usage}, false},
		"sent to everyone": {[]string{text("Hi."), usage, finish, usage}, true},
		"never sent":       {[]string{text("Hi."), finish}, false},
	} {
		backend := asVLLM(&script{ServeMux: chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
			equal(t, "include_usage", request.Get("stream_options.include_usage").Bool(), true)
			push(w, append(c.events, "data: [DONE]\n\n")...)
		})})
		got := proxyFor(t, backend, Backend{Retries: 1}).ask(streamed)
		got.is(t, says("Hi."))
		equal(t, name, got.usage.Exists(), c.usage)
	}
}

func TestServerThatStopsSeparatingReasoning(t *testing.T) {
	var restarted atomic.Bool
	backend := asLlama(responding(func(request gjson.Result) fake.Reply {
		switch {
		case restarted.Load() || request.Get("reasoning_format").Str == "none":
			return fake.Reply{Content: "Hm.</think>Hello."}
		case request.Get("logit_bias").Exists():
			return fake.Reply{Reasoning: "a", Finish: "length"}
		}
		return fake.Reply{Content: "Hello."}
	}), func(request gjson.Result) string { return request.Raw + "<think>\n" })
	p := proxyFor(t, backend, Backend{})
	p.eventually("an answer that is not taken for reasoning", func() bool { return p.ask(streamed).reasoning == "" })
	p.ask(with(streamed, "reasoning_format", `"none"`)).is(t, says("Hello."))
	restarted.Store(true)
	p.eventually("the reasoning to be kept apart", func() bool { return p.ask(streamed).reasoning == "Hm." })
}

func TestRawTextThatEndsInsideTheThoughtIsNotSpoken(t *testing.T) {
	backend := asLlama(replying(fake.Reply{Reasoning: "Hm."}), func(r gjson.Result) string { return r.Raw + "<think>\n" }).
		route("/v1/completions", fixed(`{"choices":[{"text":"Hm, let me","finish_reason":"length"}]}`))
	got := proxyFor(t, backend, Backend{Retries: 1}).ask(streamed)
	got.is(t, says(""))
	equal(t, "adapted", got.report.Get("adapted").Raw, `["raw_generate"]`)
}
