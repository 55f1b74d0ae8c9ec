package backend

import (
	"context"
	"errors"
	"net/http"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// An error may quote a client's own values: "unknown stop word: does not support tools". So a refusal changes only the
// request that met it, and is remembered for other callers once the proxy's own sample has been refused too.

// SupportAfterRefusal says how to give the tools to a request that was refused with the given Support in its error.
func (m *Model) SupportAfterRefusal(ctx context.Context, r *chat.Request, suggested Support) Support {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	server := m.backend.server(r.Header).For(r)
	_, err := server.ask(ctx, server.URL.ChatPath(), Sample(r.Model, `,"max_tokens":1`+sampleTools))
	support, confirmed := suggested, false
	if failed, ok := errors.AsType[*StatusError](err); ok && Refusal(failed.Body) != Native {
		support, confirmed = Refusal(failed.Body), true
	}
	if support == NeedsParser && server.DropsToolsUnderNone(ctx, r.Model) {
		support = Dropped
	}
	if confirmed {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.support = support
	}
	return support
}

// VerifyFixes remembers, of the fixes that got a request through, those that the model's template needs for everyone.
func (m *Model) VerifyFixes(r *chat.Request, made prompt.Fixes) {
	for fix := range made.All() {
		sample := fix.Sample(r.Model)
		faulty, _ := prompt.Apply(sample, made&^fix.Set)
		fixed, _ := prompt.Apply(sample, made)
		m.Verify(r, fix.Name, faulty.Body, fixed.Body, func() { m.fixes |= fix.Set })
	}
}

// Verify finds out in the background whether the server refuses one sample request and takes the other. If so it calls
// remember, with the model locked. Each subject is tried once while the model's entry lasts.
func (m *Model) Verify(r *chat.Request, subject string, refused, taken []byte, remember func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.verified[subject] {
		return
	}
	if m.verified == nil {
		m.verified = map[string]bool{}
	}
	server, kind := m.backend.server(r.Header).For(r), m.kind
	m.verified[subject] = m.backend.background(loadTimeout, func(ctx context.Context) {
		failed, _ := errors.AsType[*StatusError](server.try(ctx, kind, refused))
		if failed == nil || failed.Unwrap() != nil || failed.Status == http.StatusTooManyRequests {
			return
		}
		if server.try(ctx, kind, taken) == nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			remember()
		}
	})
}

// try returns the server's objection to a request. Where it can, it only has the prompt rendered, since running the
// model would push a conversation out of the prefix cache.
func (s Server) try(ctx context.Context, kind Kind, request []byte) error {
	_, err := s.Render(ctx, kind, request)
	if errors.Is(err, ErrNoPrompt) {
		_, err = s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_tokens":1,`), request[1:]...))
	}
	return err
}
