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

// field is the recorded models, and the turns that all of them answered.
type field struct {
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

func newField(recorded *results.Results, fallback string) (*field, error) {
	f := &field{}
	var names []string
	for _, run := range recorded.Models {
		if run.Persona == nil { // the client sends one system prompt, so members cannot differ in it
			f.models, names = append(f.models, &model{run: run}), append(names, run.Name())
		}
	}
	if fallback != "" {
		at := slices.Index(names, fallback)
		if at < 0 {
			return nil, fmt.Errorf("the fallback %q is not among the recorded models: %s", fallback, strings.Join(names, ", "))
		}
		f.fallback = f.models[at]
	}
	if n := len(f.candidates()); n < 2 {
		return nil, fmt.Errorf("a quorum needs two or more models beside its fallback, and the results have %d: "+
			"record more, and give each with --replay", n)
	}
	return f, f.gather(recorded.Suite.Tasks)
}

func (f *field) candidates() []*model {
	return slices.DeleteFunc(slices.Clone(f.models), func(m *model) bool { return m == f.fallback })
}

// gather deals the tasks of each group to the two halves in turn, so that both have the same mix. The repeats of a task
// stay together.
func (f *field) gather(tasks []task.Info) error {
	var trials []map[string][]results.Trial
	for _, m := range f.models {
		trials = append(trials, m.run.ByTask())
	}
	dealt := map[string]int{}
	for _, info := range tasks {
		counts := make([]int, len(trials))
		for i := range trials {
			counts[i] = len(trials[i][info.ID])
		}
		repeats := slices.Min(counts)
		if repeats == 0 && slices.Max(counts) > 0 {
			return fmt.Errorf("%s has no reply to %s: finish its run with --resume, or choose the others with --model",
				f.models[slices.Index(counts, 0)].run.Name(), info.ID)
		}
		half := []*[]turn{&f.picking, &f.heldOut}[dealt[info.Group]%2]
		for repeat := range repeats {
			*half = append(*half, turn{len(f.picking) + len(f.heldOut), info.ID, info.NeedsCall})
			for i, m := range f.models {
				trial := trials[i][info.ID][repeat]
				if trial.Parsed == nil || len(trial.Proxied.Turns) != 1 {
					return fmt.Errorf("%s takes several turns: members are chosen on single ones, as in --suite intents", info.ID)
				}
				m.replies = append(m.replies, replyOf(trial.Proxied))
			}
		}
		dealt[info.Group] += min(repeats, 1)
	}
	if len(f.heldOut) == 0 {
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
