package proxy

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"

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

// admit checks the site, the key and the limits, and only then reads the body.
func (x *exchange) admit() error {
	if x.refusal != nil {
		return x.refusal
	}
	if err := x.checkKey(); err != nil {
		return err
	}
	if err := x.countAsOpen(); err != nil {
		return err
	}
	if err := x.readBody(); err != nil {
		return err
	}
	return x.keepToKeysModels()
}

// countAsOpen refuses the request if too many are open, or if its key has had its share. A socket's handshake is not the
// key's request, since each response on it is.
func (x *exchange) countAsOpen() error {
	x.admitted = x.server.requests.take(1)
	if !x.admitted {
		return overloaded("%d requests are open, which is the limit", x.server.requests.limit)
	}
	if x.keyName() == "" || x.opensSocket {
		return nil
	}
	err := x.key.Begin()
	x.countsForKey = err == nil
	return err
}

// releaseKey comes before the client hears the end of a reply, since it may then ask again at once.
func (x *exchange) releaseKey() {
	if x.countsForKey {
		x.key.End()
	}
	x.countsForKey = false
}

// release gives back the request's share of the limits.
func (x *exchange) release() {
	x.memory.release()
	x.releaseKey()
	if x.admitted {
		x.server.requests.give(1)
	}
	x.admitted = false
}

func overloaded(format string, limit int64) error {
	busy := chat.Errorf(http.StatusServiceUnavailable, chat.CodeOverloaded, "toolhoist is busy: "+format, limit)
	busy.Header = chat.Header{{Name: "Retry-After", Value: "1"}}
	return busy
}

// maxBody is the size of the largest request that could ever be admitted.
func (s *Server) maxBody() int { return int(min(completions.MaxBody, s.memory.limit)) }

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
	source := x.http.RequestBodyStream()
	if source == nil {
		return nil
	}
	return x.readFrom(steadyUpload{source, x}, x.http.Request.Header.ContentLength())
}

// readFrom reads a body whose length is negative if it is not known.
func (x *exchange) readFrom(source io.Reader, length int) error {
	for len(x.body) != length {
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
		case errors.Is(err, os.ErrDeadlineExceeded):
			return chat.Errorf(http.StatusRequestTimeout, "request_timeout", "the request took too long to arrive")
		case err != nil:
			return chat.BadRequest("the request body did not arrive whole")
		}
	}
	return nil
}

// firstBuffer is the most memory that a body gets before any of it has come.
const firstBuffer = 64 << 10

// growBody takes memory from the budget in step with what has arrived, so that announcing a body costs the others nothing. A
// body of 4 MiB gets 64 KiB, then 512 KiB, then all.
func (x *exchange) growBody(length int) error {
	size := length
	for size > max(8*len(x.body), firstBuffer) {
		size = (size + 7) / 8
	}
	if length < 0 {
		size = min(max(2*len(x.body), 4<<10), x.server.maxBody())
	}
	if err := x.memory.reserve(size); err != nil {
		return err
	}
	x.body = append(make([]byte, 0, size+1), x.body...) // the spare byte shows a body that goes past the limit
	return nil
}

// steadyUpload gives up on a large body that has stopped coming, since it holds a part of the budget.
type steadyUpload struct {
	io.Reader
	x *exchange
}

func (u steadyUpload) Read(p []byte) (int, error) {
	if x := u.x; cap(x.body) > firstBuffer+1 {
		left := min(x.server.uploadPause, readTimeout-time.Since(x.began))
		_ = x.conn.SetReadDeadline(time.Now().Add(left)) // fails only on a closed connection, which the read reports
	}
	return u.Reader.Read(p)
}
