// Package proxy is toolhoist's server: an OpenAI-compatible reverse proxy that turns the tool calls in a model's text
// into structured tool_calls.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/inspect"
	"github.com/toolhoist/toolhoist/internal/keys"
	"github.com/toolhoist/toolhoist/internal/tracing"
)

const (
	headerLimit = 16 << 10
	readTimeout = 2 * time.Minute // for a whole request
	idleTimeout = 2 * time.Minute // longer than balancers keep a connection, so that it is they who close it
)

// Server is a proxy. Make one with New.
type Server struct {
	live    liveRouting
	routes  routeTable
	store   *responses.Store
	http    *fasthttp.Server
	log     zerolog.Logger
	metrics *instruments
	ready   readiness
	keys    atomic.Pointer[keys.Set] // nil if none is needed
	access  *access

	inspector *inspect.Inspector // nil unless it is on
	recorder  *recorder
	tracer    *tracing.Tracer // nil unless spans are exported

	requests, memory budget
	drainDelay       time.Duration
	draining         atomic.Bool
	conns            connSet
	detached         atomic.Int64 // open streams that fasthttp does not know of
	// writeTimeout is how long a client may leave its reply unread, and keepAlive how long a stream may be quiet.
	writeTimeout, keepAlive time.Duration
	// uploadPause is how long a large body may stall.
	uploadPause time.Duration
}

// New checks a configuration and returns its server. It opens the store, and makes no connection to a backend.
func New(config Config) (*Server, error) {
	built, err := buildRouting(&config, nil)
	if err != nil {
		return nil, err
	}
	callers, err := buildKeys(&config, nil)
	if err != nil {
		return nil, err
	}
	s := &Server{
		log: config.Log, drainDelay: config.DrainDelay,
		writeTimeout: time.Minute, keepAlive: 2 * time.Second, uploadPause: 15 * time.Second,
	}
	s.tracer = tracing.New(config.Traces, config.TraceContent)
	s.keys.Store(callers)
	s.access, err = newAccess(&config, s.needsKey)
	if err != nil {
		return nil, err
	}
	built.retain()
	s.live.current = built
	s.requests.limit = int64(cmp.Or(config.MaxRequests, 4096))
	s.memory.limit = cmp.Or(config.MaxRequestBytes, 512<<20)
	if s.requests.limit < 0 || s.memory.limit < 0 {
		return nil, errors.New("the limits on open requests cannot be negative")
	}
	if s.store, err = openStore(&config); err != nil {
		return nil, err
	}
	s.routes = newRouteTable(protocols(s.store))
	s.metrics = newInstruments(&s.requests)
	s.metrics.set.NewGauge("toolhoist_stored_bytes", func() float64 { return float64(s.store.Size()) })
	s.recorder = newRecorder(&s.log, s.metrics.set.NewCounter("toolhoist_recordings_lost_total"))
	if config.Inspect {
		s.inspector = inspect.New()
	}
	s.http = &fasthttp.Server{
		Handler:                      s.handle,
		ErrorHandler:                 s.handleUnreadable,
		HeaderReceived:               s.skipOversized,
		Logger:                       quiet{},
		Concurrency:                  4*int(s.requests.limit) + 1024, // connections, idle ones included
		ReadBufferSize:               headerLimit,
		WriteBufferSize:              2 << 10,
		ReadTimeout:                  readTimeout,
		IdleTimeout:                  idleTimeout,
		MaxRequestBodySize:           1,    // with streaming, only how much fasthttp copies beforehand
		StreamRequestBody:            true, // so that a body is admitted before it is read
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		CloseOnShutdown:              true,
		SecureErrorLogMessage:        true,
	}
	return s, nil
}

// Serve answers requests until Shutdown, and then returns nil. For HTTPS, give it a TLS listener.
func (s *Server) Serve(listener net.Listener) error {
	watched := watchedListener{listener, s, newHangUpPoller()}
	if !s.conns.listenOn(watched) {
		watched.stop()
		return nil
	}
	s.live.start()
	return s.http.Serve(watched)
}

// Shutdown stops accepting requests and waits for the open ones. When ctx ends first, it ends them with an error, gives
// that a second to go out, and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.draining.Store(true)
	select {
	case <-time.After(s.drainDelay):
	case <-ctx.Done():
	}
	err := s.drain(ctx)
	s.conns.closeAll()
	s.recorder.stop()
	s.store.Close()
	s.live.stop()
	return err
}

// farewellTime is how long the clients whose requests a drain has ended may take to read that.
const farewellTime = time.Second

// drain returns once every connection has closed, or a little after ctx has ended.
func (s *Server) drain(ctx context.Context) error {
	waiting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	drained := make(chan error, 1)
	go func() { drained <- s.awaitConnections(waiting) }()
	select {
	case err := <-drained:
		return err
	case <-ctx.Done():
	}
	wasBusy := s.requests.used.Load() > 0
	if wasBusy {
		s.conns.interruptAll()
		defer time.AfterFunc(farewellTime, giveUp).Stop()
	} else {
		giveUp()
	}
	if err := <-drained; err == nil && !wasBusy {
		return nil
	}
	return ctx.Err()
}

// awaitConnections stops accepting, and waits for fasthttp's connections and then for those that were detached from it.
func (s *Server) awaitConnections(ctx context.Context) error {
	if err := s.http.ShutdownWithContext(ctx); err != nil {
		return err
	}
	for s.detached.Load() > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// handleUnreadable answers a request that fasthttp could not parse.
func (s *Server) handleUnreadable(ctx *fasthttp.RequestCtx, err error) {
	failure := chat.BadRequest("the request is not valid HTTP/1.1")
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		failure = chat.Errorf(http.StatusRequestHeaderFieldsTooLarge, "headers_too_large",
			"the request's headers are longer than %d KiB", headerLimit>>10)
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		failure = chat.Errorf(http.StatusRequestTimeout, "request_timeout", "the request took too long to arrive")
	}
	ctx.Conn().(*clientConn).unread.Store(true)
	writeError(ctx, nil, failure)
}

// quiet discards fasthttp's own log, which repeats what clients sent.
type quiet struct{}

func (quiet) Printf(string, ...any) {}
