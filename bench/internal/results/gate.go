package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Gate is what a run's proxied side was held to, and how it fared.
type Gate struct {
	Passed   bool    `json:"passed"`
	MinScore float64 `json:"min_score,omitempty"`
	Baseline string  `json:"baseline,omitempty"` // the name of the earlier run
	// Regressions are the tasks that stand lower than in the baseline, NewFailed those that it lacks and that do not pass,
	// and MustPass those that had to pass and do not.
	Regressions []string `json:"regressions,omitempty"`
	NewFailed   []string `json:"new_failed,omitempty"`
	MustPass    []string `json:"must_pass_failed,omitempty"`
	// HeldTo is the baseline's standing of each task that it has. It lets this run be a baseline in turn without lowering the bar.
	HeldTo map[string]Standing `json:"held_to,omitempty"`
}

// Standing is how a task fares at a gate, which is as its worst repeat does. Higher is better.
type Standing int

// The standings.
const (
	Fails Standing = iota
	// ScoresInFull is for a wrong call that the scoring overlooks, as the rubric does every call after the first.
	ScoresInFull
	Passes
)

// Standing is that of one attempt.
func (a Attempt) Standing() Standing {
	switch {
	case a.Score < task.FullScore:
		return Fails
	case a.Wrong > 0:
		return ScoresInFull
	}
	return Passes
}

// Standings has the proxied side's for each task that was run.
func (r *Run) Standings() map[string]Standing {
	standings := map[string]Standing{}
	for id, trials := range r.ByTask() {
		standings[id] = Passes
		for _, trial := range trials {
			standings[id] = min(standings[id], trial.Proxied.Standing())
		}
	}
	return standings
}

// Judge completes gate, which says what a summarised run is held to, and gives it to the run. It gives none if the run is
// held to nothing.
func (r *Results) Judge(run *Run, gate Gate) {
	run.Gate = nil
	hasMustPass := slices.ContainsFunc(r.Suite.Tasks, func(t task.Info) bool { return t.MustPass })
	if gate.MinScore == 0 && gate.Baseline == "" && !hasMustPass {
		return
	}
	standings := run.Standings()
	for _, info := range r.Suite.Tasks {
		now, ran := standings[info.ID]
		if now == Passes || !ran {
			continue
		}
		switch before, known := gate.HeldTo[info.ID]; {
		case now < before:
			gate.Regressions = append(gate.Regressions, info.ID)
		case !known && gate.Baseline != "":
			gate.NewFailed = append(gate.NewFailed, info.ID)
		}
		if info.MustPass {
			gate.MustPass = append(gate.MustPass, info.ID)
		}
	}
	run.Gate = &gate
	gate.Passed = !run.BelowMinimum() && len(run.Failures()) == 0
}

// BelowMinimum reports whether the run has a minimum score to reach, and has not shown that it does.
func (r *Run) BelowMinimum() bool {
	hasMinimum := r.Gate != nil && r.Gate.MinScore > 0
	return hasMinimum && (!r.Complete || r.Proxied.Score < r.Gate.MinScore)
}

// Failures gives the reasons, other than its score, for which a run fails its gate.
func (r *Run) Failures() (reasons []string) {
	if r.Gate == nil {
		return nil
	}
	if !r.Complete && r.Gate.MinScore == 0 {
		reasons = append(reasons, "it is unfinished")
	}
	list := func(what string, ids []string) {
		if len(ids) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s: %s", what, strings.Join(ids, ", ")))
		}
	}
	list("must pass", r.Gate.MustPass)
	list("passed in the baseline", r.Gate.Regressions)
	list("new since the baseline", r.Gate.NewFailed)
	return reasons
}
