// Package send writes a request as one server needs it, and gets around what that server refuses. Refusals come before any
// stream begins and run no model, so the client never sees one that a change overcomes.
package send

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// The ways to give a backend the tools.
const (
	ToolsAuto   = "auto"
	ToolsNative = "native"
	ToolsPrompt = "prompt"
)

// Backend is the client of a server.
type Backend interface {
	chat.Completer
	// CompleteOllama is Complete by Ollama's own route, for a request that has a Native form.
	CompleteOllama(ctx context.Context, r *chat.Request) (chat.Stream, error)
}

// Sender sends the requests of one configured model. It is safe for concurrent use, and must not be copied.
type Sender struct {
	Backend  Backend
	Profiles *backend.Profiles
	Tools    string           // one of the ways above; ToolsAuto if empty
	Thinking chat.Thinking    // for a request without a wish
	Examples *examples.Source // nil if the model is shown none
	// ThinkOpen says that the template opens a reasoning block, so that nothing has to find out.
	ThinkOpen bool
	Log       zerolog.Logger

	logged changeLog
}

// Session sends the attempts of one turn. What the server refused in one attempt is left out of the later ones.
type Session struct {
	// Examples are those that every attempt is shown, also one that offers fewer tools; nil if there are none.
	Examples *examples.Set

	sender  *Sender
	refused backend.Profile // what this turn has met, beside what the model's profile holds
}

// Begin starts a turn with the client's request.
func (s *Sender) Begin(ctx context.Context, r *chat.Request) Session {
	session := Session{sender: s}
	if s.Examples != nil && len(r.Tools) > 0 {
		session.Examples = s.Examples.For(ctx, r)
	}
	return session
}

// Options say what an attempt needs beside its request.
type Options struct {
	// Forced says that the request's response_format is the proxy's own schema of calls.
	Forced bool
	// Unparsed asks for the model's text past the server's own call parser, which has lost an earlier reply.
	Unparsed bool
	// Logprobs asks for the probability of every token.
	Logprobs bool
	// NoticeSwallowed marks the Finish of a reply from which the server's own parser has dropped a call.
	NoticeSwallowed bool
}

// Reply is a raw reply that has begun, with what its reader has to know of the prompt.
type Reply struct {
	chat.Stream
	AskedDialect string        // the one that the proxy's own prompt showed the model, if any
	Sent         *chat.Request // as the server took it
	ThinkingOff  bool
	Syntax       *backend.SyntaxProbe
	Opening      *backend.Opening // nil if the Sender has ThinkOpen
	// Distorted reports whether the logprobs so far are false. It is nil unless they were asked for.
	Distorted func() bool
}

// Send asks until the server takes the request, leaving out or changing one thing after each refusal. It ends, because no
// change is made twice but for the fixes of a template, which start anew once for each field that is left out.
func (s *Session) Send(ctx context.Context, r *chat.Request, options Options) (Reply, error) {
	model := s.sender.Profiles.Model(ctx, r)
	t := &transmission{Session: s, ctx: ctx, model: model, request: r, options: options, profile: s.profileOf(ctx, model, r)}
	t.knownFixes = t.profile.Fixes
	for {
		shaped := t.shape()
		reply := t.probeTemplate(shaped)
		stream, err := t.deliver(shaped)
		if err == nil {
			t.accepted(shaped)
			reply.Stream = t.watch(stream, shaped)
			if options.Logprobs {
				check := &logprobCheck{Stream: reply.Stream, t: t, shaped: shaped}
				reply.Stream, reply.Distorted = check, check.distorted
			}
			return reply, nil
		}
		if recovered, ok := replyInError(err, shaped); ok {
			reply.Stream = recovered
			return reply, nil
		}
		if err := t.getAround(shaped, err); err != nil {
			return Reply{}, err
		}
	}
}

func (s *Session) profileOf(ctx context.Context, model *backend.Model, r *chat.Request) backend.Profile {
	p := model.ProfileFor(ctx, r)
	p.Support, p.Fixes = cmp.Or(s.refused.Support, p.Support), p.Fixes|s.refused.Fixes
	if len(s.refused.Refused) > 0 {
		p.Refused = slices.Concat(p.Refused, s.refused.Refused)
	}
	return p
}

// transmission is one attempt on its way to the server.
type transmission struct {
	*Session
	ctx     context.Context
	model   *backend.Model
	request *chat.Request
	options Options

	profile    backend.Profile // how to ask now
	knownFixes prompt.Fixes    // those that it had before any refusal
	leftOut    []field         // after a refusal
	firstError error           // the answer to the request before any fix was tried
	noRawRoute bool            // the server's route for raw text is of no use
}

// probeTemplate starts the probes that the reply's reader needs. They run while the backend reads the prompt.
func (t *transmission) probeTemplate(shaped *shapedRequest) Reply {
	r := shaped.switched
	reply := Reply{
		Sent:         shaped.Request,
		AskedDialect: shaped.dialect,
		ThinkingOff:  r.ThinkingFields.Off(),
		Syntax:       t.model.Syntax(r),
	}
	if !t.sender.ThinkOpen {
		reply.Opening = t.model.Opening(r)
		if r.Stream { // in a reply that comes whole, the closing tag shows an open block in time
			reply.Opening.AwaitSample(t.ctx)
		}
	}
	return reply
}

// deliver makes one request, by the route that it needs.
func (t *transmission) deliver(shaped *shapedRequest) (chat.Stream, error) {
	r, profiles := shaped.Request, t.sender.Profiles
	if r.Memory != nil {
		if err := cmp.Or(r.Memory.Keep(t.request.Body), r.Memory.Keep(r.Body)); err != nil {
			return nil, err
		}
	}
	switch {
	case shaped.rawRoute:
		generated, err := profiles.Server(r.Header).Unparsed(t.ctx, t.profile.Kind, r)
		return generated.Events(r.Model), err
	case r.Native != nil && profiles.Kind(r.Header) == backend.Ollama: // its OpenAI route would reload the model
		return t.sender.Backend.CompleteOllama(t.ctx, r)
	}
	return t.sender.Backend.Complete(t.ctx, r)
}

// accepted notes the changes that got the request through, and has the new ones checked for other callers.
func (t *transmission) accepted(shaped *shapedRequest) {
	t.model.CheckFixes(shaped.Request, t.profile.Fixes&^t.knownFixes)
	t.refused.Fixes = t.profile.Fixes
	for _, f := range t.leftOut {
		if f.ofTools {
			t.model.CheckField(t.request, f.OptionalField)
		} else {
			t.model.CheckField(shaped.Request, f.OptionalField)
		}
	}
	for _, c := range shaped.changes {
		t.request.Report.Adapt(c.name)
		t.sender.logged.once(&t.sender.Log, t.request.ShortModel(), c.explanation)
	}
}

// watch adds what has to see the raw events of a reply.
func (t *transmission) watch(stream chat.Stream, shaped *shapedRequest) chat.Stream {
	if shaped.rawRoute {
		return stream
	}
	stream = &rawStream{Stream: stream, model: t.model, shaped: shaped}
	if shaped.countsTokens {
		r := shaped.shown
		stream = &swallowCheck{
			Stream: stream, ctx: t.ctx, request: r, server: t.sender.Profiles.Server(r.Header), kind: t.profile.Kind,
			hideUsage: shaped.hidesUsage,
		}
	}
	isFurther := t.options.Forced || t.options.Unparsed // its usage is only added to the turn's
	if t.request.Stream && !t.request.IncludeUsage && !shaped.Stream && !isFurther {
		stream = withoutUsage{stream}
	}
	return stream
}

// isUnreachable reports whether an error is a connection that failed.
func isUnreachable(err error) bool {
	failure, ok := errors.AsType[*chat.Error](err)
	return ok && failure.Code == chat.CodeUnreachable
}
