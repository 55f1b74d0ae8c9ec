package stage

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/parsers"
)

// Gate withholds the calls that the model cannot be taken to mean: those that it was unsure of, and those with a value
// that it copied from an example. Later calls of the reply go too, since they were written on the strength of that one.
type Gate struct {
	MinConfidence float64          // zero lets any through
	Examples      *examples.Source // nil if the model is shown none
	// When nothing is left of a reply, the model's fallback answers. Without one, and with AskAgain, the model is asked
	// without tools, and has Limit to begin.
	AskAgain bool
	Limit    time.Duration
	Log      zerolog.Logger

	warned atomic.Int64 // when the lack of logprobs was last logged, in Unix seconds
}

// Complete implements Stage.
func (g *Gate) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	if g.Examples != nil && len(r.Tools) > 0 {
		ctx = context.WithValue(ctx, shownKey{}, g.Examples.For(r))
	}
	stream, err := next.Complete(ctx, r)
	if err != nil || !r.WantsCalls() {
		return stream, err
	}
	return &gated{Stream: stream, gate: g, ctx: ctx, request: r, next: next, choices: map[int]*gatedChoice{}}, nil
}

// objection says why a call is not to be delivered, if it is not.
func (g *Gate) objection(ctx context.Context, r *chat.Request, call *chat.ToolCall) parsers.Reason {
	shown, _ := ctx.Value(shownKey{}).(*examples.Set)
	switch {
	case shown != nil && shown.Copied(r, call.Arguments):
		return chat.FromExample
	case g.MinConfidence == 0:
	case call.Confidence == nil:
		g.warn(r)
		return chat.NoLogprobs
	case *call.Confidence < g.MinConfidence:
		return chat.Unsure
	}
	return ""
}

func (g *Gate) warn(r *chat.Request) {
	now, last := time.Now().Unix(), g.warned.Load()
	if now-last >= 60 && g.warned.CompareAndSwap(last, now) {
		g.Log.Warn().Str("model", r.ShortModel()).Msg("withholding calls: the backend sends no logprobs for their tokens, " +
			"and min_confidence needs them; use a backend that does, or leave the setting out")
	}
}

type gated struct {
	chat.Stream
	gate    *Gate
	ctx     context.Context
	request *chat.Request
	next    chat.Completer

	choices map[int]*gatedChoice
	end     heldEnd
}

type gatedChoice struct {
	withheld      parsers.Reason // why the first call was
	offered       bool           // a withheld call was the model's own, and no follow-up
	spoke, called bool
}

func (s *gated) Play(emit chat.Emit) error {
	err := s.Stream.Play(func(e *chat.Event) error {
		c := s.choices[e.Choice]
		if c == nil {
			c = &gatedChoice{}
			s.choices[e.Choice] = c
		}
		switch e.Kind {
		case chat.Text:
			c.spoke = c.spoke || visible(e.Text) > 0
		case chat.Call:
			if !s.admit(c, e) {
				return nil
			}
		case chat.Finish:
			c.finish(e)
		}
		leftSilent := e.Kind == chat.Finish && c.withheld != "" && !c.spoke && !c.called && s.request.Choices <= 1
		if leftSilent && CanHandOver(s.ctx) {
			return ErrUnsure
		}
		if s.end.hold(e, leftSilent && s.gate.AskAgain) {
			return nil
		}
		return emit(e)
	})
	if s.end.finish == nil {
		return err
	}
	s.Close()
	if err := s.askWithoutTools(emit); err != nil {
		return err
	}
	return s.end.release(emit)
}

func (s *gated) admit(c *gatedChoice, e *chat.Event) bool {
	if c.withheld == "" {
		c.withheld = s.gate.objection(s.ctx, s.request, e.Call)
	}
	admitted := c.withheld == ""
	s.request.Report.Measured(e.Choice, e.Call, admitted)
	if !admitted {
		s.request.Report.Drop(e.Choice, c.withheld, e.Call.Dialect)
		c.offered = c.offered || !e.Call.FollowUp
	}
	c.called = c.called || admitted
	return admitted
}

func (c *gatedChoice) finish(e *chat.Event) {
	if c.withheld == "" {
		return
	}
	e.Outcome.Dropped = append(e.Outcome.Dropped, c.withheld)
	if !c.called {
		e.Reason, e.Outcome.CutOff, e.Outcome.LostCall = chat.Stop, false, c.offered
	}
}

// askWithoutTools passes on the prose of a second reply. If there is none, the first reply's end stands.
func (s *gated) askWithoutTools(emit chat.Emit) error {
	if err := emit(&chat.Event{Kind: chat.Flush}); err != nil {
		return err
	}
	once := attempts{ctx: s.ctx, request: s.request, next: s.next, left: 1, limit: s.gate.Limit}
	a := once.begin(WithoutTools{})
	if a == nil {
		return s.ctx.Err()
	}
	a.heard = s.end.finish.Heard
	err := a.play(&delivered{started: true}, emit)
	s.end.addUsage(s.request, a.usage)
	if a.answered && a.finish != nil {
		s.end.finish.Reason, s.end.finish.Extra, s.end.finish.Outcome.LostCall = a.finish.Reason, a.finish.Extra, false
	}
	return cmp.Or(err, s.ctx.Err())
}
