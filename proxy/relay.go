package proxy

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/stage"
)

// maxUnflushed is how much of a stream may gather before it is written although the backend has more.
const maxUnflushed = 32 << 10

// relayChat runs a chat request through the chain, and writes the events as a stream or as one body.
func (x *exchange) relayChat() (err error) {
	if encoding := x.header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return chat.Errorf(http.StatusUnsupportedMediaType, "invalid_request", "a chat request cannot be compressed")
	}
	if x.request, err = completions.ParseRequest(x.body); err != nil {
		return err
	}
	// The reply has to be readable here, and `curl -d` calls its JSON a form.
	x.header = x.header.Without(func(name string) bool { return name == "Accept-Encoding" || name == "Content-Type" })
	x.header = append(x.header, chat.HeaderField{Name: "Content-Type", Value: "application/json"})
	x.request.Header, x.request.Query = x.header, string(x.http.URI().QueryString())

	stream, err := x.server.chains.entry.Complete(x.ctx, x.request)
	if err != nil {
		return err
	}
	if x.request.Stream {
		copyHeader(x.http, stream.Header())
		x.http.SetContentType("text/event-stream")
		x.http.Response.Header.Set("Cache-Control", "no-cache")
		x.http.Response.Header.Set("X-Accel-Buffering", "no") // nginx would hold the tokens back
		x.stream(func(w io.Writer) error { return x.writeEvents(w, stream) }, stream.Close)
		return nil
	}
	defer stream.Close()
	var reply completions.Folded
	if err := stream.Play(func(e *chat.Event) error { x.note(e); return reply.Add(e) }); err != nil {
		return err
	}
	copyHeader(x.http, stream.Header())
	x.http.SetContentType("application/json")
	x.http.Response.SetBodyRaw(reply.JSON(x.request.Report))
	return nil
}

// note keeps account of an event that is going to the client.
func (x *exchange) note(e *chat.Event) {
	if e.Kind != chat.Text && e.Kind != chat.Call {
		return
	}
	report := x.request.Report
	if !x.answered && !report.FirstHeard.IsZero() {
		x.delay = time.Since(report.FirstHeard)
	}
	if x.answered = true; e.Kind == chat.Call {
		report.Deliver(e.Choice, e.Call)
	}
}

func (x *exchange) writeEvents(w io.Writer, stream chat.Stream) error {
	line := keptAlive(w, x.server.keepAlive)
	defer line.stop()
	encoder := completions.NewStreamEncoder(x.request)
	err := stage.Guard(&x.server.log, func() error {
		return stream.Play(func(e *chat.Event) error {
			x.note(e)
			if encoder.Add(e); e.Kind == chat.Flush || encoder.Buffered() > maxUnflushed {
				return encoder.Flush(line)
			}
			return nil
		})
	})
	if err == nil {
		encoder.Done()
	} else {
		if x.fail(err); x.failure.Status == statusHungUp {
			return err
		}
		encoder.Fail(x.failure)
	}
	return encoder.Flush(line)
}

// liveLine writes a comment whenever a stream has been quiet, so that no client or balancer takes it for dead.
type liveLine struct {
	mu      sync.Mutex
	w       io.Writer // nil once stopped
	timer   *time.Timer
	written bool // since the timer last fired
}

func keptAlive(w io.Writer, interval time.Duration) *liveLine {
	l := &liveLine{w: w}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(interval, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.w == nil {
			return
		}
		if !l.written {
			_, _ = io.WriteString(l.w, ": keep-alive\n\n") // the next event's write fails too, and reports it
		}
		l.written = false
		l.timer.Reset(interval)
	})
	return l
}

func (l *liveLine) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written = true
	return l.w.Write(p)
}

func (l *liveLine) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.w = nil
	l.timer.Stop()
}
