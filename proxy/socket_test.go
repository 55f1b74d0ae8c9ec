package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

type socketClient struct {
	*websocket.Conn
	t   *testing.T
	ctx context.Context
}

// trySocket returns the status of the handshake. header holds pairs of a name and a value.
func (p *running) trySocket(header ...string) (*socketClient, int) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p.t.Cleanup(cancel)
	options := &websocket.DialOptions{HTTPHeader: http.Header{}, HTTPClient: &http.Client{Transport: p.client.Transport}}
	for i := 0; i < len(header); i += 2 {
		options.HTTPHeader.Set(header[i], header[i+1])
	}
	options.Host = options.HTTPHeader.Get("Host")
	conn, response, err := websocket.Dial(ctx, p.origin+"/v1/responses?model=m", options) //nolint:bodyclose // Dial does
	if response == nil {
		p.t.Fatal(err)
	}
	if conn != nil {
		conn.SetReadLimit(-1)
		p.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return &socketClient{conn, p.t, ctx}, response.StatusCode
}

func (p *running) socket() *socketClient {
	p.t.Helper()
	client, status := p.trySocket()
	if status != http.StatusSwitchingProtocols {
		p.t.Fatalf("the handshake gave %d", status)
	}
	return client
}

func (c *socketClient) send(message string) {
	c.t.Helper()
	if err := c.Write(c.ctx, websocket.MessageText, []byte(message)); err != nil {
		c.t.Fatal(err)
	}
}

func (c *socketClient) create(pairs ...string) {
	c.t.Helper()
	c.send(with(with(responsesQuestion, "type", `"response.create"`), pairs...))
}

// next returns the next event of that type, and fails on an error or an ending that comes before it.
func (c *socketClient) next(kind string) gjson.Result {
	c.t.Helper()
	for {
		_, data, err := c.Read(c.ctx)
		if err != nil || !gjson.ValidBytes(data) {
			c.t.Fatalf("waiting for %s: %v %s", kind, err, data)
		}
		event := gjson.ParseBytes(data)
		switch strings.TrimPrefix(event.Get("type").Str, "response.") {
		case kind:
			return event
		case "error", "completed", "incomplete", "failed":
			c.t.Fatalf("waiting for %s: %s", kind, data)
		}
	}
}

// lingering is a backend that says "Well, " and, if the last message is "Stall", waits to be let go on or hung up on.
type lingering struct {
	http.Handler
	goOn, hungUp chan struct{}
}

func newLingering() *lingering {
	s := &lingering{goOn: make(chan struct{}), hungUp: make(chan struct{}, 8)}
	s.Handler = chatOnly(func(w http.ResponseWriter, r *http.Request, body gjson.Result) {
		push(w, text("Well, "))
		if body.Get("messages.@reverse.0.content").Str == "Stall" {
			select {
			case <-s.goOn:
			case <-r.Context().Done():
				s.hungUp <- struct{}{}
				return
			}
		}
		push(w, text("yes."), ending)
	})
	return s
}

// stall starts a response on the lane "a" that the backend leaves open.
func (c *socketClient) stall() (id string) {
	c.t.Helper()
	c.create("input", `"Stall"`, "stream_id", `"a"`)
	id = c.next("created").Get("response.id").Raw
	c.next("output_text.delta")
	return id
}

func TestASocketHoldsAConversation(t *testing.T) {
	var log sink
	backend := replying(fake.Reply{Content: "One moment." + leakedCall}, fake.Reply{Content: "Mild."})
	p := serve(t, Config{Backend: Backend{URL: serveBackend(t, backend)}, Log: zerolog.New(&log)})
	c := p.socket()
	c.create("generate", "false", "store", "false")
	prepared := c.next("completed").Get("response.id").Raw
	equal(t, "requests for a prepared history", len(backend.seen()), 0)

	c.create("store", "false", "stream_id", `"a"`, "input", "[]", "previous_response_id", prepared)
	first := c.next("completed")
	equal(t, "first", first.Get("[stream_id,response.output.#.type]").Raw, `["a",["message","function_call"]]`)
	c.create("store", "false", "previous_response_id", first.Get("response.id").Raw, "input",
		`[{"type":"function_call_output","output":"18 C","call_id":`+first.Get("response.output.1.call_id").Raw+`}]`)
	c.next("completed")
	equal(t, "history", backend.last().Get("messages.#.content").Raw, `["Weather in Tokyo?","One moment.","18 C"]`)

	_ = c.Close(websocket.StatusNormalClosure, "")
	p.eventually("the socket's line of log", func() bool { return strings.Contains(log.String(), `"status":101`) })
	equal(t, "stored bytes", p.store.Size(), 0)
	equal(t, "lines with a call", strings.Count(log.String(), `"calls":1`), 1)
	contains(t, p.do(http.MethodGet, "/metrics", "").raw, `toolhoist_requests_total{route="responses",status="200"} 3`)
}

func TestErrorsLeaveASocketOpen(t *testing.T) {
	backend := replying(refusal(http.StatusTooManyRequests, "Out of slots."), fake.Reply{Content: "Hi."})
	c := serve(t, Config{Backend: Backend{URL: serveBackend(t, backend)}, MaxRequestBytes: 20_000}).socket()
	create := with(responsesQuestion, "type", `"response.create"`, "stream_id", `"a"`)
	for message, want := range map[string]string{
		"{":                        `[400,"invalid_request",null]`,
		`{"type":"session"}`:       `[400,"invalid_request","type"]`,
		with(create, "input", "5"): `[400,"invalid_request","input","a"]`,
		with(create, "previous_response_id", `"r"`): `[400,"previous_response_not_found","previous_response_id","a"]`,
		create:                      `[429,"backend_error",null,"a"]`,
		strings.Repeat(" ", 90_000): `[413,"request_too_large",null]`,
	} {
		c.send(message)
		equal(t, fmt.Sprintf("%.40s", message), c.next("error").Get("[status,error.code,error.param,stream_id]").Raw, want)
	}
	c.create()
	c.next("completed")
}

func TestLeavingAResponseCancelsTheBackend(t *testing.T) {
	for name, leave := range map[string]func(c *socketClient, id string){
		"a close": func(c *socketClient, _ string) { _ = c.Close(websocket.StatusNormalClosure, "") },
		"a drop":  func(c *socketClient, _ string) { _ = c.CloseNow() },
		"a cancel by id": func(c *socketClient, id string) {
			c.send(`{"type":"response.cancel","response_id":` + id + `}`)
			equal(c.t, "text so far", c.next("incomplete").Get("response.output.0.content.0.text").Str[:5], "Well,")
		},
		"a cancel by lane": func(c *socketClient, _ string) {
			c.send(`{"type":"response.cancel","stream_id":"a"}`)
			c.next("incomplete")
		},
		"the user's next words": func(c *socketClient, _ string) {
			c.create("stream_id", `"b"`, "input", `[{"role":"user","content":"Stall"},{"role":"user","content":"Stall"}]`)
			equal(c.t, "the lane that ends", c.next("incomplete").Get("stream_id").Str, "a")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEverySystem(t, func(t *testing.T, system func(*running)) {
				backend := newLingering()
				c := proxyFor(t, backend, Backend{}, system).socket()
				leave(c, c.stall())
				await(t, "the backend to be hung up on", backend.hungUp)
			})
		})
	}
}

func TestLanesRunSideBySideAndEachInTurn(t *testing.T) {
	backend := newLingering()
	c := proxyFor(t, backend, Backend{}).socket()
	id := c.stall()
	c.create("stream_id", `"a"`, "previous_response_id", id)
	c.create("stream_id", `"b"`)
	equal(t, "the first to end", c.next("completed").Get("stream_id").Str, "b")
	close(backend.goOn)
	equal(t, "the second", c.next("completed").Get("response.id").Raw, id)
	equal(t, "the third's previous", c.next("completed").Get("response.previous_response_id").Raw, id)
}

func TestEachResponseOnASocketCountsAgainstTheLimit(t *testing.T) {
	p := serve(t, Config{Backend: Backend{URL: serveBackend(t, newLingering())}, MaxRequests: 1})
	c := p.socket()
	p.eventually("the idle socket to take no place", func() bool { return p.requests.used.Load() == 0 })
	c.stall()
	p.ask(question).is(t, outcome{Error: "overloaded"})
	c.create("stream_id", `"b"`)
	equal(t, "refusal", c.next("error").Get("[status,stream_id]").Raw, `[503,"b"]`)
	c.send(`{"type":"response.cancel","stream_id":"a"}`)
	c.next("incomplete")
}

func TestAQuietSocketGetsHeartbeats(t *testing.T) {
	c := proxyFor(t, newLingering(), Backend{}, func(p *running) { p.keepAlive = 5 * time.Millisecond }).socket()
	c.stall()
	equal(t, "lane", c.next("in_progress").Get("stream_id").Str, "a")
}

func TestShutdownDrainsSockets(t *testing.T) {
	backend := newLingering()
	p := proxyFor(t, backend, Backend{})
	idle, busy := p.socket(), p.socket()
	busy.stall()
	stopped := make(chan error, 1)
	go func() { stopped <- p.Shutdown(idle.ctx) }()
	closes := func(c *socketClient) {
		_, _, err := c.Read(c.ctx)
		equal(t, "close", websocket.CloseStatus(err), websocket.StatusGoingAway)
	}
	closes(idle)
	equal(t, "shutdowns that did not wait", len(stopped), 0)
	close(backend.goOn)
	busy.next("completed")
	closes(busy)
	equal(t, "error", await(t, "the shutdown", stopped), nil)
}

func TestWhoMayOpenASocket(t *testing.T) {
	chatServer := Backend{URL: serveBackend(t, newLingering())}
	open, keyed := serve(t, Config{Backend: chatServer}), serve(t, Config{Backend: chatServer, APIKey: "k"})
	named := []string{"Origin", "http://name.example", "Host", "name.example"}
	for name, c := range map[string]struct {
		proxy  *running
		header []string
		want   int
	}{
		"another site's page":            {open, []string{"Origin", "https://other.example"}, 403},
		"a page on another port":         {open, []string{"Origin", "http://127.0.0.1:1"}, 403},
		"a sandboxed page":               {open, []string{"Origin", "null"}, 403},
		"a page whose name points here":  {open, named, 403},
		"a client that sends the origin": {open, []string{"Origin", open.origin}, 101},
		"the same by name, with the key": {keyed, append([]string{"Authorization", "Bearer k"}, named...), 101},
		"no key":                         {keyed, nil, 401},
		"a provider's route":             {proxyFor(t, provider(), Backend{}), nil, 426},
		"a provider's route, translated": {proxyFor(t, provider(), Backend{Translate: "always"}), nil, 101},
		"never translated":               {proxyFor(t, knownServer(), Backend{Translate: "never"}), nil, 426},
	} {
		_, status := c.proxy.trySocket(c.header...)
		equal(t, name, status, c.want)
	}
	open.do(http.MethodGet, "/v1/responses", "", "Upgrade", "websocket").is(t, outcome{Error: "invalid_request"})
}
