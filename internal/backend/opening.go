package backend

import (
	"bytes"
	"cmp"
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

// Opening is whether a reply's content begins inside a reasoning block that the prompt opened, for one model under one
// thinking setting.
type Opening struct {
	model  *Model
	key    uint64
	sample []byte // a request under that setting

	mu           sync.Mutex
	probed       *wait
	open         bool
	fromTemplate bool
	separated    bool      // the template opens a block, and the server keeps it out of the content
	sampled      time.Time // when the model was last made to answer the sample
}

// Opening starts to find out for the request's setting, and returns at once.
func (m *Model) Opening(r *chat.Request) *Opening {
	// Some templates take their switch from the text of a message.
	softSwitch := strings.Contains(r.Messages, "/no_think")
	fields := r.ThinkingFields
	if bytes.Contains(r.Body, []byte(`"reasoning_format"`)) { // decides whether llama-server separates reasoning
		fields += `,"reasoning_format":` + cmp.Or(r.Get("reasoning_format").Raw, `"auto"`)
	}
	key := settingKey(fields)
	if softSwitch {
		key++
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.openings[key]; o != nil {
		return o
	}
	sample := &chat.Request{Body: Sample(r.Model, fields)}
	if softSwitch {
		sample = sample.Set("messages.0.content", `"Hi /no_think"`)
	}
	probed := newWait()
	o := &Opening{model: m, key: key, sample: sample.Body, probed: probed}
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

// settingKey leaves its lowest bit for a switch in the text.
func settingKey(fields string) uint64 { return maphash.String(seed, fields) << 1 }

func (o *Opening) readTemplate(ctx context.Context, server Server) {
	o.model.probed.awaitEnd(ctx)
	rendered, err := server.Render(ctx, o.model.Profile().Kind, o.sample)
	if err != nil {
		return
	}
	opens := reasoning.OpenAtEnd(rendered) || o.model.derivedSyntax(ctx).OpenAtEnd(rendered)
	// Until the model has answered, what was known stands: any caller's reply can be the reason for asking again.
	o.settle(opens, opens && o.Separated())
	if !opens {
		return
	}
	if separated, err := o.model.separates(ctx, server, o.key, o.sample); err == nil {
		o.settle(opens, separated)
	}
}

func (o *Opening) settle(opens, separated bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.open, o.separated, o.fromTemplate = opens && !separated, separated, true
}

func (o *Opening) readAgain(ctx context.Context, server Server) {
	o.model.forgetSeparations()
	o.readTemplate(ctx, server)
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

// Separated reports whether the prompt opens a block that only the server's parser keeps out of the content.
func (o *Opening) Separated() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.separated
}

// Observe takes what a caller's reply looked like, where the template could not be read. A caller can make a reply look
// either way, by asking about </think> or with a stop word, so a surprise is only a reason to have the sample answered.
func (o *Opening) Observe(r *chat.Request, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	profiles := o.model.backend
	read, pause := o.readReply, lifetime
	if o.separated { // the server may have been restarted with other flags
		read, pause = o.readAgain, shortLife
	}
	if o.fromTemplate && !o.separated || open == o.open || profiles.now().Sub(o.sampled) < pause {
		return
	}
	probed, server := newWait(), profiles.server(r.Header).For(r)
	started := profiles.background(loadTimeout, func(ctx context.Context) {
		defer probed.finish()
		read(ctx, server)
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
