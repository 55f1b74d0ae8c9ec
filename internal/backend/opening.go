package backend

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

const maxSettings = 16 // thinking settings remembered for one model

// Opening is whether a reply's content begins inside a reasoning block that the prompt opened, for one model under one
// thinking setting. The rendered prompt shows it. Where the server renders none, the model's answer to a sample does.
type Opening struct {
	model  *Model
	key    uint64
	sample []byte // a request under that setting

	mu       sync.Mutex
	probed   *wait // nil while an earlier finding stands
	sampling *wait // for the model's first answer to the sample; nil if it is not asked
	found    finding
}

// finding is what the probes have shown of an Opening.
type finding struct {
	source    source
	open      bool
	separated bool      // the template opens a block, and the server keeps it out of the content
	doubted   time.Time // when a caller's reply was last the reason for asking again
}

type source uint8

const (
	notFound source = iota
	fromTemplate
	fromSample
)

// Opening starts to find out for the request's setting, and returns at once.
func (m *Model) Opening(r *chat.Request) *Opening {
	// Some templates take their switch from the text of a message.
	softSwitch := strings.Contains(r.Messages, "/no_think")
	fields := string(r.ThinkingFields)
	// This field decides whether llama-server separates reasoning. A search for it is fastest from a rare byte.
	if bytes.Contains(r.Body, []byte(`_format"`)) {
		if format := r.Get("reasoning_format"); format.Exists() {
			fields += `,"reasoning_format":` + format.Raw
		}
	}
	key := maphash.String(seed, fields) << 1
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
	o, probed := &Opening{model: m, key: key, sample: sample.Body, found: m.earlierOpenings[key]}, newWait(patience)
	if o.found.source == notFound {
		o.probed = probed
	}
	if m.openings == nil {
		m.openings = map[uint64]*Opening{}
	}
	makeRoom(m.openings, maxSettings)
	m.openings[key] = o
	server, name := m.backend.server(r.Header).For(r), strings.Clone(r.Model)
	if !m.backend.background(loadTimeout, func(ctx context.Context) { o.probe(ctx, server, name, probed) }) {
		probed.finish()
	}
	return o
}

func (o *Opening) finding() finding {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.found
}

func (o *Opening) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

// probe finishes probed once it is clear whether the model has to answer the sample.
func (o *Opening) probe(ctx context.Context, server Server, name string, probed *wait) {
	defer probed.finish()
	if o.readTemplate(ctx, server) || o.finding().source != notFound {
		return
	}
	listed, ok := listedName(ctx, server, name)
	if !ok {
		return
	}
	sampling := newWait(samplePatience)
	defer sampling.finish()
	o.update(func() { o.sampling = sampling })
	probed.finish()
	sample, _ := sjson.SetBytes(o.sample, "model", listed) // the sample is a valid object
	o.readReply(ctx, server, sample)
}

// listedName returns the name under which the server lists a model. One that lists a single model answers any name with it.
func listedName(ctx context.Context, server Server, name string) (string, bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	names, _ := server.Models(ctx)
	if len(names) == 1 {
		return names[0], true
	}
	return name, slices.Contains(names, name)
}

// readTemplate reports whether the server showed its prompt.
func (o *Opening) readTemplate(ctx context.Context, server Server) bool {
	o.model.probed.awaitEnd(ctx)
	rendered, err := server.Render(ctx, o.model.Profile().Kind, o.sample)
	if err != nil {
		return false
	}
	opens := reasoning.OpenAtEnd(rendered) || o.model.derivedSyntax(ctx).OpenAtEnd(rendered)
	// Until the model has answered, what was known stands: any caller's reply can be the reason for asking again.
	o.settle(opens, opens && o.Separated())
	if !opens {
		return true
	}
	if separated, err := o.model.separates(ctx, server, o.key, o.sample); err == nil {
		o.settle(opens, separated)
	}
	return true
}

func (o *Opening) settle(opens, separated bool) {
	o.update(func() { o.found.open, o.found.separated, o.found.source = opens && !separated, separated, fromTemplate })
}

func (o *Opening) readReply(ctx context.Context, server Server, sample []byte) {
	reply, err := server.ask(ctx, server.URL.ChatPath(), append([]byte(`{"max_tokens":1024,`), sample[1:]...))
	if err != nil && !isObjection(err) {
		return
	}
	choice := reply.Get("choices.0")
	separated := choice.Get("message.[reasoning_content,reasoning].0").Str
	summary := parsers.Parse(parsers.Options{}, separated, choice.Get("message.content").Str, parsers.Cut, func(parsers.Event) {})
	o.update(func() {
		o.found.source = fromSample // also if it showed nothing, since asking again would show no more
		if summary.Preopened || choice.Get("finish_reason").Str == chat.Stop {
			o.found.open = summary.Preopened
		}
	})
}

// AwaitSample waits until the model has answered its first sample, if it takes one to find out. A stream calls it before it
// is sent: on a server with one slot, the sample would otherwise wait behind the very reply that needs it.
func (o *Opening) AwaitSample(ctx context.Context) {
	if o.model.Profile().Kind == Ollama { // it shows its prompt, but only once the model is loaded
		return
	}
	o.Open(ctx)
	var sampling *wait
	o.update(func() { sampling = o.sampling })
	sampling.await(ctx)
}

// Open returns the answer, waiting briefly for a probe that is still running.
func (o *Opening) Open(ctx context.Context) bool {
	o.mu.Lock()
	probed := o.probed
	o.mu.Unlock()
	probed.await(ctx)
	return o.finding().open
}

// Separated reports whether the prompt opens a block that only the server's parser keeps out of the content.
func (o *Opening) Separated() bool { return o.finding().separated }

// Observe takes what a caller's reply looked like. A caller can make a reply look either way, by asking about </think> or
// with a stop word, so a surprise is only a reason to probe again.
func (o *Opening) Observe(r *chat.Request, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	profiles, found, pause := o.model.backend, o.found, lifetime
	if found.separated { // the server may have been restarted with other flags
		pause = shortLife
	}
	isCertain := found.source == fromTemplate && !found.separated
	if isCertain || open == found.open || profiles.now().Sub(found.doubted) < pause {
		return
	}
	probed, server := newWait(patience), profiles.server(r.Header).For(r)
	started := profiles.background(loadTimeout, func(ctx context.Context) {
		defer probed.finish()
		if found.separated {
			o.model.forgetSeparations()
			o.readTemplate(ctx, server)
		} else {
			o.readReply(ctx, server, o.sample)
		}
	})
	if started {
		o.probed, o.found.doubted = probed, profiles.now()
	}
}
