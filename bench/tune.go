package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	// Try limits the search to some of "thinking", "tools", "examples", "personas", "follow-up" and "confidence".
	Try []string
	// WrongCost is how many right answers one wrong call cancels; 1 if zero.
	WrongCost float64
	// Proposals is how many personas are tried; 2 if zero.
	Proposals int
	// Proposer is the model that writes them; by default the tuned one, or the only one on ProposerBackend. ProposerKey
	// is for that backend, which is never sent Options.Key.
	Proposer, ProposerBackend, ProposerKey string
}

var techniques = []string{"thinking", "tools", "examples", "personas", "follow-up", "confidence"}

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
	if o.WrongCost == 0 {
		o.WrongCost = 1
	}
	choose := tuneLive
	if o.replays() {
		choose = tuneRecorded
	}
	choice, err := choose(ctx, o, log)
	if err != nil {
		return errors.New(term.Safe(err.Error()))
	}
	asJSON, err := json.MarshalIndent(choice, "", " ")
	if err != nil {
		return err
	}
	asJSON = append(asJSON, '\n')
	if o.Out != "" {
		err = writeTuning(o.Out, choice, asJSON, log)
	}
	if o.JSON {
		_, writeErr := out.Write(asJSON)
		return errors.Join(err, writeErr)
	}
	return errors.Join(err, report.TuningTerminal(out, choice))
}

// halves returns the judges of the picking half and of the held-out one, and a choice with no candidate yet.
func (o TuneOptions) halves(s suite, model string) (picking, heldOut tuning.Judge, choice *tuning.Choice, err error) {
	picking.Tasks, heldOut.Tasks = tuning.Halves(s.Tasks)
	picking.WrongCost, heldOut.WrongCost = o.WrongCost, o.WrongCost
	if len(heldOut.Tasks) == 0 {
		err = errors.New("there are too few tasks to hold half of them out: a group needs two or more")
	}
	return picking, heldOut, &tuning.Choice{
		Version: tuning.Version, Suite: s.Name, Model: model, WrongCost: o.WrongCost,
		PickingTasks: len(picking.Tasks), HeldOutTasks: len(heldOut.Tasks),
	}, err
}

// tuneRecorded sweeps the runs of one model that bench recorded with a low --min-confidence.
func tuneRecorded(ctx context.Context, o TuneOptions, log io.Writer) (*tuning.Choice, error) {
	replayed := o.Options
	replayed.Out, replayed.Models = "", nil // the recordings stay as they are
	all, _, err := replay(ctx, replayed, log)
	if err != nil {
		return nil, err
	}
	s, err := recordedSuite(replayed, all)
	if err != nil {
		return nil, err
	}
	runs, fallback, err := o.recordedRuns(all.Models)
	if err != nil {
		return nil, err
	}
	picking, heldOut, choice, err := o.halves(s, runs[0].Model)
	if err != nil {
		return nil, err
	}
	choice.Swept, choice.Fallback = true, o.Fallback
	picking.Fallback, heldOut.Fallback = fallback, fallback
	for _, run := range runs {
		choice.Add(run.Name(), run, picking)
	}
	start, pick := runs[0].Conditions.Settings.Proxy, choice.Pick()
	return choice, choice.Conclude(heldOut.At(runs[0], 0), heldOut.At(pick.Run, pick.Best.Threshold), start, fallback)
}

func (o TuneOptions) recordedRuns(recorded []*results.Run) (runs []*results.Run, fallback *results.Run, err error) {
	var names []string
	for _, run := range recorded {
		names = append(names, run.Name())
		switch {
		case o.Fallback != "" && run.Name() == o.Fallback:
			fallback = run
		case len(o.Models) == 0 || run.Model == o.Models[0]:
			runs = append(runs, run)
		default:
			continue
		}
		if !run.Complete {
			return nil, nil, fmt.Errorf("%s is unfinished: finish it with bench --resume", run.Name())
		}
	}
	measured := func(run *results.Run) bool { return run.Conditions.Settings.Proxy.MinConfidence > 0 }
	switch {
	case o.Fallback != "" && fallback == nil:
		err = fmt.Errorf("the fallback %q is not among the recorded runs: %s", o.Fallback, strings.Join(names, ", "))
	case len(runs) == 0 || slices.ContainsFunc(runs, func(run *results.Run) bool { return run.Model != runs[0].Model }):
		err = fmt.Errorf("choose the model to tune with --model; the recorded runs are %s", strings.Join(names, ", "))
	case !slices.ContainsFunc(runs, measured):
		err = errors.New("the recording holds no confidence: record it with bench --min-confidence 0.0001")
	}
	return runs, fallback, err
}

func writeTuning(folder string, choice *tuning.Choice, asJSON []byte, log io.Writer) error {
	var markdown, page bytes.Buffer
	if err := errors.Join(report.TuningMarkdown(&markdown, choice), report.TuningHTML(&page, choice)); err != nil {
		return err
	}
	persona := choice.Persona
	if persona != "" {
		persona += "\n"
	}
	reports := map[string]string{"tune.json": string(asJSON), "tune.md": markdown.String(), "tune.html": page.String()}
	return writeChoice(folder, reports, map[string]string{"config.yaml": choice.Config, "persona.txt": persona}, log)
}
