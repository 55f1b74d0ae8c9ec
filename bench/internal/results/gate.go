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
	// Regressions are the tasks that passed in the baseline and fail now, and MustPass those that had to pass and fail.
	Regressions []string `json:"regressions,omitempty"`
	MustPass    []string `json:"must_pass_failed,omitempty"`
}

// Passes says for each task that was run whether its proxied side scored in full on every repeat.
func (r *Run) Passes() map[string]bool {
	passes := map[string]bool{}
	for id, score := range Scores(r.Trials, ProxiedSide) {
		passes[id] = score == task.FullScore
	}
	return passes
}

// Judge sets the gate of a summarised run, or none if there is nothing to hold it to. baseline may be nil.
func (r *Results) Judge(run *Run, minScore float64, baseline *Run) {
	run.Gate = nil
	if minScore == 0 && baseline == nil && !slices.ContainsFunc(r.Suite.Tasks, func(t task.Info) bool { return t.MustPass }) {
		return
	}
	gate := &Gate{MinScore: minScore}
	var before map[string]bool
	if baseline != nil {
		gate.Baseline, before = baseline.Name(), baseline.Passes()
	}
	now := run.Passes()
	for _, info := range r.Suite.Tasks {
		passed, ran := now[info.ID]
		if passed || !ran {
			continue
		}
		if before[info.ID] {
			gate.Regressions = append(gate.Regressions, info.ID)
		}
		if info.MustPass {
			gate.MustPass = append(gate.MustPass, info.ID)
		}
	}
	run.Gate = gate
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
	return reasons
}
