package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const (
	noGrammar     = "JSON schema conversion failed:\nPattern must start with '^' and end with '$'"
	locationField = "tools.0.function.parameters.properties.location"
)

var withPattern = with(question, locationField+".pattern", `"[a-z]+"`)

// refusingPatterns makes no grammar of a pattern. With evenUnderNone it tries to whatever tool_choice says.
func refusingPatterns(evenUnderNone bool) *script {
	return responding(func(request gjson.Result) fake.Reply {
		makesGrammar := evenUnderNone || request.Get("tool_choice").Str != "none"
		if makesGrammar && strings.Contains(request.Get("tools").Raw, "pattern") {
			return refusal(400, noGrammar)
		}
		return fake.Reply{Content: leakedCall}
	})
}

func TestASchemaThatMakesNoGrammar(t *testing.T) {
	for name, c := range map[string]struct {
		backend  *script
		refusals int
		adapted  string
	}{
		"llama-server":    {asLlama(refusingPatterns(false), rendersAll), 1, "tool_choice_none"},
		"even under none": {asLlama(refusingPatterns(true), rendersAll), 2, "tools_in_prompt"},
		"another server":  {refusingPatterns(true), 1, "tools_in_prompt"},
	} {
		t.Run(name, func(t *testing.T) {
			p := proxyFor(t, c.backend, Backend{})
			for range 3 {
				got := p.ask(withPattern)
				got.is(t, calls("", weatherCall))
				equal(t, "adapted", got.report.Get("adapted").Raw, `["`+c.adapted+`"]`)
			}
			equal(t, "requests", len(c.backend.generations()), c.refusals+3)
			contains(t, c.backend.last().Raw, "[a-z]+")

			p.ask(question).is(t, calls("", weatherCall))
			equal(t, "the request with other tools", c.backend.last().Raw, question)
		})
	}
}

func TestOneCallersGrammarErrorAdaptsNoOtherWithTheSameTools(t *testing.T) {
	backend := asLlama(responding(func(request gjson.Result) fake.Reply {
		if request.Get("stop").Exists() && request.Get("tool_choice").Str != "none" {
			return refusal(400, "unknown stop word: "+request.Get("stop").Str)
		}
		return fake.Reply{Content: "Hi."}
	}), rendersAll)
	p := proxyFor(t, backend, Backend{})
	p.ask(with(question, "stop", `"failed to parse grammar"`)).is(t, says("Hi."))
	p.ask(question).is(t, says("Hi."))
	equal(t, "request", backend.last().Raw, question)
}

func TestNativeModePassesAGrammarErrorOn(t *testing.T) {
	got := proxyFor(t, asLlama(refusingPatterns(false), rendersAll), Backend{Tools: "native"}).ask(withPattern)
	equal(t, "status", got.status, http.StatusBadRequest)
}

func TestToolsThatAreRefusedInAStream(t *testing.T) {
	backend := asLlama(responding(func(request gjson.Result) fake.Reply {
		if request.Get("stream").Bool() && request.Get("tools").Exists() {
			return refusal(500, "Cannot use tools with stream")
		}
		return fake.Reply{Content: "One moment." + leakedCall}
	}), rendersAll)
	p := proxyFor(t, backend, Backend{})
	for _, wantsUsage := range []bool{false, true} {
		body := streamed
		if wantsUsage {
			body = with(body, "stream_options.include_usage", "true")
		}
		got := p.ask(body)
		got.is(t, calls("One moment.", weatherCall))
		equal(t, "form", got.header.Get("Content-Type"), "text/event-stream")
		equal(t, "adapted", got.report.Get("adapted").Raw, `["unstreamed"]`)
		equal(t, "usage", got.usage.Exists(), wantsUsage)
	}
	equal(t, "requests, of which one was refused", len(backend.generations()), 3)
	p.ask(`{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}]}`)
	equal(t, "a request without tools is streamed", backend.last().Get("stream").Bool(), true)
}

// From 0.30, Ollama streams from a llama-server of its own, whether it was asked for a stream or not.
func TestLogprobsThatAreRefusedBesideTools(t *testing.T) {
	for name, c := range map[string]struct {
		settings Backend
		body     string
	}{
		"for the gate":   {Backend{MinConfidence: 0.7}, askWeather},
		"for the client": {Backend{}, with(askWeather, "logprobs", "true")},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := asOllama(responding(func(request gjson.Result) fake.Reply {
					if request.Get("logprobs").Bool() && request.Get("tools").Exists() {
						return refusal(400, "logprobs is not supported with tools + stream")
					}
					return weatherAt(0.9)
				}), `["tools"]`)
				p := proxyFor(t, backend, c.settings)
				for range 3 {
					got := p.ask(body)
					got.is(t, calls("", osloCalled))
					equal(t, "the client has them", spelledByLogprobs(got) != "", c.settings.MinConfidence == 0)
				}
				var refused int
				for _, request := range backend.generations() {
					refused += min(1, int(request.Get("tools.#").Int()))
				}
				equal(t, "refused requests", refused, 1)
			})
		})
	}
}

func TestARefusedLevelOfReasoningIsNotAskedForAgain(t *testing.T) {
	backend := responding(func(request gjson.Result) fake.Reply {
		if request.Get("reasoning_effort").Exists() {
			return refusal(400, `"m" does not support thinking`)
		}
		return fake.Reply{Content: "Hi."}
	})
	p := proxyFor(t, backend, Backend{})
	for range 3 {
		got := p.do(http.MethodPost, "/v1/responses", `{"model":"m","input":"Hi","reasoning":{"effort":"high"}}`)
		contains(t, got.raw, `"Hi."`, "no_reasoning_effort")
	}
	equal(t, "requests, of which one was refused", len(backend.generations()), 4)
}

func TestNullForAnOptionalArgumentIsNoMisfit(t *testing.T) {
	body := with(question, "tools.0.function.parameters.properties.days", `{"type":"integer"}`)
	ask := func(body, arguments string) result {
		reply := fake.Reply{Content: `<tool_call>{"name":"get_weather","arguments":` + arguments + `}</tool_call>`}
		return proxyFor(t, replying(reply), Backend{Strict: true}).ask(body)
	}
	const withNull = `{"location":"Oslo","days":null}`
	ask(body, withNull).is(t, calls("", "get_weather"+withNull))
	ask(body, `{"location":null}`).is(t, says(""))
	ask(with(body, "tools.0.function.strict", "true"), withNull).is(t, says(""))
	ask(with(body, locationField+".pattern", `"^(?!Oslo)"`), withNull).is(t, says(""))
}
