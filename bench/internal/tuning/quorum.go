package tuning

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const maxMembers = 6

// QuorumChoice ranks quorums and single models. Every order and setting in it comes from the picking half alone.
type QuorumChoice struct {
	Version  int      `json:"version"`
	Suite    string   `json:"suite"`
	Fallback string   `json:"fallback,omitempty"`
	Quorums  []Quorum `json:"quorums"`
	Singles  []Single `json:"singles"`
	// Gain is the accuracy of the first quorum less that of the first single model, on the held-out half.
	Gain results.Difference `json:"gain"`
	// Config is a file for serve --config that holds the first quorum.
	Config string `json:"config"`
}

// Quorum is a combination of models, with the need that did best for its match.
type Quorum struct {
	Members []string `json:"members"`
	Need    int      `json:"need"`
	Match   string   `json:"match"`
	Picking Voting   `json:"picking"`
	HeldOut Voting   `json:"held_out"`
	voters  []*voter
}

// Single is one model by itself.
type Single struct {
	Model   string      `json:"model"`
	Picking TurnFigures `json:"picking"`
	HeldOut TurnFigures `json:"held_out"`
	run     *results.Run
}

// ChooseQuorum ranks every combination of two to six of the recorded models. fallbackName, if not empty, names the model
// that answers the turns on which they do not agree, and is no member.
func ChooseQuorum(ctx context.Context, recorded *results.Results, fallbackName string) (*QuorumChoice, error) {
	runs, tasks, err := sharedTurns(recorded)
	if err != nil {
		return nil, err
	}
	fallback, members, err := TakeFallback(runs, fallbackName)
	if err != nil {
		return nil, err
	}
	if len(members) < 2 {
		return nil, fmt.Errorf("a quorum needs two or more models beside its fallback, and the results have %d: "+
			"record more, and give each with --replay", len(members))
	}
	s, err := NewSearch(tasks, fallback)
	if err != nil {
		return nil, err
	}
	choice := &QuorumChoice{Version: Version, Suite: recorded.Suite.Name, Fallback: fallbackName, Singles: s.rankSingles(runs)}
	choice.Quorums, err = s.rankQuorums(ctx, members)
	if err != nil {
		return nil, err
	}
	accuracies := func(of setup) map[string]float64 {
		return byTask(s.play(of, s.HeldOut), func(a answer) float64 {
			if a.isRight() {
				return task.FullScore
			}
			return 0
		})
	}
	winner := choice.Quorums[0]
	choice.Gain = gain(accuracies(atThreshold(choice.Singles[0].run, 0)), accuracies(winner.answers))
	choice.Config, err = winner.config(fallback)
	return choice, err
}

// sharedTurns returns the tasks that were run, and copies of the runs with only the repeats that all of them have.
// It leaves out runs with a persona: the client sends one system prompt, so members cannot differ in it.
func sharedTurns(recorded *results.Results) (runs []*results.Run, tasks []task.Task, err error) {
	var trials []map[string][]results.Trial
	for _, run := range recorded.Models {
		if run.Persona == nil {
			trimmed := new(*run)
			trimmed.Trials = nil
			runs, trials = append(runs, trimmed), append(trials, run.ByTask())
		}
	}
	hasSeveralTurns := func(trial results.Trial) bool { return trial.Parsed == nil || len(trial.Proxied.Turns) != 1 }
	for _, info := range recorded.Suite.Tasks {
		counts := make([]int, len(runs))
		for i := range runs {
			counts[i] = len(trials[i][info.ID])
		}
		if len(runs) == 0 || slices.Max(counts) == 0 {
			continue
		}
		if at := slices.Index(counts, 0); at >= 0 {
			return nil, nil, fmt.Errorf("%s has no reply to %s: finish its run with --resume, or choose the others with --model",
				runs[at].Name(), info.ID)
		}
		for i, run := range runs {
			shared := trials[i][info.ID][:slices.Min(counts)]
			if slices.ContainsFunc(shared, hasSeveralTurns) {
				return nil, nil, fmt.Errorf("%s takes several turns: members are chosen on single ones, as in --suite intents",
					info.ID)
			}
			run.Trials = append(run.Trials, shared...)
		}
		tasks = append(tasks, task.Task{Info: info})
	}
	return runs, tasks, nil
}

func (s Search) rankSingles(runs []*results.Run) (singles []Single) {
	for _, run := range runs {
		alone := atThreshold(run, 0)
		picking, heldOut := turnFigures(s.play(alone, s.Picking)), turnFigures(s.play(alone, s.HeldOut))
		singles = append(singles, Single{run.Name(), picking, heldOut, run})
	}
	slices.SortStableFunc(singles, func(a, b Single) int {
		return cmp.Or(cmp.Compare(b.Picking.Accuracy, a.Picking.Accuracy), cmp.Compare(a.Picking.Median, b.Picking.Median))
	})
	return singles
}

func (s Search) rankQuorums(ctx context.Context, runs []*results.Run) (quorums []Quorum, err error) {
	var voters []*voter
	for _, run := range runs {
		voters = append(voters, newVoter(run))
	}
	for combination := range combinations(voters, nil) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		quorums = append(quorums, s.bestNeed(combination, byArguments), s.bestNeed(combination, byName))
	}
	slices.SortStableFunc(quorums, compareQuorums)
	return quorums, nil
}

func (s Search) bestNeed(voters []*voter, match string) Quorum {
	q := Quorum{Match: match, voters: voters}
	var picking, heldOut [][]answer // each member's own
	for _, v := range voters {
		q.Members = append(q.Members, v.run.Name())
		picking, heldOut = append(picking, s.play(v.answers, s.Picking)), append(heldOut, s.play(v.answers, s.HeldOut))
	}
	var options []Quorum
	for q.Need = len(voters); q.Need >= 2; q.Need-- {
		q.Picking = voting(s.play(q.answers, s.Picking), picking)
		options = append(options, q)
	}
	best := slices.MinFunc(options, compareQuorums)
	best.HeldOut = voting(s.play(best.answers, s.HeldOut), heldOut)
	return best
}

// compareQuorums puts the better first: the more accurate, then the one that acts wrongly less often, then the one that
// saves more, then the smaller, then the faster. Equals stay in order, which has the stricter rule first.
func compareQuorums(a, b Quorum) int {
	return cmp.Or(
		cmp.Compare(b.Picking.Accuracy, a.Picking.Accuracy),
		cmp.Compare(a.Picking.WrongCalls, b.Picking.WrongCalls),
		cmp.Compare(b.Picking.Saved, a.Picking.Saved),
		cmp.Compare(len(a.voters), len(b.voters)),
		cmp.Compare(a.Picking.Median, b.Picking.Median),
	)
}

// combinations yields each way to add some of rest to chosen that gives a quorum's number of members.
func combinations(rest, chosen []*voter) iter.Seq[[]*voter] {
	return func(yield func([]*voter) bool) {
		if len(chosen) >= 2 && !yield(chosen) {
			return
		}
		if len(chosen) == maxMembers {
			return
		}
		for i, next := range rest {
			for combination := range combinations(rest[i+1:], append(slices.Clip(chosen), next)) {
				if !yield(combination) {
					return
				}
			}
		}
	}
}
