package backend

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
)

const (
	lifetime       = 5 * time.Minute  // of what a probe or a refusal can show again at no cost to a caller
	longLife       = 24 * time.Hour   // of what only a forced token can show
	shortLife      = time.Minute      // of a model's entry whose probe failed although its requests succeed
	patience       = time.Second      // the longest that a request waits for a probe
	samplePatience = 20 * time.Second // and that a model's first stream waits for it to answer a sample
	probeTimeout   = 5 * time.Second
	loadTimeout    = 2 * time.Minute // for a probe that makes Ollama load the model
	maxModels      = 1024
	maxProbes      = 32 // running at once
	maxAtStart     = 8  // models
)

var seed = maphash.MakeSeed()

// Profiles is what is known of one server. Its methods are safe for concurrent use.
type Profiles struct {
	server func(chat.Header) Server
	log    zerolog.Logger
	now    func() time.Time

	ctx     context.Context // of the probes, which outlive the request that started them
	stop    context.CancelFunc
	slots   chan struct{}
	asking  singleflight.Group
	mu      sync.Mutex
	kind    Kind // empty until the server has answered
	expires time.Time
	models  map[uint64]*Model // by a hash of the name, which is the client's to choose and may be huge
}

// NewProfiles returns an empty store for the server that the function gives access to, under a caller's headers.
func NewProfiles(server func(chat.Header) Server, log zerolog.Logger) *Profiles {
	b := &Profiles{log: log, now: time.Now, slots: make(chan struct{}, maxProbes), models: map[uint64]*Model{}}
	b.server = func(header chat.Header) Server {
		s := server(header)
		s.kind = func() Kind { return b.Kind(header) }
		return s
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

// Close ends the probes that are running.
func (b *Profiles) Close() { b.stop() }

// Server returns the backend as something to ask.
func (b *Profiles) Server(header chat.Header) Server { return b.server(header) }

// ProbeAtStart probes a model, or else the first few that the server lists, before any caller has to wait for it. shape
// gives a sample request the switch for thinking that callers' requests will get.
func (b *Profiles) ProbeAtStart(model string, shape func(context.Context, *chat.Request) *chat.Request) {
	b.background(probeTimeout, func(ctx context.Context) {
		kind, err := b.identify(ctx, nil)
		if err != nil {
			return
		}
		for _, name := range b.server(nil).probeable(ctx, kind, model) {
			sample := &chat.Request{Model: name, Body: Sample(name, "")}
			m := b.Model(ctx, sample)
			if kind != Ollama { // rendering would load the model
				m.Syntax(sample)
				m.Opening(shape(ctx, sample))
			}
		}
	})
}

// background runs a probe, unless too many are running.
func (b *Profiles) background(limit time.Duration, run func(context.Context)) (started bool) {
	select {
	case b.slots <- struct{}{}:
	default:
		return false
	}
	go func() {
		defer func() { <-b.slots }()
		ctx, cancel := context.WithTimeout(b.ctx, limit)
		defer cancel()
		_ = guard.Run(&b.log, func() error { run(ctx); return nil }) // it has logged the failure
	}()
	return true
}

// Doubt has the server and its models probed again at their next request, as after a lost connection: it may come back as
// another. What is known stands until a probe shows otherwise.
func (b *Profiles) Doubt() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expires = time.Time{}
	for _, m := range b.models {
		m.mu.Lock()
		m.doubted = true
		m.mu.Unlock()
	}
}

// Model returns what is known of the request's model. If that is still being probed, it waits briefly.
func (b *Profiles) Model(ctx context.Context, r *chat.Request) *Model {
	key, now := maphash.String(seed, r.Model), b.now()
	b.mu.Lock()
	m := b.models[key]
	if m == nil || m.stale(now) {
		old := m
		m = &Model{backend: b, expires: now.Add(lifetime), probed: newWait(patience), kind: b.kind, refusals: &refusals{}}
		if old != nil {
			m.inherit(old, now)
		}
		makeRoom(b.models, maxModels)
		b.models[key] = m
		// A server of no known kind has nothing to tell, so it is asked again only in passing.
		if b.kind == Unknown {
			m.probed.finish()
		}
		if b.kind != Unknown || now.After(b.expires) {
			if !b.background(probeTimeout, func(ctx context.Context) { m.probe(ctx, r) }) {
				m.doubted = true
				m.probed.finish()
			}
		}
	}
	b.mu.Unlock()
	m.probed.await(ctx)
	m.refusals.awaitCheck(ctx)
	return m
}

// makeRoom evicts an arbitrary entry from a full map.
func makeRoom[V any](entries map[uint64]V, limit int) {
	for key := range entries {
		if len(entries) < limit {
			return
		}
		delete(entries, key)
	}
}

func (b *Profiles) identify(ctx context.Context, header chat.Header) (Kind, error) {
	b.mu.Lock()
	kind, fresh := b.kind, b.now().Before(b.expires)
	b.mu.Unlock()
	if kind != "" && fresh {
		return kind, nil
	}
	// Callers share an answer only if they share a key: one with a wrong key must not decide for the rest.
	found, err, _ := b.asking.Do(header.Get("Authorization"), func() (any, error) {
		identity, err := b.server(header).Identify(ctx)
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return Unknown, err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.kind, b.expires = identity.Kind, b.now().Add(lifetime)
		return identity.Kind, nil
	})
	return found.(Kind), err
}
