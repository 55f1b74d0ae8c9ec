package backend

import (
	"bytes"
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

// RefusesTools finds out whether an error in words that are not known was about the tools: it was if the server refuses
// a sample with a tool, and takes it without.
func (m *Model) RefusesTools(ctx context.Context, r *chat.Request, refusal *chat.Error) bool {
	const subject = "tools"
	// OpenRouter answers 404 if no provider of the model has tools.
	unsupported := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusNotImplemented
	m.mu.Lock()
	tried, kind, support := m.verified[subject], m.kind, m.support
	m.mu.Unlock()
	if tried || !unsupported && !ObjectsToForm(refusal) {
		return tried && support == Refused
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	server := m.backend.server(r.Header).For(r)
	refuses, known := server.prefers(ctx, kind, Sample(r.Model, ""), Sample(r.Model, sampleTools))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noteVerified(subject, known)
	if refuses {
		m.support = Refused
	}
	return refuses
}

// VerifyThinkingOff remembers that the server refuses the switch, if it does so for everyone.
func (m *Model) VerifyThinkingOff(r *chat.Request, off chat.ThinkingSwitch) {
	plain := &chat.Request{Body: Sample(r.Model, "")}
	m.Verify(r, "thinking", off.Apply(plain).Body, plain.Body, func() { m.noSwitch = true })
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
	server, kind := m.backend.server(r.Header).For(r), m.kind
	m.noteVerified(subject, m.backend.background(loadTimeout, func(ctx context.Context) {
		if refuses, _ := server.prefers(ctx, kind, taken, refused); refuses {
			m.mu.Lock()
			defer m.mu.Unlock()
			remember()
		}
	}))
}

func (m *Model) noteVerified(subject string, tried bool) {
	if m.verified == nil {
		m.verified = map[string]bool{}
	}
	m.verified[subject] = tried
}

// prefers reports whether the server takes one request and refuses the other. known is false if it could not be asked.
func (s Server) prefers(ctx context.Context, kind Kind, taken, refused []byte) (prefers, known bool) {
	err := s.try(ctx, kind, refused)
	if !isObjection(err) {
		return false, err == nil
	}
	err = s.try(ctx, kind, taken)
	return err == nil, err == nil || isObjection(err)
}

// isObjection tells an answer about the request from one about the key or the server's state.
func isObjection(err error) bool {
	failed, ok := errors.AsType[*StatusError](err)
	return ok && failed.Unwrap() == nil && failed.Status != http.StatusTooManyRequests
}

// try returns the server's objection to a request. Where it can, it only has the prompt rendered, since running the
// model would push a conversation out of the prefix cache. vLLM's cache has room, and only its chat route checks all.
func (s Server) try(ctx context.Context, kind Kind, request []byte) error {
	if kind != VLLM {
		if _, err := s.Render(ctx, kind, request); !errors.Is(err, ErrNoPrompt) {
			return err
		}
	}
	_, err := s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_tokens":1,`), request[1:]...))
	if failed, ok := errors.AsType[*StatusError](err); ok && bytes.Contains(failed.Body, []byte("max_completion_tokens")) {
		_, err = s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_completion_tokens":16,`), request[1:]...)) // OpenAI
	}
	return err
}
