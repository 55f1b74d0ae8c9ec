package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

// runsWithTrials returns the runs that have something to show.
func runsWithTrials(r *results.Results) []*results.Run {
	return slices.DeleteFunc(slices.Clone(r.Models), func(run *results.Run) bool { return len(run.Trials) == 0 })
}

// tables returns every table that has rows, with the scores first.
func tables(r *results.Results) []Table {
	all := []Table{scoreTable(r), dialogueTable(r), sourceTable(r), groupTable(r), timeTable(r), missTable(r)}
	all = append(all, personaTables(r)...)
	var shown []Table
	for _, t := range all {
		if len(t.Rows) > 0 {
			shown = append(shown, t.withoutEmptyColumns())
		}
	}
	return shown
}

// scoredGroups returns the summaries that stand for a run: its own, or its groups' where their mean would mean nothing.
func scoredGroups(r *results.Results, run *results.Run) []results.Group {
	if r.Suite.GroupsApart {
		return run.Groups
	}
	return []results.Group{{Name: unknown, Summary: run.Summary}}
}

// overTasks says what a lift's interval is over.
const overTasks = "An interval is over the choice of tasks: it says what the lift might be on others like these."

func scoreTable(r *results.Results) Table {
	t := Table{
		Title: "Scores", Labels: 2,
		Header: []string{
			"Model", "Group", "Raw", "Parser alone", "Proxied", "Published", "Lift (95% interval)", "Wrong calls", "Live voice",
		},
		Note: "Scores are out of 100. Raw counts only structured tool_calls, as agent frameworks do. " +
			"Wrong calls, raw → proxied, are those that an agent would have acted on and should not have. " + overTasks,
	}
	if r.Suite.Voice {
		limits := r.Suite.VoiceLimits.Filled()
		t.Note += fmt.Sprintf(" Live voice needs a proxied score of %g or more, the first word within %g s, "+
			"and a reply within %g s.", limits.Score, limits.FirstWord, limits.Reply)
	}
	for _, run := range runsWithTrials(r) {
		t.Rows = append(t.Rows, rowsOf(run, scoredGroups(r, run), func(s results.Summary) []string {
			return []string{
				score(s.Raw.Score), optional(s.Parsed, func(s results.Side) string { return score(s.Score) }),
				score(s.Proxied.Score), optional(s.Published, score), difference(s.Lifts.Total),
				rawAndProxied(s, wrongCalls), verdict(s.Proxied),
			}
		})...)
	}
	return t
}

func wrongCalls(s results.Side) string { return strconv.Itoa(s.Wrong) }

func sourceTable(r *results.Results) Table {
	t := Table{
		Title: "Where the lift comes from", Labels: 3,
		Header: []string{"Model", "Group", "Raw tools", "Parser", "Prompting and retries"},
		Note: "The parser's share is measured on the very replies that the raw side got, so its interval is over the choice " +
			"of tasks alone. Prompting and retries draw new replies, so theirs is also over the model's sampling.",
	}
	for _, run := range runsWithTrials(r) {
		if run.Parsed != nil && run.Conditions.Source == "" { // others' recordings have no prompting and no retries
			t.Rows = append(t.Rows, rowsOf(run, scoredGroups(r, run), func(s results.Summary) []string {
				return []string{
					cmp.Or(run.Conditions.Backend.Tools, unknown),
					optional(s.Lifts.Parser, difference), optional(s.Lifts.Prompting, difference),
				}
			})...)
		}
	}
	return t
}

// byGroup makes a row for each run, and below it one for each of its groups.
func byGroup(r *results.Results, cells func(results.Summary) []string) (rows [][]string) {
	for _, run := range runsWithTrials(r) {
		groups := run.Groups
		if len(groups) != 1 && !r.Suite.GroupsApart {
			groups = append([]results.Group{{Name: "all", Summary: run.Summary}}, groups...)
		}
		rows = append(rows, rowsOf(run, groups, cells)...)
	}
	return rows
}

// rowsOf names the run in its first row only.
func rowsOf(run *results.Run, groups []results.Group, cells func(results.Summary) []string) (rows [][]string) {
	label := name(run)
	for _, group := range groups {
		rows, label = append(rows, append([]string{label, group.Name}, cells(group.Summary)...)), ""
	}
	return rows
}

func groupTable(r *results.Results) Table {
	return Table{
		Title: "Accuracy, raw → proxied", Labels: 2,
		Header: []string{
			"Model", "Group", "Score", "Lift", "Right tool", "All right", "Call rate", "Wrong calls", "Needless", "Markup",
		},
		Note: "~ marks a lift whose interval over the tasks holds zero. Call rate counts only tasks that need a call. " +
			"Needless counts those of the wrong calls that came where none was expected. " +
			"Markup counts replies whose text holds markup that would have been spoken.",
		Rows: byGroup(r, func(s results.Summary) []string {
			lift := signed(s.Lift)
			if s.Lifts.Total.WithinNoise && s.Lift != 0 {
				lift = "~" + lift
			}
			return []string{
				rawAndProxied(s, func(s results.Side) string { return score(s.Score) }), lift,
				rawAndProxied(s, func(s results.Side) string { return percent(s.RightTool) }),
				rawAndProxied(s, func(s results.Side) string { return percent(s.Passed) }),
				rawAndProxied(s, func(s results.Side) string { return optional(s.CallRate, percent) }),
				rawAndProxied(s, wrongCalls), rawAndProxied(s, func(s results.Side) string { return strconv.Itoa(s.Needless) }),
				rawAndProxied(s, func(s results.Side) string { return strconv.Itoa(s.Markup) }),
			}
		}),
	}
}

func timeTable(r *results.Results) Table {
	severalTurns := slices.ContainsFunc(runsWithTrials(r), func(run *results.Run) bool { return run.Parsed == nil })
	return Table{
		Title: "Speed, raw → proxied", Labels: 2,
		Header: []string{
			"Model", "Group", "First token (s)", "First word (s)", "Per reply (s)", "Per task (s)", "Tokens/s", "Live voice",
		},
		Note: "First token and first word, which is of the replies with speech, are medians. The others are means. " +
			"Replies that failed are left out.",
		Rows: byGroup(r, func(s results.Summary) []string {
			perTask := unknown
			if severalTurns {
				perTask = rawAndProxied(s, func(s results.Side) string { return measured("%.1f", s.TaskSeconds) })
			}
			return []string{
				rawAndProxied(s, func(s results.Side) string { return measured("%.2f", s.FirstToken) }),
				rawAndProxied(s, func(s results.Side) string { return measured("%.2f", s.FirstWord) }),
				rawAndProxied(s, func(s results.Side) string { return measured("%.2f", s.ReplySeconds) }), perTask,
				rawAndProxied(s, func(s results.Side) string { return measured("%.1f", s.TokensPerSecond) }), verdict(s.Proxied),
			}
		}),
	}
}

func missTable(r *results.Results) Table {
	t := Table{
		Title: "Misses, and who is to blame", Labels: 3,
		Header: []string{"Model", "Side", "Causes", "Server", "Model", "Token limit"},
	}
	row := func(model, label string, s results.Side) []string {
		count := func(b results.Blame) string { return strconv.Itoa(s.Blame[b]) }
		return []string{model, label, causes(s.Causes), count(results.Server), count(results.Model), count(results.Limit)}
	}
	for _, run := range runsWithTrials(r) {
		t.Rows = append(t.Rows, row(name(run), "raw", run.Raw), row("", "proxied", run.Proxied))
	}
	return t
}

// personaTables has a table for each run against which personas were tried.
func personaTables(r *results.Results) (all []Table) {
	for _, baseline := range runsWithTrials(r) {
		candidates := slices.DeleteFunc(runsWithTrials(r), func(run *results.Run) bool { return r.Baseline(run) != baseline })
		if len(candidates) == 0 {
			continue
		}
		t := Table{
			Title: "Personas of " + baseline.Name(), Labels: 1, Header: []string{"Scenario", "Suite's own"},
			Note: "Proxied scores, each with its gain or loss against the suite's own persona.",
		}
		own := results.Scores(baseline.Trials, results.ProxiedSide)
		var ids []string
		for _, info := range r.Suite.Tasks {
			if value, tried := own[info.ID]; tried {
				ids, t.Rows = append(ids, info.ID), append(t.Rows, []string{info.ID, score(value)})
			}
		}
		overall, gain := []string{"Score", score(baseline.Proxied.Score)}, []string{"Gain (95% interval)", ""}
		for _, run := range candidates {
			t.Header = append(t.Header, run.Persona.Name+unfinished(run))
			scores := results.Scores(run.Trials, results.ProxiedSide)
			for i, id := range ids {
				t.Rows[i] = append(t.Rows[i], change(own[id], scores, id))
			}
			overall, gain = append(overall, score(run.Proxied.Score)), append(gain, optional(run.Persona.Gain, difference))
		}
		t.Rows = append(t.Rows, overall, gain)
		all = append(all, t)
	}
	return all
}

func change(before float64, scores map[string]float64, id string) string {
	after, tried := scores[id]
	switch {
	case !tried:
		return unknown
	case after == before:
		return score(after)
	default:
		return fmt.Sprintf("(%s) %s", signed(after-before), score(after))
	}
}
