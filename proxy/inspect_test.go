package proxy

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
)

func (p *running) inspected(path string, header ...string) gjson.Result {
	p.t.Helper()
	return gjson.Parse(p.do(http.MethodGet, "/inspect/requests"+path, "", header...).raw)
}

// inspectedAt returns the path, below /inspect/requests, of the request at that place in the list.
func (p *running) inspectedAt(place int, header ...string) string {
	p.t.Helper()
	return "/" + p.inspected("", header...).Get(fmt.Sprintf("requests.%d.number", place)).Raw
}

func TestInspectorIsOffByDefault(t *testing.T) {
	p := proxyFor(t, member("Hi."), Backend{})
	p.ask(question)
	for _, path := range []string{"/inspect", "/inspect/requests"} {
		equal(t, path, p.do(http.MethodGet, path, "").status, http.StatusNotFound)
	}
}

func TestInspectorShowsEveryProtocol(t *testing.T) {
	p := serve(t, Config{Inspect: true, Backend: Backend{URL: serveBackend(t, fake.Demo()), Retries: 1}})
	for i, stop := range fake.Tour() {
		p.do(http.MethodPost, stop.Path, stop.Body, "X-Request-Id", fmt.Sprint("tour-", i))
	}
	equal(t, "list", p.inspected("").Get("requests.#.[protocol,status,calls,problems,attempts.#]").Raw,
		`[["chat",200,["set_light"],[],1],["responses",200,["set_light"],["retried","dropped"],2],["messages",200,[],[],1],`+
			`["ollama",200,["set_light"],[],1],["chat",400,[],["error"],1]]`)
	for query, want := range map[string]string{
		"?wrong=1": `["tour-3","tour-0"]`, "?request_id=tour-2": `["tour-2"]`, "?request_id=r-2": "[]", "?search=R-2": `["tour-2"]`,
		"?search=porch": `["tour-3"]`, "?model=other": "[]", "?model=demo&limit=2": `["tour-4","tour-3"]`,
	} {
		equal(t, query, p.inspected(query).Get("requests.#.request_id").Raw, want)
	}
	last := p.inspected(p.inspectedAt(0))
	equal(t, "spans", last.Get(`attempts.0.spans.#(kind!="markup")#.kind`).Raw, `["reasoning","prose","call"]`)
	equal(t, "arguments", last.Get("delivered.calls.0.arguments|@fromstr|@ugly").Raw, `{"room":"kitchen","brightness":30}`)
	contains(t, last.Get("delivered.toolhoist").Raw, "single_quotes")

	saved, err := record.Read([]byte(p.do(http.MethodGet, "/inspect/requests"+p.inspectedAt(1)+"/recording", "").raw))
	equal(t, "saved attempts", []any{len(saved), err}, []any{2, nil})
	equal(t, "a request that is gone", p.do(http.MethodGet, "/inspect/requests/6", "").status, http.StatusNotFound)
}

func TestInspectorShowsOpenRefusedAndSocketRequests(t *testing.T) {
	p := serve(t, Config{Inspect: true, Backend: Backend{URL: serveBackend(t, stalling(text("One")))}})
	p.ask(`{"model":"m"}`)
	readUntil(t, p.dial(streamed), "One")
	c := p.socket()
	c.create()
	c.next("output_text.delta")
	equal(t, "list", p.inspected("").Get("requests.#.[protocol,model,status,delivered.content]").Raw,
		`[["responses","m",0,"One"],["chat","m",0,"One"],["chat","m",400,""]]`)
	contains(t, p.do(http.MethodGet, "/inspect/requests"+p.inspectedAt(0)+"/curl", "").raw, "/v1/responses", `"stream":true`)
	_ = c.CloseNow()
}

func TestInspectorShowsChatRequestsThatPassThrough(t *testing.T) {
	backend := provider().route("/api/chat", fixed(providersReply))
	p := serve(t, Config{Inspect: true, Backend: Backend{URL: serveBackend(t, backend), Translate: "never"}})
	p.respond(responsesQuestion)
	p.do(http.MethodPost, "/api/chat", question)
	equal(t, "list", p.inspected("").Get("requests.#.[protocol,model,status]").Raw, `[["ollama","m",200],["responses","m",200]]`)
}

func TestSavedCurlSendsTheSameRequest(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	backend := replying(fake.Reply{Content: "Hi."})
	p := serve(t, Config{Inspect: true, APIKey: "the-key", Backend: Backend{URL: serveBackend(t, backend)}})
	awkward := chat.Quote("It's $(echo hi) `echo hi` \\ $HOME\nJSON\n" + strings.Repeat("long ", 40_000))
	p.ask(with(question, "messages.0.content", awkward), "X-Api-Key", "the-key")
	command := p.do(
		http.MethodGet,
		"/inspect/requests"+p.inspectedAt(0, "X-Api-Key", "the-key")+"/curl",
		"",
		"X-Api-Key",
		"the-key",
	).raw
	lacks(t, command, "the-key")
	shell := exec.Command("sh")
	shell.Stdin, shell.Env = strings.NewReader(command), append(shell.Environ(), "TOOLHOIST_API_KEY=the-key", "no_proxy=*")
	said, err := shell.CombinedOutput()
	if seen := backend.seen(); err != nil || len(seen) != 2 || strings.TrimSpace(seen[1].Raw) != seen[0].Raw {
		t.Errorf("%v, with %d requests, after: %.300s", err, len(seen), said)
	}
}

func TestInspectorIsClosedToOthers(t *testing.T) {
	p := serve(t, Config{
		Inspect: true, InspectHosts: []string{"Toolhoist.internal"}, APIKey: "k",
		Backend: Backend{URL: serveBackend(t, member("Private."))},
	})
	p.ask(question, "Authorization", "Bearer k")
	p.ask(question)
	equal(t, "kept, of one with the key and one without", p.inspected("", "X-Api-Key", "k").Get("kept").Int(), 1)
	const key = "Authorization: Bearer k\r\n"
	for request, want := range map[string]int{
		"/inspect/requests HTTP/1.1\r\nHost: localhost:1\r\n" + key:                                        200,
		"/inspect/requests HTTP/1.1\r\nHost: [::1]:1\r\n" + key:                                            200,
		"/inspect/requests HTTP/1.1\r\nHost: toolhoist.internal\r\n" + key:                                 200,
		"/inspect/requests HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n" + key:              200,
		"/inspect/requests HTTP/1.1\r\nHost: localhost\r\n":                                                401,
		"/inspect/requests/1/curl HTTP/1.1\r\nHost: localhost\r\n":                                         401,
		"/inspect HTTP/1.1\r\nHost: localhost\r\n":                                                         401,
		"/inspect HTTP/1.1\r\nHost: other.example\r\n" + key:                                               403,
		"/inspect/requests HTTP/1.1\r\nHost: localhost.other.example\r\n" + key:                            403,
		"/inspect/requests HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost:3000\r\n" + key:         403,
		"/inspect/requests HTTP/1.1\r\nHost: localhost\r\nOrigin: null\r\n" + key:                          403,
		"/inspect/requests HTTP/1.1\r\nHost: localhost\r\nSec-Fetch-Site: cross-site\r\n" + key:            403,
		"/inspect HTTP/1.1\r\nHost: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: iframe\r\n": 403,
	} {
		conn := p.dial("")
		fmt.Fprintf(conn, "GET %sConnection: close\r\n\r\n", request)
		got := opened{ReadCloser: conn}.finish(t, "").raw
		if !strings.HasPrefix(got, fmt.Sprint("HTTP/1.1 ", want)) || strings.Contains(got, "Private.") != (want == 200) {
			t.Errorf("%q: want %d, got %.200s", request, want, got)
		}
		lacks(t, got, "Access-Control-Allow")
	}
}

func TestANamedKeySeesOnlyItsOwnRequests(t *testing.T) {
	p := serve(t, Config{
		Inspect: true, APIKey: "operator", Keys: map[string]Key{"a": {Secret: "key-a"}, "b": {Secret: "key-b"}},
		Backend: Backend{URL: serveBackend(t, member("Private."))},
	})
	p.ask(question, "X-Api-Key", "key-a")
	p.ask(with(question, "model", `"of-b"`), "X-Api-Key", "key-b")
	seenBy := func(key, query string) string {
		return p.inspected(query, "X-Api-Key", key).Get("[kept,keys,models.#,requests.#.key]").Raw
	}
	equal(t, "the operator", seenBy("operator", ""), `[2,["a","b"],2,["b","a"]]`)
	equal(t, "the operator's filter", seenBy("operator", "?key=a"), `[2,["a","b"],2,["a"]]`)
	equal(t, "a", seenBy("key-a", ""), `[1,["a"],1,["a"]]`)
	equal(t, "a, asking for b", seenBy("key-a", "?key=b"), `[1,["a"],1,[]]`)
	for _, form := range []string{"", "/curl", "/recording"} {
		path := "/inspect/requests" + p.inspectedAt(0, "X-Api-Key", "key-b") + form
		for key, want := range map[string]int{"key-a": 404, "key-b": 200, "operator": 200} {
			equal(t, key+" at "+path, p.do(http.MethodGet, path, "", "X-Api-Key", key).status, want)
		}
	}
}

func TestACallThatWasReshapedShowsAsDelivered(t *testing.T) {
	const nested = `[{"type":"function","function":{"name":"go","parameters":{"type":"object","required":["to"],
		"properties":{"to":{"type":"object","properties":{"x":{"type":"number"}},"required":["x"]}}}}}]`
	backend := replying(fake.Reply{Content: `<tool_call>{"name": "go", "arguments": {"x": 2}}</tool_call>`})
	p := serve(t, Config{Inspect: true, Backend: Backend{URL: serveBackend(t, backend), Flatten: "lift"}})
	p.ask(with(question, "tools", nested)).is(t, calls("", `go{"to":{"x":2}}`))
	equal(t, "spans and verdicts", p.inspected(p.inspectedAt(0)).Get("attempts.0.[spans.#.kind,verdicts]").Raw, `[["call"]]`)
}
