package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func detachEveryStream(t *testing.T) {
	before := manyRequests
	manyRequests = 0
	t.Cleanup(func() { manyRequests = before })
}

func TestADetachedStreamIsLikeAnyOther(t *testing.T) {
	detachEveryStream(t)
	long := strings.Repeat("word ", 40_000)
	var log, recording sink
	backend := replying(fake.Reply{Content: long + "\n" + leakedCall, Piece: len(long)})
	p := serve(t, Config{Backend: Backend{URL: serveBackend(t, backend)}, Log: zerolog.New(&log), Record: &recording})
	got := p.ask(streamed, "X-Request-Id", "turn-7")
	equal(t, "prose", strings.TrimSpace(got.Content), strings.TrimSpace(long))
	equal(t, "calls", got.Calls, []string{weatherCall})
	equal(t, "request id", got.header.Get("X-Request-Id"), "turn-7")
	p.eventually("its line in the log", func() bool { return strings.Contains(log.String(), `"status":200`) })
	p.eventually("its recording", func() bool { return strings.Contains(recording.String(), "turn-7") })

	conn := p.dial(streamed)
	all, _ := io.ReadAll(conn) // which ends only if the connection is closed
	contains(t, string(all), "Connection: close", "[DONE]\n\n\r\n0\r\n\r\n")
	for _, stop := range fake.Tour() {
		contains(t, p.do(http.MethodPost, stop.Path, with(stop.Body, "stream", "true")).raw, "get_weather")
	}
}

func TestDetachedStreamsAreNotMixedUpAmongHangUps(t *testing.T) {
	detachEveryStream(t)
	onEverySystem(t, testManyHangUps)
}

func TestAShutdownWaitsForADetachedStream(t *testing.T) {
	detachEveryStream(t)
	for want, finishes := range map[[2]string]bool{{"Hi there.", ""}: true, {"Hi", "shutting_down"}: false} {
		goOn := make(chan struct{})
		p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
			push(w, text("Hi"))
			select {
			case <-goOn:
				push(w, text(" there."), ending)
			case <-r.Context().Done():
			}
		}), Backend{})
		reply := p.open(http.MethodPost, "/v1/chat/completions", streamed)
		soFar := readUntil(t, reply, "Hi")
		ctx, endDrain := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- p.Shutdown(ctx) }()
		p.eventually("the listener to close", func() bool {
			conn, err := net.Dial("tcp", p.listener.Addr().String())
			return err != nil || conn.Close() != nil
		})
		if finishes {
			close(goOn)
		} else {
			endDrain()
		}
		got := reply.finish(t, soFar)
		equal(t, "reply", [2]string{got.Content, got.Error}, want)
		equal(t, "drained", await(t, "the shutdown", stopped) == nil, finishes)
		endDrain()
	}
}
