package quorum

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/stage/vote"
)

// candidates are the recorded models, and the turns that all of them answered.
type candidates struct {
	models           []*model
	fallback         *model // one of models, or nil
	picking, heldOut []turn
}

// turn is one repeat of one task.
type turn struct {
	index     int // into each model's replies
	task      string
	needsCall bool
}

// model holds the proxied side of a run, since a member votes with what the proxy makes of its reply.
type model struct {
	run     *results.Run
	replies []reply
}

type reply struct {
	answer
	ballot, nameBallot vote.Ballot
}

// answer is what a client would have got for a turn.
type answer struct {
	called, rightTool, right bool
	seconds                  float64
}

func (m *model) answer(t turn) answer { return m.replies[t.index].answer }

func newCandidates(recorded *results.Results, fallback string) (*candidates, error) {
	c := &candidates{}
	var names []string
	for _, run := range recorded.Models {
		if run.Persona == nil { // the client sends one system prompt, so members cannot differ in it
			c.models, names = append(c.models, &model{run: run}), append(names, run.Name())
		}
	}
	if fallback != "" {
		at := slices.Index(names, fallback)
		if at < 0 {
			return nil, fmt.Errorf("the fallback %q is not among the recorded models: %s", fallback, strings.Join(names, ", "))
		}
		c.fallback = c.models[at]
	}
	n := len(c.eligible())
	if n < 2 {
		return nil, fmt.Errorf("a quorum needs two or more models beside its fallback, and the results have %d: "+
			"record more, and give each with --replay", n)
	}
	return c, c.split(recorded.Suite.Tasks)
}

// eligible are the models that may be members: all but the fallback.
func (c *candidates) eligible() []*model {
	return slices.DeleteFunc(slices.Clone(c.models), func(m *model) bool { return m == c.fallback })
}

// split gives the tasks of each group to the two halves in turn, so that both have the same mix: the first, third and
// fifth to picking, the others to heldOut. The repeats of a task stay together.
func (c *candidates) split(tasks []task.Info) error {
	var trials []map[string][]results.Trial
	for _, m := range c.models {
		trials = append(trials, m.run.ByTask())
	}
	assigned := map[string]int{}
	for _, info := range tasks {
		counts := make([]int, len(trials))
		for i := range trials {
			counts[i] = len(trials[i][info.ID])
		}
		repeats := slices.Min(counts)
		if repeats == 0 && slices.Max(counts) > 0 {
			return fmt.Errorf("%s has no reply to %s: finish its run with --resume, or choose the others with --model",
				c.models[slices.Index(counts, 0)].run.Name(), info.ID)
		}
		half := []*[]turn{&c.picking, &c.heldOut}[assigned[info.Group]%2]
		for repeat := range repeats {
			*half = append(*half, turn{len(c.picking) + len(c.heldOut), info.ID, info.NeedsCall})
			for i, m := range c.models {
				trial := trials[i][info.ID][repeat]
				if trial.Parsed == nil || len(trial.Proxied.Turns) != 1 {
					return fmt.Errorf("%s takes several turns: members are chosen on single ones, as in --suite intents", info.ID)
				}
				m.replies = append(m.replies, replyOf(trial.Proxied))
			}
		}
		assigned[info.Group] += min(repeats, 1)
	}
	if len(c.heldOut) == 0 {
		return errors.New("there are too few results to hold half of them out: a group needs two or more tasks")
	}
	return nil
}

func replyOf(attempt results.Attempt) reply {
	received := attempt.Turns[0].Reply
	if received.Error != "" {
		return reply{answer{seconds: received.Seconds}, vote.Abstain, vote.Abstain}
	}
	calls := make([]vote.Call, len(received.Calls))
	for i, call := range received.Calls {
		calls[i] = vote.Call{Name: call.Name, Arguments: call.Arguments}
	}
	got := answer{len(calls) > 0, attempt.RightTool, attempt.Score == task.FullScore, received.Seconds}
	return reply{got, vote.For(calls, false), vote.For(calls, true)}
}
