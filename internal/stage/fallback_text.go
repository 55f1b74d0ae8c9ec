package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// FallbackText says a fixed text when a reply would otherwise finish with neither prose nor a call.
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
	answered := map[int]bool{}
	return s.Stream.Play(func(e *chat.Event) error {
		switch {
		case answered[e.Choice]:
		case e.Kind == chat.Call, e.Kind == chat.Text && visible(e.Text) > 0, completions.Answers(e.Extra.Delta):
			answered[e.Choice] = true
		case e.Kind == chat.Finish:
			s.report.Fallback = true
			if err := emit(&chat.Event{Kind: chat.Text, Choice: e.Choice, Text: []byte(s.text), Heard: e.Heard}); err != nil {
				return err
			}
		}
		return emit(e)
	})
}
