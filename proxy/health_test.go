package proxy

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// answeringWith is a backend that gives one status for its list of models and another for a chat request.
func answeringWith(listing, chatting int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(listing)
		} else {
			w.WriteHeader(chatting)
		}
	})
}

func TestReadinessTellsWhatCanBeAnswered(t *testing.T) {
	up, down := serveBackend(t, answeringWith(200, 400)), serveBackend(t, answeringWith(503, 503))
	refusing, listingToAll := serveBackend(t, answeringWith(401, 401)), serveBackend(t, answeringWith(200, 401))
	notListing := serveBackend(t, answeringWith(403, 400))
	two := func(a, b Backend) Config { return Config{Models: map[string]Backend{"a": a, "b": b}} }
	for name, c := range map[string]struct {
		config Config
		status int
		want   string
	}{
		"one model of two":  {two(Backend{URL: up}, Backend{URL: down}), 200, `{"status":"degraded","down":["b"]}`},
		"both models":       {two(Backend{URL: down}, Backend{URL: down}), 503, `{"status":"backend_down","down":["a","b"]}`},
		"one replica":       {two(Backend{URL: up}, Backend{URL: down + "," + up}), 200, `{"status":"ok","replica_down":["b"]}`},
		"our key":           {Config{Backend: Backend{URL: refusing, Key: "k"}}, 503, `{"status":"key_refused"}`},
		"our key, for chat": {Config{Backend: Backend{URL: listingToAll, Key: "k"}}, 503, `{"status":"key_refused"}`},
		"only for the list": {Config{Backend: Backend{URL: notListing, Key: "k"}}, 200, `{"status":"ok"}`},
		"the clients' keys": {Config{Backend: Backend{URL: refusing}}, 200, `{"status":"ok"}`},
		"one model's key": {
			two(Backend{URL: up, Key: "k"}, Backend{URL: refusing, Key: "k"}),
			200, `{"status":"degraded","down":["b"],"key_refused":["b"]}`,
		},
	} {
		got := serve(t, c.config).do(http.MethodGet, "/readyz", "")
		equal(t, name, []any{got.status, strings.TrimSpace(got.raw)}, []any{c.status, c.want})
	}
}

func TestTheEndOfADrainIsAnErrorThatClientsRead(t *testing.T) {
	onEverySystem(t, func(t *testing.T, system func(*running)) {
		var log sink
		backend := newLingering()
		config := Config{Backend: Backend{URL: serveBackend(t, backend), Translate: translateAlways}, Log: zerolog.New(&log)}
		p := serve(t, config, system)
		var streams []opened
		for _, stop := range fake.Tour() {
			body := with(stop.Body, "stream", "true", "input", `"Stall"`, "messages", `[{"role":"user","content":"Stall"}]`)
			streams = append(streams, p.open(http.MethodPost, stop.Path, body))
			readUntil(t, streams[len(streams)-1], "Well")
		}
		c := p.socket()
		c.stall()
		unstreamed := p.dial(with(question, "messages.0.content", `"Stall"`))
		open := int64(len(streams) + 2)
		p.eventually("every request", func() bool { return p.requests.used.Load() == open })

		now, cancel := context.WithCancel(context.Background())
		cancel()
		if p.Shutdown(now) == nil {
			t.Error("Shutdown did not say that it ended requests")
		}
		for _, stream := range streams {
			readUntil(t, stream, "toolhoist is stopping")
		}
		contains(t, readUntil(t, unstreamed, "shutting_down"), "HTTP/1.1 503", "Retry-After: 1")
		equal(t, "on the socket", c.next("failed").Get("response.error.code").Exists(), true)
		_, _, err := c.Read(c.ctx)
		equal(t, "its close", websocket.CloseStatus(err), websocket.StatusGoingAway)
		p.eventually("the log", func() bool { return int64(strings.Count(log.String(), `"error":"shutting_down"`)) == open })
		lacks(t, log.String(), `"status":499`)
	})
}

func TestAFallbackSetsNoCookie(t *testing.T) {
	setting := func(status int) http.Handler {
		return chatOnly(func(w http.ResponseWriter, _ *http.Request, body gjson.Result) {
			w.Header().Add("Set-Cookie", "session=1")
			w.Header().Add("Set-Cookie", "other=2")
			fake.Reply{Status: status, Content: "{}"}.Send(w, body)
		})
	}
	bothWays(t, question, func(t *testing.T, body string) {
		for _, status := range []int{0, http.StatusBadRequest} {
			p := withSpare(t, dying(), Backend{}, setting(status))
			equal(t, "as a fallback", len(p.ask(body).header["Set-Cookie"]), 0)
			equal(t, "under its own name", len(p.ask(with(body, "model", `"spare"`)).header["Set-Cookie"]), 2)
		}
	})
}
