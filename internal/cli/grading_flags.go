//go:build !slim

package cli

import (
	"errors"
	"time"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

// gradingFlags are those that bench and tune share.
type gradingFlags struct {
	Backend        string `group:"The server" placeholder:"URL" help:"The server, such as localhost:8080."`
	BackendKey     string `group:"The server" placeholder:"KEY" help:"The server's key, sent as a bearer token."`
	settings.Trust `group:"The server"`

	Suite   string   `group:"Tasks" placeholder:"NAME|FILE" help:"robot, chains, dialogue, intents, nav2, workspace, or a file. Unless set, robot, or a replay's own."`
	Surface []string `group:"Tasks" placeholder:"NAME" help:"Keep only this surface or group; repeat for more."`

	Repeats      int           `group:"Requests" default:"1" placeholder:"N" help:"How often to run each task."`
	Seed         int64         `group:"Requests" default:"1" placeholder:"N" help:"The seed of the first repeat."`
	Temperature  *float64      `group:"Requests" placeholder:"T" help:"The temperature, instead of the suite's."`
	MaxTokens    int           `group:"Requests" placeholder:"N" help:"The token limit of a reply, instead of the suite's."`
	ReplyTimeout time.Duration `group:"Requests" name:"timeout" default:"10m" placeholder:"TIME" help:"The time limit of a reply."`

	Proxy proxy.Backend `group:"The proxy, as in serve" embed:""`

	Out    string `group:"Results" placeholder:"DIR" help:"Write the results and the reports here."`
	Resume bool   `group:"Results" help:"Keep the results in --out and run only what they lack."`
	JSON   bool   `group:"Results" help:"Print the results as JSON."`
}

// AfterApply is kong's hook for when the flags are in their fields.
func (f *gradingFlags) AfterApply(parsed *kong.Context) error {
	markGiven(&f.Proxy, parsed)
	return nil
}

func (f *gradingFlags) options() (bench.Options, error) {
	if f.Repeats < 1 {
		return bench.Options{}, errors.New("--repeats must be at least 1")
	}
	config, err := endpoint.TLS(f.CACert, f.Insecure)
	return bench.Options{
		Backend: f.Backend, Key: f.BackendKey, TLS: config, Suite: f.Suite, Surfaces: f.Surface,
		Repeats: f.Repeats, Seed: f.Seed, Temperature: f.Temperature, MaxTokens: f.MaxTokens, Timeout: f.ReplyTimeout,
		Proxy: f.Proxy, Out: f.Out, Resume: f.Resume, JSON: f.JSON, Version: currentVersion(),
	}, settings.Redact(err, f.CACert)
}
