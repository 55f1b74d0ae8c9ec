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

// Model is what is known of one model on one backend.
type Model struct {
	backend *Profiles
	probed  *wait

	mu          sync.Mutex
	expires     time.Time
	unsure      bool // the probe failed, so the next request tries it again
	kind        Kind
	support     Support
	fixes       prompt.Fixes
	noSwitch    bool                  // the server refuses its kind's switch for thinking
	separations map[uint64]separation // by thinking setting
	verified    map[string]bool       // the subjects that Verify has tried
	answersAs   string                // the model's name in the backend's replies
	openings    map[uint64]*Opening   // by thinking setting

	syntax, earlierSyntax *SyntaxProbe // the second is that of the entry which this one replaced
}

// Profile says how a model has to be asked.
type Profile struct {
	Kind    Kind
	Support Support
	Fixes   prompt.Fixes

	RefusesThinkingOff bool
}

func (m *Model) stale(now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unsure || !now.Before(m.expires)
}

// inherit takes over what a sample reply had shown of the same model, from an entry that has expired.
func (m *Model) inherit(old *Model) *Model {
	if old == nil {
		return m
	}
	old.mu.Lock()
	defer old.mu.Unlock()
	if old.expires.IsZero() { // the backend changed model
		return m
	}
	m.answersAs, m.openings = old.answersAs, map[uint64]*Opening{}
	m.separations, m.earlierSyntax = maps.Clone(old.separations), cmp.Or(old.syntax, old.earlierSyntax)
	for key, o := range old.openings {
		if o.sampledOpenSince(time.Now().Add(-longLife)) {
			m.openings[key] = o
		}
	}
	return m
}

func (m *Model) probe(ctx context.Context, r *chat.Request) {
	defer m.probed.finish()
	kind, err := m.backend.identify(ctx, r.Header)
	support := Native
	if err == nil {
		support, err = m.backend.server(r.Header).Tools(ctx, kind, r.Model)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kind, m.unsure = kind, err != nil && !errors.Is(err, ErrNoPrompt)
	if m.support == Native { // a refusal seen meanwhile is the better evidence
		m.support = support
	}
}

// Profile returns what is known now.
func (m *Model) Profile() Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Profile{m.kind, m.support, m.fixes, m.noSwitch}
}

// Answered notes that a reply began under this name. Another name than before means that the backend changed model.
func (m *Model) Answered(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsure {
		m.unsure, m.expires = false, m.backend.now().Add(shortLife)
	}
	if m.answersAs != "" && m.answersAs != name {
		m.expires = time.Time{}
	}
	m.answersAs = name
}
