// Package tuning compares the proxy's settings by what they deliver, and sweeps thresholds over recorded replies.
package tuning

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Measuring is the minimum confidence with which replies are recorded for a sweep. It has every call measured, and
// withholds next to none.
const Measuring = 1e-9

// steps is how many thresholds are tried: 0, 0.05 and so on up to 0.95.
const steps = 20

// Halves gives the tasks of each group to the two halves in turn, as the choice of a quorum does.
func Halves(tasks []task.Task) (picking, heldOut []task.Task) {
	assigned := map[string]int{}
	for _, t := range tasks {
		if assigned[t.Group]%2 == 0 {
			picking = append(picking, t)
		} else {
			heldOut = append(heldOut, t)
		}
		assigned[t.Group]++
	}
	return picking, heldOut
}

// Figures are what a client gets from some tasks.
type Figures struct {
	Score float64 `json:"score"`
	// Merit is the score, except that a task with wrong calls loses Judge.WrongCost full scores for each.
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

// Judge grades runs on some tasks.
type Judge struct {
	Tasks     []task.Task
	WrongCost float64
	// Fallback, if set, answers each task in which a threshold leaves a reply with nothing.
	Fallback *results.Run
}

// Sweep tries every threshold on a run that was recorded with confidence. Any other run has one point.
func (j Judge) Sweep(run *results.Run) []Point {
	recorded := run.Conditions.Settings.Proxy.MinConfidence
	if recorded == 0 {
		return []Point{{0, j.At(run, 0)}}
	}
	var points []Point
	for step := range steps {
		threshold := float64(step) / steps
		// A follow-up cannot do without a threshold, and calls that were withheld then cannot be had now.
		isPossible := threshold > 0 || run.Conditions.Settings.Proxy.FollowUp == ""
		if isPossible && threshold+negligibleMinimum >= recorded {
			points = append(points, Point{threshold, j.At(run, threshold)})
		}
	}
	if len(points) == 0 {
		return []Point{{recorded, j.At(run, recorded)}}
	}
	return points
}

// negligibleMinimum is the highest recorded minimum that still stands for none.
const negligibleMinimum = 0.001

// Best is the point of the highest merit. It takes no threshold if none gains anything, and else the middle one of equals,
// which is furthest from the calls on either side.
func Best(points []Point) Point {
	top := slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Merit, b.Merit) })
	equals := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Merit < top.Merit })
	if equals[0].Threshold == 0 {
		return equals[0]
	}
	return equals[len(equals)/2]
}

// At grades a run as if calls under a threshold had been withheld.
func (j Judge) At(run *results.Run, threshold float64) Figures {
	f := Figures{merits: map[string]float64{}}
	trials := run.ByTask()
	var fallbacks map[string][]results.Trial
	if j.Fallback != nil {
		fallbacks = j.Fallback.ByTask()
	}
	var scores, merits, seconds []float64
	for _, t := range j.Tasks {
		var repeats []float64
		for _, trial := range trials[t.ID] {
			outcome, leftSilent := regrade(t, trial.Proxied, threshold)
			took := trial.Proxied.Seconds()
			if others := fallbacks[t.ID]; leftSilent && len(others) > 0 {
				other := others[trial.Repeat%len(others)].Proxied
				outcome, took = other.Outcome, took+other.Seconds()
				f.HandedOver++
			}
			f.Add(outcome.CallCounts)
			scores, seconds, repeats = append(scores, outcome.Score), append(seconds, took), append(repeats, j.merit(outcome))
		}
		if len(repeats) > 0 {
			f.merits[t.ID] = results.Mean(repeats)
			merits = append(merits, f.merits[t.ID])
		}
	}
	f.Score, f.Merit, f.Seconds = results.Mean(scores), results.Mean(merits), results.Mean(seconds)
	return f
}

func (j Judge) merit(outcome task.Outcome) float64 {
	if outcome.Wrong > 0 {
		return -j.WrongCost * task.FullScore * float64(outcome.Wrong)
	}
	return outcome.Score
}

// Gain compares the merits of the same tasks. They are scaled down for it, since an interval of scores ends at 100.
func Gain(before, after Figures) results.Difference {
	widest := 1.0
	for id, merit := range before.merits {
		widest = max(widest, math.Abs(after.merits[id]-merit)/task.FullScore)
	}
	scaled := func(f Figures) map[string]float64 {
		merits := map[string]float64{}
		for id, merit := range f.merits {
			merits[id] = merit / widest
		}
		return merits
	}
	gain := results.Compare(scaled(before), scaled(after))
	gain.Points, gain.Low, gain.High = gain.Points*widest, gain.Low*widest, gain.High*widest
	return gain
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
