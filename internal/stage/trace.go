package stage

import (
	"cmp"
	"context"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
)

// Trace adds each attempt to the request's trace, with the reply as it was before any parsing. It belongs below Hoist.
type Trace struct {
	Route  string // the model's name in the configuration; empty for a single backend
	Strict bool   // as in Hoist
	Key    string // the backend's, which is kept out of the trace
}

// Complete implements Stage.
func (t *Trace) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	trace := record.TraceOf(ctx)
	if trace == nil { // the proxy's own request
		return next.Complete(ctx, r)
	}
	attempt := trace.Begin(cmp.Or(t.Route, r.ShortModel()), r, t.Strict, t.Key)
	stream, err := next.Complete(ctx, r)
	if err != nil {
		trace.Leave(attempt, causeOf(ctx, err))
		return nil, err
	}
	return &traced{stream, ctx, trace, attempt, r}, nil
}

// causeOf gives the reason for a cancellation, such as a first token that did not come.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type traced struct {
	chat.Stream
	ctx     context.Context
	trace   *record.Trace
	attempt int
	request *chat.Request
}

func (s *traced) Play(emit chat.Emit) error {
	err := s.Stream.Play(func(e *chat.Event) error {
		if e.Kind == chat.Flush {
			return emit(e)
		}
		s.trace.Hear(s.attempt, e)
		isStart := e.Kind == chat.Start
		err := emit(e)
		if isStart {
			s.trace.ReadAs(s.attempt, *s.request.Reading)
		}
		return err
	})
	s.trace.Leave(s.attempt, causeOf(s.ctx, err))
	return err
}

func (s *traced) Close() {
	s.Stream.Close()
	s.trace.Leave(s.attempt, context.Canceled)
}
