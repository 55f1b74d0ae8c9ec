package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Meter counts a reply's text against the budget of memory, and ends a reply that does not fit. It belongs below Hoist,
// which may hold all of it.
type Meter struct{}

// Complete implements Stage.
func (Meter) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if err != nil || r.Memory == nil {
		return stream, err
	}
	return metered{stream, r.Memory}, nil
}

type metered struct {
	chat.Stream
	memory chat.Memory
}

func (s metered) Play(emit chat.Emit) error {
	return s.Stream.Play(func(e *chat.Event) error {
		size := len(e.Text)
		if e.Kind == chat.Fragment {
			size = len(e.Fragment.Arguments)
		}
		if size > 0 {
			if err := s.memory.Receive(size); err != nil {
				return err
			}
		}
		return emit(e)
	})
}
