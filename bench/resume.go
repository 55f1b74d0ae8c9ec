package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
)

// resumable adds how to go on to an error that stopped a run, if there is one.
func resumable(ctx context.Context, err error, folder string) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%s\nTo go on, run the same command with --out %s --resume", term.Safe(err.Error()), term.Quote(folder))
}

// startResults returns empty results of a suite, or with Resume those in a folder, which must be of the same tasks.
func (o Options) startResults(folder string, s suite) (*results.Results, error) {
	fresh := &results.Results{Version: results.Version, Toolhoist: o.Version, Suite: s.record()}
	if !o.Resume {
		return fresh, nil
	}
	path := filepath.Join(folder, resultsFile)
	old, err := results.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fresh, nil
	case err != nil:
		return nil, err
	case old.Suite.Source != fresh.Suite.Source:
		return nil, fmt.Errorf("cannot resume %s: its suite, %s, is not the same text as this one", path, old.Suite.Name)
	case !slices.EqualFunc(old.Suite.Tasks, fresh.Suite.Tasks, func(a, b task.Info) bool { return a.ID == b.ID }):
		return nil, fmt.Errorf("cannot resume %s: it was begun with another choice of --surface", path)
	}
	old.Toolhoist, old.Suite.Openings = o.Version, fresh.Suite.Openings
	return old, nil
}

// addRun adds a run to the results, or returns the one there that it continues.
func addRun(all *results.Results, run *results.Run) (*results.Run, error) {
	at := slices.IndexFunc(all.Models, func(old *results.Run) bool { return old.Name() == run.Name() })
	if at < 0 {
		all.Models = append(all.Models, run)
		return run, nil
	}
	old := all.Models[at]
	change := changed(old, run)
	if change != "" && len(old.Trials) > 0 {
		return nil, fmt.Errorf("cannot resume %s: %s. Use --label to keep both runs", run.Name(), change)
	}
	if len(old.Trials) == 0 {
		*old = *run
	}
	old.Conditions.Settings.Repeats = max(old.Conditions.Settings.Repeats, run.Conditions.Settings.Repeats)
	return old, nil
}

// changed names a condition that differs, or none. A server may have moved to another address.
func changed(old, run *results.Run) string {
	if old.Persona != nil && run.Persona != nil && old.Persona.Text != run.Persona.Text {
		return "the persona's text has changed"
	}
	was, is := old.Conditions, run.Conditions
	type condition struct {
		name    string
		was, is any
	}
	conditions := []condition{
		{"the server", was.Backend.Kind + " " + was.Backend.Version, is.Backend.Kind + " " + is.Backend.Version},
		{"--temperature", was.Settings.Temperature, is.Settings.Temperature},
		{"--max-tokens", was.Settings.MaxTokens, is.Settings.MaxTokens},
		{"--seed", was.Settings.Seed, is.Settings.Seed},
	}
	now := settings.OfBench(&is.Settings.Proxy)
	for i, setting := range settings.OfBench(&was.Settings.Proxy) {
		conditions = append(conditions, condition{setting.Flag, setting.Value(), now[i].Value()})
	}
	for _, c := range conditions {
		if c.was != c.is {
			return fmt.Sprintf("%s was %s and is now %s", c.name, shown(c.was), shown(c.is))
		}
	}
	return ""
}

func shown(value any) string {
	if value == nil {
		return "not set"
	}
	return cmp.Or(term.Safe(fmt.Sprint(value)), "empty")
}
