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
	// ErrFailedTask means that a task failed that must pass, or that passed in Options.Baseline.
	ErrFailedTask = errors.New("misses required tasks")
)

// gate is what the runs that were asked for are held to.
type gate struct {
	minScore  float64
	runs      []*results.Run
	baselines map[*results.Run]*results.Run
}

// newGate reads the baseline before any task is run, and before new results can take its place in the folder.
func newGate(o Options, s suite, runs []*results.Run, log io.Writer) (gate, error) {
	g := gate{o.MinScore, runs, map[*results.Run]*results.Run{}}
	if o.Baseline == "" {
		if !o.IgnoreSuiteMinScore {
			g.minScore = cmp.Or(o.MinScore, s.MinScore)
		}
		return g, nil
	}
	earlier, err := results.Read(resultsPath(o.Baseline))
	if err != nil {
		return g, fmt.Errorf("cannot read the baseline: %w", err)
	}
	for _, run := range runs {
		baseline, err := counterpart(run, earlier.Models)
		if err != nil {
			return g, err
		}
		passes := baseline.Passes()
		required := slices.DeleteFunc(slices.Clone(s.Tasks), func(t task.Task) bool { return !passes[t.ID] })
		ranBefore := func(t task.Task) bool { _, ran := passes[t.ID]; return ran }
		if earlier.Suite.Source == "" || !slices.ContainsFunc(s.Tasks, ranBefore) {
			return g, fmt.Errorf("the baseline %s has graded no task of the suite %s", o.Baseline, term.Safe(s.Name))
		}
		g.baselines[run] = baseline
		fmt.Fprint(log, term.Safe(fmt.Sprintf("Holding %s to %d tasks, of the %d that %s passed in the baseline.\n",
			run.Name(), len(required), countTrue(passes), baseline.Name())))
	}
	return g, nil
}

func countTrue(values map[string]bool) (n int) {
	for _, value := range values {
		if value {
			n++
		}
	}
	return n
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

// judge writes each run's fate into the results.
func (g gate) judge(all *results.Results) {
	all.Summarise()
	for _, run := range g.runs {
		all.Judge(run, g.minScore, g.baselines[run])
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
