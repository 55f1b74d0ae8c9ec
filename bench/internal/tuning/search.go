// Package tuning chooses how to set up the proxy, by what a client would have got from recorded replies.
//
// A setup is a model at a confidence threshold, or a quorum. Whichever it is, it is played on the tasks of one half to
// pick the best, and on the other half to report that fairly. Choice does so for tune, and QuorumChoice for bench --quorum.
package tuning

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Version is that of the formats of tune.json and quorum.json.
const Version = 1

// Search holds the halves on which setups are compared. Nothing that is chosen may depend on HeldOut.
type Search struct {
	Picking, HeldOut []task.Task

	fallback       *results.Run // answers where a setup is unsure; nil if nothing does
	fallbackTrials map[string][]results.Trial
}

// NewSearch splits the tasks into halves with the same mix. The repeats of a task stay together. fallback may be nil.
func NewSearch(tasks []task.Task, fallback *results.Run) (s Search, err error) {
	s.fallback = fallback
	if fallback != nil {
		s.fallbackTrials = fallback.ByTask()
	}
	s.Picking, s.HeldOut, err = split(tasks)
	return s, err
}

// TakeFallback returns the run of this name, and the others. An empty name gives no fallback.
func TakeFallback(runs []*results.Run, name string) (fallback *results.Run, others []*results.Run, err error) {
	var names []string
	for _, run := range runs {
		names = append(names, run.Name())
	}
	switch at := slices.Index(names, name); {
	case name == "":
		return nil, runs, nil
	case at < 0:
		return nil, nil, fmt.Errorf("the fallback %q is not among the recorded runs: %s", name, strings.Join(names, ", "))
	default:
		return runs[at], slices.Concat(runs[:at], runs[at+1:]), nil
	}
}

// answer is what a client gets for one repeat of one task.
type answer struct {
	task.Outcome
	seconds float64
	// unsure says that the setup had nothing to deliver, so that a fallback would answer in its place.
	unsure bool
	to     *task.Info // set by play
}

func (a answer) isRight() bool { return a.Score == task.FullScore }

// A setup gives its answers to a task, one for each recorded repeat.
type setup func(task.Task) []answer

// play returns a setup's answers to one half, with the fallback's where it is unsure.
func (s Search) play(answersTo setup, half []task.Task) (all []answer) {
	for i, t := range half {
		spare := s.fallbackTrials[t.ID]
		for repeat, a := range answersTo(t) {
			if a.unsure && len(spare) > 0 {
				attempt := spare[repeat%len(spare)].Proxied
				a.Outcome, a.seconds = attempt.Outcome, a.seconds+attempt.Seconds()
			}
			a.to = &half[i].Info
			all = append(all, a)
		}
	}
	return all
}

// byTask gives each task's mean of some value over its repeats.
func byTask(answers []answer, value func(answer) float64) map[string]float64 {
	repeats := map[string][]float64{}
	for _, a := range answers {
		repeats[a.to.ID] = append(repeats[a.to.ID], value(a))
	}
	means := map[string]float64{}
	for id, values := range repeats {
		means[id] = results.Mean(values)
	}
	return means
}

// fewestChanges is how many tasks must change before a gain can be told from luck. Five that all go the same way do so by
// chance once in 16, however narrow their interval is.
const fewestChanges = 6

// gain compares two setups task by task. Values that lie further apart than scores can are scaled down for it, since an
// interval of scores ends at 100.
func gain(before, after map[string]float64) results.Difference {
	widest, changes := 1.0, 0
	for id, value := range before {
		if after[id] != value {
			changes++
		}
		widest = max(widest, math.Abs(after[id]-value)/task.FullScore)
	}
	scaled := func(values map[string]float64) map[string]float64 {
		smaller := map[string]float64{}
		for id, value := range values {
			smaller[id] = value / widest
		}
		return smaller
	}
	d := results.Compare(scaled(before), scaled(after))
	d.Points, d.Low, d.High = d.Points*widest, d.Low*widest, d.High*widest
	d.WithinNoise = d.WithinNoise || changes < fewestChanges
	return d
}
