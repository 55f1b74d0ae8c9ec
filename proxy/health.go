package proxy

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	readyTimeout = 2 * time.Second
	// readyLifetime keeps this route, which needs no key, from being a way to load the backends.
	readyLifetime = 250 * time.Millisecond
)

// answerOwnRoute answers the routes about the proxy itself, and reports whether path is one.
func (s *Server) answerOwnRoute(ctx *fasthttp.RequestCtx, path string) bool {
	if !ctx.IsGet() && !ctx.IsHead() {
		return false
	}
	switch path {
	case "/healthz":
		writeStatus(ctx, status{Status: statusOK})
	case "/readyz":
		s.answerReady(ctx)
	case "/metrics":
		ctx.SetContentType("text/plain; version=0.0.4; charset=utf-8")
		s.metrics.write(ctx)
	default:
		return false
	}
	return true
}

// The statuses of /healthz and /readyz. The first two are answered with 200.
const (
	statusOK         = "ok"
	statusDegraded   = "degraded" // some models cannot be answered, and others can
	statusDown       = "backend_down"
	statusKeyRefused = "key_refused" // by a single backend
	statusDraining   = "draining"
)

// status is the body of /healthz and /readyz. Its lists hold the names of models.
type status struct {
	Status      string   `json:"status"`
	Down        []string `json:"down,omitempty"`
	ReplicaDown []string `json:"replica_down,omitempty"` // while another is up
	KeyRefused  []string `json:"key_refused,omitempty"`
}

func writeStatus(ctx *fasthttp.RequestCtx, answer status) {
	ctx.SetContentType("application/json")
	if answer.Status != statusOK && answer.Status != statusDegraded {
		ctx.SetStatusCode(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(ctx).Encode(answer) // writes to memory
}

// readiness is the last answer of /readyz. Requests that come during a check wait for that one.
type readiness struct {
	mu      sync.Mutex
	checked time.Time
	answer  status
}

func (s *Server) answerReady(ctx *fasthttp.RequestCtx) {
	if s.draining.Load() {
		writeStatus(ctx, status{Status: statusDraining})
		return
	}
	s.ready.mu.Lock()
	defer s.ready.mu.Unlock()
	if time.Since(s.ready.checked) > readyLifetime {
		current := s.live.acquire()
		defer current.release()
		s.ready.answer, s.ready.checked = current.checkBackends(), time.Now()
	}
	writeStatus(ctx, s.ready.answer)
}
