package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Salvage turns an error that carries the model's text, as Groq's does for a call that it cannot parse, back into a
// reply. It belongs below Hoist.
type Salvage struct{}

// Complete implements Stage.
func (Salvage) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	switch {
	case !r.WantsCalls() || r.Choices > 1:
		return stream, err
	case err == nil:
		return &salvaged{stream, r}, nil
	}
	if reply, ok := replyIn(err, r); ok {
		return reply, nil
	}
	return nil, err
}

// replyIn returns the text in an error, if it holds a call. Any other may be the provider's own words.
func replyIn(err error, r *chat.Request) (reply chat.Events, ok bool) {
	text := backend.FailedGeneration(err)
	if text == "" {
		return nil, false
	}
	parsers.Parse(*r.Reading, "", text, parsers.Stopped, func(e parsers.Event) { ok = ok || e.Kind == parsers.Called })
	return backend.Generated{Text: text, Reason: chat.Stop}.Events(r.Model), ok
}

type salvaged struct {
	chat.Stream
	request *chat.Request
}

func (s *salvaged) Play(emit chat.Emit) error {
	var started, answered bool
	err := s.Stream.Play(func(e *chat.Event) error {
		started = started || e.Kind == chat.Start
		answered = answered || e.Kind == chat.Text || e.Kind == chat.Fragment || e.Kind == chat.Finish
		return emit(e)
	})
	if err == nil || answered { // the text in the error may repeat what has gone out, so that is left to a retry
		return err
	}
	reply, ok := replyIn(err, s.request)
	switch {
	case !ok:
		return err
	case started:
		return reply[1:].Play(emit)
	}
	return reply.Play(emit)
}
