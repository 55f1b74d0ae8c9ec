package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// ThinkingOff sends the backend the switch that it understands, unless the request has set one.
type ThinkingOff struct{ Profiles *backend.Profiles }

// Complete implements Stage.
func (t *ThinkingOff) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	if r.SwitchesThinking() {
		return next.Complete(ctx, r)
	}
	off := t.Profiles.Model(ctx, r).Profile().Kind.Quirks().ThinkingOff
	stream, err := next.Complete(ctx, off.Apply(r))
	if backend.RefusesField(err, off.Field) {
		return next.Complete(ctx, r) // a server that takes no unknown fields
	}
	return stream, err
}
