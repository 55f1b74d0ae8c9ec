package stage

import (
	"context"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/stage/confidence"
	"github.com/toolhoist/toolhoist/parsers"
)

// Confidence asks the backend for logprobs and gives each call its confidence, for Gate to act on. Calls wait for the end
// of their choice, since an unstreamed reply has its logprobs there. Prose does not wait. It belongs just above Hoist.
type Confidence struct {
	Profiles *backend.Profiles
	// FollowUp, if set, would have forced a call had the model talked. A call that the model offers is then measured as
	// a forced one is, or it would be withheld for the very hesitation that a follow-up overlooks.
	FollowUp *FollowUp
}

// Complete implements Stage.
func (c *Confidence) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	if !r.WantsCalls() {
		return next.Complete(ctx, r)
	}
	withheld := c.Profiles.Model(ctx, r).Profile().Kind.Quirks().ParserWithholdsLogprobs
	stream, err := next.Complete(ctx, backend.WithLogprobs(r, withheld))
	if !withheld && backend.RefusesStreamedLogprobs(err) { // llama-server, behind something that hides what it is
		stream, err = next.Complete(ctx, backend.WithLogprobs(r, true))
	}
	if backend.RefusesField(err, "logprobs") && !completions.WantsLogprobs(r) {
		stream, err = next.Complete(ctx, r) // so prose goes on, and Gate says why no call does
	}
	if err != nil {
		return nil, err
	}
	keep := completions.WantsLogprobs(r)
	return &measured{Stream: stream, request: r, forcible: c.FollowUp.allowed(r), keepLogprobs: keep}, nil
}

type measured struct {
	chat.Stream
	request      *chat.Request
	keepLogprobs bool
	forcible     []parsers.Tool
	choices      []*measuredChoice
}

type measuredChoice struct {
	tokens []chat.Token
	said   strings.Builder // since the last call
	held   []heldCall
}

type heldCall struct {
	event  *chat.Event
	before string
}

func (s *measured) Play(emit chat.Emit) error {
	return s.Stream.Play(func(e *chat.Event) error {
		for len(s.choices) <= e.Choice {
			s.choices = append(s.choices, &measuredChoice{})
		}
		c := s.choices[e.Choice]
		if len(e.Extra.Choice) > 0 {
			c.tokens = completions.AppendTokens(c.tokens, &e.Extra)
			if !s.keepLogprobs {
				e.Extra = completions.WithoutLogprobs(&e.Extra)
			}
		}
		switch {
		case e.Kind == chat.Unknown && e.Extra.Empty():
			return nil
		case e.Kind == chat.Text, e.Kind == chat.Thought:
			c.said.Write(e.Text)
		case e.Kind == chat.Call:
			c.held = append(c.held, heldCall{e.Clone(), c.said.String()})
			c.said.Reset()
			return nil
		case e.Kind == chat.Finish && len(c.held) > 0:
			if err := s.release(c, emit); err != nil {
				return err
			}
		}
		return emit(e)
	})
}

func (s *measured) release(c *measuredChoice, emit chat.Emit) error {
	reply := confidence.NewReply(c.tokens, lastAsked(s.request))
	for _, held := range c.held {
		call := held.event.Call
		forced := s.request.Constrained || among(s.forcible, call.Name)
		written := confidence.Call{Name: call.Name, Arguments: call.Arguments, Before: held.before, Forced: forced}
		if p, ok := reply.Measure(written); ok {
			call.Confidence = &p
		}
		if err := emit(held.event); err != nil {
			return err
		}
	}
	return nil
}

// lastAsked returns the user's last message. A tool's result is none, so text that was planted there vouches for no call.
func lastAsked(r *chat.Request) (asked string) {
	for role, text := range r.GivenTexts {
		if role == "user" {
			asked = text
		}
	}
	return asked
}
