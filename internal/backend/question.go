package backend

import (
	"context"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// question is a probe that only some requests need, and that has to be answered before they are sent.
type question struct {
	open    *wait // nil once it has had an answer
	yes     bool
	expires time.Time
}

// asker answers a question about a model, and says for how long that holds: for no time if it could not find out.
type asker func(ctx context.Context, server Server, kind Kind, model string) (yes bool, life time.Duration)

// answer starts the probe of a subject if that is due. Only the first answer is waited for, and briefly: without one, it is no.
func (m *Model) answer(ctx context.Context, r *chat.Request, subject string, ask asker) bool {
	m.mu.Lock()
	if m.questions == nil {
		m.questions = map[string]question{}
	}
	q, known := m.questions[subject]
	kind, isDue := m.kind, !m.backend.now().Before(q.expires)
	if !known {
		q.open = newWait(probeTimeout)
	}
	if isDue {
		q.expires = m.backend.now().Add(loadTimeout)
		m.questions[subject] = q
	}
	m.mu.Unlock()
	if isDue {
		server, model := m.backend.server(r.Header), strings.Clone(r.Model)
		probe := func(ctx context.Context) {
			yes, life := ask(ctx, server, kind, model)
			m.settle(subject, yes, life)
		}
		if !m.backend.background(loadTimeout, probe) {
			m.settle(subject, false, 0)
		}
	}
	q.open.await(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.questions[subject].yes
}

func (m *Model) settle(subject string, yes bool, life time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if open := m.questions[subject].open; open != nil {
		open.finish()
	}
	m.questions[subject] = question{yes: yes, expires: m.backend.now().Add(life)}
	if life == 0 {
		delete(m.questions, subject)
	}
}

// answered returns the questions that a later entry for the model can take over. An open one is settled in this entry.
func (m *Model) answered() map[string]question {
	settled := map[string]question{}
	for subject, q := range m.questions {
		if q.open == nil {
			settled[subject] = q
		}
	}
	return settled
}

// TakesField reports whether the server runs a sample with that field. It is for a field that is refused only once a stream has
// begun, when it is too late to send the request again. value is JSON.
func (m *Model) TakesField(ctx context.Context, r *chat.Request, name, value string) bool {
	return m.answer(ctx, r, name, func(ctx context.Context, server Server, _ Kind, model string) (bool, time.Duration) {
		_, err := server.runBriefly(ctx, Sample(model, ","+chat.Quote(name)+":"+value))
		if err != nil && !isObjection(err) {
			return false, 0
		}
		return err == nil, lifetime
	})
}
