package proxy

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const (
	responsesQuestion = `{"model":"m","input":"Weather in Tokyo?","tools":[{"type":"function","name":"get_weather",` +
		`"parameters":{"type":"object","properties":{"location":{"type":"string"}}}}]}`
	providersReply = `{"id":"its own"}`
)

func (p *running) respond(body string, header ...string) result {
	p.t.Helper()
	return p.do(http.MethodPost, "/v1/responses", body, header...)
}

func provider() *script {
	return replying(fake.Reply{Content: leakedCall}).route("/v1/responses", fixed(providersReply))
}

func knownServer() *script { return provider().route("/version", fixed(`{"version":"0.35.0"}`)) }

func TestWhichRequestsAreTranslated(t *testing.T) {
	for name, c := range map[string]struct {
		backend    *script
		mode, body string
		translated bool
	}{
		"a known server":             {knownServer(), "", responsesQuestion, true},
		"a server without the route": {replying(fake.Reply{Content: leakedCall}), "", responsesQuestion, true},
		"a provider":                 {provider(), "", responsesQuestion, false},
		"always":                     {provider(), "always", responsesQuestion, true},
		"never":                      {knownServer(), "never", responsesQuestion, false},
		"background":                 {knownServer(), "", with(responsesQuestion, "background", "true"), false},
		"background switched off":    {knownServer(), "", with(responsesQuestion, "background", "false"), true},
		"conversation":               {knownServer(), "", with(responsesQuestion, "conversation", `"c"`), false},
		"prompt":                     {knownServer(), "", with(responsesQuestion, "prompt", `{"id":"p"}`), false},
	} {
		t.Run(name, func(t *testing.T) {
			var log sink
			p := serve(t, Config{Backend: Backend{URL: serveBackend(t, c.backend), Translate: c.mode}, Log: zerolog.New(&log)})
			for range 2 {
				got := p.respond(c.body).raw
				equal(t, got, []bool{gjson.Get(got, "output.0.name").Str == "get_weather", got == providersReply},
					[]bool{c.translated, !c.translated})
			}
			equal(t, "warnings", strings.Count(log.String(), "passed through unparsed"), map[bool]int{false: 1}[c.translated])
		})
	}
}

func TestAProvidersOwn404IsNotAMissingRoute(t *testing.T) {
	backend := replying(fake.Reply{}).route("/v1/responses", func(request gjson.Result) (int, string) {
		if request.Get("model").Exists() {
			return http.StatusNotFound, `{"error":{"message":"No such item."}}`
		}
		return http.StatusBadRequest, "{}"
	})
	proxyFor(t, backend, Backend{}).respond(responsesQuestion).is(t, outcome{Error: "No such item."})
}

func TestAMissingRouteIsRemembered(t *testing.T) {
	var tries atomic.Int64
	p := proxyFor(t, replying(fake.Reply{Content: "Hi."}).route("/v1/responses", func(gjson.Result) (int, string) {
		tries.Add(1)
		return http.StatusMethodNotAllowed, ""
	}), Backend{})
	for range 3 {
		contains(t, p.respond(responsesQuestion).raw, `"text":"Hi."`)
	}
	equal(t, "requests to the route", tries.Load(), 2)
}

func TestEachModelHasItsOwnWay(t *testing.T) {
	own := replying(fake.Reply{}).route("/v1/responses", func(r gjson.Result) (int, string) { return 200, r.Get("model").Raw })
	p := serve(t, Config{
		Models: map[string]Backend{
			"hosted": {URL: serveBackend(t, own), Model: "theirs"}, "local": {URL: serveBackend(t, knownServer()), Model: "x"},
		},
		Quorums: map[string]Quorum{"vote": {Members: []string{"local"}}},
	})
	equal(t, "hosted", p.respond(with(responsesQuestion, "model", `"hosted"`)).raw, `"theirs"`)
	for _, name := range []string{`"local"`, `"vote"`} {
		got := p.respond(with(responsesQuestion, "model", name)).raw
		equal(t, name, gjson.Get(got, "[model,output.0.name]").Raw, "["+name+`,"get_weather"]`)
	}
	p.respond(responsesQuestion).is(t, outcome{Error: "model_not_found"})
}

func TestATranslatedRequestLeavesItsQueryAndProtocolBehind(t *testing.T) {
	seen := make(chan *http.Request, 1)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, body gjson.Result) {
		seen <- r
		fake.Reply{Content: "Hi."}.Send(w, body)
	}), Backend{Translate: "always"})
	p.do(http.MethodPost, "/v1/responses?beta=true", responsesQuestion, "OpenAI-Beta", "x", "Authorization", "Bearer k")
	r := await(t, "the request", seen)
	equal(t, "query and headers", []string{r.URL.RawQuery, r.Header.Get("OpenAI-Beta"), r.Header.Get("Authorization")},
		[]string{"", "", "Bearer k"})
}

func TestAClientsWishAboutThinking(t *testing.T) {
	backend := responding(func(request gjson.Result) fake.Reply {
		if request.Get("reasoning_effort").Str == "minimal" {
			return refusal(http.StatusBadRequest, "invalid reasoning value: 'minimal'")
		}
		return fake.Reply{Content: "Hi."}
	})
	p := proxyFor(t, backend, Backend{Thinking: "off"})
	for effort, want := range map[string]string{
		`"none"`: `[{"enable_thinking":false}]`, "null": `[{"enable_thinking":false}]`, `"high"`: `["high"]`, `"minimal"`: "[]",
	} {
		contains(t, p.respond(with(responsesQuestion, "reasoning.effort", effort)).raw, `"text":"Hi."`)
		equal(t, effort, backend.last().Get("[chat_template_kwargs,reasoning_effort]").Raw, want)
	}
}

func TestAFullContextIsToldAsEachClientKnowsIt(t *testing.T) {
	p := proxyFor(t, replying(refusal(http.StatusBadRequest, "the request exceeds the available context size")), Backend{})
	body := with(responsesQuestion, "stream", "true")
	plain := p.respond(body)
	plain.is(t, outcome{Error: "context_length_exceeded"})
	equal(t, "status", plain.status, http.StatusBadRequest)
	events := p.respond(body, "Originator", "codex_cli_rs").events
	equal(t, "for Codex", events[len(events)-1].Get("[type,response.error.code]").Raw,
		`["response.failed","context_length_exceeded"]`)
}
