//go:build !slim

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/voice"
)

// benchCommand holds the flags of bench. With --init or --check it only writes or reads a suite.
type benchCommand struct {
	Model  []string `group:"What to grade" sep:"none" placeholder:"NAME" help:"A model; repeat for more."`
	Replay []string `group:"What to grade" sep:"none" placeholder:"FILE" help:"Grade recorded results again; repeat to join them."`
	Demo   bool     `group:"What to grade" help:"Replay a built-in recording of real models."`

	gradingFlags
	Label   string   `group:"Results" placeholder:"TEXT" help:"Tell this run from others of the same model."`
	Persona []string `group:"Tasks" sep:"none" placeholder:"FILE" help:"Compare this system prompt with the suite's; repeat for more."`
	Check   bool     `group:"Tasks" help:"Validate --suite and exit."`

	initFlags

	Quorum   bool   `group:"Choosing a quorum" help:"Rank combinations of the models in --replay, and print a config for the best."`
	Fallback string `group:"Choosing a quorum" placeholder:"NAME" help:"The recorded model that answers when the members differ."`

	MinScore *float64 `group:"The gate" placeholder:"N" help:"Exit with 1 if a proxied score is below N; instead of the suite's."`
	Baseline string   `group:"The gate" placeholder:"RESULTS" help:"Exit with 1 if a task fails that passed in these results, or is new."`

	VoiceScore float64      `group:"The live-voice verdict" placeholder:"90" help:"The lowest score that is ready."`
	Voice      voice.Limits `group:"The live-voice verdict" embed:""`
}

func (c *benchCommand) Help() string {
	return "Try it without a model: toolhoist bench --demo\n\n" +
		"Exits with 0 after a whole run, 1 if it fails the gate, and 2 if it could not run."
}

func (c *benchCommand) Run(ctx context.Context, streams *Streams) error {
	if err := c.checkInit(); err != nil {
		return err
	}
	switch {
	case c.Init != "":
		if err := c.writeSuite(ctx, streams); err != nil {
			return err
		}
		fmt.Fprintf(streams.Err, "Wrote %s. Edit it, then run: toolhoist bench --backend %s --suite %s\n", c.Init,
			term.Quote(cmp.Or(c.Backend, "URL")), term.Quote(c.Init))
		return nil
	case c.Check:
		return bench.Check(c.Suite, streams.Out)
	}
	options, err := c.options()
	if err != nil {
		return err
	}
	options.Models, options.Replay, options.Demo = c.Model, c.Replay, c.Demo
	options.Label, options.Personas, options.Baseline = c.Label, c.Persona, c.Baseline
	options.Quorum, options.Fallback = c.Quorum, c.Fallback
	options.VoiceScore, options.VoiceFirstWord, options.VoiceReply = c.VoiceScore, c.Voice.FirstWord, c.Voice.Reply
	if c.MinScore != nil {
		options.MinScore, options.IgnoreSuiteMinScore = *c.MinScore, true
	}
	err = bench.Run(ctx, options, streams.Out, streams.Err)
	if errors.Is(err, bench.ErrLowScore) || errors.Is(err, bench.ErrFailedTask) {
		return fmt.Errorf("%w: %w", errFault, err)
	}
	return err
}
