package backend

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

const maxSettings = 16 // thinking settings remembered for one model

// Opening is whether the prompt opens a reasoning block, for one model under one thinking setting.
type Opening struct {
	model  *Model
	sample []byte // a request under that setting

	mu           sync.Mutex
	probed       *wait
	open         bool
	fromTemplate bool
	sampled      time.Time // when the model was last made to answer the sample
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
	sample := &chat.Request{Body: Sample(r.Model, r.ThinkingFields)}
	if softSwitch {
		sample = sample.Set("messages.0.content", `"Hi /no_think"`)
	}
	probed := newWait()
	o := &Opening{model: m, sample: sample.Body, probed: probed}
	if m.openings == nil {
		m.openings = map[uint64]*Opening{}
	}
	makeRoom(m.openings, maxSettings)
	m.openings[key] = o
	server := m.backend.server(r.Header).For(r)
	readTemplate := func(ctx context.Context) {
		defer probed.finish()
		o.readTemplate(ctx, server)
	}
	if m.kind == Unknown || !m.backend.background(loadTimeout, readTemplate) {
		probed.finish()
	}
	return o
}

func (o *Opening) readTemplate(ctx context.Context, server Server) {
	select {
	case <-o.model.probed.done:
	case <-ctx.Done():
	}
	if rendered, err := server.Render(ctx, o.model.Profile().Kind, o.sample); err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.open, o.fromTemplate = reasoning.OpenAtEnd(rendered), true
	}
}

// Open returns the answer, waiting briefly for a probe that is still running.
func (o *Opening) Open(ctx context.Context) bool {
	o.mu.Lock()
	probed := o.probed
	o.mu.Unlock()
	probed.await(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open
}

// Observe takes what a caller's reply looked like, where the template could not be read. A caller can make a reply look
// either way, by asking about </think> or with a stop word, so a surprise is only a reason to have the sample answered.
func (o *Opening) Observe(r *chat.Request, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	profiles := o.model.backend
	if o.fromTemplate || open == o.open || profiles.now().Sub(o.sampled) < lifetime {
		return
	}
	probed, server := newWait(), profiles.server(r.Header).For(r)
	started := profiles.background(loadTimeout, func(ctx context.Context) {
		defer probed.finish()
		o.readReply(ctx, server)
	})
	if started {
		o.probed, o.sampled = probed, profiles.now()
	}
}

func (o *Opening) readReply(ctx context.Context, server Server) {
	reply, err := server.ask(ctx, server.URL.ChatPath(), append([]byte(`{"max_tokens":1024,`), o.sample[1:]...))
	choice := reply.Get("choices.0")
	separated := choice.Get("message.[reasoning_content,reasoning].0").Str
	summary := parsers.Parse(parsers.Options{}, separated, choice.Get("message.content").Str, parsers.Cut, func(parsers.Event) {})
	if err == nil && (summary.Preopened || choice.Get("finish_reason").Str == chat.Stop) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.open = summary.Preopened
	}
}

func (o *Opening) sampledOpenSince(moment time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open && !o.fromTemplate && o.sampled.After(moment)
}
