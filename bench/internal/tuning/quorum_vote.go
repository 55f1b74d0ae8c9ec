package tuning

import (
	"cmp"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/route/vote"
)

// The values of a quorum's match.
const (
	byArguments = "arguments"
	byName      = "name"
)

// voter is a run with its ballots. It votes with what the proxy made of its replies, as a served member does.
type voter struct {
	run     *results.Run
	replies map[string][]ballots // by task, one for each repeat
}

// ballots is one reply, and its vote under each match.
type ballots struct {
	answer
	onArguments, onName vote.Ballot
}

// newVoter needs a run in which each trial is a single reply.
func newVoter(run *results.Run) *voter {
	v := &voter{run, map[string][]ballots{}}
	for _, trial := range run.Trials {
		reply := trial.Proxied.Turns[0].Reply
		b := ballots{answer{Outcome: trial.Proxied.Outcome, seconds: reply.Seconds}, vote.Abstain, vote.Abstain}
		if reply.Error == "" {
			var calls []vote.Call
			for _, call := range reply.Calls {
				calls = append(calls, vote.Call{Name: call.Name, Arguments: call.Arguments})
			}
			b.onArguments, b.onName = vote.For(calls, false), vote.For(calls, true)
		}
		v.replies[trial.Task] = append(v.replies[trial.Task], b)
	}
	return v
}

// answers is the voter by itself as a setup.
func (v *voter) answers(t task.Task) (all []answer) {
	for _, reply := range v.replies[t.ID] {
		all = append(all, reply.answer)
	}
	return all
}

func (b *ballots) under(match string) vote.Ballot {
	if match == byName {
		return b.onName
	}
	return b.onArguments
}

// answers is the quorum as a setup. It is unsure where its members do not agree on a call.
func (q Quorum) answers(t task.Task) (all []answer) {
	for repeat := range q.voters[0].replies[t.ID] {
		replies := make([]*ballots, len(q.voters))
		for i, v := range q.voters {
			replies[i] = &v.replies[t.ID][repeat]
		}
		all = append(all, q.decide(replies, t.NeedsCall))
	}
	return all
}

// decide casts the ballots in the order in which they would have arrived, with the proxy's own voting code.
func (q Quorum) decide(replies []*ballots, needsCall bool) answer {
	slices.SortStableFunc(replies, func(a, b *ballots) int { return cmp.Compare(a.seconds, b.seconds) })
	tally, outcome := vote.NewTally(len(replies), q.Need), vote.Open
	var deciding *ballots
	for _, deciding = range replies {
		outcome = tally.Cast(deciding.under(q.Match))
		if outcome != vote.Open {
			break
		}
	}
	got := answer{seconds: deciding.seconds, unsure: outcome != vote.Agreed}
	switch {
	case outcome == vote.Agreed:
		// The proxy delivers the call that came first, which matters when only the names agree.
		isWinning := func(other *ballots) bool { return other.under(q.Match) == deciding.under(q.Match) }
		got.Outcome = replies[slices.IndexFunc(replies, isWinning)].Outcome
	case !needsCall:
		got.Outcome = task.Outcome{Score: task.FullScore, RightTool: true}
	}
	return got
}
