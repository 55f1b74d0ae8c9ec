package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/toolhoist/toolhoist/bench/internal/quorum"
	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/internal/term"
)

// chooseQuorum ranks the combinations of the recorded models, after grading their replies as today's proxy reads them.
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
	folder := o.Out
	o.Out = "" // the recordings stay as they are, even if the choice is written beside them
	all, _, err := replay(ctx, o, log)
	if err != nil {
		return err
	}
	choice, err := quorum.Choose(ctx, all, o.Fallback)
	if err != nil {
		return errors.New(term.Safe(err.Error()))
	}
	asJSON, err := json.MarshalIndent(choice, "", " ")
	if err != nil {
		return err
	}
	asJSON = append(asJSON, '\n')
	if o.JSON {
		_, err = out.Write(asJSON)
	} else {
		err = report.QuorumTerminal(out, choice)
	}
	if err != nil || folder == "" {
		return err
	}
	var markdown bytes.Buffer
	if err := report.QuorumMarkdown(&markdown, choice); err != nil {
		return err
	}
	reports := map[string]string{"quorum.json": string(asJSON), "quorum.md": markdown.String()}
	return writeChoice(folder, reports, map[string]string{"quorum.yaml": choice.Config}, log)
}
