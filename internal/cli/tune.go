//go:build !slim

package cli

import (
	"context"
	"errors"

	"github.com/toolhoist/toolhoist/bench"
)

// tuneCommand holds the flags of tune.
type tuneCommand struct {
	Model    string   `group:"What to tune" placeholder:"NAME" help:"The model, if there are several."`
	Replay   []string `group:"What to tune" sep:"none" placeholder:"FILE" help:"Sweep thresholds over bench's results, with no model; repeat to join them."`
	Fallback string   `group:"What to tune" placeholder:"NAME" help:"With --replay, the recorded model that answers when this one is unsure."`

	Try       []string `group:"The search" placeholder:"WHAT" help:"Only some of thinking, tools, examples, flatten, personas, follow-up and confidence."`
	WrongCost float64  `group:"The search" default:"1" placeholder:"N" help:"How many right answers one wrong call cancels."`

	Proposals       int    `group:"Personas" default:"2" placeholder:"N" help:"How many to try."`
	Proposer        string `group:"Personas" placeholder:"NAME" help:"The model that writes them from the misses; the tuned one by default."`
	ProposerBackend string `group:"Personas" placeholder:"URL" help:"Its server, if that is another."`
	ProposerKey     string `group:"Personas" placeholder:"KEY" help:"That server's key."`

	gradingFlags
}

func (c *tuneCommand) Help() string {
	return "Picks on one half of the suite's tasks, and reports on the other. A wrong call counts as worse than none. " +
		"The proxy's flags are the starting point, and --out gets config.yaml, the persona and the reports."
}

func (c *tuneCommand) Run(ctx context.Context, streams *Streams) error {
	if c.Proposals < 1 || c.WrongCost <= 0 {
		return errors.New("--proposals and --wrong-cost must be above 0; to try no persona, leave it out of --try")
	}
	options, err := c.options()
	if err != nil {
		return err
	}
	options.Replay, options.Fallback = c.Replay, c.Fallback
	if c.Model != "" {
		options.Models = []string{c.Model}
	}
	return bench.Tune(ctx, bench.TuneOptions{
		Options: options, Try: c.Try, WrongCost: c.WrongCost, Proposals: c.Proposals,
		Proposer: c.Proposer, ProposerBackend: c.ProposerBackend, ProposerKey: c.ProposerKey,
	}, streams.Out, streams.Err)
}
