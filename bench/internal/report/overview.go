package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/term"
)

// fact is one line of what a reader wants to know first.
type fact struct{ Label, Text string }

func (f fact) markdown() string { return "**" + f.Label + ":** " + escape(f.Text) + "\n" }

// terminalFacts wraps no line, so that a command can be copied.
func terminalFacts(facts []fact) (text string) {
	for _, f := range facts {
		text += f.Label + ": " + strings.ReplaceAll(term.Safe(f.Text), "\n", " ") + "\n"
	}
	return text
}

// ranked returns the runs that have trials, by their proxied score. An unfinished run has seen other tasks than the rest,
// and comes after them whatever it scores.
func ranked(r *results.Results) []*results.Run {
	runs := runsWithTrials(r)
	standing := func(run *results.Run) float64 {
		switch {
		case !run.Complete:
			return -1
		case r.Suite.GroupsApart:
			return 0
		}
		return run.Proxied.Score
	}
	slices.SortStableFunc(runs, func(a, b *results.Run) int { return cmp.Compare(standing(b), standing(a)) })
	return runs
}

// overview compares the runs, and names those that are not to be compared. It is empty for one run, which has its finding.
func overview(r *results.Results) (facts []fact) {
	if len(r.Models) == 1 && len(r.Models[0].Trials) > 0 {
		return nil
	}
	add := func(label string, items []string) {
		if len(items) > 0 {
			facts = append(facts, fact{label, strings.Join(items, "; ") + "."})
		}
	}
	var regressed, failed, interrupted, unstarted []string
	for _, run := range r.Models {
		switch {
		case len(run.Trials) == 0:
			unstarted = append(unstarted, run.Name())
		case !run.Complete:
			interrupted = append(interrupted, run.Name()+", "+progress(r, run))
		case run.Gate != nil && !run.Gate.Passed:
			failed = append(failed, run.Name())
		}
		if run.Gate != nil && len(run.Gate.Regressions) > 0 {
			regressed = append(regressed, run.Name()+" on "+some(run.Gate.Regressions))
		}
	}
	if best := bestRun(r); best != "" {
		facts = append(facts, fact{"Best", best})
	}
	add("Regressed", regressed)
	add("Failed the gate", failed)
	add("Interrupted", interrupted)
	add("Did not start", unstarted)
	return facts
}

// bestRun names the finished run with the highest score, and says how sure its lead is.
func bestRun(r *results.Results) string {
	runs := slices.DeleteFunc(ranked(r), func(run *results.Run) bool { return !run.Complete })
	if len(runs) < 2 || r.Suite.GroupsApart {
		return ""
	}
	best, next := runs[0], runs[1]
	text := fmt.Sprintf("%s, with %s proxied and %s raw.", best.Name(), score(best.Proxied.Score), score(best.Raw.Score))
	lead := results.Compare(results.Scores(next.Trials, results.ProxiedSide), results.Scores(best.Trials, results.ProxiedSide))
	switch {
	case lead.Points == 0:
		text += " It ties with " + next.Name() + "."
	case lead.WithinNoise:
		text += " Its lead over " + next.Name() + " is within noise."
	}
	return text
}

// progress says how far an unfinished run got.
func progress(r *results.Results, run *results.Run) string {
	if repeats := run.Conditions.Settings.Repeats; repeats > 1 {
		return fmt.Sprintf("after %d of %d trials", len(run.Trials), repeats*len(r.Suite.Tasks))
	}
	return fmt.Sprintf("after %d of %d tasks", len(run.Trials), len(r.Suite.Tasks))
}

// some lists the first few ids. The table of failures has them all.
func some(ids []string) string {
	const few = 5
	if len(ids) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:few], ", "), len(ids)-few)
	}
	return strings.Join(ids, ", ")
}
