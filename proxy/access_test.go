package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// send writes a request as it is given, which an HTTP client would not. header holds pairs of a name and a value.
func (p *running) send(method, target, host string, header ...string) result {
	p.t.Helper()
	conn, body := p.dial(""), question
	if method != http.MethodPost {
		body = ""
	}
	head := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n", method, target, host, len(body))
	for i := 0; i < len(header); i += 2 {
		head += header[i] + ": " + header[i+1] + "\r\n"
	}
	_, _ = io.WriteString(conn, head+"\r\n"+body)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		p.t.Fatal(err)
	}
	defer conn.Close()
	defer response.Body.Close()
	return opened{response.StatusCode, response.Header, response.Body}.finish(p.t, "")
}

// onNetwork makes the loopback connections of a test look as if they came over a network.
func onNetwork(p *running) { p.listener = networkListener{p.listener} }

type networkListener struct{ net.Listener }

func (l networkListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return networkConn{conn}, err
}

type networkConn struct{ net.Conn }

func (networkConn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 8484} }
func (networkConn) RemoteAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2), Port: 50000}
}

const passedOn = http.StatusTeapot // as mirror answers

func TestAForeignPageCanUseNoRoute(t *testing.T) {
	var reached atomic.Int64
	p := proxyFor(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Page") != "" {
			reached.Add(1)
		}
	}), Backend{Key: "backend-key"})
	for route, message := range map[string]string{
		"POST /v1/chat/completions": "error.message", "POST /v1/responses": "error.message", "GET /v1/responses": "error.message",
		"POST /v1/messages": `[@this].#(error.type=="permission_error").error.message`,
		"POST /api/chat":    "error", "POST /api/pull": "error", "DELETE /api/delete": "error", "GET /api/tags": "error",
		"GET /v1/models": "error.message", "GET /metrics": "error.message", "GET /readyz": "error.message",
		"OPTIONS /v1/chat/completions": "error.message",
	} {
		method, path, _ := strings.Cut(route, " ")
		page := []string{"X-Page", "1", "Access-Control-Request-Method", "POST", "Upgrade", "websocket"}
		for flag, got := range map[string]result{
			"--allow-origin": p.send(method, path, "127.0.0.1:8484", append(page, "Origin", "https://other.example")...),
			"--allow-host":   p.send(method, path, "other.example:8484", page...),
		} {
			equal(t, route, []any{got.status, got.header.Get("Access-Control-Allow-Origin")}, []any{http.StatusForbidden, ""})
			contains(t, gjson.Get(got.raw, message).Str, flag)
		}
	}
	equal(t, "requests that reached the backend", reached.Load(), 0)
}

func TestWhichOriginsAreLetIn(t *testing.T) {
	p := serve(t, Config{
		Backend:      Backend{URL: serveBackend(t, mirror)},
		AllowOrigins: []string{" HTTPS://App.example:443/", "https://*.team.example", "chrome-extension://*", ""},
	})
	for want, origins := range map[int][]string{
		passedOn: {
			"http://127.0.0.1:8484", "http://localhost:3000", "https://localhost", "http://[::1]:5173", "http://tauri.localhost",
			"app://obsidian.md", "file://", "tauri://localhost", "vscode-webview://a1b2",
			"https://app.example", "https://a.team.example", "chrome-extension://abc",
		},
		http.StatusForbidden: {
			"null", "file", "https://other.example", "http://app.example", "https://app.example:444", "https://app.example.other.example",
			"https://team.example", "https://myteam.example", "http://localhost.other.example", "http://127.0.0.1.other.example",
			"http://192.0.2.9", "moz-extension://abc",
		},
	} {
		for _, origin := range origins {
			equal(t, origin, p.send(http.MethodPost, "/v1/embeddings", "127.0.0.1:8484", "Origin", origin).status, want)
		}
	}
	for what, want := range map[string]int{
		"no-cors image": http.StatusForbidden, "navigate iframe": http.StatusForbidden, "navigate document": passedOn,
		"cors empty": passedOn, // from a desktop app, since a page would name its origin
	} {
		mode, destination, _ := strings.Cut(what, " ")
		header := []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", mode, "Sec-Fetch-Dest", destination}
		equal(t, what, p.send(http.MethodGet, "/props", "localhost", header...).status, want)
	}
}

func TestWhichHostsAreAnswered(t *testing.T) {
	backend := Backend{URL: serveBackend(t, mirror)}
	listing := Config{
		Backend:      backend,
		AllowHosts:   []string{"Robot.lan:8484", "*.fleet.example"},
		InspectHosts: []string{"old.lan"},
	}
	for name, c := range map[string]struct {
		proxy            *running
		answers, refuses []string
	}{
		"on loopback": {
			serve(t, Config{Backend: backend}),
			[]string{"LOCALHOST.:1", "a.localhost", "[::1]:1", "192.0.2.1", "host.docker.internal:8484"},
			[]string{"robot.lan", "localhost.other.example", "127.0.0.1.other.example:8484"},
		},
		"listed":                  {serve(t, listing), []string{"robot.lan", "a.fleet.example:1", "old.lan"}, []string{"fleet.example"}},
		"on a network":            {serve(t, Config{Backend: backend}, onNetwork), []string{"robot.lan"}, nil},
		"on a network and listed": {serve(t, listing, onNetwork), []string{"robot.lan"}, []string{"other.example"}},
		"with a key":              {serve(t, Config{Backend: backend, APIKey: "k"}), []string{"other.example"}, nil},
	} {
		for want, hosts := range map[int][]string{passedOn: c.answers, http.StatusForbidden: c.refuses} {
			for _, host := range hosts {
				equal(t, name+": "+host, c.proxy.send(http.MethodGet, "/props", host, "X-Api-Key", "k").status, want)
			}
		}
	}
	pointedHere := serve(t, Config{Backend: backend}, onNetwork).
		send(http.MethodPost, "/v1/embeddings", "other.example:8484", "Origin", "http://other.example:8484")
	pointedHere.is(t, outcome{Error: "host_not_allowed"})
	own := serve(
		t,
		listing,
		onNetwork,
	).send(http.MethodPost, "/v1/embeddings", "robot.lan:8484", "Origin", "http://robot.lan:8484")
	equal(t, "the backend's own page under a listed name", own.status, passedOn)
}

func TestAListedOriginCanReadReplies(t *testing.T) {
	const app = "https://app.example"
	chat := member("Hi.")
	backend := Backend{URL: serveBackend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "https://its-own.example")
		if r.Header.Get("Origin") != "" { // as Ollama does
			w.WriteHeader(http.StatusForbidden)
			return
		}
		chat.ServeHTTP(w, r)
	}))}
	for _, key := range []string{"", "k"} {
		p := serve(t, Config{APIKey: key, AllowOrigins: []string{app}, Backend: backend, Inspect: true})
		asked := p.do(http.MethodOptions, "/v1/messages", "", "Origin", app, "Access-Control-Request-Method", "POST",
			"Access-Control-Request-Headers", "authorization,x-stainless-os", "Access-Control-Request-Private-Network", "true")
		equal(t, "preflight", asked.status, http.StatusNoContent)
		for name, want := range map[string]string{
			"Origin": app, "Methods": "POST", "Headers": "authorization,x-stainless-os", "Private-Network": "true",
		} {
			equal(t, name, asked.header.Get("Access-Control-Allow-"+name), want)
		}
		page := []string{"Origin", app, "X-Api-Key", "k"}
		for want, replies := range map[int][]result{
			http.StatusOK:         {p.ask(question, page...), p.ask(streamed, page...), p.do(http.MethodGet, "/healthz", "", page...)},
			http.StatusBadRequest: {p.ask("{", page...)},
		} {
			for _, got := range replies {
				equal(t, "reply", []any{got.status, got.header.Values("Access-Control-Allow-Origin")}, []any{want, []string{app}})
			}
		}
		_, status := p.trySocket(page...)
		equal(t, "socket", status, http.StatusSwitchingProtocols)
		p.do(http.MethodGet, "/inspect/requests", "", page...).is(t, outcome{Error: "origin_not_allowed"})
		p.ask(question, "Origin", "https://other.example", "X-Request-Id", "stranger")
		lacks(t, p.inspected("", "X-Api-Key", "k").Raw, "stranger")
	}
	toAll := serve(t, Config{AllowOrigins: []string{"*"}, Backend: backend}).ask(question, "Origin", "null").header
	equal(t, "to all", toAll.Get("Access-Control-Allow-Origin"), "*")
	equal(t, "cookies to all", toAll.Get("Access-Control-Allow-Credentials"), "")
}

func TestMistakenOriginsAndHostsAreRefused(t *testing.T) {
	backend := Backend{URL: "localhost:1"}
	for _, origin := range []string{"app.example", "https://app.example/chat", "https://", "null"} {
		_, err := New(Config{Backend: backend, AllowOrigins: []string{origin}})
		contains(t, fmt.Sprint(err), "--allow-origin", origin)
	}
	_, err := New(Config{Backend: backend, AllowHosts: []string{"http://robot.lan"}})
	contains(t, fmt.Sprint(err), "--allow-host", "give only the name")
}

func TestOnlyThisMachineOrTheKeyChangesTheBackend(t *testing.T) {
	backend := Backend{URL: serveBackend(t, mirror)}
	local, remote := serve(t, Config{Backend: backend}), serve(t, Config{Backend: backend}, onNetwork)
	keyed := serve(t, Config{Backend: backend, APIKey: "k"}, onNetwork)
	ask := func(p *running, route string, header ...string) int {
		method, target, _ := strings.Cut(route, " ")
		return p.send(method, target, "192.0.2.1", header...).status
	}
	for _, route := range []string{
		"POST /api/pull", "POST /api/push", "POST /api/create", "POST /api/copy", "DELETE /api/delete", "POST /api/blobs/sha256:00",
		"POST /props", "POST /slots/0?action=erase", "POST /lora-adapters", "POST /models/load", "DELETE /models", "POST /tools",
		"POST /v1/load_lora_adapter", "POST /sleep", "POST /collective_rpc", "DELETE /v1/models/embed", "GET /unload",
		"POST /api/pull/", "POST //api//pull", "POST /API/Pull", "POST /api/%70ull", "POST /api%2Fpull", "POST /api/pull?/v1/embeddings",
		"POST /v1/responses/../../api/pull", "POST /v1/responses/%2e%2e/%2e%2e/api/pull", "POST /api/pull/../../v1/embeddings",
		"POST /api/pull/../chat", "POST /api/pull#/v1/embeddings", "POST http://192.0.2.1/api/pull",
	} {
		equal(t, route, ask(remote, route), http.StatusForbidden)
		equal(t, route+" from this machine", ask(local, route), passedOn)
		equal(t, route+" with the key", ask(keyed, route, "X-Api-Key", "k"), passedOn)
	}
	for _, route := range []string{
		"POST /v1/chat/completions", "POST /v1/embeddings?a=b", "POST /v1/completions", "POST /completion", "POST /api/generate",
		"POST /api/embed", "POST /api/show", "POST /tokenize", "POST /v2/rerank", "POST /v1/audio/speech", "POST /any/v1/messages",
		"DELETE /v1/responses/resp_1", "GET /props", "GET /v1/models/org%2Fm",
	} {
		equal(t, route, ask(remote, route), passedOn)
	}
	prefixed := serve(t, Config{Backend: Backend{URL: strings.TrimSuffix(backend.URL, "/v1") + "/llm/v1"}}, onNetwork)
	equal(t, "below a prefix", []int{ask(prefixed, "POST /llm/api/pull"), ask(prefixed, "POST /llm/api/embed")},
		[]int{http.StatusForbidden, passedOn})
	for header, want := range map[string]int{
		"X-Forwarded-For: 127.0.0.1, 192.0.2.2": http.StatusForbidden, "X-Real-IP: 192.0.2.2": http.StatusForbidden,
		"Forwarded: proto=http;for=192.0.2.2": http.StatusForbidden,
		"X-Forwarded-For: 127.0.0.1, ::1":     passedOn, `Forwarded: for="[::1]:50000"`: passedOn,
	} {
		equal(t, header, ask(local, "POST /api/pull", strings.SplitN(header, ": ", 2)...), want)
	}
	equal(t, "a claim to be local", ask(remote, "POST /api/pull", "X-Forwarded-For", "127.0.0.1"), http.StatusForbidden)
}
