package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// The backends here are mocks. The end-to-end tests run llama-server, Ollama and vLLM themselves.

const secondTurn = `[{"role":"developer","content":"Be brief."},{"role":"user","content":"Weather?"},` +
	`{"role":"assistant","content":null,"tool_calls":[{"id":"call_0123456789","type":"function","function":` +
	`{"name":"get_weather","arguments":"{\"location\":\"Tokyo\"}"}}]},` +
	`{"role":"tool","tool_call_id":"call_0123456789","content":"18 C"},{"role":"system","content":"Smile."}]`

func asLlama(s *script, render func(request gjson.Result) string) *script {
	return s.route("/props", fixed(`{"build_info":"b1"}`)).route("/apply-template", func(request gjson.Result) (int, string) {
		prompt, _ := json.Marshal(render(request))
		return http.StatusOK, `{"prompt":` + string(prompt) + `}`
	})
}

func asOllama(s *script, capabilities string) *script {
	return s.route("/api/version", fixed(`{"version":"0.24.0"}`)).route("/api/show", fixed(`{"capabilities":`+capabilities+`}`))
}

func rendersAll(request gjson.Result) string { return request.Raw }

// generations leaves out the requests that were probes.
func (s *script) generations() (requests []gjson.Result) {
	for _, request := range s.seen() {
		if request.Get("max_tokens").Int() != 1 {
			requests = append(requests, request)
		}
	}
	return requests
}

func refusingTools(status int, message string) *script {
	return responding(func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() {
			return refusal(status, message)
		}
		return fake.Reply{Content: leakedCall}
	})
}

func TestToolsGoInThePrompt(t *testing.T) {
	leaks := func() *script { return replying(fake.Reply{Content: leakedCall}) }
	for name, c := range map[string]struct {
		backend  *script
		tools    string
		refusals int
	}{
		"forced":                       {leaks(), "prompt", 0},
		"Ollama, probed":               {asOllama(leaks(), `["completion"]`), "", 0},
		"Ollama, by its refusal":       {refusingTools(400, "registry/m:latest does not support tools"), "", 1},
		"no jinja, by its refusal":     {refusingTools(500, "tools param requires --jinja flag"), "", 1},
		"llama-server drops the tools": {asLlama(leaks(), func(r gjson.Result) string { return r.Get("messages").Raw }), "", 0},
		"vLLM drops the tools": {leaks().route("/version", fixed(`{"version":"0.35.0"}`)).
			route("/tokenize", fixed(`{"tokens":[1]}`)).route("/detokenize", fixed(`{"prompt":"Hi"}`)), "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			var log sink
			p := serve(t, Config{Log: zerolog.New(&log), Backend: Backend{URL: serveBackend(t, c.backend), Tools: c.tools}})
			p.ask(question).is(t, calls("", weatherCall))
			got := p.ask(with(streamed, "messages", secondTurn, "tool_choice", `"auto"`))
			got.is(t, calls("", weatherCall))
			contains(t, got.report.Get("adapted").Raw, "tools_in_prompt")

			sent := c.backend.generations()
			equal(t, "requests", len(sent), 2+c.refusals)
			first, second := sent[len(sent)-2], sent[len(sent)-1]
			equal(t, "fields", second.Get("[tools,tool_choice]").Raw, "[]")
			equal(t, "roles", second.Get("messages.#.role").Raw, `["system","user","assistant","user"]`)
			listing := first.Get("messages.0.content").Str
			contains(t, listing, `{"name":"get_weather","description":"The weather.","parameters":{`, "set_timer")
			equal(t, "system message", second.Get("messages.0.content").Str, "Be brief.\n\nSmile.\n\n"+listing)
			contains(t, second.Get("messages.2.content").Str, `"get_weather", "arguments": {"location":"Tokyo"}`)
			contains(t, second.Get("messages.3.content").Str, "get_weather:\n18 C")
			equal(t, "times that it was logged", strings.Count(log.String(), "tools are put in the prompt"), 1)
		})
	}
}

func TestEchoedInstructionIsNoCall(t *testing.T) {
	echo := responding(func(request gjson.Result) fake.Reply {
		return fake.Reply{Content: request.Get("messages.0.content").Str}
	})
	got := proxyFor(t, echo, Backend{Tools: "prompt", Retries: 1}).ask(question)
	lacks(t, got.Content, "plain words", "<tool", "get_weather")
	contains(t, got.raw, `"recited"`)
	equal(t, "calls", got.Calls, nil)
}

func TestNativeModeNeverAdapts(t *testing.T) {
	proxyFor(t, refusingTools(400, "m does not support tools"), Backend{Tools: "native"}).ask(question).
		is(t, outcome{Error: "m does not support tools"})
}

func vllmWithoutParser(excludesTools bool) *script {
	return responding(func(request gjson.Result) fake.Reply {
		switch choice := request.Get("tool_choice"); {
		case request.Get("tools").Raw == "[]":
			return refusal(
				400,
				"`tools` must not be an empty array. Either provide at least one tool or omit the field entirely.",
			)
		case request.Get("max_tokens").Int() == 1 && excludesTools:
			return fake.Reply{Status: 200, Content: `{"usage":{"prompt_tokens":9}}`}
		case !request.Get("tools").Exists() || choice.Str == "none":
			return fake.Reply{Content: leakedCall}
		case choice.Exists() && choice.Str != "auto":
			return refusal(400, `tool_choice="required" requires --tool-call-parser to be set`)
		}
		return refusal(400, `"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`)
	})
}

func TestVLLMWithoutAParser(t *testing.T) {
	for _, choice := range []string{`"auto"`, `"required"`, `{"type":"function","function":{"name":"get_weather"}}`} {
		backend := vllmWithoutParser(false)
		p := proxyFor(t, backend, Backend{})
		bothWays(t, with(question, "tool_choice", choice), func(t *testing.T, body string) {
			p.ask(body).is(t, calls("", weatherCall))
			equal(t, "request", backend.last().Get("[tools,tool_choice,skip_special_tokens]").Raw, `[`+tools+`,"none",false]`)
		})
		equal(t, "requests, of which one was refused", len(backend.generations()), 3)
	}

	backend := vllmWithoutParser(true)
	p := proxyFor(t, backend, Backend{})
	p.ask(question).is(t, calls("", weatherCall))
	contains(t, backend.last().Get("messages.0.content").Str, "get_weather")
	equal(t, "an empty list of tools", p.ask(with(question, "tools", "[]")).status, http.StatusOK)
}

func TestRefusedRequestsAreMended(t *testing.T) {
	roles := func(request gjson.Result) string { return request.Get("messages.#.role").Raw }
	for name, c := range map[string]struct {
		status  int
		message string
		refuses func(request gjson.Result) bool
		adapted string
	}{
		"developer": {400, "Unexpected message role.",
			func(r gjson.Result) bool { return strings.Contains(roles(r), "developer") }, `["developer_role"]`},
		"late system": {400, "{{ tool.id }} {{ content }}\nError: Jinja Exception: System message must be at the beginning.",
			func(r gjson.Result) bool { return strings.Contains(roles(r), `,"system"`) }, `["one_system_message"]`},
		"null content": {500, `can only concatenate str (not "NoneType") to str`,
			func(r gjson.Result) bool { return r.Get("messages.2.content").Raw == "null" }, `["null_content"]`},
		"long ids": {400, "Tool call IDs should be alphanumeric strings with length 9!", func(r gjson.Result) bool {
			id := r.Get("messages.2.tool_calls.0.id").Str
			return len(id) != 9 || id != r.Get("messages.3.tool_call_id").Str
		}, `["short_ids"]`},
		"arguments": {500, "Failed to parse tool call arguments as JSON: parse error",
			func(r gjson.Result) bool { return r.Get("messages.2.tool_calls.0.function.arguments").Str != "{}" }, `["history_arguments"]`},
		"alternating": {400, "Conversation roles must alternate",
			func(r gjson.Result) bool { return roles(r) != `["system","user","assistant","user"]` }, `["one_system_message","plain_history"]`},
		"no system role": {400, "System role not supported", func(r gjson.Result) bool {
			return strings.Contains(roles(r), "system") || !strings.Contains(r.Get("messages.0.content").Str, "Be brief.")
		}, `["one_system_message","no_system_message"]`},
	} {
		t.Run(name, func(t *testing.T) {
			backend := responding(func(request gjson.Result) fake.Reply {
				if c.refuses(request) {
					return refusal(c.status, c.message)
				}
				return fake.Reply{Content: "Mild."}
			})
			p := proxyFor(t, backend, Backend{})
			body := with(question, "messages", secondTurn, "messages.2.tool_calls.0.function.arguments", `""`)
			got := p.ask(body)
			got.is(t, says("Mild."))
			equal(t, "adapted", got.report.Get("adapted").Raw, c.adapted)
			p.eventually("a single request to be enough, once the samples have shown it", func() bool {
				soFar := len(backend.generations())
				p.ask(body).is(t, says("Mild."))
				return len(backend.generations())-soFar == 1
			})
		})
	}
}

func TestUnmendableRefusalReachesTheClientAndTeachesNothing(t *testing.T) {
	backend := replying(
		refusal(400, "temperature is out of range"),
		refusal(400, "still out of range"),
		fake.Reply{Content: "Hi."},
	)
	p := proxyFor(t, backend, Backend{})
	body := with(question, "messages", `[{"role":"user","content":"Hi"},{"role":"assistant","content":null}]`)
	p.ask(body).is(t, outcome{Error: "temperature is out of range"})
	p.ask(body).is(t, says("Hi."))
	equal(t, "request", backend.last().Raw, body)
}

func TestKnowledgeIsDroppedWhenTheModelChanges(t *testing.T) {
	var swapped atomic.Bool
	backend := asLlama(responding(func(gjson.Result) fake.Reply {
		return fake.Reply{
			Status:  200,
			Content: fmt.Sprintf(`{"model":"%t.gguf","choices":[{"message":{"content":"Hi."}}]}`, swapped.Load()),
		}
	}), func(request gjson.Result) string {
		return map[bool]string{true: request.Raw}[swapped.Load()]
	})
	p := proxyFor(t, backend, Backend{})
	p.ask(question)
	equal(t, "tools before", backend.last().Get("tools").Exists(), false)
	swapped.Store(true)
	p.ask(question)
	p.ask(question)
	equal(t, "request after", backend.last().Raw, question)
}

func TestHangingProbeDoesNotHoldARequest(t *testing.T) {
	backend := replying(fake.Reply{Content: "Hi."})
	var probing atomic.Bool
	backend.HandleFunc("/props", func(_ http.ResponseWriter, r *http.Request) {
		probing.Store(true)
		defer probing.Store(false)
		<-r.Context().Done()
	})
	proxyFor(t, backend, Backend{}).ask(question).is(t, says("Hi."))
	equal(t, "answered while the probe hangs", probing.Load(), true)
}

func TestThinkOpenFromTheTemplate(t *testing.T) {
	thinks := func(request gjson.Result) bool {
		return request.Get("chat_template_kwargs.enable_thinking").Raw != "false"
	}
	backend := asLlama(responding(func(request gjson.Result) fake.Reply {
		return fake.Reply{Content: map[bool]string{true: "Hm.</think>"}[thinks(request)] + "Hello."}
	}), func(request gjson.Result) string {
		return request.Raw + map[bool]string{true: "<think>\n"}[thinks(request)]
	})
	p := proxyFor(t, backend, Backend{})
	got := p.ask(streamed)
	got.is(t, says("Hello."))
	equal(t, "reasoning", got.reasoning, "Hm.")
	got = p.ask(with(streamed, "chat_template_kwargs.enable_thinking", "false"))
	got.is(t, says("Hello."))
	equal(t, "reasoning when switched off", got.reasoning, "")
}

func TestThinkOpenFromASampleReply(t *testing.T) {
	backend := replying(fake.Reply{Content: "Hm.</think>Hello."})
	p := proxyFor(t, backend, Backend{})
	p.ask(question).is(t, says("Hello."))
	p.eventually("the sample to show that the block is open", func() bool { return p.ask(streamed).reasoning == "Hm." })
	p.ask(streamed).is(t, says("Hello."))
}

func TestThinkingOff(t *testing.T) {
	hello := func() *script { return replying(fake.Reply{Content: "Hello."}) }
	picky := responding(func(request gjson.Result) fake.Reply {
		if request.Get("chat_template_kwargs").Exists() {
			return refusal(400, "Unrecognized request argument supplied: chat_template_kwargs")
		}
		return fake.Reply{Content: "Hello."}
	})
	for name, c := range map[string]struct {
		backend    *script
		body, want string
	}{
		"llama-server": {asLlama(hello(), rendersAll), with(question, "chat_template_kwargs.x", "1"), `[{"x":1,"enable_thinking":false}]`},
		"Ollama":       {asOllama(hello(), `["tools"]`), question, `["none"]`},
		"vLLM":         {hello().route("/version", fixed(`{"version":"1"}`)), question, `[{"thinking":false,"enable_thinking":false}]`},
		"own effort":   {asLlama(hello(), rendersAll), with(question, "reasoning_effort", `"high"`), `["high"]`},
		"own switch":   {hello(), with(question, "chat_template_kwargs.enable_thinking", "true"), `[{"enable_thinking":true}]`},
		"refused":      {picky, question, `[]`},
	} {
		t.Run(name, func(t *testing.T) {
			proxyFor(t, c.backend, Backend{Thinking: "off"}).ask(c.body).is(t, says("Hello."))
			sent := c.backend.generations()
			equal(t, "switches", sent[len(sent)-1].Get("[chat_template_kwargs,reasoning_effort]").Raw, c.want)
		})
	}
}

func listing(s *script, names ...string) *script {
	return s.route("/v1/models", fixed(`{"data":[{"id":"`+strings.Join(names, `"},{"id":"`)+`"}]}`))
}

func TestTheFirstStreamSpeaksNoReasoning(t *testing.T) {
	for name, listed := range map[string][]string{"the only model": {"m"}, "under another name": {"m.gguf"}, "one of two": {"m", "n"}} {
		t.Run(name, func(t *testing.T) {
			backend := listing(replying(fake.Reply{Content: "Hm.</think>Hello."}), listed...)
			got := proxyFor(t, backend, Backend{}).ask(streamed)
			got.is(t, says("Hello."))
			equal(t, "reasoning", got.reasoning, "Hm.")
			for _, request := range backend.seen() {
				equal(t, "a model that nobody named was asked", request.Get("model").Str == "n", false)
			}
		})
	}
}

func TestTheSampleIsAnsweredAtStartAndOnce(t *testing.T) {
	backend := listing(replying(fake.Reply{Content: "Hello."}), "m")
	p := proxyFor(t, backend, Backend{Thinking: "off"})
	p.eventually("the sample", func() bool { return len(backend.seen()) == 1 })
	p.ask(streamed).is(t, says("Hello."))
	equal(t, "requests", len(backend.seen()), 2)
}

func TestALostSocketForgetsNothing(t *testing.T) {
	backend := responding(func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() {
			return refusal(400, "m does not support tools")
		}
		return fake.Reply{Content: "Hm.</think>Hello."}
	})
	p := proxyFor(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Drop") != "" {
			panic(http.ErrAbortHandler)
		}
		backend.ServeHTTP(w, r)
	}), Backend{})
	p.ask(question)
	p.eventually("the open block to be known", func() bool { return p.ask(streamed).reasoning == "Hm." })
	equal(t, "error", p.ask(question, "X-Drop", "1").Error, "backend_unreachable")
	before := len(backend.seen())
	p.ask(streamed).is(t, says("Hello."))
	equal(t, "requests", len(backend.seen())-before, 1)
}
