package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/record"
)

// mirror answers with what it was sent.
var mirror = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("X-Backend", "yes")
	w.WriteHeader(http.StatusTeapot)
	fmt.Fprintf(w, "%s %s %s|", r.Method, r.RequestURI, body)
	_ = r.Header.Write(w)
})

func TestOtherRoutesPassThrough(t *testing.T) {
	origin := strings.TrimSuffix(serveBackend(t, mirror), "/v1")
	for _, c := range []struct{ backend, method, path, want string }{
		{"", "GET", "/v1/models", "/v1/models"},
		{"/v1/", "POST", "/api/chat?a=%20b", "/api/chat?a=%20b"},
		{"", "DELETE", "/v1/models/org%2Fm//a/../b", "/v1/models/org%2Fm//a/../b"},
		{"/openai/v1", "POST", "/v1/embeddings", "/openai/v1/embeddings"},
		{"/openai/v1/chat/completions", "GET", "/props", "/openai/props"},
		{"/openai/v1", "GET", "/openai/v1/models", "/openai/v1/models"},
		{"/v1beta/openai", "GET", "/v1/models", "/v1beta/openai/models"},
		{"/openai/v1", "POST", "/chat/completions", "/openai/v1/chat/completions"},
	} {
		got := serve(t, Config{Backend: Backend{URL: origin + c.backend}}).do(c.method, c.path, question)
		equal(t, c.path, []any{got.status, got.header.Get("X-Backend")}, []any{http.StatusTeapot, "yes"})
		contains(t, got.raw, c.method+" "+c.want+" "+question+"|")
	}
	got := serve(t, Config{Backend: Backend{URL: origin + "/openai/v1"}}).do("GET", "/v1/%2e%2e/../admin", "")
	equal(t, "a path that leaves the prefix", got.status, http.StatusBadRequest)
	equal(t, "HEAD", serve(t, Config{Backend: Backend{URL: origin}}).do("HEAD", "/", "").status, http.StatusTeapot)
}

func TestPassThroughStreamsAndCancels(t *testing.T) {
	closed, mux := make(chan bool), http.NewServeMux()
	mux.HandleFunc("/api/chat", func(w http.ResponseWriter, r *http.Request) {
		readJSON(r)
		push(w, "<think>first line\n")
		<-r.Context().Done()
		close(closed)
	})
	reply := proxyFor(t, mux, Backend{}).open(http.MethodPost, "/api/chat", "{}")
	readUntil(t, reply, "<think>first line\n")
	reply.Close()
	await(t, "the backend's connection to close", closed)
}

func TestHeaders(t *testing.T) {
	got := proxyFor(t, mirror, Backend{}).ask(question, "Authorization", "Bearer mine", "X-Request-Id", "r1",
		"Traceparent", "00-1-2-01", "Connection", "X-Hop", "X-Hop", "1", "Accept-Encoding", "br")
	contains(t, got.raw, "Authorization: Bearer mine", "X-Request-Id: r1", "Traceparent: 00-1-2-01")
	contains(t, got.raw, "Content-Type: application/json")
	lacks(t, got.raw, "X-Hop", "Accept-Encoding")
	equal(t, "request id", got.header.Get("X-Request-Id"), "r1")
}

func TestAPIKey(t *testing.T) {
	base := serveBackend(t, mirror)
	p := serve(t, Config{APIKey: "front", Backend: Backend{URL: base, Key: "b"}})
	for _, path := range []string{"/v1/chat/completions", "/v1/embeddings", "/api/pull", "/healthz/../api/pull", "/metrics"} {
		for _, wrong := range []string{"", "Bearer", "Bearer fron", "Bearer front2", "Basic front", "front"} {
			got := p.do(http.MethodPost, path, question, "Authorization", wrong)
			equal(t, path+" with "+wrong, got.status, http.StatusUnauthorized)
		}
		contains(t, p.do(http.MethodPost, path, question, "Authorization", "bearer front").raw, "Authorization: Bearer b")
	}
	p.ask(question).is(t, outcome{Error: "invalid_api_key"})
	equal(t, "health", p.do(http.MethodGet, "/healthz", "").status, http.StatusOK)
	keyless := serve(t, Config{APIKey: "front", Backend: Backend{URL: base}})
	lacks(t, keyless.ask(question, "Authorization", "Bearer front").raw, "front")
}

func TestNoRequestReachesAnotherHost(t *testing.T) {
	var reached atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	host := other.Listener.Addr().String()
	p := proxyFor(t, mirror, Backend{})
	for line, want := range map[string]string{
		"GET http://" + host + "/x": "GET /x |", "GET //" + host + "/x": "HTTP/1.1 418", "CONNECT " + host: "HTTP/1.1 4",
	} {
		conn := p.dial("")
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nX-Forwarded-Host: %[2]s\r\n\r\n", line, host)
		readUntil(t, conn, want)
	}
	proxyFor(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect), Backend{}).ask(question)
	equal(t, "requests to the other host", reached.Load(), 0)
}

func TestReadiness(t *testing.T) {
	var status atomic.Int64
	status.Store(http.StatusServiceUnavailable)
	answering := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	p := proxyFor(t, answering, Backend{}, func(s *running) { s.drainDelay = time.Hour })
	equal(t, "healthy", p.do(http.MethodGet, "/healthz", "").status, http.StatusOK)
	equal(t, "ready while the backend loads", p.do(http.MethodGet, "/readyz", "").status, http.StatusServiceUnavailable)
	status.Store(http.StatusUnauthorized)
	p.eventually("readiness", func() bool { return p.do(http.MethodGet, "/readyz", "").status == http.StatusOK })

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { _ = p.Shutdown(ctx) }()
	p.eventually("draining", func() bool { return strings.Contains(p.do(http.MethodGet, "/readyz", "").raw, "draining") })
}

func TestLogMetricsAndRecord(t *testing.T) {
	var log, recording sink
	const reply = `Secret prose.<tool_call>{'name': 'get_weather', 'arguments': {'location': 'Tokyo'}}</tool_call>`
	backend := replying(
		fake.Reply{Content: "<tool_call>\n?!\n</tool_call>"},
		fake.Reply{Content: reply},
		refusal(400, "Secret quote."),
	)
	p := serve(t, Config{
		APIKey:  "secret-key",
		Log:     zerolog.New(&log),
		Record:  &recording,
		Backend: Backend{URL: serveBackend(t, backend), Retries: 1},
	})
	body := with(streamed, "api_key", `"secret-key"`)
	p.ask(body, "Authorization", "Bearer secret-key", "X-Request-Id", "r1").is(t, calls("", weatherCall))
	p.ask(body, "Authorization", "Bearer secret-key")

	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	equal(t, "lines of log", len(lines), 2)
	contains(t, lines[0], `"model":"m"`, `"dialect":"hermes"`, `"recovered":1`, `"retries":1`, `"request_id":"r1"`, `"ms":`)
	contains(t, lines[1], `"status":400`)
	lacks(t, strings.ToLower(log.String()), "secret", "tokyo")

	contains(t, p.do(http.MethodGet, "/metrics", "").raw, `toolhoist_calls_recovered_total{dialect="hermes"} 1`,
		`toolhoist_repairs_total{repair=`, `toolhoist_drops_total{reason="unreadable"} 1`, "toolhoist_retries_total 1",
		"toolhoist_added_delay_seconds_count 1", `toolhoist_requests_total{route="chat",status="200"} 1`)

	exchanges, err := record.Read([]byte(recording.String()))
	if err != nil || len(exchanges) != 3 {
		t.Fatalf("%d exchanges, error %v", len(exchanges), err)
	}
	equal(t, "recorded reply", []any{exchanges[1].Version, exchanges[1].Reply, len(exchanges[1].Tools)}, []any{1, reply, 2})
	lacks(t, recording.String(), "secret-key")
}

func TestSeveralModels(t *testing.T) {
	named := responding(func(request gjson.Result) fake.Reply { return fake.Reply{Content: "I am " + request.Get("model").Str} })
	p := serve(t, Config{
		Models: map[string]Backend{
			"small": {URL: serveBackend(t, named)},
			"big":   {URL: serveBackend(t, named), Model: "org/big:70b"},
			"echo":  {URL: serveBackend(t, mirror), Model: "real", Key: "k"},
		},
		Quorums: map[string]Quorum{"voice": {Members: []string{"small", "big"}}},
	})
	p.ask(with(question, "model", `"small"`)).is(t, says("I am small"))
	got := p.ask(with(streamed, "model", `"big"`))
	got.is(t, says("I am org/big:70b"))
	equal(t, "model", got.events[0].Get("model").Str, "big")

	equal(t, "list", gjson.Get(p.do("GET", "/v1/models", "").raw, "data.#.id").Raw, `["big","echo","small","voice"]`)
	equal(t, "one", gjson.Get(p.do("GET", "/v1/models/big", "").raw, "id").Str, "big")
	for _, unknown := range []result{p.ask(question), p.do("POST", "/v1/embeddings", question), p.do("GET", "/v1/models/m", "")} {
		equal(t, "status", unknown.status, http.StatusNotFound)
		contains(t, unknown.raw, "big, echo, small, voice")
	}
	contains(t, p.do("POST", "/v1/embeddings", `{"model":"echo"}`).raw, `{"model":"real"}`, "Bearer k")
	form := "--b\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n%s\r\n--b--\r\n"
	const multipart = "multipart/form-data; boundary=b"
	upload := p.do("POST", "/v1/audio/transcriptions", fmt.Sprintf(form, "echo"), "Content-Type", multipart)
	contains(t, upload.raw, fmt.Sprintf(form, "real"))
}
