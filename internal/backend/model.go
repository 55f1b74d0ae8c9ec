package backend

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// Model is what is known of one model on one backend. Profiles replaces it with a new one when it is stale.
type Model struct {
	backend  *Profiles
	probed   *wait
	refusals *refusals

	mu              sync.Mutex
	expires         time.Time
	doubted         bool // the probe failed, or a connection did, so the next request probes again
	swapped         bool // the backend has changed model, so nothing here holds any more
	kind            Kind
	support         Support               // as the template shows it
	separations     map[uint64]separation // by thinking setting
	answersAs       string                // the model's name in the backend's replies
	openings        map[uint64]*Opening   // by thinking setting
	earlierOpenings map[uint64]finding    // those of the entries that this one replaced
	questions       map[string]question   // by subject

	logprobs *logprobsProbe // nil until a reply has had alternatives

	syntax, earlierSyntax *SyntaxProbe // the second is that of the entry which this one replaced
}

// Profile says how a model has to be asked.
type Profile struct {
	Kind    Kind
	Support Support
	Fixes   prompt.Fixes
	// Refused holds the keys of the optional fields that the server refuses. It is shared: append to a copy.
	Refused []string
}

func (m *Model) stale(now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.doubted || m.swapped || !now.Before(m.expires)
}

// inherit takes over what an earlier entry knew of the same model, so that nothing is forgotten while probes renew it.
func (m *Model) inherit(old *Model, now time.Time) {
	old.mu.Lock()
	defer old.mu.Unlock()
	if old.swapped {
		return
	}
	m.answersAs, m.support, m.earlierOpenings = old.answersAs, old.support, map[uint64]finding{}
	maps.Copy(m.earlierOpenings, old.earlierOpenings)
	for key, o := range old.openings {
		delete(m.earlierOpenings, key)
		makeRoom(m.earlierOpenings, maxSettings)
		m.earlierOpenings[key] = o.finding()
	}
	m.separations, m.earlierSyntax = maps.Clone(old.separations), cmp.Or(old.syntax, old.earlierSyntax)
	m.questions = old.answered()
	m.logprobs = old.logprobs.inherited(old.doubted)
	if now.Before(old.expires) {
		m.refusals, m.expires = old.refusals, old.expires
	}
}

func (m *Model) probe(ctx context.Context, r *chat.Request) {
	defer m.probed.finish()
	kind, err := m.backend.identify(ctx, r.Header)
	identified, support := err == nil, Native
	if identified {
		support, err = m.backend.server(r.Header).Tools(ctx, kind, r.Model)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if identified || m.kind == "" {
		m.kind = kind
	}
	m.doubted = err != nil && !errors.Is(err, ErrNoPrompt)
	if !m.doubted {
		m.support = support
	}
}

// Profile returns what is known now.
func (m *Model) Profile() Profile {
	m.mu.Lock()
	p := Profile{Kind: m.kind, Support: m.support}
	m.mu.Unlock()
	return m.refusals.addTo(p)
}

// Answered notes that a reply began under this name. Another name than before means that the backend changed model.
func (m *Model) Answered(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.doubted {
		m.doubted, m.expires = false, m.backend.now().Add(shortLife)
	}
	m.swapped = m.swapped || m.answersAs != "" && m.answersAs != name
	m.answersAs = name
}
