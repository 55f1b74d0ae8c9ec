package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/term"
)

// TuneOptions describes a search for the best settings. The fields are the flags of toolhoist tune.
type TuneOptions struct {
	// Options names the model, the suite and the folder, and its settings are the starting point. With Replay, thresholds
	// are swept over recorded replies instead, and Fallback may name the recorded model that answers when the other is unsure.
	Options
	// Try limits the search to some of "thinking", "tools", "examples", "flatten", "personas", "follow-up" and "confidence".
	Try []string
	// WrongCost is how many right answers one wrong call cancels; 1 if zero.
	WrongCost float64
	// Proposals is how many personas are tried; 2 if zero.
	Proposals int
	// Proposer is the model that writes them; by default the tuned one, or the only one on ProposerBackend. ProposerKey
	// is for that backend, which is never sent Options.Key.
	Proposer, ProposerBackend, ProposerKey string
}

var techniques = []string{"thinking", "tools", "examples", "flatten", "personas", "follow-up", "confidence"}

func (o TuneOptions) tries(technique string) bool {
	return len(o.Try) == 0 || slices.Contains(o.Try, technique)
}

func (o TuneOptions) check() error {
	for _, technique := range o.Try {
		if !slices.Contains(techniques, technique) {
			return fmt.Errorf("--try takes %s, not %q", strings.Join(techniques, ", "), technique)
		}
	}
	switch {
	case !o.replays() && o.Backend == "":
		return errors.New("give --backend URL to tune a model, or --replay DIR to sweep thresholds over bench's recording")
	case !o.replays() && o.Out == "":
		return errors.New("give --out DIR, the folder for the config and the reports")
	case !o.replays() && o.Fallback != "":
		return errors.New("--fallback names a recorded model, and goes with --replay")
	case len(o.Models) > 1:
		return errors.New("tune takes one --model at a time")
	case !(o.WrongCost >= 0 && o.WrongCost <= 1e6) || o.Proposals < 0:
		return errors.New("--wrong-cost and --proposals cannot be negative")
	case !o.replays() && (o.Proxy.MinConfidence != 0 || o.Proxy.FollowUp != ""):
		return errors.New("tune finds --min-confidence and --follow-up by itself: leave them out")
	}
	return o.Options.check()
}

// Tune picks settings on one half of a suite's tasks, reports them on the other half, and writes a config for serve.
func Tune(ctx context.Context, o TuneOptions, out, log io.Writer) error {
	if err := o.check(); err != nil {
		return err
	}
	o.WrongCost = cmp.Or(o.WrongCost, 1)
	choose := tuneLive
	if o.replays() {
		choose = tuneRecorded
	}
	choice, err := choose(ctx, o, log)
	if err != nil {
		err = errors.New(term.Safe(err.Error()))
	}
	if choice == nil || choice.Config == "" { // with a config, only the writing of a report has failed
		return err
	}
	choice.Command = "toolhoist serve --config " + term.Quote(filepath.Join(o.Out, "config.yaml"))
	if o.Out == "" {
		choice.Command = "toolhoist serve --config FILE"
	}
	if o.Key != "" {
		choice.Notes = append(choice.Notes, "The config holds no key: name the variable that has it with api_key_env.")
	}
	var page strings.Builder
	if err := report.TuningHTML(&page, choice); err != nil {
		return err
	}
	editable := map[string]string{"config.yaml": choice.Config, "persona.txt": ""}
	if choice.Persona != "" {
		editable["persona.txt"] = choice.Persona + "\n"
	}
	return errors.Join(err, finding{"tune", choice, report.Tuning(choice), page.String(), editable}.publish(o.Options, out, log))
}

// tuneRecorded sweeps the runs of one model that bench recorded with a low --min-confidence.
func tuneRecorded(ctx context.Context, o TuneOptions, log io.Writer) (*tuning.Choice, error) {
	everyModel := o.Options
	everyModel.Models = nil // the fallback is another
	all, err := replayUnsaved(ctx, everyModel, log)
	if err != nil {
		return nil, err
	}
	s, err := recordedSuite(o.Options, all, io.Discard)
	if err != nil {
		return nil, err
	}
	fallback, runs, err := tuning.TakeFallback(all.Models, o.Fallback)
	if err != nil {
		return nil, err
	}
	runs, err = chooseModels(runs, o.Models)
	if err != nil {
		return nil, err
	}
	if err := checkSweepable(runs, fallback); err != nil {
		return nil, err
	}
	choice, err := tuning.NewChoice(s.Suite, o.WrongCost, fallback)
	if err != nil {
		return nil, err
	}
	choice.Model, choice.Fallback, choice.Swept = runs[0].Model, o.Fallback, true
	for i, run := range runs {
		isBlind := run.Conditions.Settings.Proxy.FollowUp != "" && !choice.Search.SeesNeedlessCalls()
		if i == 0 || !isBlind {
			choice.Add(run.Name(), run)
		}
	}
	pick := choice.Pick()
	return choice, choice.Conclude(runs[0].Conditions.Settings.Proxy, runs[0], pick.Run, pick.Best.Threshold)
}

func checkSweepable(runs []*results.Run, fallback *results.Run) error {
	for _, run := range append(slices.Clip(runs), fallback) {
		if run != nil && !run.Complete {
			return fmt.Errorf("%s is unfinished: finish it with bench --resume", run.Name())
		}
	}
	isMeasured := func(run *results.Run) bool { return run.Conditions.Settings.Proxy.MinConfidence > 0 }
	switch models := modelsOf(runs); {
	case len(models) == 0:
		return errors.New("the recording has no model to tune beside the fallback")
	case len(models) > 1:
		return fmt.Errorf("choose the model to tune with --model; the recording has %s", strings.Join(models, ", "))
	case !slices.ContainsFunc(runs, isMeasured):
		return errors.New("the recording holds no confidence: record it with bench --min-confidence 0.0001")
	}
	return nil
}
