package runner

import (
	"context"
	"net/http"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/loopback"
)

// Job is one repeat of one task.
type Job struct {
	Task   task.Task
	Repeat int
}

// Missing lists the trials that a run still lacks. A task's repeats are not adjacent, so that the server's cache of
// the prompt does not flatter their times.
func Missing(run *results.Run, tasks []task.Task) []Job {
	done := run.ByTask()
	var jobs []Job
	for repeat := range run.Conditions.Settings.Repeats {
		for _, t := range tasks {
			if !slices.ContainsFunc(done[t.ID], func(trial results.Trial) bool { return trial.Repeat == repeat }) {
				jobs = append(jobs, Job{t, repeat})
			}
		}
	}
	return jobs
}

// Run adds a trial to run for each job, one at a time so that times are true, and calls after once it is added.
func (c *Connection) Run(ctx context.Context, run *results.Run, jobs []Job, after func() error) error {
	player, err := client.StartPlayer()
	if err != nil {
		return err
	}
	defer player.Close()
	tap, err := client.StartTap(c.url, c.transport)
	if err != nil {
		return err
	}
	defer tap.Stop()
	tap.Secrets = c.secrets
	tapped := run.Conditions.Settings.Proxy
	tapped.URL, tapped.Key, tapped.Timeout = tap.URL, c.key, 2*c.timeout
	base, stop, err := loopback.Start(tapped)
	if err != nil {
		return err
	}
	defer stop()
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()

	for _, job := range jobs {
		l := live{c, run, tap, client.Client{URL: base, Transport: transport, Secrets: c.secrets}, map[string]task.Reply{}}
		done, err := l.play(ctx, trial{player, run, job.Task, job.Repeat})
		if err != nil {
			return err
		}
		run.Trials = append(run.Trials, done)
		if err := after(); err != nil {
			return err
		}
	}
	return nil
}

// live holds the sources of one trial. Where the proxy passed a request on unchanged, the backend's answer to it is
// the raw side's reply too: that saves an inference, and leaves no sampling noise between the sides.
type live struct {
	*Connection
	run    *results.Run
	tap    *client.Tap
	proxy  client.Client
	shared map[string]task.Reply
}

func (l live) play(ctx context.Context, t trial) (done results.Trial, err error) {
	if l.Raw == nil {
		return t.play(ctx, l.raw, l.proxied)
	}
	earlier := l.Raw(Job{t.task, t.repeat})
	done = results.Trial{Task: t.task.ID, Repeat: t.repeat}
	done.Proxied, err = t.attempt(ctx, l.proxied)
	t.blame(&done)
	done.Raw, done.Parsed = earlier.Raw, earlier.Parsed
	return done, err
}

func (l live) proxied(ctx context.Context, request client.Request, sent []task.Message) (results.Turn, error) {
	turn := results.Turn{Sent: sent}
	var err error
	turn.Reply, err = l.ask(ctx, l.proxy, request)
	if err != nil {
		return turn, err
	}
	captured, err := l.tap.Take(ctx, request)
	if err != nil {
		return turn, l.unusable(err)
	}
	if captured.Raw != nil {
		l.shared[string(request.Body())] = *captured.Raw
	}
	turn.Upstream = captured.Replies
	if len(captured.Replies) == 0 && turn.Reply.Error != "" {
		return turn, l.checkFailure(ctx, request.Model, turn.Reply)
	}
	for _, reply := range captured.Replies {
		if err := l.checkFailure(ctx, request.Model, reply); err != nil {
			return turn, err
		}
	}
	return turn, nil
}

func (l live) raw(ctx context.Context, request client.Request, sent []task.Message) (results.Turn, error) {
	reply, shared := l.shared[string(request.Body())]
	var err error
	if !shared {
		reply, err = l.ask(ctx, l.client(), request)
		if err == nil {
			err = l.checkFailure(ctx, request.Model, reply)
		}
	}
	if refusesTools(reply) {
		l.run.Conditions.Backend.Tools = toolsRefused
	}
	return results.Turn{Sent: sent, Reply: reply}, err
}
