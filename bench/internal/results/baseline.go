package results

import (
	"maps"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Bar returns what one of these runs, as a baseline, holds a later suite's tasks to. A task that it lacks is new.
func (r *Results) Bar(baseline *Run, later []task.Info) map[string]Standing {
	standings, bar := baseline.bar(), map[string]Standing{}
	for id, earlierID := range matchTasks(later, r.Suite.Tasks) {
		if standing, known := standings[earlierID]; known {
			bar[id] = standing
		}
	}
	return bar
}

// bar is the run's standings, but never less than it was itself held to. So a failure that its gate found stays one, and a
// run that was interrupted changes nothing.
func (r *Run) bar() map[string]Standing {
	standings := r.Standings()
	if r.Gate == nil {
		return standings
	}
	if !r.Complete && r.Gate.HeldTo != nil {
		return maps.Clone(r.Gate.HeldTo)
	}
	for _, id := range r.Gate.Regressions { // older results have no HeldTo
		standings[id] = ScoresInFull
	}
	for id, required := range r.Gate.HeldTo {
		standings[id] = max(standings[id], required)
	}
	for _, id := range r.Gate.NewFailed {
		delete(standings, id)
	}
	return standings
}

// matchTasks gives, by id, the earlier task that each later one is. What is said and expected counts for more than an id,
// since ids move when a table is sorted or numbered anew.
func matchTasks(later, earlier []task.Info) map[string]string {
	surface := func(t task.Info) string { return t.ID[:strings.IndexByte(t.ID, '/')+1] }
	matched, taken := map[string]string{}, map[string]bool{}
	for _, key := range []func(task.Info) [3]string{
		func(t task.Info) [3]string { return [3]string{t.ID, t.Prompt, t.Expected} },
		func(t task.Info) [3]string { return [3]string{surface(t), t.Prompt, t.Expected} },
		func(t task.Info) [3]string { return [3]string{t.ID} },
	} {
		free := map[[3]string][]string{}
		for _, t := range earlier {
			if !taken[t.ID] {
				free[key(t)] = append(free[key(t)], t.ID)
			}
		}
		for _, t := range later {
			if ids := free[key(t)]; matched[t.ID] == "" && len(ids) > 0 {
				matched[t.ID], taken[ids[0]], free[key(t)] = ids[0], true, ids[1:]
			}
		}
	}
	return matched
}
