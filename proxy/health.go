package proxy

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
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
		writeStatus(ctx, true, status{Status: "ok"})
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

// status is the body of /healthz and /readyz.
type status struct {
	Status string   `json:"status"`
	Down   []string `json:"down,omitempty"` // models
}

func writeStatus(ctx *fasthttp.RequestCtx, good bool, answer status) {
	ctx.SetContentType("application/json")
	if !good {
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
		writeStatus(ctx, false, status{Status: "draining"})
		return
	}
	s.ready.mu.Lock()
	defer s.ready.mu.Unlock()
	if time.Since(s.ready.checked) > readyLifetime {
		s.ready.answer, s.ready.checked = s.checkBackends(), time.Now()
	}
	writeStatus(ctx, s.ready.answer.Status == "ok", s.ready.answer)
}

// checkBackends counts any answer under 500 as up: a backend that wants a client's key is still there.
func (s *Server) checkBackends() status {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	current := s.live.acquire()
	defer current.release()
	var (
		checks sync.WaitGroup
		mu     sync.Mutex
	)
	var down []string
	for name, b := range current.backends {
		checks.Go(func() {
			code, _, err := b.client.Server(nil).Fetch(ctx, b.client.URL.API+"/models", nil)
			if err == nil && code < http.StatusInternalServerError {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			down = append(down, name)
		})
	}
	checks.Wait()
	answer := status{Status: "ok"}
	if !current.ready(down) {
		answer.Status = "backend_down"
	}
	if current.routes != nil {
		answer.Down = slices.Sorted(slices.Values(down))
	}
	return answer
}
