package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/toolhoist/toolhoist/bench/internal/quorum"
	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/internal/term"
)

const configFile = "quorum.yaml"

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
	err = errors.Join(report.QuorumMarkdown(&markdown, choice), os.MkdirAll(folder, 0o777),
		keepEdited(folder, configFile, choice.Config, log))
	files := map[string][]byte{"quorum.json": asJSON, "quorum.md": markdown.Bytes(), configFile: []byte(choice.Config)}
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), text, 0o666)
		}
	}
	if err == nil {
		fmt.Fprintf(log, "Wrote quorum.json, quorum.md and quorum.yaml in %s\n", folder)
	}
	return err
}

// keepEdited moves aside an earlier file that differs from the new one, since its user may have edited it.
func keepEdited(folder, name, text string, log io.Writer) error {
	path := filepath.Join(folder, name)
	if earlier, err := os.ReadFile(path); err != nil || string(earlier) == text {
		return nil
	}
	kept, err := os.CreateTemp(folder, stem(name)+".*"+filepath.Ext(name))
	if err != nil {
		return err
	}
	fmt.Fprintf(log, "Keeping the earlier %s as %s.\n", name, kept.Name())
	return errors.Join(kept.Close(), os.Rename(path, kept.Name()))
}
