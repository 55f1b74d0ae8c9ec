package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/bench/internal/results"
)

// finding is what tune or --quorum found, ready to be printed and saved.
type finding struct {
	name     string // of its reports, such as tune for tune.json and tune.md
	choice   any    // for JSON
	proposal report.Proposal
	page     string // its HTML report, if it has one
	// editable holds texts such as the config by file name. They never replace an earlier file, and an empty one is not written.
	editable map[string]string
}

// replayUnsaved grades recordings as today's proxy reads them. They stay as they are, even if a finding is saved beside them.
func replayUnsaved(ctx context.Context, o Options, log io.Writer) (*results.Results, error) {
	o.Out = ""
	all, _, err := replay(ctx, o, log)
	return all, err
}

// publish prints the finding, and saves it if there is an Options.Out.
func (f finding) publish(o Options, out, log io.Writer) error {
	encoded, err := json.MarshalIndent(f.choice, "", " ")
	if err != nil {
		return err
	}
	asJSON := string(encoded) + "\n"
	if o.Out != "" {
		err = f.save(o.Out, asJSON, log)
	}
	shown := f.proposal.Terminal()
	if o.JSON {
		shown = asJSON
	}
	_, writeErr := io.WriteString(out, shown)
	return errors.Join(err, writeErr)
}

func (f finding) save(folder, asJSON string, log io.Writer) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	files := map[string]string{f.name + ".json": asJSON, f.name + ".md": f.proposal.Markdown()}
	if f.page != "" {
		files[f.name+".html"] = f.page
	}
	for name, text := range f.editable {
		if err := keepEdited(folder, name, text, log); err != nil {
			return err
		}
		if text != "" {
			files[name] = text
		}
	}
	names := slices.Sorted(maps.Keys(files))
	var errs []error
	for _, name := range names {
		errs = append(errs, os.WriteFile(filepath.Join(folder, name), []byte(files[name]), 0o666))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	last := len(names) - 1
	fmt.Fprintf(log, "Wrote %s and %s in %s\n", strings.Join(names[:last], ", "), names[last], folder)
	return nil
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
