// Package bench grades models' tool calling with and without the proxy.
package bench

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/proxy"
)

// Options describes a run. The fields are the flags of toolhoist bench, and one of Backend, Replay and Demo must be set.
type Options struct {
	// Backend is the server to ask, with its Key and TLS settings.
	Backend string
	Key     string
	TLS     *tls.Config
	// Replay names recorded results to grade again, with no model. It wins over Backend, and Demo wins over both.
	Replay []string
	Demo   bool

	// Models are those to run or to replay; if empty, the backend's only one, or all that were recorded.
	Models []string
	// Label tells this run from others of the same model.
	Label string
	// Suite is a built-in suite's name or a file; if empty, "robot" or the one that was recorded.
	Suite string
	// Surfaces keeps only the tasks of these surfaces or groups.
	Surfaces []string
	// Personas are files, each with a system prompt to compare with the suite's own.
	Personas []string

	// Repeats is how often each task is run; once if zero. The nth repeat is sent with the seed Seed+n-1.
	Repeats int
	Seed    int64
	// Temperature and MaxTokens replace the suite's, unless they are nil and zero.
	Temperature *float64
	MaxTokens   int
	// Timeout is the limit for one reply; 10 minutes if zero.
	Timeout time.Duration

	// Proxy sets up the proxy. Its URL, Key and Timeout are not used.
	Proxy proxy.Backend

	// Quorum ranks the combinations of the replayed models instead, with Fallback, if set, answering when they differ.
	Quorum   bool
	Fallback string

	// Out is the folder for results.json, report.md and report.html. A live run without one gets a temporary folder.
	Out string
	// Resume keeps the results in Out and runs only what they lack.
	Resume bool
	// JSON writes the results to the output instead of tables.
	JSON bool
	// MinScore is the proxied score below which Run returns ErrLowScore. If it is zero, the suite's min_score applies,
	// unless there is a Baseline or IgnoreSuiteMinScore is set.
	MinScore            float64
	IgnoreSuiteMinScore bool
	// Baseline names earlier results. Run returns ErrFailedTask if a task fails that passed there, or that is new.
	Baseline string
	// VoiceScore, VoiceFirstWord and VoiceReply are the limits of the live-voice verdict. If zero, they are as recorded, or
	// else 90, 0.4 s and 5 s.
	VoiceScore                 float64
	VoiceFirstWord, VoiceReply time.Duration
	// Version is recorded as toolhoist's own.
	Version string
}

// Run writes its results to out and its progress to log. If it is stopped early, what it has done is in Options.Out.
func Run(ctx context.Context, o Options, out, log io.Writer) error {
	if err := o.check(); err != nil {
		return err
	}
	if err := o.checkGate(); err != nil {
		return err
	}
	if o.Quorum || o.Fallback != "" {
		return chooseQuorum(ctx, o, out, log)
	}
	produce := runLive
	if o.replays() {
		produce = replay
	}
	all, asked, err := produce(ctx, o, log)
	if all == nil {
		return err
	}
	if err == nil { // a file that could not be written outweighs the gate, whose verdict the tables still give
		err = gateError(asked)
	}
	if o.JSON {
		return errors.Join(all.Write(out), err)
	}
	return errors.Join(report.Terminal(out, all), err)
}

func (o Options) replays() bool { return o.Demo || len(o.Replay) > 0 }

func (o Options) check() error {
	needsModel := o.Resume || len(o.Personas) > 0
	anyNegative := min(o.Repeats, o.MaxTokens, o.Proxy.Retries) < 0 || o.Timeout < 0 || o.Seed < 0
	switch {
	case !o.replays() && o.Backend == "":
		return errors.New("give --backend URL to grade a model, --replay FILE to grade a recording, or try --demo")
	case o.replays() && needsModel:
		return errors.New("--resume and --persona need a model to ask, so they do not go with --replay or --demo")
	case o.Resume && o.Out == "":
		return errors.New("--resume needs the --out of the run that it continues")
	case anyNegative:
		return errors.New("--repeats, --max-tokens, --retries, --timeout and --seed cannot be negative")
	case o.Temperature != nil && !(*o.Temperature >= 0 && *o.Temperature <= 2):
		return errors.New("--temperature must be from 0 to 2")
	case o.replays():
		return nil
	}
	return checkSettings(o.Proxy)
}

// checkSettings has the proxy judge its settings before any model is loaded or any file is written.
func checkSettings(backend proxy.Backend) error {
	backend.URL = "http://unused.invalid"
	_, err := proxy.New(proxy.Config{Backend: backend})
	return err
}
