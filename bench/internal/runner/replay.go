package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Replay grades a run's recorded replies again, through today's proxy. Trials of other tasks than these are left out.
func Replay(ctx context.Context, run *results.Run, tasks []task.Task) error {
	player, err := client.StartPlayer()
	if err != nil {
		return err
	}
	defer player.Close()
	recorded := run.ByTask()
	run.Trials = nil
	for _, tk := range tasks {
		for _, old := range recorded[tk.ID] {
			if len(old.Raw.Turns) == 0 || len(old.Proxied.Turns) == 0 {
				return fmt.Errorf("the recording of %s holds no reply to %s", run.Name(), tk.ID)
			}
			t := trial{player, run, tk, old.Repeat}
			done, err := t.play(ctx, replayed(old.Raw.Turns, rawAgain), replayed(old.Proxied.Turns, t.proxiedAgain))
			if err != nil {
				return err
			}
			done.Published = old.Published
			run.Trials = append(run.Trials, done)
		}
	}
	return nil
}

// replayed answers with the recorded turns for as long as the conversation takes its recorded course.
func replayed(turns []results.Turn, again func(context.Context, client.Request, results.Turn) (task.Reply, error)) source {
	next := 0
	return func(ctx context.Context, request client.Request, sent []task.Message) (results.Turn, error) {
		sameText := func(a, b task.Message) bool { return a.Role == b.Role && a.Content == b.Content }
		// The first turn is the task's own text. A later one differs if, say, today's proxy finds a call that was missed then.
		asRecorded := func() bool { return next == 0 || slices.EqualFunc(sent, turns[next].Sent, sameText) }
		if next >= len(turns) || !asRecorded() {
			next = len(turns)
			return results.Turn{Sent: sent, Reply: task.Reply{Error: "the conversation left its recorded course"}}, nil
		}
		turn := turns[next]
		next++
		var err error
		turn.Reply, err = again(ctx, request, turn)
		return turn, err
	}
}

func rawAgain(_ context.Context, _ client.Request, turn results.Turn) (task.Reply, error) {
	turn.Reply.Proxy, turn.Reply.Leaked, turn.Reply.Markup = task.Account{}, false, false
	return turn.Reply, nil
}

func (t trial) proxiedAgain(ctx context.Context, request client.Request, turn results.Turn) (task.Reply, error) {
	isAnswer := func(r task.Reply) bool { return r.Status == 0 }
	if !slices.ContainsFunc(turn.Upstream, isAnswer) {
		return turn.Reply, nil
	}
	// What came before the reply and its retries were refusals. They told the proxy how to ask, as the mode does now.
	replies := slices.DeleteFunc(slices.Clone(turn.Upstream), refusesTools)
	attempts := 1 + turn.Reply.Proxy.Retries + turn.Reply.Proxy.FollowUps
	// An earlier replay may have asked less often than the recording did, and kept the replies that it left over.
	replies = replies[max(min(len(replies)-attempts, slices.IndexFunc(replies, isAnswer)), 0):]
	mode := client.Mode{Proxy: t.run.Conditions.Settings.Proxy, ToolsInPrompt: turn.Reply.Proxy.ToolsInPrompt()}
	mode.FollowUps = turn.Reply.Proxy.FollowUps
	mode.Proxy.ThinkOpen = mode.Proxy.ThinkOpen || beganInReasoning(turn)
	reply, err := t.player.Play(ctx, request, mode, replies...)
	keepCost(&reply, turn.Reply)
	reply.Proxy.Adapted = turn.Reply.Proxy.Adapted
	return reply, err
}
