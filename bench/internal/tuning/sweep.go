package tuning

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// MeasuringMinimum is the minimum confidence with which replies are recorded for a sweep. It has every call measured, and
// withholds next to none.
const MeasuringMinimum = 1e-9

// steps is how many thresholds are tried: 0, 0.05 and so on up to 0.95.
const steps = 20

// Figures are what a client gets from some tasks.
type Figures struct {
	Score float64 `json:"score"`
	// Merit is the score, except that a task with wrong calls loses Choice.WrongCost full scores for each. Where whole
	// turns are graded, that holds for each turn.
	Merit float64 `json:"merit"`
	task.CallCounts
	HandedOver int     `json:"handed_over,omitempty"` // tasks that the fallback answered
	Seconds    float64 `json:"task_seconds"`          // mean

	merits map[string]float64 // by task
}

// Right is the number of calls that were not wrong.
func (f Figures) Right() int { return f.Calls - f.Wrong }

// Point is the outcome of one threshold. Zero stands for none.
type Point struct {
	Threshold float64 `json:"threshold"`
	Figures
}

// sweep tries every threshold on the picking half of a run that was recorded with confidence. Any other run has one point.
func (c *Choice) sweep(run *results.Run) []Point {
	at := func(threshold float64) Point { return Point{threshold, c.figures(run, threshold, c.Search.Picking)} }
	recorded := run.Conditions.Settings.Proxy.MinConfidence
	if recorded == 0 {
		return []Point{at(0)}
	}
	var points []Point
	for step := range steps {
		threshold := float64(step) / steps
		// A follow-up cannot do without a threshold, and calls that were withheld then cannot be had now.
		isPossible := threshold > 0 || run.Conditions.Settings.Proxy.FollowUp == ""
		if isPossible && threshold+negligibleMinimum >= recorded {
			points = append(points, at(threshold))
		}
	}
	if len(points) == 0 {
		return []Point{at(recorded)}
	}
	return points
}

// negligibleMinimum is the highest recorded minimum that still stands for none.
const negligibleMinimum = 0.001

// best is the point of the highest merit. It takes no threshold if none gains anything, and else the middle one of equals,
// which is furthest from the calls on either side.
func best(points []Point) Point {
	top := slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Merit, b.Merit) })
	equals := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Merit < top.Merit })
	if equals[0].Threshold == 0 {
		return equals[0]
	}
	return equals[len(equals)/2]
}

// figures grades a run on one half as if calls under a threshold had been withheld.
func (c *Choice) figures(run *results.Run, threshold float64, half []task.Task) Figures {
	answers := c.Search.play(atThreshold(run, threshold), half)
	f := Figures{merits: byTask(answers, c.merit)}
	var scores, seconds, merits []float64
	for _, a := range answers {
		f.Add(a.CallCounts)
		scores, seconds = append(scores, a.Score), append(seconds, a.seconds)
		if a.unsure && c.Search.fallback != nil {
			f.HandedOver++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.merits)) {
		merits = append(merits, f.merits[id])
	}
	f.Score, f.Merit, f.Seconds = results.Mean(scores), results.Mean(merits), results.Mean(seconds)
	return f
}

func (c *Choice) merit(a answer) float64 {
	penalty := c.WrongCost * task.FullScore * float64(a.Wrong)
	switch {
	case a.Turns > 0: // each turn is an answer, and a wrong call in one does not undo the others
		return a.Score - penalty/float64(a.Turns)
	case a.Wrong > 0:
		return -penalty
	}
	return a.Score
}

// atThreshold is the setup of one model whose calls under a threshold are withheld. It is unsure where that leaves a reply
// with nothing.
func atThreshold(run *results.Run, threshold float64) setup {
	trials := run.ByTask()
	return func(t task.Task) (answers []answer) {
		for _, trial := range trials[t.ID] {
			outcome, leftSilent := regrade(t, trial.Proxied, threshold)
			answers = append(answers, answer{Outcome: outcome, seconds: trial.Proxied.Seconds(), unsure: leftSilent})
		}
		return answers
	}
}

// regrade is exact for a task of one reply. In a longer one the later replies stay as they were recorded, although the
// model would have seen another history.
func regrade(t task.Task, recorded results.Attempt, threshold float64) (outcome task.Outcome, leftSilent bool) {
	turns, changed := slices.Clone(recorded.Turns), false
	for i := range turns {
		reply := &turns[i].Reply
		kept := confidentCalls(*reply, threshold)
		if kept == len(reply.Calls) {
			continue
		}
		reply.Calls, changed = reply.Calls[:kept], true
		if kept == 0 {
			reply.Finish, leftSilent = "stop", leftSilent || strings.TrimSpace(reply.Content) == ""
			reply.Content += "…" // for the words that the model would be asked for
		}
	}
	if !changed {
		return recorded.Outcome, false
	}
	outcome, _ = t.Run(context.Background(), recordedModel(turns)) // which gives no error
	return outcome, leftSilent
}

// confidentCalls counts a reply's calls up to the first that is under the threshold.
func confidentCalls(reply task.Reply, threshold float64) int {
	for i, measured := range reply.Proxy.Confidence {
		if measured.Delivered && measured.Probability < threshold {
			return min(i, len(reply.Calls))
		}
	}
	return len(reply.Calls)
}

// recordedModel answers with the next turn that was asked the same, and so passes over those that followed a withheld call.
func recordedModel(turns []results.Turn) task.Model {
	return task.ModelFunc(func(_ context.Context, messages []task.Message, _ []task.Tool) (task.Reply, error) {
		asked := messages[len(messages)-1]
		at := slices.IndexFunc(turns, func(turn results.Turn) bool {
			if len(turn.Sent) == 0 {
				return false
			}
			sent := turn.Sent[len(turn.Sent)-1]
			return sent.Role == asked.Role && (asked.Role != task.User || sent.Content == asked.Content)
		})
		if at < 0 {
			return task.Reply{Error: "the conversation left its recorded course"}, nil
		}
		reply := turns[at].Reply
		turns = turns[at+1:]
		return reply, nil
	})
}
