package tuning

import (
	"github.com/toolhoist/toolhoist/bench/internal/results"
)

// TurnFigures describe a setup on tasks of one reply each. Rates are percentages, and nil if there is no such turn.
type TurnFigures struct {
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
	TurnFigures
	Agreed          float64  `json:"agreed"` // turns on which enough members agreed on a call
	RightWhenAgreed *float64 `json:"right_when_agreed"`
	Saved           int      `json:"fallback_calls_saved"`
	// Overlap is the share of a pair's mistakes that both make, as the mean over the pairs of members that make any.
	Overlap *float64 `json:"overlap"`
}

// share counts how often something holds.
type share struct{ part, whole int }

func (s *share) add(holds bool) {
	s.whole++
	if holds {
		s.part++
	}
}

func (s share) percent() *float64 {
	if s.whole == 0 {
		return nil
	}
	return new(results.Round(100 * float64(s.part) / float64(s.whole)))
}

// turnFigures needs at least one answer.
func turnFigures(answers []answer) TurnFigures {
	var right, rightTool, wrongCalls, chitChatCalls share
	var seconds []float64
	for _, a := range answers {
		right.add(a.isRight())
		rightTool.add(a.RightTool)
		wrongCalls.add(a.Calls > 0 && !a.isRight())
		if !a.to.NeedsCall {
			chitChatCalls.add(a.Calls > 0)
		}
		seconds = append(seconds, results.Round(a.seconds))
	}
	return TurnFigures{
		Turns: len(answers), Accuracy: *right.percent(), RightTool: *rightTool.percent(),
		WrongCalls: wrongCalls.part, ChitChatCalls: chitChatCalls.percent(),
		Median: results.Quantile(seconds, 0.5), P95: results.Quantile(seconds, 0.95),
	}
}

// voting takes a quorum's answers, and its members' own to the same turns.
func voting(answers []answer, members [][]answer) Voting {
	var agreed, right share
	for _, a := range answers {
		agreed.add(!a.unsure)
		if !a.unsure {
			right.add(a.isRight())
		}
	}
	return Voting{turnFigures(answers), *agreed.percent(), right.percent(), agreed.part, overlap(members)}
}

func overlap(members [][]answer) *float64 {
	var shares []float64
	for i, one := range members {
		for _, other := range members[:i] {
			var bothWrong share
			for turn := range one {
				if !one[turn].isRight() || !other[turn].isRight() {
					bothWrong.add(!one[turn].isRight() && !other[turn].isRight())
				}
			}
			if bothWrong.whole > 0 {
				shares = append(shares, *bothWrong.percent())
			}
		}
	}
	if len(shares) == 0 {
		return nil
	}
	return new(results.Mean(shares))
}
