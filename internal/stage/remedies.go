package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// RawText asks for the model's text with the backend's own call parser out of the way. Adapt knows how.
type RawText struct{}

// Complete implements Stage.
func (RawText) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	raw := *r
	raw.Raw, raw.Lost = len(r.Tools) > 0, true
	return next.Complete(ctx, &raw)
}

// WithoutTools asks for prose, with the tools taken out of the request.
type WithoutTools struct{}

// Complete implements Stage.
func (WithoutTools) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	return next.Complete(ctx, prompt.WithoutTools(r))
}

// remedyFor chooses how to ask again after a reply that has finished. It returns nil if the reply should stand.
func remedyFor(r *chat.Request, finish *chat.Event, sent delivered, misfit bool) Stage {
	outcome := finish.Outcome
	cut := finish.Reason == chat.Length || outcome.CutOff
	// Another try would meet the same limit. Only the backend's own is worth it, and only if a call is demanded.
	limited := cut && (r.TokenLimit || !r.ToolChoice.Required)
	filtered := !cut && endOf(finish.Reason) == parsers.Cut // such as content_filter
	forbidden := r.ToolChoice.None || outcome.DroppedFor(chat.NotChosen, chat.InventedTurns)
	switch {
	case sent.called, limited, filtered, outcome.DroppedFor(parsers.Echoed): // asking again could draw the planted call out
		return nil
	case r.WantsCalls() && (r.ToolChoice.Required || misfit || outcome.BrokenCall):
		return Constrain{}
	case finish.Swallowed:
		return RawText{}
	case sent.spoke, outcome.Declined, outcome.DroppedFor(parsers.TooLarge, chat.NotMarked, chat.NotOffered):
		return nil
	case len(r.Tools) > 0 && forbidden:
		return WithoutTools{} // the model wrote only a call that it was told not to make, or a result that it invented
	}
	return RawText{} // nothing came at all, so the backend's parser may have taken it
}
