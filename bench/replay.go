package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/fixtures"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

// replay grades recordings again. All their runs count as asked for. Like runLive, it may return them with an error.
func replay(ctx context.Context, o Options, log io.Writer) (*results.Results, []*results.Run, error) {
	all, err := readRecordings(o, log)
	if err != nil {
		return nil, nil, err
	}
	s, err := recordedSuite(o, all, log)
	if err != nil {
		return nil, nil, err
	}
	all.Models, err = chooseModels(all.Models, o.Models)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range all.Models {
		if err := addSettings(&run.Conditions.Settings.Proxy, o.Proxy); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", term.Safe(run.Name()), err)
		}
		if err := runner.Replay(ctx, run, s.Tasks); err != nil {
			return nil, nil, err
		}
		run.Complete = len(run.Trials) > 0 && len(runner.Missing(run, s.Tasks)) == 0
	}
	if !slices.ContainsFunc(all.Models, func(run *results.Run) bool { return len(run.Trials) > 0 }) {
		return nil, nil, fmt.Errorf("the recording holds no reply to any task of the suite %s", s.Name)
	}
	gates, err := newGates(o, s, all.Models, log)
	if err != nil {
		return nil, nil, err
	}
	limits := o.voiceLimits(all.Suite.VoiceLimits)
	all.Toolhoist, all.Suite = o.Version, s.record()
	all.Suite.VoiceLimits = limits
	gates.judge(all)
	if o.Out == "" {
		return all, all.Models, nil
	}
	folder, err := openFolder(o.Out, false, all, gates, log)
	if err != nil {
		return all, all.Models, err
	}
	return all, all.Models, folder.finish(log)
}

// addSettings gives a recording those of the given settings that leave its requests as they were.
func addSettings(recorded *proxy.Backend, given proxy.Backend) error {
	if recorded.MinConfidence == 0 && given.MinConfidence > 0 {
		return errors.New("it was recorded without --min-confidence, so its replies have no logprobs")
	}
	recorded.MinConfidence = max(recorded.MinConfidence, given.MinConfidence)
	recorded.Strict, recorded.ThinkOpen = recorded.Strict || given.Strict, recorded.ThinkOpen || given.ThinkOpen
	recorded.Safe, recorded.Guarded = cmp.Or(given.Safe, recorded.Safe), cmp.Or(given.Guarded, recorded.Guarded)
	if given.FallbackText != "" || given.NoFallbackText {
		recorded.FallbackText, recorded.NoFallbackText = given.FallbackText, given.NoFallbackText
	}
	return nil
}

// readRecordings joins the files' runs into one set of results.
func readRecordings(o Options, log io.Writer) (*results.Results, error) {
	if o.Demo {
		fmt.Fprintln(log, "These are recorded replies of real models, passing through the proxy again now.")
		return results.Parse(fixtures.BenchDemo)
	}
	var all *results.Results
	for _, path := range o.Replay {
		next, err := results.Read(resultsPath(path))
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = next
			continue
		}
		if err := join(all, next, o.Suite != ""); err != nil {
			return nil, fmt.Errorf("%s cannot be replayed with %s: %w", path, o.Replay[0], err)
		}
	}
	return all, nil
}

// resultsPath lets a folder stand for its results.json.
func resultsPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, resultsFile)
	}
	return path
}

func join(all, next *results.Results, suiteGiven bool) error {
	// Published results have no text of a suite, and go with any that has their suite's name.
	textsDiffer := all.Suite.Source != "" && next.Suite.Source != "" && all.Suite.Source != next.Suite.Source
	suitesDiffer := textsDiffer || all.Suite.Name != next.Suite.Name
	if suitesDiffer && !suiteGiven {
		return errors.New("their suites differ; give --suite to grade both by one")
	}
	all.Suite.Source = cmp.Or(all.Suite.Source, next.Suite.Source)
	if len(all.Suite.Tasks) == 0 || len(next.Suite.Tasks) == 0 {
		all.Suite.Tasks = nil
	} else {
		all.Suite.Tasks = append(all.Suite.Tasks, next.Suite.Tasks...)
	}
	for _, run := range next.Models {
		label := run.Label
		for n := 2; slices.ContainsFunc(all.Models, func(other *results.Run) bool { return other.Name() == run.Name() }); n++ {
			run.Label = strings.TrimSpace(fmt.Sprintf("%s #%d", label, n))
		}
		all.Models = append(all.Models, run)
	}
	return nil
}

// recordedSuite returns the suite by which to grade, with only the tasks that the recording set out to run.
func recordedSuite(o Options, all *results.Results, log io.Writer) (s suite, err error) {
	if o.Suite != "" || all.Suite.Source == "" {
		s, err = openSuite(o.Suite)
	} else {
		s, err = parseSuite([]byte(all.Suite.Source), all.Suite.Name)
		if err != nil {
			err = fmt.Errorf("the recording's suite cannot be read: %w", err)
		}
	}
	if err == nil {
		s, err = s.only(o.Surfaces)
	}
	if err != nil {
		return s, err
	}
	planned, before := all.Suite.Tasks, len(s.Tasks)
	if len(planned) > 0 {
		s.Tasks = slices.DeleteFunc(s.Tasks, func(t task.Task) bool {
			return !slices.ContainsFunc(planned, func(info task.Info) bool { return info.ID == t.ID })
		})
	}
	if o.Suite != "" && len(s.Tasks) < before {
		fmt.Fprintf(log, "The recording lacks %d of the suite's tasks, which no gate can then check.\n", before-len(s.Tasks))
	}
	return s, nil
}

// modelsOf lists the runs' models, each once.
func modelsOf(runs []*results.Run) (models []string) {
	for _, run := range runs {
		if !slices.Contains(models, run.Model) {
			models = append(models, run.Model)
		}
	}
	return models
}

// chooseModels keeps the runs of these models, or all if there are none.
func chooseModels(runs []*results.Run, models []string) ([]*results.Run, error) {
	recorded := modelsOf(runs)
	for _, model := range models {
		if !slices.Contains(recorded, model) {
			return nil, fmt.Errorf("the recording has no model %q; it has %s", model, term.Safe(strings.Join(recorded, ", ")))
		}
	}
	return slices.DeleteFunc(runs, func(run *results.Run) bool {
		return len(models) > 0 && !slices.Contains(models, run.Model)
	}), nil
}
