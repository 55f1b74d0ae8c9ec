package proxy

import (
	"io"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

var (
	asRover    = []string{"Authorization", "Bearer rover-secret"}
	asDrone    = []string{"X-Api-Key", "drone-secret"}
	asOperator = []string{"Authorization", "Bearer operator-secret"}
)

// withKeys has the models m and big on one backend. The key rover may use only m, under the given limits.
func withKeys(t *testing.T, backend http.Handler, rover Key) Config {
	t.Helper()
	url := serveBackend(t, backend)
	rover.Secret, rover.Models = "rover-secret", []string{"m"}
	return Config{
		APIKey: "operator-secret", Keys: map[string]Key{"rover": rover, "drone": {Secret: "drone-secret"}},
		Models: map[string]Backend{"m": {URL: url, Translate: translateAlways}, "big": {URL: url, Translate: translateAlways}},
	}
}

func TestAKeyKeepsToItsModelsOnEveryRoute(t *testing.T) {
	backend := replying(fake.Reply{Content: "Hi."}).route("/v1/embeddings", fixed(`{"data":[]}`))
	p := serve(t, withKeys(t, backend, Key{}))
	bodies := map[string]string{"/v1/embeddings": `{"input":"a"}`, "/api/show": `{}`}
	for _, stop := range fake.Tour() {
		bodies[stop.Path] = with(stop.Body, "stream", "false")
	}
	for path, body := range bodies {
		refused := p.do(http.MethodPost, path, with(body, "model", `"big"`), asRover...)
		equal(t, path+" with another's model", refused.status, http.StatusForbidden)
		contains(t, refused.raw, "may not use the model")
		equal(t, path+" with its own", p.do(http.MethodPost, path, with(body, "model", `"m"`), asRover...).status, http.StatusOK)
		equal(t, path+" with any", p.do(http.MethodPost, path, with(body, "model", `"big"`), asDrone...).status, http.StatusOK)
	}
	for _, path := range []string{"/v1/models", "/api/tags", "/v1/models/other", "/v1/embeddings"} {
		lacks(t, p.do(http.MethodGet, path, "", asRover...).raw, "big")
		contains(t, p.do(http.MethodGet, path, "", asDrone...).raw, "big")
	}
	equal(t, "its entry", p.do(http.MethodGet, "/v1/models/big", "", asRover...).status, http.StatusForbidden)

	c, _ := p.trySocket(asRover...)
	c.create("model", `"big"`)
	equal(t, "on a socket", c.next("error").Get("[status,error.code]").Raw, `[403,"model_not_allowed"]`)
	c.create()
	c.next("completed")
}

func TestAKeysModelIsNamedOnce(t *testing.T) {
	backend := replying(fake.Reply{}).route("/v1/embeddings", fixed(`{}`))
	p := serve(t, withKeys(t, backend, Key{}))
	const form, asJSON = "multipart/form-data; boundary=b", "application/json"
	field := func(model string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n" + model + "\r\n"
	}
	for _, c := range []struct {
		body, kind string
		want       int
	}{
		{`{"model":"m","model":"big"}`, asJSON, http.StatusBadRequest},
		{`{"model":"m","Model":"big"}`, asJSON, http.StatusBadRequest},
		{`{"model":"m","m\u006fdel":"big"}`, asJSON, http.StatusBadRequest},
		{field("m") + field("big") + "--b--\r\n", form, http.StatusBadRequest},
		{`{"model":"big"}` + "\r\n" + field("m") + "--b--\r\n", form, http.StatusBadRequest},
		{field("big") + "--b--\r\n", form, http.StatusForbidden},
		{field("m") + "--b--\r\n", form, http.StatusOK},
	} {
		got := p.do(http.MethodPost, "/v1/embeddings", c.body, append([]string{"Content-Type", c.kind}, asRover...)...)
		equal(t, c.body, got.status, c.want)
	}
}

func TestAKeysModelMayFallBackToOneThatItCannotName(t *testing.T) {
	config := withKeys(t, member("Spare"), Key{})
	config.Models["m"] = Backend{URL: serveBackend(t, dying()), Fallback: "big"}
	contains(t, serve(t, config).ask(question, asRover...).raw, "Spare")
}

func TestOnlyTheOperatorsKeyManagesABackend(t *testing.T) {
	backend := replying(fake.Reply{}).route("/api/delete", fixed(`{}`)).route("/slots", fixed(`[]`))
	p := serve(t, withKeys(t, backend, Key{}))
	for path, method := range map[string]string{"/api/delete": http.MethodDelete, "/slots": http.MethodGet} {
		equal(t, path, p.do(method, path, `{"model":"m"}`, asDrone...).status, http.StatusForbidden)
		equal(t, path, p.do(method, path, `{"model":"m"}`, asOperator...).status, http.StatusOK)
	}
}

func TestAKeysOpenRequestsAreLimited(t *testing.T) {
	backend := newLingering()
	p := serve(t, withKeys(t, backend, Key{MaxRequests: 1}))
	open := p.open(http.MethodPost, "/v1/chat/completions", with(streamed, "messages.0.content", `"Stall"`), asRover...)
	sofar := readUntil(t, open, "Well")

	refused := p.ask(question, asRover...)
	equal(t, "status", refused.status, http.StatusTooManyRequests)
	equal(t, "Retry-After", refused.header.Get("Retry-After"), "1")
	p.ask(question, asDrone...).is(t, says("Well, yes."))
	c, status := p.trySocket(asRover...)
	equal(t, "a handshake", status, http.StatusSwitchingProtocols)
	c.create()
	equal(t, "on a socket", c.next("error").Get("status").Int(), http.StatusTooManyRequests)

	close(backend.goOn)
	open.finish(t, sofar).is(t, says("Well, yes."))
	for range 50 { // a client that has heard the end has its place back
		c.create()
		c.next("completed")
		readUntil(t, p.open(http.MethodPost, "/v1/chat/completions", streamed, asRover...), "[DONE]")
	}
}

func TestAKeysRateIsLimitedAndItsNameIsShown(t *testing.T) {
	var log, seen sink
	backend := chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		_ = r.Header.Write(&seen)
		_, _ = io.WriteString(&seen, r.URL.RawQuery)
		push(w, text("Hi."), ending)
	})
	config := withKeys(t, backend, Key{RequestsPerMinute: 2})
	config.Log = zerolog.New(&log)
	p := serve(t, config)
	p.ask(question, append(asDrone, asRover...)...)
	p.do(http.MethodPost, "/v1/chat/completions?key=rover-secret", question, asRover...)
	if err := p.Reload(config); err != nil {
		t.Fatal(err)
	}
	refused := p.do(http.MethodPost, "/v1/messages", question, asRover...)
	equal(t, "status", refused.status, http.StatusTooManyRequests)
	contains(t, refused.raw, "rate_limit_error", "requests_per_minute of 2")
	if wait := gjson.Parse(refused.header.Get("Retry-After")).Int(); wait < 1 || wait > 60 {
		t.Errorf("Retry-After is %d", wait)
	}
	metrics := p.do(http.MethodGet, "/metrics", "").raw
	contains(t, metrics, `toolhoist_key_requests_total{key="rover",status="200"} 2`, `{key="rover",status="429"} 1`)
	contains(t, log.String(), `"status":200,"key":"rover"`, `"status":429,"key":"rover"`)
	lacks(t, log.String()+metrics+seen.String(), "-secret")
}

func TestReloadingRevokesAKey(t *testing.T) {
	config := withKeys(t, replying(fake.Reply{Content: "Hi."}), Key{})
	config.APIKey = ""
	p := serve(t, config)
	rover, _ := p.trySocket(asRover...)
	drone, _ := p.trySocket(asDrone...)
	reload := func(keys map[string]Key) {
		config.Keys = keys
		if err := p.Reload(config); err != nil {
			t.Fatal(err)
		}
	}

	reload(map[string]Key{"drone": {Secret: "drone-secret", Models: []string{"big"}}})
	equal(t, "revoked", p.ask(question, asRover...).status, http.StatusUnauthorized)
	rover.create()
	equal(t, "on its socket", rover.next("error").Get("status").Int(), http.StatusUnauthorized)
	_, _, err := rover.Read(rover.ctx)
	equal(t, "which closes", websocket.CloseStatus(err), websocket.StatusGoingAway)
	drone.create()
	equal(t, "narrowed", drone.next("error").Get("status").Int(), http.StatusForbidden)

	reload(nil)
	equal(t, "the last key", p.ask(question, asDrone...).status, http.StatusUnauthorized)
	equal(t, "no key", p.ask(question).status, http.StatusUnauthorized)
}

func TestTheFirstKeyShutsOutASocketWithoutOne(t *testing.T) {
	keyed := withKeys(t, replying(fake.Reply{Content: "Hi."}), Key{})
	p := serve(t, Config{Models: keyed.Models})
	c := p.socket()
	if err := p.Reload(keyed); err != nil {
		t.Fatal(err)
	}
	c.create()
	equal(t, "status", c.next("error").Get("status").Int(), http.StatusUnauthorized)
	p.ask(question, asRover...).is(t, says("Hi."))
}

func TestANamedKeyStaysOutOfAProvidersStore(t *testing.T) {
	provider := replying(fake.Reply{Content: "Hi."})
	for _, path := range []string{"/v1/responses", "/v1/responses/", "/v1/conversations/"} {
		provider.route(path, fixed(`{"id":"the provider's"}`))
	}
	config := withKeys(t, provider, Key{})
	config.Models["m"] = Backend{URL: config.Models["m"].URL}
	config.Models["big"] = Backend{URL: config.Models["m"].URL, Translate: translateNever}
	p := serve(t, config)
	for _, c := range []struct{ method, path, body string }{
		{http.MethodPost, "/v1/responses", responsesQuestion},
		{http.MethodPost, "/v1/responses", with(responsesQuestion, "background", "true")},
		{http.MethodPost, "/v1/responses/resp_1/cancel", `{"model":"m"}`},
		{http.MethodGet, "/v1/conversations/conv_1/items", `{"model":"m"}`},
	} {
		contains(t, p.do(c.method, c.path, c.body, asOperator...).raw, "the provider's")
		lacks(t, p.do(c.method, c.path, c.body, asDrone...).raw, "the provider's")
		contains(t, p.do(c.method, c.path, with(c.body, "model", `"big"`), asDrone...).raw, "the provider's")
	}
	lacks(t, p.do(http.MethodGet, "/v1/responses/resp_1", `{"model":"m"}`, asDrone...).raw, "the provider's")

	stored := p.do(http.MethodPost, "/v1/responses", responsesQuestion, asRover...)
	next := with(responsesQuestion, "previous_response_id", gjson.Get(stored.raw, "id").Raw)
	equal(t, "its own", p.do(http.MethodPost, "/v1/responses", next, asRover...).status, http.StatusOK)
	equal(t, "another's", p.do(http.MethodPost, "/v1/responses", next, asDrone...).status, http.StatusBadRequest)
}
