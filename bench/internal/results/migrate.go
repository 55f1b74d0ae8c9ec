package results

import (
	"context"
	"slices"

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
