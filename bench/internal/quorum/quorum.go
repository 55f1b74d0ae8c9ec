// Package quorum chooses the members of a quorum from recorded replies, with the proxy's own voting code.
package quorum

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

const (
	formatVersion = 1
	maxMembers    = 6
)

// The values of a quorum's match.
const (
	byArguments = "arguments"
	byName      = "name"
)

// Choice ranks quorums and single models. Every order and setting in it comes from the picking half alone.
type Choice struct {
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
	rule    rule
}

// Single is one model by itself.
type Single struct {
	Model   string  `json:"model"`
	Picking Figures `json:"picking"`
	HeldOut Figures `json:"held_out"`
	model   *model
}

// Choose ranks every combination of two to six of the recorded models. fallback, if not empty, names the model that
// answers the turns on which they do not agree, and is no member.
func Choose(ctx context.Context, recorded *results.Results, fallback string) (*Choice, error) {
	c, err := newCandidates(recorded, fallback)
	if err != nil {
		return nil, err
	}
	choice := &Choice{Version: formatVersion, Suite: recorded.Suite.Name}
	if c.fallback != nil {
		choice.Fallback = c.fallback.run.Name()
	}
	for _, m := range c.models {
		single := Single{m.run.Name(), figures(c.picking, m.answer), figures(c.heldOut, m.answer), m}
		choice.Singles = append(choice.Singles, single)
	}
	for combination := range combinations(c.eligible(), nil) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		choice.Quorums = append(choice.Quorums, c.tune(combination, byArguments), c.tune(combination, byName))
	}
	slices.SortStableFunc(choice.Quorums, compareQuorums)
	slices.SortStableFunc(choice.Singles, func(a, b Single) int {
		return cmp.Or(cmp.Compare(b.Picking.Accuracy, a.Picking.Accuracy), cmp.Compare(a.Picking.Median, b.Picking.Median))
	})
	winner := choice.Quorums[0]
	choice.Gain = results.Compare(scores(c.heldOut, choice.Singles[0].model.answer), scores(c.heldOut, winner.rule.answer))
	choice.Config, err = winner.config()
	return choice, err
}

// tune finds the best need for a combination.
func (c *candidates) tune(members []*model, match string) Quorum {
	var options []Quorum
	for need := len(members); need >= 2; need-- {
		q := Quorum{Need: need, Match: match, rule: rule{members, need, match == byName, c.fallback}}
		q.Picking = q.rule.voting(c.picking)
		options = append(options, q)
	}
	best := slices.MinFunc(options, compareQuorums)
	best.HeldOut = best.rule.voting(c.heldOut)
	for _, m := range members {
		best.Members = append(best.Members, m.run.Name())
	}
	return best
}

// compareQuorums puts the better first: the more accurate, then the one that acts wrongly less often, then the one that
// saves more, then the smaller, then the faster. Equals stay in order, which has the stricter rule first.
func compareQuorums(a, b Quorum) int {
	return cmp.Or(
		cmp.Compare(b.Picking.Accuracy, a.Picking.Accuracy),
		cmp.Compare(a.Picking.WrongCalls, b.Picking.WrongCalls),
		cmp.Compare(b.Picking.Saved, a.Picking.Saved),
		cmp.Compare(len(a.rule.members), len(b.rule.members)),
		cmp.Compare(a.Picking.Median, b.Picking.Median),
	)
}

// combinations yields each way to add some of rest to chosen that gives a quorum's number of members.
func combinations(rest, chosen []*model) iter.Seq[[]*model] {
	return func(yield func([]*model) bool) {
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
