package bench

import (
	"context"
	"errors"
	"io"

	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/term"
)

// chooseQuorum ranks the combinations of the recorded models.
func chooseQuorum(ctx context.Context, o Options, out, log io.Writer) error {
	switch {
	case !o.Quorum:
		return errors.New("--fallback goes with --quorum")
	case !o.replays():
		return errors.New("--quorum chooses from recorded results: run each model with --suite intents and --out, " +
			"then give that folder with --replay")
	case o.MinScore > 0:
		return errors.New("--min-score is a gate for models, and does not go with --quorum")
	case o.Baseline != "":
		return errors.New("--baseline is a gate for models, and does not go with --quorum")
	}
	all, err := replayUnsaved(ctx, o, log)
	if err != nil {
		return err
	}
	choice, err := tuning.ChooseQuorum(ctx, all, o.Fallback)
	if err != nil {
		return errors.New(term.Safe(err.Error()))
	}
	editable := map[string]string{"quorum.yaml": choice.Config}
	return finding{name: "quorum", choice: choice, proposal: report.Quorum(choice), editable: editable}.publish(o, out, log)
}
