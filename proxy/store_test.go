package proxy

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

// inEachStore runs a test on a proxy whose backend repeats the last message.
func inEachStore(t *testing.T, config Config, test func(*testing.T, *running, *script)) {
	for kind, address := range map[string]func(*testing.T) string{
		"memory": func(*testing.T) string { return "" },
		"file":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "store.db") },
		"valkey": func(t *testing.T) string { return storetest.StartValkey(t).URL },
	} {
		t.Run(kind, func(t *testing.T) {
			backend := responding(repeatLast)
			config.Store, config.Backend = address(t), Backend{URL: serveBackend(t, backend), Translate: "always"}
			test(t, serve(t, config), backend)
		})
	}
}

func repeatLast(request gjson.Result) fake.Reply {
	return fake.Reply{Content: "Re: " + request.Get("messages.@reverse.0.content").Str, Piece: 1000}
}

// response returns the response of a request with these members, also if it is streamed, or else the error's body.
func (p *running) response(members string, header ...string) gjson.Result {
	p.t.Helper()
	events := p.do(http.MethodPost, "/v1/responses", `{"model":"m",`+members+"}", header...).events
	if response := events[len(events)-1].Get("response"); response.Exists() {
		return response
	}
	return events[0]
}

func continuing(response gjson.Result, input string) string {
	return `"previous_response_id":` + response.Get("id").Raw + `,"input":"` + input + `"`
}

func pathTo(response gjson.Result) string { return "/v1/responses/" + response.Get("id").Str }

func TestAStoredResponseCanBeFetchedListedAndDeleted(t *testing.T) {
	inEachStore(t, Config{}, func(t *testing.T, p *running, _ *script) {
		first := p.response(`"input":"One","metadata":{"robot":"7"}`)
		second := p.response(continuing(first, "Two") + `,"stream":true`)
		for _, response := range []gjson.Result{first, second} {
			equal(t, "fetched", p.do(http.MethodGet, pathTo(response), "").events[0].Value(), response.Value())
		}

		list := func(query string) gjson.Result {
			return p.do(http.MethodGet, pathTo(second)+"/input_items"+query, "").events[0]
		}
		equal(t, "newest first", list("").Get("[data.#.content.0.text,data.#.content.0.type,has_more]").Raw,
			`[["Two","Re: One","One"],["input_text","output_text","input_text"],false]`)
		page := list("?order=asc&limit=2")
		equal(t, "a page", page.Get("[data.#.role,has_more,last_id]").Raw,
			`[["user","assistant"],true,`+first.Get("output.0.id").Raw+"]")
		equal(t, "the next", list("?order=asc&after="+page.Get("last_id").Str).Get("data.#.content.0.text").Raw, `["Two"]`)
		for query, parameter := range map[string]string{"?limit=0": "limit", "?order=up": "order", "?after=x": "after"} {
			equal(t, query, list(query).Get("error.param").Str, parameter)
		}

		equal(t, "deleted", p.do(http.MethodDelete, pathTo(first), "").events[0].Get("[deleted,id]").Raw,
			"[true,"+first.Get("id").Raw+"]")
		for _, path := range []string{pathTo(first), "/v1/responses/resp_unknown"} {
			for _, method := range []string{http.MethodGet, http.MethodDelete} {
				gone := p.do(method, path, "")
				equal(t, method+" "+path, []any{gone.status, gone.Error}, []any{http.StatusNotFound, "not_found"})
			}
		}
		equal(t, "the later one", p.do(http.MethodGet, pathTo(second), "").status, http.StatusOK)
		contains(t, p.response(continuing(second, "Three")).Raw, "previous_response_not_found", "An earlier response")
	})
}

func TestStoredResponsesStayWithTheirKey(t *testing.T) {
	config := Config{APIKey: "operator", Keys: map[string]Key{"a": {Secret: "key-a"}, "b": {Secret: "key-b"}}}
	inEachStore(t, config, func(t *testing.T, p *running, backend *script) {
		own := []string{"Authorization", "Bearer key-a"}
		response := p.response(`"input":"A secret"`, own...)
		reference := `"input":[{"id":` + response.Get("output.0.id").Raw + `},{"role":"user","content":"And?"}]`
		for _, key := range []string{"key-b", "operator"} {
			other := []string{"Authorization", "Bearer " + key}
			equal(t, key, []string{
				p.response(continuing(response, "And?"), other...).Get("error.code").Str,
				p.response(reference, other...).Get("error.code").Str,
				p.do(http.MethodGet, pathTo(response), "", other...).Error,
				p.do(http.MethodGet, pathTo(response)+"/input_items", "", other...).Error,
				p.do(http.MethodDelete, pathTo(response), "", other...).Error,
			}, []string{"previous_response_not_found", "item_not_found", "not_found", "not_found", "not_found"})
		}
		p.response(reference, "X-Api-Key", "key-a")
		equal(t, "its own", backend.last().Get("messages.#.content").Raw, `["Re: A secret","And?"]`)
	})
}

func TestAKeyWithModelsReachesItsResponsesAfterARotation(t *testing.T) {
	config := Config{
		Models: map[string]Backend{"m": {URL: serveBackend(t, responding(repeatLast)), Translate: "always"}},
		Keys:   map[string]Key{"a": {Secret: "old-key", Models: []string{"m"}}},
	}
	p := serve(t, config)
	response := p.response(`"input":"One"`, "X-Api-Key", "old-key")
	config.Keys = map[string]Key{"a": {Secret: "new-key", Models: []string{"m"}}}
	equal(t, "reload", p.Reload(config), nil)
	equal(t, "status", p.do(http.MethodGet, pathTo(response), "", "X-Api-Key", "new-key").status, http.StatusOK)
}

func TestAResponseTooLargeToKeepSaysSo(t *testing.T) {
	inEachStore(t, Config{StoreBytes: 10_000}, func(t *testing.T, p *running, _ *script) {
		for _, stream := range []string{"true", "false"} {
			for size, fits := range map[int]bool{100: true, 6000: false, 20_000: false} { // 6000 fits until it is repeated
				response := p.response(`"stream":` + stream + `,"input":"` + strings.Repeat("a", size) + `"`)
				equal(
					t,
					"said and done",
					[]any{
						response.Get("status").Str,
						response.Get("store").Bool(),
						p.do(http.MethodGet, pathTo(response), "").status == 200,
					},
					[]any{"completed", fits, fits},
				)
			}
		}
	})
}

func TestAConversationSurvivesLosingItsStartMeanwhile(t *testing.T) {
	var (
		p     *running
		first gjson.Result
	)
	backend := responding(func(request gjson.Result) fake.Reply {
		if request.Get("messages.#").Int() == 3 {
			p.do(http.MethodDelete, pathTo(first), "")
		}
		return repeatLast(request)
	})
	p = proxyFor(t, backend, Backend{Translate: "always"})
	first = p.response(`"input":"One"`)
	p.response(continuing(p.response(continuing(first, "Two")), "Three"))
	equal(t, "messages", backend.last().Get("messages.#.content").Raw, `["One","Re: One","Two","Re: Two","Three"]`)
}

func TestAProvidersOwnResponsePassesThrough(t *testing.T) {
	p := proxyFor(t, provider().route("/v1/responses/resp_0a1b", fixed(providersReply)), Backend{})
	equal(t, "body", p.do(http.MethodGet, "/v1/responses/resp_0a1b", "").raw, providersReply)
}

func TestAStoreThatIsDownFailsOnlyThoseWhoNeedIt(t *testing.T) {
	valkey, log, backend := storetest.StartValkey(t), &sink{}, responding(repeatLast)
	p := serve(t, Config{
		Store: valkey.URL, Log: zerolog.New(log), Backend: Backend{URL: serveBackend(t, backend), Translate: "always"},
	})
	before := p.response(`"input":"One"`)
	valkey.Kill()

	asked := len(backend.seen())
	for _, refused := range []result{
		p.do(http.MethodPost, "/v1/responses", `{"input":"Two","stream":true}`),
		p.do(http.MethodPost, "/v1/responses", `{"store":false,`+continuing(before, "Two")+"}"),
		p.do(http.MethodPost, "/v1/responses", `{"store":false,"input":[{"id":`+before.Get("output.0.id").Raw+"}]}"),
		p.do(http.MethodGet, pathTo(before), ""),
		p.do(http.MethodDelete, pathTo(before), ""),
	} {
		equal(t, refused.raw, []any{refused.status, refused.Error, refused.header.Get("Retry-After")},
			[]any{http.StatusServiceUnavailable, "store_unavailable", "1"})
		lacks(t, refused.raw, "s3cret", valkey.Addr)
	}
	equal(t, "requests to the model", len(backend.seen()), asked)

	equal(t, "unstored", p.response(`"input":"Two","store":false`).Get("status").Str, "completed")
	p.ask(`{"model":"m","messages":[{"role":"user","content":"Hi"}]}`).is(t, says("Re: Hi"))
	equal(t, "readiness", p.do(http.MethodGet, "/readyz", "").status, http.StatusOK)
	socket := p.socket()
	socket.create("store", "false")
	socket.create("store", "false", "previous_response_id", socket.next("completed").Get("response.id").Raw)
	socket.next("completed")

	valkey.Start()
	equal(t, "afterwards", p.response(`"input":"Three"`).Get("store").Bool(), true)
	equal(t, "lines on the outage", strings.Count(log.String(), "that need it get 503"), 1)
	contains(t, log.String(), valkey.Addr, "in order again")
	lacks(t, log.String(), "s3cret")
}

func TestAStoreThatFailsDuringAReplyIsNotSaidToHaveIt(t *testing.T) {
	for name, c := range map[string]struct{ stream, reply, want string }{
		"unstreamed":            {"false", "Hello.", `["store_unavailable"]`},
		"a stream":              {"true", "Hello.", `["failed",false,"server_error"]`},
		"a stream after a call": {"true", leakedCall, `["completed",false]`},
	} {
		valkey := storetest.StartValkey(t)
		backend := responding(func(request gjson.Result) fake.Reply {
			if strings.Contains(request.Raw, "Tokyo") {
				valkey.Kill()
			}
			return fake.Reply{Content: c.reply}
		})
		p := serve(t, Config{Store: valkey.URL, Backend: Backend{URL: serveBackend(t, backend), Translate: "always"}})
		members := strings.Trim(with(responsesQuestion, "stream", c.stream), "{}")
		equal(t, name, p.response(members).Get("[status,store,error.code]").Raw, c.want)
	}
}
