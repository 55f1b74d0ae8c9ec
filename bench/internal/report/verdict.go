package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// finding is what a reader wants to know first of a run's proxied side.
type finding struct {
	Run      *results.Run
	Tone     string // "good", "bad", or empty if the run has failures or is unfinished, and has no gate to pass
	Headline string
	Scores   string
	Reasons  []string
	Failures []failure
}

// failure is a task that missed, with its worst repeat.
type failure struct {
	Task task.Info
	results.Attempt
	Flag    string // why it fails the gate by itself
	Repeats string // "1 of 3 repeats", if there are several
}

// findings come by rank.
func findings(r *results.Results) (all []finding) {
	for _, run := range ranked(r) {
		f := finding{Run: run, Scores: scoreReason(r, run), Failures: failures(r, run)}
		tasks := len(run.ByTask())
		count := fmt.Sprintf("%d of %d tasks failed", len(f.Failures), tasks)
		if len(f.Failures) == 0 {
			f.Tone, count = "good", fmt.Sprintf("%d of %[1]d tasks passed", tasks)
		}
		f.Headline = fmt.Sprintf("%s, with %s", count, plural(run.Proxied.Wrong, "wrong call"))
		if !run.Complete {
			f.Tone = ""
			f.Headline = fmt.Sprintf("Interrupted %s, with %s so far", progress(r, run), plural(len(f.Failures), "failure"))
		}
		switch {
		case run.Gate == nil:
		case run.Gate.Passed:
			f.Tone, f.Headline = "good", "Passes the gate: "+f.Headline
		default:
			f.Tone, f.Headline = "bad", "Fails the gate: "+f.Headline
		}
		f.Reasons = slices.Concat(gateReasons(run), voiceReasons(r, run))
		all = append(all, f)
	}
	return all
}

func plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

func scoreReason(r *results.Results, run *results.Run) string {
	if !r.Suite.GroupsApart {
		return fmt.Sprintf("It scores %s behind the proxy, and %s raw with %s.", score(run.Proxied.Score), score(run.Raw.Score),
			plural(run.Raw.Wrong, "wrong call"))
	}
	var groups []string
	for _, group := range run.Groups {
		groups = append(groups, fmt.Sprintf("%s %s → %s", group.Name, score(group.Raw.Score), score(group.Proxied.Score)))
	}
	return "Raw → proxied: " + strings.Join(groups, ", ") + "."
}

func gateReasons(run *results.Run) (reasons []string) {
	gate := run.Gate
	if gate == nil {
		return nil
	}
	if !run.Complete {
		reasons = append(reasons, "An unfinished run passes no gate.")
	}
	if gate.MinScore > 0 {
		reasons = append(reasons, fmt.Sprintf("The minimum score is %g.", gate.MinScore))
	}
	list := func(ids []string, which string) {
		if len(ids) > 0 {
			reasons = append(reasons, fmt.Sprintf("It fails %s %s: %s.", plural(len(ids), "task"), which, some(ids)))
		}
	}
	list(gate.Regressions, "that passed in the baseline")
	list(gate.NewFailed, "that the baseline lacks")
	list(gate.MustPass, "that must pass")
	if gate.Baseline != "" {
		reasons = append(reasons, "Baseline: "+gate.Baseline+".")
	}
	return reasons
}

func voiceReasons(r *results.Results, run *results.Run) []string {
	side, limits := run.Proxied, r.Suite.VoiceLimits.Filled()
	switch side.Verdict {
	case "":
		return nil
	case results.Ready:
		return []string{"It meets the live-voice limits."}
	}
	var short []string
	switch {
	case side.Score < limits.Score:
		short = append(short, fmt.Sprintf("the score is under %g", limits.Score))
	case failsMustPass(side, limits):
		short = append(short, "a task that must pass fails")
	}
	if side.FirstWord > limits.FirstWord {
		short = append(short, fmt.Sprintf("the first word takes %.2f s (limit %g s)", side.FirstWord, limits.FirstWord))
	}
	if side.ReplySeconds > limits.Reply {
		short = append(short, fmt.Sprintf("a reply takes %.2f s (limit %g s)", side.ReplySeconds, limits.Reply))
	}
	return []string{"It is not ready for live voice: " + strings.Join(short, ", and ") + "."}
}

// failsMustPass reports whether the verdict finds a side inaccurate although its score is high enough.
func failsMustPass(side results.Side, limits results.VoiceLimits) bool {
	return side.Score >= limits.Score && (side.Verdict == results.Inaccurate || side.Verdict == results.InaccurateAndSlow)
}

// failures lists first what fails the gate by itself, and then what would have been acted on.
func failures(r *results.Results, run *results.Run) (all []failure) {
	trials := run.ByTask()
	for _, info := range r.Suite.Tasks {
		f := failure{Task: info, Flag: flag(run, info)}
		missed := slices.DeleteFunc(slices.Clone(trials[info.ID]), func(t results.Trial) bool {
			standing := t.Proxied.Standing()
			return standing == results.Passes || standing == results.ScoresInFull && f.Flag == ""
		})
		if len(missed) == 0 {
			continue
		}
		f.Attempt = slices.MinFunc(missed, func(a, b results.Trial) int {
			return cmp.Or(cmp.Compare(b.Proxied.Wrong, a.Proxied.Wrong), cmp.Compare(a.Proxied.Score, b.Proxied.Score))
		}).Proxied
		f.Detail = readable(f.Detail)
		if f.Cause == "" {
			f.Cause, f.Detail = "wrong_call", "the scoring overlooks it, and a gate does not"
		}
		if len(trials[info.ID]) > 1 {
			f.Repeats = fmt.Sprintf("%d of %d repeats", len(missed), len(trials[info.ID]))
		}
		all = append(all, f)
	}
	rank := func(f failure) int {
		return slices.Index([]bool{f.Flag != "", f.Wrong > 0, true}, true)
	}
	slices.SortStableFunc(all, func(a, b failure) int { return rank(a) - rank(b) })
	return all
}

// flag says why a miss of this task fails the gate by itself, if it does.
func flag(run *results.Run, info task.Info) string {
	switch {
	case info.MustPass:
		return "must pass"
	case run.Gate == nil:
	case slices.Contains(run.Gate.Regressions, info.ID):
		return "passed before"
	case slices.Contains(run.Gate.NewFailed, info.ID):
		return "new"
	}
	return ""
}

// Got is what the client got, if it was one reply.
func (f failure) Got() string {
	if len(f.Turns) != 1 {
		return ""
	}
	return replyText(f.Turns[0].Reply)
}

// Why is the cause in words, with what makes the failure weigh more or less.
func (f failure) Why() string {
	parts := slices.DeleteFunc([]string{words(f.Cause), f.Flag, f.Repeats}, func(s string) bool { return s == "" })
	return strings.Join(parts, ", ")
}
