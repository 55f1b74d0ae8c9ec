package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
	"github.com/toolhoist/toolhoist/internal/inspect"
	"github.com/toolhoist/toolhoist/internal/keys"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/tracing"
)

// statusHungUp is nginx's code for a client that left. It is only logged and counted.
const statusHungUp = 499

var errStopping = &chat.Error{
	Status: http.StatusServiceUnavailable, Code: "shutting_down", Header: chat.Header{{Name: "Retry-After", Value: "1"}},
	Message: "toolhoist is stopping, and the reply was not complete in time: ask again",
}

// exchange is one request to a backend's route, from its admission to the end of its reply.
type exchange struct {
	server  *Server
	routing *routing             // as it was when the request began; nil once a handshake has become a socket
	http    *fasthttp.RequestCtx // nil once a stream has been detached
	conn    *clientConn
	began   time.Time

	ctx    context.Context // ends when the client hangs up; nil until the request is admitted
	header chat.Header     // without the proxy's own key, once that has been checked; and so is query
	query  string
	body   []byte
	key    *keys.Key // the caller's; nil if none is needed

	site    site
	refusal error // if the site may use no route

	opensSocket  bool
	admitted     bool
	countsForKey bool
	memory       share
	streaming    bool         // a streamedBody will end the exchange
	protocol     api.Protocol // nil on a route that passes through
	side         *sideRoute
	request      *chat.Request
	failure      *chat.Error
	answered     bool          // text or a call has gone out
	delay        time.Duration // from the backend's first word to the client's
	firstOutput  time.Duration // from the request's arrival
	calls        int
	tools        []string               // the offered ones that were called
	asked        atomic.Pointer[string] // see observer

	id, backendsID string        // see requestID
	trace          *record.Trace // nil unless the request is recorded or inspected
	inspected      *inspect.Entry
	span           *tracing.Turn // nil unless spans are exported
}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	path := pathOf(ctx)
	from, refusal := s.access.check(ctx)
	if s.answerInspector(ctx, path, from) {
		return
	}
	if refusal == nil && s.answerOwnRoute(ctx, path) {
		s.access.allowReading(ctx, from)
		return
	}
	x := &exchange{server: s, routing: s.live.acquire(), http: ctx, conn: ctx.Conn().(*clientConn), began: ctx.Time()}
	x.site, x.refusal, x.memory.budget = from, refusal, &s.memory
	x.opensSocket = opensSocket(ctx, path)
	if ctx.IsPost() || x.opensSocket {
		x.protocol = s.routes.protocolOf(path)
	}
	x.side = s.routes.sideRouteOf(&ctx.Request.Header, path)
	if err := guard.Run(&s.log, x.run); err != nil {
		x.fail(err)
		writeError(ctx, x.errorProtocol(), x.failure)
	}
	x.echoRequestID()
	s.access.allowReading(ctx, from)
	switch {
	case !x.streaming:
		x.end()
	case !ctx.Request.Header.IsHTTP11():
		x.streamUnchunked()
	case x.request != nil && s.requests.used.Load() > manyRequests:
		x.detach()
	}
}

// pathOf returns a request's path, unescaped and cleaned, without a final slash. It is valid until the request ends.
func pathOf(ctx *fasthttp.RequestCtx) string {
	return chat.View(bytes.TrimSuffix(ctx.Path(), []byte("/")))
}

func (x *exchange) run() error {
	x.header, x.query = upstream.EndToEnd(x.http.Request.Header.All()), string(x.http.URI().QueryString())
	if err := x.admit(); err != nil {
		x.conn.unread.Store(true)
		x.http.SetConnectionClose()
		return err
	}
	isPreflight := x.isPreflight()
	if x.site != foreignSite { // the proxy has let the page in, and Ollama would refuse one that it does not know
		x.header = x.header.Without(func(name string) bool { return name == "Origin" })
	}
	if x.opensSocket {
		return x.serveSocket()
	}
	x.ctx = x.conn.ctx
	x.conn.watch()
	switch {
	case isPreflight:
		return x.answerPreflight()
	case x.side != nil && x.side.Answers(x.body):
		return x.answerSideRoute()
	case x.protocol != nil:
		return x.serveChat()
	}
	return x.passThrough()
}

// incoming is the request as a protocol reads it.
func (x *exchange) incoming() api.Incoming {
	return api.Incoming{Body: x.body, Header: x.header, Path: pathOf(x.http), Query: x.query, Key: x.keyName(), Memory: &x.memory}
}

// fail notes why the exchange failed. Every fault of a request or a backend is a *chat.Error, so any other error is the
// end of a drain or the client's leaving if that has happened, and otherwise the proxy's own.
func (x *exchange) fail(err error) {
	failure, isExplained := errors.AsType[*chat.Error](err)
	switch {
	case isExplained:
		x.failure = failure
	case x.conn.isInterrupted():
		x.failure = errStopping
	case x.conn.ctx.Err() != nil:
		x.failure = chat.Errorf(statusHungUp, "client_hung_up", "the client hung up or stopped reading")
	default:
		x.server.log.Error().Err(err).Str("request_id", x.requestID()).Msg("a request failed on an unexpected error")
		x.failure = chat.Errorf(http.StatusInternalServerError, "internal_error", "toolhoist failed on this request; see its log")
	}
}

// errorProtocol is the protocol whose shape an error must have, or nil.
func (x *exchange) errorProtocol() api.Protocol {
	if x.side != nil {
		return x.side.protocol
	}
	return x.protocol
}

// status is that of the reply, or of the error that broke a stream.
func (x *exchange) status() int {
	if x.failure != nil {
		return x.failure.Status
	}
	if x.http == nil {
		return http.StatusOK
	}
	return x.http.Response.StatusCode()
}

func (x *exchange) end() {
	if x.ctx != nil {
		x.conn.unwatch()
	}
	x.release()
	x.observe()
	if x.routing != nil {
		x.routing.release()
	}
}

// writeError answers in the protocol's shape, or in OpenAI's if there is none.
func writeError(ctx *fasthttp.RequestCtx, protocol api.Protocol, failure *chat.Error) {
	if protocol == nil {
		protocol = completions.Protocol{}
	}
	ctx.SetContentType("application/json")
	copyHeader(ctx, failure.Header)
	ctx.SetStatusCode(failure.Status)
	ctx.Response.SetBodyRaw(protocol.ErrorBody(failure))
}

func copyHeader(ctx *fasthttp.RequestCtx, header chat.Header) {
	for _, field := range header {
		ctx.Response.Header.Add(field.Name, field.Value)
	}
}

// streamedBody is a response body that is written piece by piece on the connection's own goroutine.
type streamedBody struct {
	x       *exchange
	write   func(io.Writer) error
	release func()
}

// stream hands the rest of the exchange to write. release runs whether or not write does.
func (x *exchange) stream(write func(io.Writer) error, release func()) {
	x.streaming = true
	x.http.SetBodyStream(&streamedBody{x, write, release}, -1)
}

func (b *streamedBody) SupportsBodyWriteTo() bool { return true }
func (b *streamedBody) Read([]byte) (int, error)  { return 0, errors.ErrUnsupported }

// WriteTo's error makes fasthttp close the connection without the last chunk, which the client can tell.
func (b *streamedBody) WriteTo(w io.Writer) (int64, error) {
	err := b.write(w)
	b.x.releaseKey()
	if err != nil {
		b.x.fail(err)
	}
	return 0, err
}

func (b *streamedBody) Close() error {
	if b.release != nil {
		b.release()
		b.release = nil
		b.x.end()
	}
	return nil
}
