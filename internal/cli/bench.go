//go:build !slim

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/voice"
)

type benchCommand struct {
	Backend    string   `group:"What to grade" placeholder:"URL" help:"The server, such as localhost:8080."`
	Model      []string `group:"What to grade" sep:"none" placeholder:"NAME" help:"A model; repeat for more."`
	Replay     []string `group:"What to grade" sep:"none" placeholder:"FILE" help:"Grade recorded results again; repeat to join them."`
	Demo       bool     `group:"What to grade" help:"Replay a built-in recording of real models."`
	BackendKey string   `group:"What to grade" placeholder:"KEY" help:"The server's key, sent as a bearer token."`
	CACert     string   `group:"What to grade" name:"cacert" placeholder:"FILE" help:"Trust the PEM certificates in this file."`
	Insecure   bool     `group:"What to grade" help:"Accept any TLS certificate."`

	Suite   string   `group:"Tasks" placeholder:"NAME|FILE" help:"robot (the default), chains, intents, workspace, or a file."`
	Surface []string `group:"Tasks" placeholder:"NAME" help:"Keep only this surface or group; repeat for more."`
	Persona []string `group:"Tasks" sep:"none" placeholder:"FILE" help:"Compare this system prompt with the suite's; repeat for more."`
	Init    string   `group:"Tasks" placeholder:"FILE" help:"Write a starter suite, or a copy of --suite, and exit."`
	Import  fileList `group:"Tasks" placeholder:"FILE" help:"With --init: make it of tool lists, CSV, recordings or BFCL's files."`
	Sample  int      `group:"Tasks" placeholder:"N" help:"With --import: draw N of each of BFCL's categories, by --seed."`
	Check   bool     `group:"Tasks" help:"Validate --suite and exit."`

	Repeats     int           `group:"Requests" default:"1" help:"How often to run each task."`
	Seed        int64         `group:"Requests" default:"1" help:"The seed of the first repeat."`
	Temperature *float64      `group:"Requests" placeholder:"T" help:"Instead of the suite's."`
	MaxTokens   int           `group:"Requests" placeholder:"N" help:"The token limit of a reply, instead of the suite's."`
	Timeout     time.Duration `group:"Requests" default:"10m" help:"The time limit of a reply."`

	settings.Proxy `group:"The proxy, as in serve"`

	Quorum   bool   `group:"Choosing a quorum" help:"Rank combinations of the models in --replay, and print a config for the best."`
	Fallback string `group:"Choosing a quorum" placeholder:"NAME" help:"The recorded model that answers when the members differ."`

	Out    string `group:"Results" placeholder:"DIR" help:"Write results.json, report.md and report.html here."`
	Resume bool   `group:"Results" help:"Keep the results in --out and run only what they lack."`
	Label  string `group:"Results" placeholder:"TEXT" help:"Tell this run from others of the same model."`
	JSON   bool   `group:"Results" help:"Print the results as JSON."`

	MinScore *float64 `group:"The gate" placeholder:"N" help:"Exit with 1 if a proxied score is below N; instead of the suite's."`
	Baseline string   `group:"The gate" placeholder:"RESULTS" help:"Exit with 1 if a task that passed in these results fails."`

	VoiceScore float64      `group:"The live-voice verdict" placeholder:"90" help:"The lowest score that is ready."`
	Voice      voice.Limits `group:"The live-voice verdict" embed:""`
}

func (c *benchCommand) Help() string {
	return "Try it without a model: toolhoist bench --demo\n\n" +
		"Exits with 0 after a whole run, 1 if it fails the gate, and 2 if it could not run."
}

func (c *benchCommand) Run(ctx context.Context, streams *Streams) error {
	switch {
	case len(c.Import) > 0 && c.Init == "":
		return errors.New("--import needs --init FILE, the suite to write")
	case c.Sample != 0 && len(c.Import) == 0:
		return errors.New("--sample goes with --import")
	case c.Init != "":
		if err := c.writeSuite(ctx, streams); err != nil {
			return err
		}
		fmt.Fprintf(streams.Err, "Wrote %s. Edit it, then run: toolhoist bench --backend %s --suite %s\n", c.Init,
			term.Quote(cmp.Or(c.Backend, "URL")), term.Quote(c.Init))
		return nil
	case c.Check:
		return bench.Check(c.Suite, streams.Out)
	case c.Repeats < 1:
		return errors.New("--repeats must be at least 1")
	}
	config, err := endpoint.TLS(c.CACert, c.Insecure)
	if err != nil {
		return err
	}
	options := bench.Options{
		Backend: c.Backend, Key: c.BackendKey, TLS: config, Replay: c.Replay, Demo: c.Demo,
		Models: c.Model, Label: c.Label, Suite: c.Suite, Surfaces: c.Surface, Personas: c.Persona,
		Repeats: c.Repeats, Seed: c.Seed, Temperature: c.Temperature, MaxTokens: c.MaxTokens, Timeout: c.Timeout,
		Quorum: c.Quorum, Fallback: c.Fallback,
		Out: c.Out, Resume: c.Resume, JSON: c.JSON, Version: currentVersion(),
		Baseline: c.Baseline, VoiceScore: c.VoiceScore, VoiceFirstWord: c.Voice.FirstWord, VoiceReply: c.Voice.Reply,
	}
	if c.MinScore != nil {
		options.MinScore, options.IgnoreSuiteMinScore = *c.MinScore, true
	}
	c.CopyTo(&options)
	err = bench.Run(ctx, options, streams.Out, streams.Err)
	if errors.Is(err, bench.ErrLowScore) || errors.Is(err, bench.ErrFailedTask) {
		return fmt.Errorf("%w: %w", errFault, err)
	}
	return err
}
