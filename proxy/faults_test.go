package proxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/send"
)

func dying(events ...string) http.Handler {
	return chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		push(w, events...)
		panic(http.ErrAbortHandler)
	})
}

func stalling(events ...string) http.Handler {
	return chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		push(w, events...)
		<-r.Context().Done()
	})
}

func TestBrokenStreams(t *testing.T) {
	half := text(`<tool_call>{"name": "get_weather", "arguments": {"location": "Tokyo"`)
	endless := chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		push(w, text("Hi."), `data: {"x":"`)
		for filler := strings.Repeat("a", 1<<20); r.Context().Err() == nil; {
			push(w, filler)
		}
	})
	for name, c := range map[string]struct {
		backend http.Handler
		want    outcome
	}{
		"dies in a call":      {dying(text("Hi."), half), outcome{Content: "Hi.", Error: "backend_unreachable"}},
		"dies in an event":    {dying(text("Hi."), `data: {"choi`), outcome{Content: "Hi.", Error: "backend_unreachable"}},
		"dies after a call":   {dying(text(leakedCall), half), calls("", weatherCall)},
		"dies after the end":  {dying(text("Hi."), chunk("{}", `"stop"`)), says("Hi.")},
		"ends without reason": {pushing(text("Hi."), half), outcome{Content: "Hi.", Error: "backend_broke_off"}},
		"bad JSON in a call":  {pushing(half, "data: {oops\n\n", text("}}</tool_call>"), ending), outcome{Error: "bad_backend_reply"}},
		"error event": {pushing(text("Hi."), `data: {"error":{"message":"out of memory"}}`+"\n\ndata: [DONE]\n\n"),
			outcome{Content: "Hi.", Error: "out of memory"}},
		"endless line": {endless, outcome{Content: "Hi.", Error: "bad_backend_reply"}},
		"deep nesting": {pushing("data: " + strings.Repeat("[", 1<<20) + "\n\n"), outcome{Error: "bad_backend_reply"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := proxyFor(t, c.backend, Backend{Retries: 1}).ask(streamed)
			got.is(t, c.want)
			equal(t, "[DONE]", strings.Contains(got.raw, "[DONE]"), c.want.Error == "")
			equal(t, "cut_off", got.report.Get("cut_off").Bool(), len(c.want.Calls) > 0)
		})
	}
}

func TestOddButReadableStreams(t *testing.T) {
	whole := text("Café ") + text(leakedCall) + ending
	for name, backend := range map[string]http.Handler{
		"CRLF":             pushing(strings.ReplaceAll(whole, "\n", "\r\n")),
		"no blank lines":   pushing(strings.ReplaceAll(whole, "\n\n", "\n")),
		"byte by byte":     pushing(strings.Split(whole, "")...),
		"pings and a BOM":  pushing("\uFEFF" + strings.ReplaceAll(whole, "\n\n", "\n\n: ping\n\nevent: ping\nid: 1\n\n")),
		"no finish reason": pushing(text("Café "), text(leakedCall), "data: [DONE]\n\n"),
		"gzip": chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/event-stream")
			zipped := gzip.NewWriter(w)
			_, _ = io.WriteString(zipped, whole)
			zipped.Close()
		}),
		"wrong content type": replying(fake.Reply{Status: 200, Content: whole}),
		"JSON for a stream": chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
			fake.Reply{Content: "Café " + leakedCall}.Send(w, gjson.Result{})
		}),
	} {
		t.Run(name, func(t *testing.T) {
			p := proxyFor(t, backend, Backend{})
			bothWays(t, question, func(t *testing.T, body string) {
				got := p.ask(body, "Accept-Encoding", "gzip")
				got.Content = strings.TrimSpace(got.Content)
				got.is(t, calls("Café", weatherCall))
				equal(t, "streamed", strings.HasPrefix(got.raw, "data: "), gjson.Get(body, "stream").Bool())
				equal(t, "encoding", got.header.Get("Content-Encoding"), "")
			})
		})
	}
}

func TestInvalidUTF8IsNeverSent(t *testing.T) {
	raw := func(content string) string { return chunk(`{"content":"`+content+`","x":"`+"\xff"+`"}`, "null") }
	got := proxyFor(t, pushing(raw("a\xffb caf\xc3"), raw("\xa9"), ending), Backend{}).ask(streamed)
	got.is(t, says("a\uFFFDb café"))
	equal(t, "valid", utf8.ValidString(got.raw), true)
}

func TestBackendsThatCannotAnswer(t *testing.T) {
	page := func(status int) http.Handler {
		return replying(fake.Reply{Status: status, Content: "\n<!doctype html><p>Hello"})
	}
	for name, c := range map[string]struct {
		backend http.Handler
		status  int
		cause   string
	}{
		"HTML":          {page(200), 502, "answered 200 with HTML"},
		"HTML error":    {page(404), 502, "answered 404 with HTML"},
		"HTML login":    {page(401), 401, "answered 401 with HTML"},
		"other JSON":    {replying(fake.Reply{Status: 200, Content: `{"ok":true}`}), 502, `no "choices"`},
		"cut JSON":      {replying(fake.Reply{Status: 200, Content: `{"choices":[{`}), 502, "not valid JSON"},
		"empty error":   {replying(fake.Reply{Status: 500}), 500, "answered 500"},
		"redirect":      {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect), 502, `redirects to "/elsewhere"`},
		"dies silently": {dying(), 502, "closed the connection"},
	} {
		t.Run(name, func(t *testing.T) {
			p := proxyFor(t, c.backend, Backend{Retries: 1})
			bothWays(t, question, func(t *testing.T, body string) {
				got := p.ask(body)
				equal(t, "status", got.status, c.status)
				contains(t, gjson.Get(got.raw, "error.message").Str, c.cause)
			})
		})
	}
}

func TestSilentBackendTimesOut(t *testing.T) {
	got := proxyFor(t, stalling(), Backend{Timeout: 50 * time.Millisecond}).ask(streamed)
	equal(t, "status", got.status, http.StatusGatewayTimeout)
	got.is(t, outcome{Error: "backend_timeout"})

	// On a slow machine the time may run out before the reply begins, so ask until it has run out in mid-call.
	p := proxyFor(t, stalling(text(leakedCall[:40])), Backend{Timeout: 100 * time.Millisecond})
	p.eventually("a timeout in mid-stream", func() bool {
		got := p.ask(streamed)
		got.is(t, outcome{Error: "backend_timeout"})
		return got.status == http.StatusOK
	})
}

func TestBackendRestartsAndClosesIdleConnections(t *testing.T) {
	backend := httptest.NewServer(replying(fake.Reply{Content: "First."}))
	p := serve(t, Config{Backend: Backend{URL: backend.URL}})
	for range 3 {
		p.ask(question).is(t, says("First."))
		backend.CloseClientConnections()
	}
	backend.Close()
	down := p.ask(question)
	equal(t, "status", down.status, http.StatusBadGateway)
	contains(t, down.raw, "cannot connect to the backend at "+backend.URL)

	again := httptest.NewUnstartedServer(replying(fake.Reply{Content: "Second."}))
	again.Listener.Close()
	p.eventually("the port to be free", func() (free bool) {
		var err error
		again.Listener, err = net.Listen("tcp", backend.Listener.Addr().String())
		return err == nil
	})
	again.Start()
	defer again.Close()
	p.ask(question).is(t, says("Second."))
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	closed := make(chan bool)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		for filler := text(strings.Repeat("word ", 1000)); r.Context().Err() == nil; {
			push(w, filler)
		}
		close(closed)
	}), Backend{}, func(s *running) { s.writeTimeout = 100 * time.Millisecond })
	p.dial(streamed)
	await(t, "the backend's connection to close", closed)
}

// narrowListener gives connections so small a buffer that a long reply has to wait for its reader.
type narrowListener struct{ net.Listener }

func (l narrowListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		err = conn.(*net.TCPConn).SetWriteBuffer(16 << 10)
	}
	return conn, err
}

func TestSlowClientGetsEverything(t *testing.T) {
	long := strings.Repeat("word ", 200_000)
	p := proxyFor(t, replying(fake.Reply{Content: long, Piece: 1000}), Backend{},
		func(p *running) { p.listener = narrowListener{p.listener} })
	conn := p.dial("")
	for _, piece := range fake.Pieces(rawRequest(streamed), 50) {
		_, _ = io.WriteString(conn, piece)
		time.Sleep(time.Millisecond)
	}
	response, err := http.ReadResponse(bufio.NewReaderSize(conn, 16), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	opened{response.StatusCode, response.Header, response.Body}.finish(t, "").is(t, says(long))
}

// explosive stands for a parser with a bug: it panics on one word.
type explosive struct {
	send.Backend
	chat.Stream
}

func (e explosive) Complete(ctx context.Context, r *chat.Request) (stream chat.Stream, err error) {
	e.Stream, err = e.Backend.Complete(ctx, r)
	return e, err
}

func (e explosive) Play(emit chat.Emit) error {
	return e.Stream.Play(func(event *chat.Event) error {
		if string(event.Text) == "boom" {
			panic("boom")
		}
		return emit(event)
	})
}

func TestPanicFailsOneRequest(t *testing.T) {
	p := proxyFor(t, responding(func(request gjson.Result) fake.Reply { return fake.Reply{Content: request.Get("model").Str} }),
		Backend{}, func(s *running) {
			sender := s.live.current.backend("").sender
			sender.Backend = explosive{Backend: sender.Backend}
		})
	bothWays(t, question, func(t *testing.T, body string) {
		p.ask(with(body, "model", `"boom"`)).is(t, outcome{Error: "internal_error"})
		p.ask(with(body, "model", `"Fine."`)).is(t, says("Fine."))
	})
}

func TestRepliesAreNotMixedUpAmongHangUps(t *testing.T) { onEverySystem(t, testManyHangUps) }

func testManyHangUps(t *testing.T, system func(*running)) {
	var open atomic.Int64
	backend := httptest.NewUnstartedServer(chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		name := request.Get("model").Str
		fake.Reply{Content: name + strings.Replace(leakedCall, "Tokyo", name, 1)}.Send(w, request)
	}))
	backend.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		open.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1}[state])
	}
	backend.Start()
	defer backend.Close()
	p := serve(t, Config{Backend: Backend{URL: backend.URL, Retries: 1}}, system)
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			for turn := range 24 {
				name := fmt.Sprintf("Town%dx%d", client, turn)
				body := with(question, "model", `"`+name+`"`, "stream", fmt.Sprint(turn%3 > 0))
				if turn%4 == 0 {
					conn := p.dial(body)
					time.Sleep(time.Duration(turn) * 20 * time.Microsecond)
					conn.Close()
					continue
				}
				equal(t, name, p.ask(body).outcome, calls(name, `get_weather{"location":"`+name+`"}`))
			}
		})
	}
	clients.Wait()
	p.live.current.backend("").client.Close()
	p.eventually("every connection to the backend to close", func() bool { return open.Load() == 0 })
}

func TestLimits(t *testing.T) {
	t.Run("size is refused before the body is sent", func(t *testing.T) {
		conn := proxyFor(t, replying(fake.Reply{}), Backend{}).dial("")
		const head = "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
		fmt.Fprintf(conn, head, completions.MaxBody+1)
		contains(t, readUntil(t, conn, "request_too_large"), "HTTP/1.1 413")
	})
	t.Run("a client that sends it all still hears the refusal", func(t *testing.T) {
		p := serve(t, Config{Backend: Backend{URL: serveBackend(t, replying(fake.Reply{}))}, MaxRequestBytes: 1 << 20})
		contains(t, readUntil(t, p.dial(strings.Repeat("x", 16<<20)), "request_too_large"), "HTTP/1.1 413")
	})
	t.Run("a chunked body", func(t *testing.T) {
		url := serveBackend(t, replying(fake.Reply{Content: "Hi."}))
		p := serve(t, Config{Backend: Backend{URL: url}, MaxRequestBytes: 1 << 20})
		const head = "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
		for size, want := range map[int]string{100 << 10: "Hi.", 2 << 20: "request_too_large"} {
			conn, body := p.dial(""), with(question, "pad", `"`+strings.Repeat("x", size)+`"`)
			fmt.Fprintf(conn, head+"%x\r\n%s\r\n0\r\n\r\n", len(body), body)
			readUntil(t, conn, want)
			p.eventually("the request to end", func() bool { return p.requests.used.Load() == 0 })
		}
	})
	t.Run("headers", func(t *testing.T) {
		proxyFor(t, replying(fake.Reply{}), Backend{}).ask(question, "X-Pad", strings.Repeat("x", 20<<10)).
			is(t, outcome{Error: "headers_too_large"})
	})
	for name, config := range map[string]Config{"open requests": {MaxRequests: 1}, "open bodies": {MaxRequestBytes: int64(len(streamed)) + 10}} {
		t.Run(name, func(t *testing.T) {
			config.Backend.URL = serveBackend(t, stalling(text("Hi")))
			p := serve(t, config)
			first := p.dial(streamed)
			readUntil(t, first, "Hi")
			got := p.ask(streamed)
			equal(t, "refusal", []any{got.status, got.Error, got.header.Get("Retry-After")}, []any{503, "overloaded", "1"})
			equal(t, "health", p.do(http.MethodGet, "/healthz", "").status, http.StatusOK)
			first.Close()
		})
	}
}

func TestShutdownDrainsOpenStreams(t *testing.T) {
	proceed := make(chan bool)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		push(w, text("One"))
		<-proceed
		push(w, text(" two."), ending)
	}), Backend{})
	reply := p.open(http.MethodPost, "/v1/chat/completions", streamed)
	read := readUntil(t, reply, "One")
	stopped := make(chan error, 1)
	go func() { stopped <- p.Shutdown(context.Background()) }()
	p.eventually("the port to close", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(p.origin, "http://"))
		return err != nil || conn.Close() != nil
	})
	close(proceed)
	reply.finish(t, read).is(t, says("One two."))
	equal(t, "error", await(t, "the shutdown", stopped), nil)
}

// faultyProtocol fails in a way that nothing has explained.
type faultyProtocol struct{ completions.Protocol }

func (faultyProtocol) Decode(api.Incoming) (*chat.Request, api.Encoder, error) {
	return nil, nil, errors.New("an odd fault")
}

func TestAnUnknownErrorIsNotTheClientsLeaving(t *testing.T) {
	var log sink
	config := Config{Log: zerolog.New(&log), Backend: Backend{URL: serveBackend(t, member("Hi.")), Translate: "always"}}
	got := serve(t, config, func(p *running) { p.routes = newRouteTable([]api.Protocol{faultyProtocol{}}) }).ask(question)
	equal(t, "reply", []any{got.status, got.Error}, []any{http.StatusInternalServerError, "internal_error"})
	contains(t, log.String(), `"status":500`, "an odd fault")
	lacks(t, log.String(), "client_hung_up")
}
