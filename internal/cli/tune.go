//go:build !slim

package cli

import (
	"context"
	"errors"
	"time"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/settings"
)

type tuneCommand struct {
	Backend    string   `group:"What to tune" placeholder:"URL" help:"The server, such as localhost:8080."`
	Model      string   `group:"What to tune" placeholder:"NAME" help:"The model, if there are several."`
	Replay     []string `group:"What to tune" sep:"none" placeholder:"FILE" help:"Sweep thresholds over bench's results, with no model; repeat to join them."`
	Fallback   string   `group:"What to tune" placeholder:"NAME" help:"With --replay, the recorded model that answers when this one is unsure."`
	BackendKey string   `group:"What to tune" placeholder:"KEY" help:"The server's key, sent as a bearer token."`
	CACert     string   `group:"What to tune" name:"cacert" placeholder:"FILE" help:"Trust the PEM certificates in this file."`
	Insecure   bool     `group:"What to tune" help:"Accept any TLS certificate."`

	Suite     string   `group:"The search" placeholder:"NAME|FILE" help:"A suite, as for bench; robot by default."`
	Surface   []string `group:"The search" placeholder:"NAME" help:"Keep only this surface or group; repeat for more."`
	Try       []string `group:"The search" placeholder:"WHAT" help:"Only some of thinking, tools, examples, personas, follow-up and confidence."`
	WrongCost float64  `group:"The search" default:"1" placeholder:"N" help:"How many right answers one wrong call cancels (default: ${default})."`

	Proposals       int    `group:"Personas" default:"2" placeholder:"N" help:"How many to try (default: ${default})."`
	Proposer        string `group:"Personas" placeholder:"NAME" help:"The model that writes them from the misses; the tuned one by default."`
	ProposerBackend string `group:"Personas" placeholder:"URL" help:"Its server, if that is another."`
	ProposerKey     string `group:"Personas" placeholder:"KEY" help:"That server's key."`

	Repeats     int           `group:"Requests" default:"1" help:"How often to run each task."`
	Seed        int64         `group:"Requests" default:"1" help:"The seed of the first repeat."`
	Temperature *float64      `group:"Requests" placeholder:"T" help:"Instead of the suite's."`
	MaxTokens   int           `group:"Requests" placeholder:"N" help:"The token limit of a reply, instead of the suite's."`
	Timeout     time.Duration `group:"Requests" default:"10m" help:"The time limit of a reply."`

	settings.Proxy `group:"The starting point, as in serve"`

	Out    string `group:"Results" placeholder:"DIR" help:"Write config.yaml, the persona and the reports here."`
	Resume bool   `group:"Results" help:"Keep the results in --out and run only what they lack."`
	JSON   bool   `group:"Results" help:"Print the choice as JSON."`
}

func (c *tuneCommand) Help() string {
	return "Picks on one half of the suite's tasks, and reports on the other. A wrong call counts as worse than none."
}

func (c *tuneCommand) Run(ctx context.Context, streams *Streams) error {
	if c.Repeats < 1 || c.Proposals < 1 || c.WrongCost <= 0 {
		return errors.New("--repeats, --proposals and --wrong-cost must be above 0; to try no persona, leave it out of --try")
	}
	config, err := endpoint.TLS(c.CACert, c.Insecure)
	if err != nil {
		return err
	}
	options := bench.Options{
		Backend: c.Backend, Key: c.BackendKey, TLS: config, Replay: c.Replay, Fallback: c.Fallback,
		Suite: c.Suite, Surfaces: c.Surface,
		Repeats: c.Repeats, Seed: c.Seed, Temperature: c.Temperature, MaxTokens: c.MaxTokens, Timeout: c.Timeout,
		Out: c.Out, Resume: c.Resume, JSON: c.JSON, Version: currentVersion(),
	}
	if c.Model != "" {
		options.Models = []string{c.Model}
	}
	c.CopyTo(&options)
	return bench.Tune(ctx, bench.TuneOptions{
		Options: options, Try: c.Try, WrongCost: c.WrongCost, Proposals: c.Proposals,
		Proposer: c.Proposer, ProposerBackend: c.ProposerBackend, ProposerKey: c.ProposerKey,
	}, streams.Out, streams.Err)
}
