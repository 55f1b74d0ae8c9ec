package proxy

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// budget is a limit that is refused, not waited for.
type budget struct {
	used  atomic.Int64
	limit int64
}

func (b *budget) take(amount int64) bool {
	if b.used.Add(amount) > b.limit {
		b.give(amount)
		return false
	}
	return true
}

func (b *budget) give(amount int64) { b.used.Add(-amount) }

// admit checks the key and the limits, and only then reads the body.
func (x *exchange) admit() error {
	if err := x.checkKey(); err != nil {
		return err
	}
	if err := x.takePlace(); err != nil {
		return err
	}
	return x.readBody()
}

// takePlace counts the request among the open ones.
func (x *exchange) takePlace() error {
	x.admitted = x.server.requests.take(1)
	if !x.admitted {
		return x.overloaded("%d requests are open, which is the limit", x.server.requests.limit)
	}
	return nil
}

// reserve makes the request's share of the budget for bodies at least size.
func (x *exchange) reserve(size int) error {
	more := max(int64(size)-x.reserved, 0)
	if more > 0 && !x.server.bodyBytes.take(more) {
		return x.overloaded("the open requests would take more than the limit of %d bytes", x.server.bodyBytes.limit)
	}
	x.reserved += more
	return nil
}

// release gives back the request's share of the limits.
func (x *exchange) release() {
	x.server.bodyBytes.give(x.reserved)
	if x.admitted {
		x.server.requests.give(1)
	}
	x.reserved, x.admitted = 0, false
}

func (x *exchange) overloaded(format string, limit int64) error {
	busy := chat.Errorf(http.StatusServiceUnavailable, "overloaded", "toolhoist is busy: "+format, limit)
	busy.Header = chat.Header{{Name: "Retry-After", Value: "1"}}
	return busy
}

// maxBody is the size of the largest request that could ever be admitted.
func (s *Server) maxBody() int { return int(min(completions.MaxBody, s.bodyBytes.limit)) }

// oversized is the header with which skipOversized tells the handler what it did.
const oversized = "Toolhoist-Oversized"

// skipOversized keeps fasthttp from asking for, or waiting for, the start of a body that is going to be refused.
func (s *Server) skipOversized(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if header.ContentLength() > s.maxBody() {
		header.SetContentLength(0)
		header.SetConnectionClose()
		header.Del("Expect")
		header.Set(oversized, "true")
	}
	return fasthttp.RequestConfig{}
}

func (x *exchange) tooLarge() error {
	return chat.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
		"the request is larger than the limit of %d bytes", x.server.maxBody())
}

func (x *exchange) readBody() error {
	if x.header.Get(oversized) != "" {
		return x.tooLarge()
	}
	return x.readFrom(x.http.RequestBodyStream(), x.http.Request.Header.ContentLength())
}

// readFrom reads a body whose length is negative if it is not known.
func (x *exchange) readFrom(source io.Reader, length int) error {
	for source != nil && len(x.body) != length {
		if len(x.body) == cap(x.body) {
			if err := x.growBody(length); err != nil {
				return err
			}
		}
		n, err := source.Read(x.body[len(x.body):cap(x.body)])
		x.body = x.body[:len(x.body)+n]
		switch {
		case len(x.body) > x.server.maxBody():
			return x.tooLarge()
		case errors.Is(err, io.EOF) && len(x.body) >= length:
			return nil
		case err != nil:
			return chat.BadRequest("the request body did not arrive whole")
		}
	}
	return nil
}

// growBody takes room from the budget: all of it for a body of known length, and otherwise twice as much each time.
func (x *exchange) growBody(length int) error {
	size := length
	if length < 0 {
		size = min(max(2*len(x.body), 4<<10), x.server.maxBody())
	}
	if err := x.reserve(size); err != nil {
		return err
	}
	x.body = slices.Grow(x.body, size+1-len(x.body)) // the spare byte shows a body that goes past the limit
	return nil
}
