package results

import (
	"context"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// FillCallCounts counts the calls of trials that were stored before the format had counts. Without it, such a run would
// report too few wrong calls once it is resumed. The recorded replies and their scores stay as they are.
func (r *Run) FillCallCounts(ctx context.Context, tasks []task.Task) {
	for i := range r.Trials {
		trial := &r.Trials[i]
		at := slices.IndexFunc(tasks, func(t task.Task) bool { return t.ID == trial.Task })
		for _, attempt := range []*Attempt{&trial.Raw, trial.Parsed, &trial.Proxied} {
			if at < 0 || attempt == nil || attempt.Calls > 0 {
				continue
			}
			var replies []task.Reply
			for _, turn := range attempt.Turns {
				replies = append(replies, turn.Reply)
			}
			outcome, _ := tasks[at].Run(ctx, task.Script(replies...)) // a script gives no error
			attempt.CallCounts = outcome.CallCounts
		}
	}
}

// moveFollowUpsFirst puts the replies of each turn in the order in which a replay asks for them. A follow-up that was stored
// after the model's prose is one call, as a JSON object, where one that came first is a list.
func (r *Run) moveFollowUpsFirst() {
	opens := func(reply task.Reply, with string) bool {
		return strings.HasPrefix(strings.TrimSpace(reply.Content), with)
	}
	for _, trial := range r.Trials {
		for _, turn := range trial.Proxied.Turns {
			account := turn.Reply.Proxy
			replies := turn.Upstream[max(len(turn.Upstream)-1-account.Retries-account.FollowUps, 0):]
			last := len(replies) - 1
			if account.FollowUps > 0 && last > 0 && opens(replies[last], "{") && !opens(replies[0], "[") {
				copy(replies, slices.Concat(replies[last:], replies[:last]))
			}
		}
	}
}
