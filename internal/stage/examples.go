package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// Examples gives the model the tools as signatures and example turns. It belongs below Hoist, and needs a Gate above,
// which withholds the calls that copy an example's values.
type Examples struct {
	Source   *examples.Source
	Profiles *backend.Profiles
}

// shownKey holds the examples that Gate guards against. A retry that offers fewer tools is shown these, and no others.
type shownKey struct{}

// Complete implements Stage.
func (x *Examples) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	if len(r.Tools) == 0 {
		return next.Complete(ctx, r)
	}
	set, guarded := ctx.Value(shownKey{}).(*examples.Set)
	if !guarded { // a warm-up, whose reply nobody gets
		set = x.Source.For(r)
	}
	if r.Reading != nil {
		r.Reading.AskedDialect = prompt.ExampleDialect
	}
	shown := prompt.WithExamples(r, set.Instruction, set.Turns)
	r.Report.Adapt("tools_in_prompt", "examples")
	hasOwnForm := r.Constrained || r.JSONFormat || r.Get("[grammar,json_schema].0").Exists()
	if hasOwnForm || !r.WantsCalls() || !x.Profiles.Model(ctx, r).Profile().Kind.Quirks().TakesGrammar {
		return next.Complete(ctx, shown)
	}
	stream, err := next.Complete(ctx, shown.Set("grammar", chat.Quote(set.Grammar)))
	if backend.RefusesField(err, "grammar") {
		return next.Complete(ctx, shown)
	}
	r.Report.Adapt("grammar")
	return stream, err
}
