package backend

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Syntax derives a model's syntax from its template. The model is not run, but Ollama and a router load it. The result is
// nil if the template shows nothing, and the error says why the server could not be asked.
func (s Server) Syntax(ctx context.Context, kind Kind, model string) (*parsers.Syntax, error) {
	var obstacle error
	// A template that fits no shape is no failure of the server's.
	syntax, _ := parsers.DeriveSyntax(func(request string) (string, error) {
		if obstacle != nil {
			return "", obstacle
		}
		body, _ := sjson.SetBytes([]byte(request), "model", model)
		prompt, err := s.Render(ctx, kind, body)
		if err != nil && !templateRefused(err) {
			obstacle = err
		}
		return prompt, err
	})
	return syntax, obstacle
}

// templateRefused reports whether another conversation might be rendered where this one was not.
func templateRefused(err error) bool {
	failed, ok := errors.AsType[*StatusError](err)
	return ok && (failed.Status == http.StatusBadRequest || failed.Status == http.StatusInternalServerError)
}

// SyntaxProbe finds out one model's syntax.
type SyntaxProbe struct {
	probed  *wait
	found   atomic.Pointer[parsers.Syntax]
	renewal bool        // found holds an earlier probe's result meanwhile, so nobody waits
	again   atomic.Bool // the server could not be asked for this caller, or just then
}

// Syntax starts to derive the syntax of the request's model unless that is known, and returns at once. Nothing but the
// model's name is taken from the request.
func (m *Model) Syntax(r *chat.Request) *SyntaxProbe {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.syntax != nil && !m.syntax.again.Load() {
		return m.syntax
	}
	p := &SyntaxProbe{probed: newWait(patience)}
	if m.earlierSyntax != nil {
		p.found.Store(m.earlierSyntax.found.Load())
		p.renewal = p.found.Load() != nil
	}
	m.syntax = p
	server, name := m.backend.server(r.Header).For(r), r.Model
	derive := func(ctx context.Context) {
		defer p.probed.finish()
		m.probed.awaitEnd(ctx)
		profile := m.Profile()
		if profile.Support == Refused { // the template is never given a call
			return
		}
		syntax, err := server.Syntax(ctx, profile.Kind, name)
		if err == nil {
			p.found.Store(syntax)
		}
		p.again.Store(errors.Is(err, ErrDenied) || errors.Is(err, ErrNotReady))
	}
	if m.kind == Unknown || !m.backend.background(loadTimeout, derive) {
		p.again.Store(m.kind != Unknown)
		p.probed.finish()
	}
	return p
}

// Result returns the syntax, or nil, waiting briefly for a probe that is still running.
func (p *SyntaxProbe) Result(ctx context.Context) *parsers.Syntax {
	if p == nil {
		return nil
	}
	if !p.renewal {
		p.probed.await(ctx)
	}
	return p.found.Load()
}

// derivedSyntax returns the result of the probe for the syntax, if one was started, however long it takes.
func (m *Model) derivedSyntax(ctx context.Context) *parsers.Syntax {
	m.mu.Lock()
	p := m.syntax
	m.mu.Unlock()
	if p != nil && !p.renewal {
		p.probed.awaitEnd(ctx)
	}
	return p.Result(ctx)
}
