package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/tuning"
)

// shownQuorums is how many of the ranked quorums a table has. The JSON has them all.
const shownQuorums = 10

// Quorum reports the choice of a quorum's members.
func Quorum(c *tuning.QuorumChoice) Proposal {
	return Proposal{title: "toolhoist bench: members for a quorum, on " + c.Suite, tables: quorumTables(c), config: c.Config}
}

func quorumTables(c *tuning.QuorumChoice) []Table {
	shown := c.Quorums[:min(len(c.Quorums), shownQuorums)]
	votes := Table{
		Title:  fmt.Sprintf("The best %d of %d quorums", len(shown), len(c.Quorums)),
		Header: []string{"#", "members", "need", "match", "agree", "then right", "saved", "overlap"}, Labels: 4,
		Note: fmt.Sprintf("Ranked by accuracy on one half of the turns (%d); the figures are from the other half (%d). "+
			"Agree: turns decided by a call with enough votes. Saved: calls that the fallback is spared. "+
			"Overlap: of the turns that either of two members gets wrong, those that both do.",
			c.Singles[0].Picking.Turns, c.Singles[0].HeldOut.Turns),
	}
	outcomes := Table{
		Title:  "What the client gets, with no fallback",
		Header: []string{"from", "picking", "accuracy", "tool alone", "wrong calls", "on chit-chat", "median", "p95"},
		Labels: 1,
		Note: "Picking: accuracy on the first half. On chit-chat: turns with a call, of those that need none. " +
			"A quorum's times assume that its members do not slow each other down. " + quorumVerdict(c),
	}
	if c.Fallback != "" {
		outcomes.Title = "What the client gets, with " + c.Fallback + " as the fallback"
	}
	for i, q := range shown {
		rank, held := strconv.Itoa(i+1), q.HeldOut
		votes.Rows = append(votes.Rows, []string{
			rank, strings.Join(q.Members, ", "), strconv.Itoa(q.Need), q.Match, percent(held.Agreed),
			optional(held.RightWhenAgreed, percent), strconv.Itoa(held.Saved), optional(held.Overlap, percent),
		})
		outcomes.Rows = append(outcomes.Rows, outcomeRow("quorum "+rank, q.Picking.TurnFigures, held.TurnFigures))
	}
	for _, s := range c.Singles {
		outcomes.Rows = append(outcomes.Rows, outcomeRow(s.Model+" alone", s.Picking, s.HeldOut))
	}
	return []Table{votes, outcomes}
}

func outcomeRow(from string, picking, held tuning.TurnFigures) []string {
	return []string{
		from, score(picking.Accuracy), score(held.Accuracy), score(held.RightTool), strconv.Itoa(held.WrongCalls),
		optional(held.ChitChatCalls, percent), measured("%.2f s", held.Median), measured("%.2f s", held.P95),
	}
}

func quorumVerdict(c *tuning.QuorumChoice) string {
	text := fmt.Sprintf("Quorum 1 against the best single model, %s, in points of accuracy: %s.", c.Singles[0].Model,
		difference(c.Gain))
	switch {
	case c.Quorums[0].HeldOut.Saved == 0:
		text += " Its members never agreed on a call, so it gains nothing."
	case c.Gain.Points < 0 && !c.Gain.WithinNoise:
		text += " That model alone is more accurate."
	}
	return text
}
