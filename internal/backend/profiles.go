package backend

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolhoist/toolhoist/internal/chat"
)

const (
	lifetime     = 5 * time.Minute // of what a probe or a refusal can show again at no cost to a caller
	longLife     = 24 * time.Hour  // of what only a reply can show: forgetting it lets one reply's reasoning be spoken
	shortLife    = time.Minute     // of a model's entry whose probe failed although its requests succeed
	patience     = time.Second     // the longest that a request waits for a probe
	probeTimeout = 5 * time.Second
	loadTimeout  = 2 * time.Minute // for a probe that makes Ollama load the model
	maxModels    = 1024
	maxProbes    = 32 // running at once
	maxWarmed    = 8
)

var seed = maphash.MakeSeed()

// Profiles is what is known of one server. Its methods are safe for concurrent use.
type Profiles struct {
	server func(chat.Header) Server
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
func NewProfiles(server func(chat.Header) Server) *Profiles {
	b := &Profiles{now: time.Now, slots: make(chan struct{}, maxProbes), models: map[uint64]*Model{}}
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

// Warm probes a model, or else the first few that the server lists, before any caller has to wait for it. It
// loads none.
func (b *Profiles) Warm(model string) {
	b.background(probeTimeout, func(ctx context.Context) {
		kind, err := b.identify(ctx, nil)
		if err != nil || kind == Unknown {
			return
		}
		names, all := b.server(nil).Ready(ctx, kind)
		switch {
		case model == "":
		case all || slices.Contains(names, model):
			names = []string{model}
		default:
			return
		}
		for _, name := range names[:min(len(names), maxWarmed)] {
			b.Model(ctx, &chat.Request{Model: name}).warmSeparation(kind, name)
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
		run(ctx)
	}()
	return true
}

// Forget drops everything, as when the server has gone and may come back as another.
func (b *Profiles) Forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kind = ""
	clear(b.models)
}

// Model returns what is known of the request's model. If that is still being probed, it waits briefly.
func (b *Profiles) Model(ctx context.Context, r *chat.Request) *Model {
	key, now := maphash.String(seed, r.Model), b.now()
	b.mu.Lock()
	m := b.models[key]
	if m == nil || m.stale(now) {
		m = (&Model{backend: b, expires: now.Add(lifetime), probed: newWait(), kind: b.kind}).inherit(m)
		makeRoom(b.models, maxModels)
		b.models[key] = m
		// A server of no known kind has nothing to tell, so it is asked again only in passing.
		if b.kind == Unknown {
			m.probed.finish()
		}
		if b.kind != Unknown || now.After(b.expires) {
			if !b.background(probeTimeout, func(ctx context.Context) { m.probe(ctx, r) }) {
				m.unsure = true
				m.probed.finish()
			}
		}
	}
	b.mu.Unlock()
	m.probed.await(ctx)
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

// wait is a probe's result that callers wait for, but none of them past the same moment.
type wait struct {
	done   chan struct{}
	until  time.Time
	finish func()
}

func newWait() *wait {
	done := make(chan struct{})
	return &wait{done: done, until: time.Now().Add(patience), finish: sync.OnceFunc(func() { close(done) })}
}

func (w *wait) await(ctx context.Context) {
	select {
	case <-w.done:
		return
	default:
	}
	timer := time.NewTimer(time.Until(w.until))
	defer timer.Stop()
	select {
	case <-w.done:
	case <-timer.C:
	case <-ctx.Done():
	}
}
