package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.uber.org/goleak"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// Every test of this package thus also shows that it leaks no goroutine.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"),
		goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

// patience only ends a test that has hung; nothing is timed against it.
const patience = 30 * time.Second

const (
	tools = `[{"type":"function","function":{"name":"get_weather","description":"The weather.","parameters":` +
		`{"type":"object","properties":{"location":{"type":"string"}},"required":["location"]}}},` +
		`{"type":"function","function":{"name":"set_timer","parameters":` +
		`{"type":"object","properties":{"minutes":{"type":"integer"}},"required":["minutes"]}}}]`
	question    = `{"model":"m","messages":[{"role":"user","content":"Weather in Tokyo?"}],"tools":` + tools + `}`
	leakedCall  = `<tool_call>{"name": "get_weather", "arguments": {"location": "Tokyo"}}</tool_call>`
	weatherCall = `get_weather{"location":"Tokyo"}`
)

var streamed = with(question, "stream", "true")

// with sets fields of a JSON body, given as pairs of a path and a value.
func with(body string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		body, _ = sjson.SetRaw(body, pairs[i], pairs[i+1])
	}
	return body
}

func bothWays(t *testing.T, body string, test func(t *testing.T, body string)) {
	t.Helper()
	t.Run("unstreamed", func(t *testing.T) { test(t, body) })
	t.Run("streamed", func(t *testing.T) { test(t, with(body, "stream", "true")) })
}

func serveBackend(t *testing.T, handler http.Handler) string {
	t.Helper()
	base, stop, err := fake.Start(handler)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return base
}

// chatOnly is a backend that knows no route but the chat route.
func chatOnly(handle func(w http.ResponseWriter, r *http.Request, body gjson.Result)) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, r *http.Request) { handle(w, r, readJSON(r)) })
	return mux
}

func readJSON(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body)
	return gjson.ParseBytes(body)
}

// script is a backend that keeps the chat requests it gets.
type script struct {
	*http.ServeMux
	mu       sync.Mutex
	requests []gjson.Result
}

func responding(respond func(request gjson.Result) fake.Reply) *script {
	s := &script{}
	s.ServeMux = chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		s.mu.Lock()
		s.requests = append(s.requests, request)
		reply := respond(request)
		s.mu.Unlock()
		reply.Send(w, request)
	})
	return s
}

// replying gives the replies in turn, and the last one from then on.
func replying(replies ...fake.Reply) *script {
	return responding(func(gjson.Result) fake.Reply {
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})
}

func (s *script) seen() []gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]gjson.Result(nil), s.requests...)
}

// last leaves out the one-token samples, which the proxy sends in the background.
func (s *script) last() gjson.Result {
	requests := s.generations()
	if len(requests) == 0 {
		requests = s.seen()
	}
	return requests[len(requests)-1]
}

func (s *script) route(path string, answer func(request gjson.Result) (int, string)) *script {
	s.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(readJSON(r))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	return s
}

func fixed(body string) func(gjson.Result) (int, string) {
	return func(gjson.Result) (int, string) { return http.StatusOK, body }
}

func refusal(status int, message string) fake.Reply {
	return fake.Reply{Status: status, Content: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
}

// chunk is a streamed event of the first choice. finish is JSON.
func chunk(delta, finish string) string {
	return `data: {"id":"c1","model":"m","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + "}]}\n\n"
}

func text(content string) string { return chunk(fmt.Sprintf(`{"content":%q}`, content), "null") }

var ending = chunk("{}", `"stop"`) + "data: [DONE]\n\n"

func push(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		_, _ = io.WriteString(w, event)
		w.(http.Flusher).Flush()
	}
}

// pushing is a backend that sends the same bytes to every request.
func pushing(events ...string) http.Handler {
	return chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) { push(w, events...) })
}

type running struct {
	*Server
	t        *testing.T
	listener net.Listener
	origin   string
	client   *http.Client
}

func serve(t *testing.T, config Config, tune ...func(*running)) *running {
	t.Helper()
	server, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &running{server, t, listener, "http://" + listener.Addr().String(),
		&http.Client{Timeout: patience, Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}}
	server.recorder.patience = patience // so that a reply comes after its recording, however busy the machine
	for _, change := range tune {
		change(p)
	}
	go func() { _ = server.Serve(p.listener) }()
	t.Cleanup(func() {
		p.client.CloseIdleConnections()
		p.eventually("every request to give back its share of the limits", func() bool {
			return server.requests.used.Load() == 0 && server.memory.used.Load() == 0
		})
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Shutdown(now)
	})
	return p
}

// onEverySystem runs a test with hang-ups noticed by the kernel, and as on systems other than Linux.
func onEverySystem(t *testing.T, test func(t *testing.T, system func(*running))) {
	t.Helper()
	t.Run("natively", func(t *testing.T) { test(t, func(*running) {}) })
	t.Run("portably", func(t *testing.T) { test(t, func(p *running) { p.listener = opaqueListener{p.listener} }) })
}

type opaqueListener struct{ net.Listener }

func (l opaqueListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

// proxyFor starts a proxy in front of a backend. The default fallback text is off, so the content is the model's alone.
func proxyFor(t *testing.T, handler http.Handler, settings Backend, tune ...func(*running)) *running {
	t.Helper()
	settings.URL, settings.NoFallbackText = serveBackend(t, handler), settings.FallbackText == ""
	return serve(t, Config{Backend: settings}, tune...)
}

func (p *running) eventually(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func await[T any](t *testing.T, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// opened is a reply whose body is still to be read.
type opened struct {
	status int
	header http.Header
	io.ReadCloser
}

// open sends a request. header holds pairs of a name and a value.
func (p *running) open(method, path, body string, header ...string) opened {
	p.t.Helper()
	request, err := http.NewRequest(method, p.origin+path, strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := p.client.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { response.Body.Close() })
	return opened{response.StatusCode, response.Header, response.Body}
}

func (p *running) do(method, path, body string, header ...string) result {
	p.t.Helper()
	return p.open(method, path, body, header...).finish(p.t, "")
}

func (p *running) ask(body string, header ...string) result {
	p.t.Helper()
	return p.do(http.MethodPost, "/v1/chat/completions", body, header...)
}

// dial sends a chat request over a bare connection.
func (p *running) dial(body string) net.Conn {
	p.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.origin, "http://"))
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	if body != "" {
		_, _ = io.WriteString(conn, rawRequest(body))
	}
	return conn
}

func rawRequest(body string) string {
	return fmt.Sprintf("POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

// readUntil reads until a text has come, and returns all that it read.
func readUntil(t *testing.T, from io.Reader, want string) string {
	t.Helper()
	var got []byte
	for buf := make([]byte, 4096); !bytes.Contains(got, []byte(want)); {
		n, err := from.Read(buf)
		got = append(got, buf[:n]...)
		if err != nil && !bytes.Contains(got, []byte(want)) {
			t.Fatalf("%v before %q came, after: %s", err, want, got)
		}
	}
	return string(got)
}

// outcome is what a client makes of a reply's first choice.
type outcome struct {
	Content string
	Calls   []string
	Finish  string
	Error   string // the error's code, or else its message
}

type result struct {
	outcome
	status        int
	header        http.Header
	raw           string
	reasoning     string
	events        []gjson.Result
	report, usage gjson.Result
}

func (o opened) finish(t *testing.T, readSoFar string) result {
	t.Helper()
	body, err := io.ReadAll(o)
	if err != nil {
		t.Fatalf("%v, after: %s", err, body)
	}
	r := result{status: o.status, header: o.header, raw: readSoFar + string(body)}
	r.events = []gjson.Result{gjson.Parse(r.raw)}
	if o.header.Get("Content-Type") == "text/event-stream" {
		r.events = nil
		for line := range strings.Lines(r.raw) {
			if data, ok := strings.CutPrefix(line, "data: "); ok && data != "[DONE]\n" {
				if !gjson.Valid(data) {
					t.Errorf("an event is not JSON: %s", data)
				}
				r.events = append(r.events, gjson.Parse(data))
			}
		}
	}
	for _, event := range r.events {
		r.add(event)
	}
	return r
}

func (r *result) add(event gjson.Result) {
	choice := event.Get("choices.#(index==0)")
	message := choice.Get("[delta,message].0")
	r.Content += message.Get("content").Str
	r.reasoning += message.Get("[reasoning_content,reasoning].0").Str
	for _, call := range message.Get("tool_calls").Array() {
		r.Calls = append(r.Calls, call.Get("function.name").Str+gjson.Get(call.Get("function.arguments").Str, "@ugly").Raw)
	}
	r.Finish += choice.Get("finish_reason").Str
	r.Error += event.Get("error.[code,message].0").String()
	if event.Get("toolhoist").Exists() {
		r.report = event.Get("toolhoist")
	}
	if event.Get("usage").Exists() {
		r.usage = event.Get("usage")
	}
}

func (r result) is(t *testing.T, want outcome) {
	t.Helper()
	if diff := cmp.Diff(want, r.outcome); diff != "" {
		t.Fatalf("(-want +got):\n%s\nstatus %d: %.2000s", diff, r.status, r.raw)
	}
}

func says(content string) outcome { return outcome{Content: content, Finish: "stop"} }

func calls(content string, list ...string) outcome {
	return outcome{Content: content, Calls: list, Finish: "tool_calls"}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from: %.3000s", want, got)
		}
	}
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q should not be in: %.3000s", text, got)
		}
	}
}

// sink is a buffer that the proxy writes and a test reads.
type sink struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (s *sink) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.Write(p)
}

func (s *sink) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.String()
}
