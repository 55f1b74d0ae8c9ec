package proxy

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const (
	clientsOwn = `{"num_ctx":8192,"top_k":7,"temperature":0.5}`
	ollamaDone = `{"model":"m","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop",` +
		`"total_duration":900,"load_duration":200,"prompt_eval_count":41,"eval_count":3,"remote_host":"there"}`
)

var ollamaQuestion = with(question, "options", clientsOwn, "keep_alive", "-1", "truncate", "false")

// nativeOllama is an Ollama's own API. It keeps each request that would load the model.
type nativeOllama struct {
	*script
	mu    sync.Mutex
	loads []gjson.Result
}

// newNativeOllama answers a chat request with the lines that respond gives, or refuses its tools if there are none.
func newNativeOllama(capabilities string, respond func(request gjson.Result) []string) *nativeOllama {
	o := &nativeOllama{script: replying(refusal(http.StatusTeapot, "This reloads the model."))}
	note := func(request gjson.Result) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.loads = append(o.loads, request)
	}
	o.route("/api/version", fixed(`{"version":"0.24.0"}`)).route("/api/tags", fixed(`{"models":[{"name":"own"}]}`))
	o.route("/api/show", func(request gjson.Result) (int, string) {
		if request.Get("model").Str != "m" {
			return http.StatusNotFound, `{"error":"model 'x' not found"}`
		}
		return http.StatusOK, `{"capabilities":` + capabilities + "}"
	})
	o.route("/api/generate", func(request gjson.Result) (int, string) {
		note(request)
		return http.StatusOK, with(`{"done_reason":"stop","total_duration":100,"eval_count":9}`, "response", quoted(leakedCall))
	})
	o.route("/api/chat", func(request gjson.Result) (int, string) {
		note(request)
		if request.Get("_debug_render_only").Bool() {
			return http.StatusOK, `{"_debug_info":{"rendered_template":"A prompt"}}`
		}
		lines := respond(request)
		if lines == nil {
			return http.StatusBadRequest, `{"error":"m does not support tools"}`
		}
		return http.StatusOK, strings.Join(lines, "\n") + "\n"
	})
	return o
}

func quoted(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func ollamaSaying(content string) func(gjson.Result) []string {
	return func(request gjson.Result) []string {
		if !request.Get("stream").Bool() {
			return []string{with(ollamaDone, "message.content", quoted(content))}
		}
		var lines []string
		for _, piece := range fake.Pieces(content, 40) {
			lines = append(lines, with(`{"model":"m","done":false}`, "message.content", quoted(piece)))
		}
		return append(lines, ollamaDone)
	}
}

// keptLoaded checks that nothing took OpenAI's route or lacked the client's settings, and returns the requests.
func (o *nativeOllama) keptLoaded(t *testing.T) gjson.Result {
	t.Helper()
	equal(t, "requests to /v1", len(o.seen()), 0)
	o.mu.Lock()
	defer o.mu.Unlock()
	var all []string
	for _, request := range o.loads {
		equal(t, request.Raw, request.Get("[options.num_ctx,options.top_k,keep_alive,truncate]").Raw, "[8192,7,-1,false]")
		all = append(all, request.Raw)
	}
	return gjson.Parse("[" + strings.Join(all, ",") + "]")
}

// askOllama returns the lines of a reply as an array.
func (p *running) askOllama(body string) gjson.Result {
	p.t.Helper()
	raw := p.do(http.MethodPost, "/api/chat", body).raw
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(raw), "\n", ",") + "]")
}

func calledWeather(t *testing.T, lines gjson.Result) {
	t.Helper()
	equal(t, lines.Raw, lines.Get("#.message.tool_calls|@flatten|#.function|@ugly").Raw,
		`[{"index":0,"name":"get_weather","arguments":{"location":"Tokyo"}}]`)
}

func ollamaBothWays(t *testing.T, test func(t *testing.T, body string)) {
	t.Helper()
	bothWays(t, with(ollamaQuestion, "stream", "false"), test)
}

func TestOllamasAPIStaysNativeForAModelWithoutTools(t *testing.T) {
	ollamaBothWays(t, func(t *testing.T, body string) {
		o := newNativeOllama(`["completion"]`, ollamaSaying(leakedCall))
		lines := proxyFor(t, o, Backend{}).askOllama(body)
		calledWeather(t, lines)
		equal(t, "the last line", lines.Get("@reverse.0.[total_duration,load_duration,prompt_eval_count,remote_host]").Raw,
			`[900,200,41,"there"]`)
		requests := o.keptLoaded(t)
		equal(t, "probes", requests.Get("#(_debug_render_only==true)#|#").Int(), 1)
		asked := requests.Get("#(_debug_render_only!=~true)")
		contains(t, asked.Get("messages.0.content").Str, "get_weather")
		equal(t, "tools and temperature", asked.Get("[tools,options.temperature]").Raw, "[0.5]")
	})
}

func TestOllamaGetsTheClientsOwnMessagesAndItsCallsComeBack(t *testing.T) {
	const history = `[{"role":"control","content":"thinking"},{"role":"assistant","content":"","thinking":"Hm."},` +
		`{"role":"tool","content":"18 C"}]`
	call := `[{"id":"c1","function":{"index":0,"name":"get_weather","arguments":{"location":"Tokyo"}}}]`
	ollamaBothWays(t, func(t *testing.T, body string) {
		o := newNativeOllama(`["tools"]`, func(gjson.Result) []string {
			return []string{with(ollamaDone, "message.tool_calls", call, "message.thinking", `"So."`,
				"logprobs", `[{"token":"a","logprob":-0.5}]`)}
		})
		lines := proxyFor(t, o, Backend{}).askOllama(with(body, "messages", history, "think", "true", "logprobs", "true"))
		calledWeather(t, lines)
		equal(t, "thinking and logprobs", lines.Get("[#.message.thinking,#.logprobs.0.logprob]").Raw, `[["So."],[-0.5]]`)
		asked := o.keptLoaded(t).Get("#(_debug_render_only!=~true)")
		equal(t, "the request", asked.Get("[messages,think,logprobs,tools.#]").Raw, "["+history+",true,true,2]")
	})
}

func TestRetriesOnOllamaCarryTheClientsSettings(t *testing.T) {
	t.Run("raw, after its parser failed", func(t *testing.T) {
		o := newNativeOllama(`["tools"]`, func(gjson.Result) []string {
			return []string{`{"model":"m","message":{"content":"One moment."},"done":false}`, `{"error":"no such element"}`}
		})
		lines := proxyFor(t, o, Backend{Retries: 1}).askOllama(ollamaQuestion)
		calledWeather(t, lines)
		equal(t, "the duration", lines.Get("@reverse.0.total_duration").Int(), 100)
		equal(t, "raw requests", o.keptLoaded(t).Get("#(raw==true)#|#").Int(), 1)
	})
	t.Run("under a schema", func(t *testing.T) {
		o := newNativeOllama(`["tools"]`, func(request gjson.Result) []string {
			if request.Get("format.properties.name").Exists() {
				return ollamaSaying(`{"name":"get_weather","arguments":{"location":"Tokyo"}}`)(request)
			}
			return ollamaSaying(brokenWeather)(request)
		})
		lines := proxyFor(t, o, Backend{Retries: 1, Thinking: "off"}).askOllama(ollamaQuestion)
		calledWeather(t, lines)
		equal(t, "both attempts' duration", lines.Get("@reverse.0.total_duration").Int(), 1800)
		equal(t, "requests that may think", o.keptLoaded(t).Get("#(think!=~false)#|#").Int(), 0)
	})
}

func TestTheSampleThatConfirmsARefusalStaysNativeAndLacksTheCallersStops(t *testing.T) {
	o := newNativeOllama(`["tools"]`, func(request gjson.Result) []string {
		if request.Get("tools").Exists() {
			return nil
		}
		return ollamaSaying(leakedCall)(request)
	})
	calledWeather(t, proxyFor(t, o, Backend{}).askOllama(with(ollamaQuestion, "options.stop", `["END"]`)))
	requests := o.keptLoaded(t)
	sample := requests.Get(`#(tools.0.function.name=="toolhoist_probe")`)
	equal(t, "the sample's options", sample.Get("options.[num_predict,stop]").Raw, "[1]")
	equal(t, "the caller's stops", requests.Get("#.options.stop").Raw, `[["END"],["END"]]`)
}

func TestOllamasStreamThatBreaksEndsWithItsError(t *testing.T) {
	for last, want := range map[string]string{`{"error":"out of memory"}`: "out of memory", `{"mod`: "not JSON", "": "before it was finished"} {
		o := newNativeOllama(`["tools"]`, func(gjson.Result) []string {
			return []string{`{"message":{"content":"It was. "}}`, last}
		})
		lines := proxyFor(t, o, Backend{}).askOllama(ollamaQuestion)
		contains(t, lines.Get("@reverse.0.error").Str, want)
		lacks(t, lines.Raw, `"done":true`)
	}
}

func TestOllamaAnswersItsOtherRoutesAndLoadsItself(t *testing.T) {
	o := newNativeOllama(`["completion"]`, func(gjson.Result) []string { return []string{`{"done_reason":"its own"}`} })
	base := serveBackend(t, o)
	p := serve(t, Config{Backend: Backend{URL: base, Translate: "always"}})
	equal(t, "tags", p.do(http.MethodGet, "/api/tags", "").raw, `{"models":[{"name":"own"}]}`)
	unknown := p.do(http.MethodPost, "/api/show", `{"model":"x"}`)
	equal(t, "an unknown model", []any{unknown.status, unknown.raw}, []any{404, `{"error":"model 'x' not found"}`})

	named := serve(t, Config{Models: map[string]Backend{"voice": {URL: base, Model: "m"}}})
	equal(t, "show", named.do(http.MethodPost, "/api/show", `{"model":"voice"}`).raw, `{"capabilities":["completion","tools"]}`)
	native := serve(t, Config{Backend: Backend{URL: base, Tools: "native"}})
	equal(t, "native show", native.do(http.MethodPost, "/api/show", `{"model":"m"}`).raw, `{"capabilities":["completion"]}`)
	contains(t, named.do(http.MethodPost, "/api/chat", `{"model":"voice","keep_alive":0}`).raw, "its own")
	equal(t, "requests that touch the model", len(o.loads), 1)
	equal(t, "the request", o.loads[0].Raw, `{"model":"m","keep_alive":0}`)
}

func TestOllamaBehindAGatewayWithOnlyOpenAIsRoutes(t *testing.T) {
	gateway := replying(fake.Reply{Content: leakedCall}).route("/v1/models", fixed(`{"data":[{"id":"m","owned_by":"library"}]}`))
	p := proxyFor(t, gateway, Backend{})
	calledWeather(t, p.askOllama(ollamaQuestion))
	equal(t, "tags", gjson.Get(p.do(http.MethodGet, "/api/tags", "").raw, "models.#.name").Raw, `["m"]`)
}

func TestOllamasClientsListTheModelsOfOtherBackends(t *testing.T) {
	other := replying(fake.Reply{Content: leakedCall}).
		route("/v1/models", fixed(`{"data":[{"id":"m","created":86400,"max_model_len":4096}]}`))
	base := serveBackend(t, other)
	single := serve(t, Config{Backend: Backend{URL: base}})
	named := serve(t, Config{
		Models:  map[string]Backend{"a": {URL: base}, "b": {URL: base}},
		Quorums: map[string]Quorum{"m": {Members: []string{"a", "b"}}},
	})
	get := func(p *running, method, route, body, path string) string {
		return gjson.Get(p.do(method, route, body).raw, path).Raw
	}
	equal(t, "tags", get(single, "GET", "/api/tags", "", "models.0.[model,modified_at]"), `["m","1970-01-02T00:00:00Z"]`)
	equal(t, "context", get(single, "POST", "/api/show", `{"model":"","name":"m"}`, `model_info.unknown\.context_length`), "4096")
	equal(t, "configured tags", get(named, "GET", "/api/tags", "", "models.#.name"), `["a","b","m"]`)
	for _, p := range []*running{single, named} {
		equal(t, "ps", get(p, "GET", "/api/ps", "", "models"), "[]")
		equal(t, "version", get(p, "GET", "/api/version", "", "version"), `"0.24.0"`)
		equal(t, "show", get(p, "POST", "/api/show", `{"model":"m"}`, "capabilities"), `["completion","tools"]`)
		equal(t, "an unknown model", p.do("POST", "/api/show", `{"model":"x"}`).status, http.StatusNotFound)
		equal(t, "unload", get(p, "POST", "/api/chat", `{"model":"m","keep_alive":0}`, "done_reason"), `"unload"`)
		calledWeather(t, p.askOllama(ollamaQuestion))

		// Whoever probes this proxy must not take it for Ollama.
		outer := serve(t, Config{Backend: Backend{URL: p.origin}})
		equal(t, "the kind", string(outer.live.current.backend("").profiles.Kind(nil)), "unknown")
	}
}
