package route

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
)

const (
	defaultPatience = 5 * time.Second // for a probe of a model that has no limit on its first token
	probeTimeout    = 2 * time.Minute
)

// Health knows whether a backend is dead or full, so that callers need not each wait to find out. One caller's failure may be the
// fault of that request, so it is only a reason to probe: the backend is dead while the proxy's own request fails too.
// It is safe for concurrent use.
type Health struct {
	server backend.Server
	pause  time.Duration
	log    zerolog.Logger

	ctx      context.Context
	stop     context.CancelFunc
	watching sync.Mutex // held by the one goroutine that probes
	polling  sync.Once

	failing, absent atomic.Bool  // as the probes and the polls have found
	slots, open     atomic.Int64 // what the server says that it takes at once, and the turns that are there now
}

// NewHealth returns the health of a server that counts as alive. Two probes of it are at least pause apart. It must be closed.
func NewHealth(server backend.Server, pause time.Duration, log zerolog.Logger) *Health {
	h := &Health{server: server, pause: pause, log: log}
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h
}

// Close ends the probing.
func (h *Health) Close() { h.stop() }

// Dead reports whether the backend is to be skipped.
func (h *Health) Dead() bool { return h.failing.Load() || h.absent.Load() }

// Poll keeps asking in the background whether the server is there, so that no caller has to find that it is not. Whenever the
// server comes up, it also asks for the number of its slots. Later calls do nothing.
func (h *Health) Poll() {
	h.polling.Do(func() {
		go func() {
			for knowsSlots := false; h.ctx.Err() == nil; h.rest() {
				knowsSlots = h.pollOnce(knowsSlots)
			}
		}()
	})
}

func (h *Health) pollOnce(knewSlots bool) (knowsSlots bool) {
	ctx, cancel := context.WithTimeout(h.ctx, defaultPatience)
	defer cancel()
	isUp := h.server.IsUp(ctx)
	h.note(&h.absent, !isUp)
	if !isUp || knewSlots {
		return isUp
	}
	slots, answered := h.server.Slots(ctx)
	h.slots.Store(int64(slots))
	return answered
}

func (h *Health) rest() {
	select {
	case <-h.ctx.Done():
	case <-time.After(h.pause):
	}
}

// Suspect takes a request that failed, and probes its model in the background until that answers. patience is how long a
// probe may take before the backend counts as dead.
func (h *Health) Suspect(r *chat.Request, patience time.Duration) {
	if !h.watching.TryLock() {
		return
	}
	sample := &chat.Request{Model: strings.Clone(r.Model)}
	if r.Native != nil && r.Native.Messages != "" { // a client of Ollama's API
		sample.Native = &chat.Native{}
	}
	go func() {
		defer h.watching.Unlock()
		for alive := false; !alive && h.ctx.Err() == nil; {
			alive = h.probe(sample, cmp.Or(patience, defaultPatience))
			h.note(&h.failing, !alive)
			h.rest()
		}
	}()
}

// probe waits on past patience, so that a server which was only busy is used again as soon as it is free.
func (h *Health) probe(sample *chat.Request, patience time.Duration) (alive bool) {
	ctx, cancel := context.WithTimeout(h.ctx, probeTimeout)
	defer cancel()
	result := make(chan bool, 1)
	go func() {
		defer close(result)
		_ = guard.Run(&h.log, func() error { result <- h.server.Responds(ctx, sample); return nil }) // it has logged the failure
	}()
	select {
	case alive = <-result:
		return alive
	case <-time.After(patience):
		h.note(&h.failing, true)
		return <-result
	}
}

func (h *Health) note(fault *atomic.Bool, isPresent bool) {
	if h.ctx.Err() != nil {
		return
	}
	wasDead := h.Dead()
	fault.Store(isPresent)
	switch isDead := h.Dead(); {
	case wasDead && !isDead:
		h.log.Info().Msg("the backend answers again")
	case isDead && !wasDead:
		h.log.Warn().Msg("skipping the backend until it answers again")
	}
}
