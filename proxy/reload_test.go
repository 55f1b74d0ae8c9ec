package proxy

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestReloadLeavesOpenStreamsAlone(t *testing.T) {
	proceed := make(chan bool)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		push(w, text("One"))
		<-proceed
		push(w, text(" two."), ending)
	}), Backend{})
	reply := p.open(http.MethodPost, "/v1/chat/completions", streamed)
	read, old := readUntil(t, reply, "One"), p.live.current.backend("")

	equal(t, "error", p.Reload(Config{Models: map[string]Backend{"m": {URL: serveBackend(t, member("New."))}}}), nil)
	p.ask(question).is(t, says("New."))
	if p.Reload(Config{Models: map[string]Backend{"m": {URL: "localhost:1", Fallback: "m"}}}) == nil {
		t.Error("a cycle was accepted")
	}
	p.ask(question).is(t, says("New."))

	equal(t, "users of the old backend", old.users.Load(), 1)
	close(proceed)
	reply.finish(t, read).is(t, says("One two."))
	p.eventually("the old backend to be closed", func() bool { return old.users.Load() == 0 })
}

func TestAnOpenSocketFollowsAReloadAndLetsTheOldBackendGo(t *testing.T) {
	p := proxyFor(t, member("Old."), Backend{})
	c, old := p.socket(), p.live.current.backend("")
	equal(t, "error", p.Reload(Config{Backend: Backend{URL: serveBackend(t, member("New."))}}), nil)
	p.eventually("the old backend to be closed", func() bool { return old.users.Load() == 0 })
	c.create()
	equal(t, "text", c.next("completed").Get("response.output.0.content.0.text").Str, "New.")
}

// slowFile holds each write until proceed is closed.
type slowFile struct {
	writes  atomic.Int64
	proceed chan struct{}
}

func (f *slowFile) Write(p []byte) (int, error) {
	f.writes.Add(1)
	<-f.proceed
	return len(p), nil
}

func TestRequestsOnBothSidesOfAReloadAreRecordedInTurn(t *testing.T) {
	file := &slowFile{proceed: make(chan struct{})}
	config := Config{Backend: Backend{URL: serveBackend(t, member("Hi."))}, Record: file, Inspect: true}
	p := serve(t, config)
	p.dial(question)
	p.eventually("the first write", func() bool { return file.writes.Load() == 1 })
	equal(t, "error", p.Reload(config), nil)
	p.dial(question)
	p.eventually("the second request's end", func() bool { return p.inspected("").Get("requests.#.status").Raw == "[200,200]" })
	time.Sleep(20 * time.Millisecond) // for a write that must not come
	equal(t, "writes at once", file.writes.Load(), 1)
	close(file.proceed)
	p.eventually("the second write", func() bool { return file.writes.Load() == 2 })
}

func TestReloadKeepsWhatWasLearnt(t *testing.T) {
	config := Config{Backend: Backend{URL: serveBackend(t, member("Let me see.</think>Hello."))}}
	p := serve(t, config)
	p.ask(question).is(t, says("Hello."))
	config.Backend.Retries = 2
	equal(t, "error", p.Reload(config), nil)
	p.ask(streamed).is(t, says("Hello."))
}

func TestReloadRemembersADeadBackend(t *testing.T) {
	setCooldown(t, time.Hour)
	var status atomic.Int32
	status.Store(1)
	p := withSpare(t, switchable(&status), Backend{}, member("Spare."))
	p.eventually("the backend to be skipped", func() bool { return p.failover(question) == "skipped" })
	equal(t, "error", p.Reload(*p.live.current.config), nil)
	equal(t, "after", p.failover(question), "skipped")
}

func TestReloadRemembersAMissingRoute(t *testing.T) {
	var tries atomic.Int64
	backend := replying(fake.Reply{Content: "Hi."}).route("/v1/responses", func(gjson.Result) (int, string) {
		tries.Add(1)
		return http.StatusNotFound, ""
	})
	config := Config{Backend: Backend{URL: serveBackend(t, backend)}}
	p := serve(t, config)
	p.respond(responsesQuestion)
	before := tries.Load()
	equal(t, "error", p.Reload(config), nil)
	contains(t, p.respond(responsesQuestion).raw, `"text":"Hi."`)
	equal(t, "requests to the route", tries.Load(), before)
}

func TestHTTP10GetsNoChunks(t *testing.T) {
	p := proxyFor(t, replying(fake.Reply{Content: "Hi."}).route("/big", fixed(strings.Repeat("x", 1<<20))), Backend{})
	for request, end := range map[string]string{
		strings.Replace(rawRequest(streamed), "HTTP/1.1", "HTTP/1.0", 1): "}\n\ndata: [DONE]\n\n",
		"GET /big HTTP/1.0\r\nConnection: keep-alive\r\n\r\n":            "\r\n\r\n" + strings.Repeat("x", 1<<20),
	} {
		conn := p.dial("")
		_, _ = io.WriteString(conn, request)
		got, err := io.ReadAll(conn)
		if err != nil || !strings.HasSuffix(string(got), end) || strings.Count(string(got), "HTTP/1.") != 1 {
			t.Errorf("error %v after %.600q", err, got)
		}
		lacks(t, string(got), "chunked", "Transfer-Encoding")
	}
}

func TestPreflightIsTheBackendsToAllow(t *testing.T) {
	var keysSeen atomic.Int64
	allowing := func(origins ...string) Backend {
		return Backend{Key: "backend-key", URL: serveBackend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodOptions && r.Header.Get("Authorization") != "" {
				keysSeen.Add(1)
			}
			for _, origin := range origins {
				if origin == r.Header.Get("Origin") {
					w.Header().Set("Access-Control-Allow-Origin", origin)
				}
			}
			_, _ = io.WriteString(w, "private")
		}))}
	}
	const app, other = "https://app.example", "https://other.example"
	for _, config := range []Config{
		{APIKey: "k", Backend: allowing(app)},
		{APIKey: "k", Models: map[string]Backend{"a": allowing(app, other), "b": allowing(app)}},
	} {
		p := serve(t, config)
		for origin, want := range map[string]string{app: app, other: ""} {
			got := p.do(http.MethodOptions, "/v1/chat/completions", "", "Origin", origin, "Access-Control-Request-Method", "POST")
			equal(t, "allowed origin", got.header.Get("Access-Control-Allow-Origin"), want)
			equal(t, "success", got.status == http.StatusNoContent, want != "")
			lacks(t, got.raw, "private")
		}
		equal(t, "other OPTIONS", p.do(http.MethodOptions, "/v1/models", "").status, http.StatusUnauthorized)
		withBody := p.do(http.MethodOptions, "/v1/models", "{}", "Origin", app, "Access-Control-Request-Method", "POST")
		equal(t, "with a body", withBody.status, http.StatusUnauthorized)
	}
	equal(t, "keys sent on", keysSeen.Load(), 0)
}
