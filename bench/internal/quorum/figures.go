package quorum

import (
	"cmp"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/stage/vote"
)

// Figures describe what a client would have got on one half. Rates are percentages, and nil if there is no such turn.
type Figures struct {
	Turns         int      `json:"turns"`
	Accuracy      float64  `json:"accuracy"`        // the tool, or none, and its arguments
	RightTool     float64  `json:"right_tool"`      // the tool, or none, alone
	WrongCalls    int      `json:"wrong_calls"`     // turns on which a wrong call was delivered
	ChitChatCalls *float64 `json:"chit_chat_calls"` // turns with a call, of those that need none
	Median        float64  `json:"median_seconds"`
	P95           float64  `json:"p95_seconds"`
}

// Voting adds the figures that only a quorum has.
type Voting struct {
	Figures
	Agreed          float64  `json:"agreed"` // turns on which enough members agreed on a call
	RightWhenAgreed *float64 `json:"right_when_agreed"`
	Saved           int      `json:"fallback_calls_saved"`
	// Overlap is the share of a pair's mistakes that both make, as the mean over the pairs of members that make any.
	Overlap *float64 `json:"overlap"`
}

// rule is a quorum's settings.
type rule struct {
	members  []*model
	need     int
	nameOnly bool
	fallback *model
}

// decide casts the members' ballots in the order in which they would have arrived.
func (r rule) decide(t turn) (got answer, agreed bool) {
	replies := make([]*reply, len(r.members))
	for i, m := range r.members {
		replies[i] = &m.replies[t.index]
	}
	slices.SortStableFunc(replies, func(a, b *reply) int { return cmp.Compare(a.seconds, b.seconds) })
	tally, outcome := vote.NewTally(len(replies), r.need), vote.Open
	var deciding *reply
	for _, deciding = range replies {
		outcome = tally.Cast(r.ballot(deciding))
		if outcome != vote.Open {
			break
		}
	}
	switch {
	case outcome == vote.Agreed:
		// The proxy delivers the call that came first, which matters when only the names agree.
		winning := func(other *reply) bool { return r.ballot(other) == r.ballot(deciding) }
		got = replies[slices.IndexFunc(replies, winning)].answer
		got.seconds = deciding.seconds
		return got, true
	case r.fallback == nil:
		return answer{rightTool: !t.needsCall, right: !t.needsCall, seconds: deciding.seconds}, false
	}
	got = r.fallback.answer(t)
	got.seconds += deciding.seconds
	return got, false
}

func (r rule) ballot(of *reply) vote.Ballot {
	if r.nameOnly {
		return of.nameBallot
	}
	return of.ballot
}

func (r rule) answer(t turn) answer {
	got, _ := r.decide(t)
	return got
}

func (r rule) voting(turns []turn) Voting {
	var saved, right int
	all := figures(turns, func(t turn) answer {
		got, agreed := r.decide(t)
		saved, right = saved+one(agreed), right+one(agreed && got.right)
		return got
	})
	return Voting{all, *percent(saved, len(turns)), percent(right, saved), saved, overlap(r.members, turns)}
}

func figures(turns []turn, answerTo func(turn) answer) Figures {
	var right, rightTool, wrongCalls, chitChat, chitChatCalls int
	seconds := make([]float64, len(turns))
	for i, t := range turns {
		got := answerTo(t)
		right, rightTool = right+one(got.right), rightTool+one(got.rightTool)
		wrongCalls += one(got.called && !got.right)
		chitChat, chitChatCalls = chitChat+one(!t.needsCall), chitChatCalls+one(!t.needsCall && got.called)
		seconds[i] = results.Round(got.seconds)
	}
	return Figures{
		Turns: len(turns), Accuracy: *percent(right, len(turns)), RightTool: *percent(rightTool, len(turns)),
		WrongCalls: wrongCalls, ChitChatCalls: percent(chitChatCalls, chitChat),
		Median: results.Quantile(seconds, 0.5), P95: results.Quantile(seconds, 0.95),
	}
}

func overlap(members []*model, turns []turn) *float64 {
	var shares []float64
	for i, a := range members {
		for _, b := range members[:i] {
			var both, either int
			for _, t := range turns {
				wrongA, wrongB := !a.answer(t).right, !b.answer(t).right
				both, either = both+one(wrongA && wrongB), either+one(wrongA || wrongB)
			}
			share := percent(both, either)
			if share != nil {
				shares = append(shares, *share)
			}
		}
	}
	if len(shares) == 0 {
		return nil
	}
	return new(results.Mean(shares))
}

// scores gives each task's accuracy over its repeats.
func scores(turns []turn, answerTo func(turn) answer) map[string]float64 {
	right, repeats := map[string]int{}, map[string]int{}
	for _, t := range turns {
		right[t.task] += one(answerTo(t).right)
		repeats[t.task]++
	}
	byTask := map[string]float64{}
	for id, count := range repeats {
		byTask[id] = *percent(right[id], count)
	}
	return byTask
}

func percent(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(results.Round(100 * float64(part) / float64(whole)))
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
