package report

import (
	"fmt"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

// dialogueTable has rows only for a suite that is graded by whole turns.
func dialogueTable(r *results.Results) Table {
	t := Table{
		Title: "Conversations, raw → proxied", Labels: 2,
		Header: []string{"Model", "Group", "Right turns", "All turns right", "Needless", "To word (s)", "To call (s)", "Cached"},
		Note: "A turn lasts from the user's words to the answer, and its times are medians from its start. " +
			"Needless counts the turns that need no call and got one. " +
			"Cached is the share of prompt tokens that the server had cached, from each second turn on.",
	}
	runs := runsWithTrials(r)
	if len(runs) == 0 || runs[0].Proxied.Dialogue == nil {
		return t
	}
	t.Rows = byGroup(r, func(s results.Summary) []string {
		both := func(cell func(results.Dialogue) string) string {
			return rawAndProxied(s, func(side results.Side) string { return optional(side.Dialogue, cell) })
		}
		return []string{
			both(func(d results.Dialogue) string { return outOf(d.RightTurns, d.Turns) }),
			both(func(d results.Dialogue) string { return outOf(d.RightConversations, d.Conversations) }),
			both(func(d results.Dialogue) string { return outOf(d.NeedlessTurns, d.NoCallTurns) }),
			both(func(d results.Dialogue) string { return measured("%.1f", d.ToWord) }),
			both(func(d results.Dialogue) string { return measured("%.1f", d.ToCall) }),
			both(func(d results.Dialogue) string { return measured("%.0f%%", d.Cached) }),
		}
	})
	return t
}

func outOf(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }
