package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// FallbackText says a fixed text when a reply would otherwise finish with neither prose nor a call, and when its call
// was dropped: after "Okay." alone, the caller would think that it was made.
type FallbackText struct {
	Text string
}

// Complete implements Stage.
func (f *FallbackText) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if err != nil || r.JSONFormat { // a client that waits for JSON could not read it
		return stream, err
	}
	return &neverSilent{stream, f.Text, r.Report}, nil
}

type neverSilent struct {
	chat.Stream
	text   string
	report *chat.Report
}

func (s *neverSilent) Play(emit chat.Emit) error {
	said := map[int]*spoken{}
	return s.Stream.Play(func(e *chat.Event) error {
		choice := said[e.Choice]
		if choice == nil {
			choice = &spoken{}
			said[e.Choice] = choice
		}
		choice.note(e)
		if e.Kind != chat.Finish || choice.called || choice.answered && !e.Outcome.LostCall {
			return emit(e)
		}
		s.report.Fallback = true
		e.Outcome.LostCall = false // or a model or a quorum that refers to this one would add its own text too
		text := s.text
		if choice.midLine {
			text = " " + text
		}
		return chat.Events{{Kind: chat.Text, Choice: e.Choice, Text: []byte(text), Heard: e.Heard}, e}.Play(emit)
	})
}

// spoken is what one choice has given the client.
type spoken struct {
	answered, called bool
	midLine          bool // the text so far does not end in white space
}

func (s *spoken) note(e *chat.Event) {
	s.called = s.called || e.Kind == chat.Call
	s.answered = s.answered || completions.Answers(e.Extra.Delta)
	if e.Kind == chat.Text && len(e.Text) > 0 {
		s.answered, s.midLine = s.answered || visible(e.Text) > 0, e.Text[len(e.Text)-1] > ' '
	}
}
