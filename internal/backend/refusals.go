package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// Callers choose some subjects, such as a level of reasoning, and all sets of tools. These bound them for one model.
const (
	maxChecked  = 64
	maxToolSets = 256
)

// refusals is the one memory of what a server refuses for a model.
//
// An error may quote a client's own values: "unknown stop word: does not support tools". So a refusal changes only the
// turn that met it, and is remembered for other callers once the proxy's own sample has been refused too.
type refusals struct {
	mu      sync.Mutex
	tools   Support
	fixes   prompt.Fixes
	fields  []string        // keys of optional fields
	checked map[string]bool // the subjects for which a sample has been sent
	check   *wait           // for the latest of those

	byTools map[uint64]*refusals // what is refused only with one set of tools, by a hash of its text
}

// ofTools returns the memory for a request's set of tools. Unless told to make one, it returns nil if there is none.
func (f *refusals) ofTools(r *chat.Request, mayMake bool) *refusals {
	f.mu.Lock()
	isEmpty := len(f.byTools) == 0
	f.mu.Unlock()
	if len(r.Tools) == 0 || isEmpty && !mayMake {
		return nil
	}
	key := maphash.String(seed, r.Get("tools").Raw)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byTools[key] == nil && mayMake {
		if f.byTools == nil {
			f.byTools = map[uint64]*refusals{}
		}
		makeRoom(f.byTools, maxToolSets)
		f.byTools[key] = &refusals{}
	}
	return f.byTools[key]
}

// ProfileFor is Profile, with what the server refuses of the request's own set of tools.
func (m *Model) ProfileFor(ctx context.Context, r *chat.Request) Profile {
	p := m.Profile()
	if memory := m.refusals.ofTools(r, false); memory != nil {
		memory.awaitCheck(ctx)
		p.Refused = append(p.Refused, memory.addTo(Profile{}).Refused...)
	}
	return p
}

func (f *refusals) addTo(p Profile) Profile {
	f.mu.Lock()
	defer f.mu.Unlock()
	p.Support, p.Fixes, p.Refused = cmp.Or(f.tools, p.Support), f.fixes, slices.Clip(f.fields)
	return p
}

func (f *refusals) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// claim reports whether a sample is still to be sent for a subject, and leaves that to the caller.
func (f *refusals) claim(subject string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.checked[subject] || len(f.checked) >= maxChecked {
		return false
	}
	if f.checked == nil {
		f.checked = map[string]bool{}
	}
	f.checked[subject] = true
	return true
}

// awaitCheck waits briefly for a sample that is under way, so that the next request does not meet the same refusal.
func (f *refusals) awaitCheck(ctx context.Context) {
	f.mu.Lock()
	check := f.check
	f.mu.Unlock()
	check.await(ctx)
}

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
		m.refusals.update(func() { m.refusals.tools = support })
	}
	return support
}

// RefusesTools finds out whether an error in words that are not known was about the tools: it was if the server refuses
// a sample with a tool, and takes it without.
func (m *Model) RefusesTools(ctx context.Context, r *chat.Request, refusal *chat.Error) bool {
	const subject = "tools"
	// OpenRouter answers 404 if no provider of the model has tools.
	unsupported := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusNotImplemented
	if !unsupported && !ObjectsToForm(refusal) {
		return false
	}
	var checked bool
	m.refusals.update(func() { checked = m.refusals.checked[subject] })
	if checked {
		return m.Profile().Support == Refused
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	server, kind := m.backend.server(r.Header).For(r), m.Profile().Kind
	refuses, known := server.prefers(ctx, kind, Sample(r.Model, ""), Sample(r.Model, sampleTools))
	if refuses {
		m.refusals.update(func() { m.refusals.tools = Refused })
	}
	if known {
		m.refusals.claim(subject)
	}
	return refuses
}

// OptionalField is something that the proxy adds to a request, and can do without if the server refuses it.
type OptionalField struct {
	// Key stands for the field in Profile.Refused.
	Key string
	// RefusedBy reports whether an error may be the server's objection to the field.
	RefusedBy func(error) bool
	// Sample adds the field to a sample request. It is nil if a refusal says nothing of other requests.
	Sample func(*chat.Request) *chat.Request
	// OwnTools says that a refusal depends on the request's own tools. The sample then has those, and nothing else of the
	// request, and what it shows holds only for that set.
	OwnTools bool
}

// CheckField remembers that the server refuses a field, if it does so for everyone. r got through without that field. The
// sample has a tool if r has any.
func (m *Model) CheckField(r *chat.Request, field OptionalField) {
	if field.Sample == nil {
		return
	}
	plain := &chat.Request{Body: Sample(r.Model, "")}
	if r.Get("tools").Exists() && m.Profile().Support == Native { // some fields are refused only beside tools
		plain.Body = Sample(r.Model, sampleTools)
	}
	memory, sample := m.refusals, field.Sample(plain)
	if field.OwnTools {
		memory, sample = memory.ofTools(r, true), sample.Set("tools", r.Get("tools").Raw)
	}
	m.check(r, memory, field.Key, func(ctx context.Context, server Server, kind Kind) {
		_, err := server.runBriefly(ctx, sample.Body)
		failed, refused := errors.AsType[*StatusError](err)
		if refused && field.RefusedBy(chat.BackendError(failed.Status, failed.Body)) && server.try(ctx, kind, plain.Body) == nil {
			memory.update(func() { memory.fields = append(memory.fields, field.Key) })
		}
	})
}

// CheckFixes remembers, of the fixes that got a request through, those that the model's template needs for everyone.
func (m *Model) CheckFixes(r *chat.Request, made prompt.Fixes) {
	for fix := range made.All() {
		sample := fix.Sample(r.Model)
		faulty, _ := prompt.Apply(sample, made&^fix.Set)
		fixed, _ := prompt.Apply(sample, made)
		m.check(r, m.refusals, fix.Name, func(ctx context.Context, server Server, kind Kind) {
			if needed, _ := server.prefers(ctx, kind, fixed.Body, faulty.Body); needed {
				m.refusals.update(func() { m.refusals.fixes |= fix.Set })
			}
		})
	}
}

// check sends a subject's samples in the background, once while a memory is kept.
func (m *Model) check(r *chat.Request, memory *refusals, subject string, sendSamples func(context.Context, Server, Kind)) {
	if !memory.claim(subject) {
		return
	}
	server, kind, done := m.backend.server(r.Header).For(r), m.Profile().Kind, newWait(patience)
	var earlier *wait
	memory.update(func() { earlier = memory.check })
	started := m.backend.background(loadTimeout, func(ctx context.Context) {
		defer done.finish()
		sendSamples(ctx, server, kind)
		if earlier != nil { // requests wait only for the latest
			earlier.awaitEnd(ctx)
		}
	})
	memory.update(func() {
		if started {
			memory.check = done
		} else {
			delete(memory.checked, subject)
		}
	})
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
	_, err := s.runBriefly(ctx, request)
	return err
}

// runBriefly asks the chat route for as few tokens as it takes.
func (s Server) runBriefly(ctx context.Context, request []byte) (gjson.Result, error) {
	reply, err := s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_tokens":1,`), request[1:]...))
	if failed, ok := errors.AsType[*StatusError](err); ok && bytes.Contains(failed.Body, []byte("max_completion_tokens")) {
		return s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_completion_tokens":16,`), request[1:]...)) // OpenAI
	}
	return reply, err
}
