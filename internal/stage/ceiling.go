package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Ceiling asks again without a token limit that is only a ceiling, if the backend refuses it as too high. vLLM does so
// where the limit is more than is left of the context, and without one it stops sooner than the client allowed.
type Ceiling struct{}

// Complete implements Stage.
func (Ceiling) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if err == nil || !r.LimitIsCeiling || !backend.RefusesLimit(err) {
		return stream, err
	}
	stream, err = next.Complete(ctx, r.Delete("max_tokens"))
	if err == nil {
		r.Report.Adapt("no_max_tokens")
	}
	return stream, err
}
