package stage

import (
	"cmp"
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Thinking puts a wish about reasoning into the words that the backend understands, unless the request has its own switch.
type Thinking struct {
	Profiles *backend.Profiles
	Default  chat.Thinking // for a request without a wish
}

// Complete implements Stage.
func (t *Thinking) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	wish := cmp.Or(r.Thinking, t.Default)
	switch {
	case wish == "" || wish == chat.ThinkingOn || r.SwitchesThinking():
		return next.Complete(ctx, r)
	case wish == chat.ThinkingOff:
		return t.switchOff(ctx, r, next)
	}
	level := chat.ThinkingSwitch{Field: "reasoning_effort", Value: chat.Quote(string(wish))}
	stream, err := next.Complete(ctx, level.Apply(r))
	if backend.RefusesLevel(err) {
		r.Report.Adapt("no_reasoning_effort")
		return next.Complete(ctx, r)
	}
	return stream, err
}

func (t *Thinking) switchOff(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	model := t.Profiles.Model(ctx, r)
	profile := model.Profile()
	if profile.RefusesThinkingOff {
		return next.Complete(ctx, r)
	}
	off := profile.Kind.Quirks().ThinkingOff
	stream, err := next.Complete(ctx, off.Apply(r))
	if !backend.RefusesForm(err) {
		return stream, err
	}
	// Whatever the error says, the switch is to blame if the request works without it.
	stream, err = next.Complete(ctx, r)
	if err == nil {
		model.VerifyThinkingOff(r, off)
	}
	return stream, err
}
