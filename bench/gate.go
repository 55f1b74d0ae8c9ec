package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/voice"
)

// The errors of a run that was made and fails its gate. One error may be both.
var (
	// ErrLowScore means that a model scored less than Options.MinScore, or than the suite's min_score.
	ErrLowScore = errors.New("below the minimum score")
	// ErrFailedTask means that a task failed that must pass, that passed in Options.Baseline, or that is new since.
	ErrFailedTask = errors.New("misses required tasks")
)

// gates say what each of the runs that were asked for is held to.
type gates map[*results.Run]results.Gate

// newGates reads the baseline before any task is run, and before new results can take its place in the folder.
func newGates(o Options, s suite, runs []*results.Run, log io.Writer) (gates, error) {
	all := gates{}
	if o.Baseline == "" {
		if !o.IgnoreSuiteMinScore {
			o.MinScore = cmp.Or(o.MinScore, s.MinScore)
		}
		for _, run := range runs {
			all[run] = results.Gate{MinScore: o.MinScore}
		}
		return all, nil
	}
	earlier, err := results.Read(resultsPath(o.Baseline))
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	tasks := s.record().Tasks
	for _, run := range runs {
		baseline, err := counterpart(run, earlier.Models)
		if err != nil {
			return nil, err
		}
		bar := earlier.Bar(baseline, tasks)
		required := 0
		for _, standing := range bar {
			if standing > results.Fails {
				required++
			}
		}
		switch {
		case earlier.Suite.Source == "" || len(bar) == 0:
			return nil, fmt.Errorf("the baseline %s has graded no task of the suite %s", o.Baseline, term.Safe(s.Name))
		case required == 0:
			return nil, fmt.Errorf("the baseline %s would hold the run to nothing, since it passed none of these tasks: "+
				"record a better one, or use --min-score", o.Baseline)
		}
		all[run] = results.Gate{MinScore: o.MinScore, Baseline: baseline.Name(), HeldTo: bar}
		fmt.Fprint(log, term.Safe(fmt.Sprintf("Holding %s to %d tasks from the baseline, %s, and to %d new ones.\n",
			run.Name(), required, baseline.Name(), len(s.Tasks)-len(bar))))
		if old := baseline.Gate; old != nil && len(old.Regressions)+len(old.NewFailed) > 0 {
			fmt.Fprintf(log, "The baseline failed its own gate, and those tasks must still pass. To accept its failures, "+
				"use the results of: toolhoist bench --replay %s --out FOLDER\n", term.Quote(o.Baseline))
		}
	}
	return all, nil
}

// counterpart finds the earlier run of the same name, or else the only one of the same model, or else the only one.
func counterpart(run *results.Run, earlier []*results.Run) (*results.Run, error) {
	for _, fits := range []func(*results.Run) bool{
		func(old *results.Run) bool { return old.Name() == run.Name() },
		func(old *results.Run) bool {
			return old.Persona == nil && old.Model == run.Model && old.Label == run.Label
		},
		func(old *results.Run) bool { return old.Persona == nil && old.Model == run.Model },
		func(old *results.Run) bool { return old.Persona == nil },
	} {
		found := slices.DeleteFunc(slices.Clone(earlier), func(old *results.Run) bool { return !fits(old) })
		if len(found) == 1 {
			return found[0], nil
		}
	}
	var names []string
	for _, old := range earlier {
		names = append(names, old.Name())
	}
	return nil, errors.New(term.Safe(fmt.Sprintf("the baseline has no one run to compare %s with; it has %s. "+
		"Keep one with --replay, --model and --out", run.Name(), cmp.Or(strings.Join(names, ", "), "none"))))
}

// judge works out the figures, and writes each run's fate into the results.
func (g gates) judge(all *results.Results) {
	all.Summarise()
	for run, gate := range g {
		all.Judge(run, gate)
	}
}

// gateError says which of the judged runs fail, and why.
func gateError(runs []*results.Run) error {
	var errs []error
	var low []string
	var minimum float64
	for _, run := range runs {
		reasons := run.Failures()
		if len(reasons) > 0 {
			why := term.Safe(strings.Join(reasons, "; "))
			errs = append(errs, fmt.Errorf("%s %w (%s)", term.Safe(run.Name()), ErrFailedTask, why))
		}
		if !run.BelowMinimum() {
			continue
		}
		minimum = run.Gate.MinScore
		if run.Complete {
			low = append(low, fmt.Sprintf("%s scored %.6g", run.Name(), run.Proxied.Score))
		} else {
			low = append(low, run.Name()+" is unfinished")
		}
	}
	if len(low) > 0 {
		errs = append(errs, fmt.Errorf("%w of %g: %s", ErrLowScore, minimum, term.Safe(strings.Join(low, ", "))))
	}
	return errors.Join(errs...)
}

// voiceLimits are the flags' limits, or else the recorded ones.
func (o Options) voiceLimits(recorded results.VoiceLimits) results.VoiceLimits {
	return results.VoiceLimits{
		Score:     cmp.Or(o.VoiceScore, recorded.Score),
		FirstWord: cmp.Or(o.VoiceFirstWord.Seconds(), recorded.FirstWord),
		Reply:     cmp.Or(o.VoiceReply.Seconds(), recorded.Reply),
	}.Filled()
}

func (o Options) checkGate() error {
	switch {
	case !(o.MinScore >= 0 && o.MinScore <= task.FullScore):
		return errors.New("--min-score must be from 0 to 100")
	case !(o.VoiceScore >= 0 && o.VoiceScore <= task.FullScore):
		return errors.New("--voice-score must be from 0 to 100")
	}
	return voice.Limits{FirstWord: o.VoiceFirstWord, Reply: o.VoiceReply}.Check()
}
