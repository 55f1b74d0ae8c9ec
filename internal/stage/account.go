package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Account notes in the report what reaches the client. It stands first, since any later stage's call may yet be held back.
type Account struct{}

// Complete implements Stage.
func (Account) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if err != nil {
		return nil, err
	}
	return tapped{stream, func(e *chat.Event) {
		switch {
		case e.Kind == chat.Call:
			r.Report.Deliver(e.Choice, e.Call)
		case e.Kind == chat.Finish && e.Outcome.CutOff:
			r.Report.CutOff = true
		}
	}}, nil
}
