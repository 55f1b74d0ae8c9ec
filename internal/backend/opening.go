package backend

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/reasoning"
)

const maxSettings = 16 // thinking settings remembered for one model

// Opening is whether the prompt opens a reasoning block, for one model under one thinking setting.
type Opening struct {
	probed *wait

	mu           sync.Mutex
	open         bool
	fromTemplate bool
	seen         time.Time // in a reply
}

// Opening starts to find out for the request's setting, and returns at once.
func (m *Model) Opening(r *chat.Request) *Opening {
	// Some templates take their switch from the text of a message.
	softSwitch := strings.Contains(r.Messages, "/no_think")
	key := maphash.String(seed, r.ThinkingFields) << 1
	if softSwitch {
		key++
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.openings[key]; o != nil {
		return o
	}
	o := &Opening{probed: newWait()}
	if m.openings == nil {
		m.openings = map[uint64]*Opening{}
	}
	makeRoom(m.openings, maxSettings)
	m.openings[key] = o
	if m.kind == Unknown {
		o.probed.finish()
		return o
	}
	sample := r.WithOwnReport()
	sample.Body = Sample(r.Model, r.ThinkingFields)
	if softSwitch {
		sample = sample.Set("messages.0.content", `"Hi /no_think"`)
	}
	if !m.backend.background(loadTimeout, func(ctx context.Context) { o.probe(ctx, m, sample) }) {
		o.probed.finish()
	}
	return o
}

func (o *Opening) probe(ctx context.Context, m *Model, sample *chat.Request) {
	defer o.probed.finish()
	select {
	case <-m.probed.done:
	case <-ctx.Done():
	}
	if rendered, err := m.backend.server(sample.Header).For(sample).Render(ctx, m.Profile().Kind, sample.Body); err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.open, o.fromTemplate = reasoning.OpenAtEnd(rendered), true
	}
}

// Open returns the answer, waiting briefly for a probe that is still running.
func (o *Opening) Open(ctx context.Context) bool {
	o.probed.await(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open
}

// Seen learns from a whole reply, where the template could not be read.
func (o *Opening) Seen(open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.fromTemplate {
		o.open, o.seen = open, time.Now()
	}
}

func (o *Opening) seenOpenSince(moment time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open && !o.fromTemplate && o.seen.After(moment)
}
