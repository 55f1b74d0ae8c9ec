package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const message = `{"model":"m","max_tokens":16384,"messages":[{"role":"user","content":"Weather in Tokyo?"}]}`

func TestKeyInXAPIKey(t *testing.T) {
	p := serve(t, Config{APIKey: "front", Backend: Backend{URL: serveBackend(t, mirror)}})
	for _, path := range []string{"/v1/chat/completions", "/v1/embeddings", "/v1/messages", "/v1/responses", "/api/chat", "/api/pull"} {
		equal(t, path+" with a wrong key", p.do(http.MethodPost, path, question, "X-Api-Key", "fron").status, 401)
		for _, bearer := range []string{"", "Bearer front", "Bearer unused"} {
			got := p.do(http.MethodPost, path, question, "X-Api-Key", "front", "Authorization", bearer)
			equal(t, path, got.status, http.StatusTeapot)
			lacks(t, got.raw, "front", "Authorization")
		}
	}
	contains(t, p.ask(question, "Authorization", "Bearer front", "X-Api-Key", "gateway").raw, "X-Api-Key: gateway")
}

func TestKeyInXAPIKeyBecomesTheBackendsBearerToken(t *testing.T) {
	inner := replying(fake.Reply{Content: "Mild."}).route("/v1/models", fixed(`{"data":[{"id":"m","owned_by":"vllm"}]}`))
	p := proxyFor(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1/") && r.Header.Get("Authorization") != "Bearer mine" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	}), Backend{Translate: "always"})
	header := []string{"X-Api-Key", "mine", "Anthropic-Version", "2023-06-01"}
	contains(t, p.do(http.MethodPost, "/v1/messages", message, header...).raw, "Mild.")
	contains(t, p.do(http.MethodGet, "/v1/models", "", header...).raw, `"display_name":"m"`)
}

func TestTheProxysOwnErrorsHaveTheClientsShape(t *testing.T) {
	p := serve(t, Config{APIKey: "k", Models: map[string]Backend{"m": {URL: serveBackend(t, mirror), Translate: "always"}}})
	key := []string{"X-Api-Key", "k"}
	for _, c := range []struct {
		method, path, body string
		header             []string
		status             int
		kind               string // of a Messages error; Ollama's has none
	}{
		{"POST", "/api/chat", question, nil, 401, ""},
		{"GET", "/api/tags", "", nil, 401, ""},
		{"POST", "/api/chat", "{", key, 400, ""},
		{"POST", "/api/chat", `{"model":"x"}`, key, 404, ""},
		{"POST", "/api/show", "{}", key, 400, ""},
		{"POST", "/v1/messages", message, nil, 401, "authentication_error"},
		{"GET", "/v1/models", "", []string{"Anthropic-Version", "1"}, 401, "authentication_error"},
		{"POST", "/v1/messages", with(message, "model", `"x"`), key, 404, "not_found_error"},
		{"POST", "/v1/messages/count_tokens", `{"model":"m"}`, key, 400, "invalid_request_error"},
	} {
		got := p.do(c.method, c.path, c.body, c.header...)
		failure := gjson.Get(got.raw, "error")
		equal(t, c.path+" "+got.raw, []any{got.status, failure.Get("type").Str, failure.IsObject()},
			[]any{c.status, c.kind, c.kind != ""})
	}
}

func TestModelsForAnthropicsClients(t *testing.T) {
	const own = `{"id":"big","type":"model","display_name":"Big","created_at":"2026-01-01T00:00:00Z"}`
	const list = `{"data":[{"id":"m","object":"model"},` + own + `],"has_more":true}`
	base := serveBackend(t, replying(fake.Reply{}).route("/v1/models", fixed(list)))
	get := func(p *running, route, path string) string {
		return gjson.Get(p.do(http.MethodGet, route, "", "Anthropic-Version", "2023-06-01").raw, path).Raw
	}
	single, named := serve(t, Config{Backend: Backend{URL: base}}), serve(t, Config{Models: map[string]Backend{"m": {URL: base}}})
	equal(t, "what was there", get(single, "/v1/models", "[has_more,data.1.display_name,data.1.created_at]"),
		`[true,"Big","2026-01-01T00:00:00Z"]`)
	for _, p := range []*running{single, named} {
		equal(t, "the list", get(p, "/v1/models", "[first_id,data.0.type,data.0.object]"), `["m","model","model"]`)
		equal(t, "one model", get(p, "/v1/models/m", "[id,type,display_name]"), `["m","model","m"]`)
		equal(t, "an unknown one", get(p, "/v1/models/x", "error.type"), `"not_found_error"`)
		lacks(t, gjson.Get(p.do(http.MethodGet, "/v1/models", "").raw, "data.0").Raw, "display_name")
	}
}

func TestCountingTokensRunsNoModel(t *testing.T) {
	counting := replying().route("/version", fixed(`{"version":"1"}`)).
		route("/v1/messages/count_tokens", fixed(`{"input_tokens":77}`))
	for backend, want := range map[*script]int64{counting: 77, replying(): 9} {
		got := proxyFor(t, backend, Backend{}).do(http.MethodPost, "/v1/messages/count_tokens?beta=true", message)
		equal(t, "tokens", gjson.Get(got.raw, "input_tokens").Int(), want)
		equal(t, "chat requests", len(backend.seen()), 0)
	}
}

func TestMaxTokensBeyondTheContextIsLeftOutOnlyForMessages(t *testing.T) {
	small := responding(func(request gjson.Result) fake.Reply {
		if request.Get("max_tokens").Exists() {
			return refusal(400, "max_tokens=16384 cannot be greater than max_model_len=4096.")
		}
		if strings.Contains(request.Raw, "novel") {
			return refusal(400, "This model's maximum context length is 4096 tokens.")
		}
		return fake.Reply{Content: "Mild."}
	})
	p := proxyFor(t, small, Backend{})
	contains(t, p.do(http.MethodPost, "/v1/messages", message).raw, "Mild.", "no_max_tokens")
	contains(t, p.do(http.MethodPost, "/v1/messages", with(message, "system", `"A novel."`)).raw, `"prompt is too long: This`)
	equal(t, "chat completions", p.ask(message).status, http.StatusBadRequest)
}
