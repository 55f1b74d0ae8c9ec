package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/term"
)

//go:embed *.html page.css
var pageFiles embed.FS

// HTML writes one page that needs no script and no network.
func HTML(w io.Writer, r *results.Results) error {
	pageTemplate, err := template.New("page.html").Funcs(template.FuncMap{
		"score": score, "signed": signed, "name": name, "conditions": conditions, "shade": shade, "account": account,
		"words": func(name any) string { return words(fmt.Sprint(name)) },
		"text":  func(s string) string { return term.Safe(strings.ReplaceAll(s, "\r\n", "\n")) },
		"brief": func(s string) string { return text.Snip(line(s), 160, "…") },
		"next":  func(i int) int { return i + 1 },
		"side":  func(label string, attempt results.Attempt) sideView { return sideView{label, attempt} },
	}).ParseFS(pageFiles, "page.*", "table.html")
	if err != nil {
		return err
	}
	runs := runsWithTrials(r)
	p := page{Title: title(r), Results: r, Runs: runs, Tables: tables(r), Findings: findings(r)}
	p.Limits = r.Suite.VoiceLimits.Filled()
	if len(runs) > 1 && !r.Suite.GroupsApart {
		p.Scatter = newScatter(runs, p.Limits)
	}
	p.Groups, p.Heat = heatMap(r, runs)
	for _, run := range runs {
		chart := chart{Total: p.newBar(name(run), run.Summary)}
		for _, group := range run.Groups {
			chart.Groups = append(chart.Groups, p.newBar(group.Name, group.Summary))
		}
		p.Charts = append(p.Charts, chart)
	}
	if len(runs) == 1 && len(runs[0].Groups) == 1 {
		p.Charts = nil // one bar would only repeat the score
	}
	return pageTemplate.Execute(w, p)
}

// page is all that page.html shows.
type page struct {
	*results.Results
	Title    string
	Runs     []*results.Run
	Limits   results.VoiceLimits
	Findings []finding
	Tables   []Table
	Charts   []chart
	Groups   []taskGroup
	Heat     []heatRow
	Scatter  scatter
}

// sideView is the raw, parsed or proxied side of a trial, under its heading.
type sideView struct {
	Label string
	results.Attempt
}

// chart is a run's scores, in all and by group.
type chart struct {
	Total  bar
	Groups []bar
}

// bar runs from the raw score to the proxied one. Scores are also positions in percent.
type bar struct {
	results.Summary
	Label       string
	Left, Width float64
	Goal        float64 // the score that live voice needs, if that applies
}

func (p page) newBar(label string, s results.Summary) bar {
	b := bar{Summary: s, Label: label, Left: min(s.Raw.Score, s.Proxied.Score), Width: math.Abs(s.Lift)}
	if p.Suite.Voice {
		b.Goal = p.Limits.Score
	}
	return b
}

// Popover is the id of the replies of the nth run to a task.
func (p page) Popover(n int, id string) string {
	for _, cells := range p.Heat[n].Groups {
		at := slices.IndexFunc(cells, func(c cell) bool { return c.Task.ID == id })
		if at >= 0 {
			return cells[at].ID
		}
	}
	return ""
}

// taskGroup is one surface's or other group's columns in the heat map.
type taskGroup struct {
	Name  string
	Tasks []task.Info
}

// heatRow is a run's row of the heat map, with its cells in the order of page.Groups.
type heatRow struct {
	Name   string
	Groups [][]cell
}

// cell is one run's mean scores on one task. ID is that of the popover with its trials.
type cell struct {
	ID, Run      string
	Task         task.Info
	Raw, Proxied float64
	Trials       []results.Trial
}

func heatMap(r *results.Results, runs []*results.Run) (groups []taskGroup, rows []heatRow) {
	for _, info := range r.Suite.Tasks {
		at := slices.IndexFunc(groups, func(g taskGroup) bool { return g.Name == info.Group })
		if at < 0 {
			at, groups = len(groups), append(groups, taskGroup{Name: info.Group})
		}
		groups[at].Tasks = append(groups[at].Tasks, info)
	}
	for i, run := range runs {
		trials := run.ByTask()
		raw, proxied := results.Scores(run.Trials, results.RawSide), results.Scores(run.Trials, results.ProxiedSide)
		row := heatRow{name(run), make([][]cell, len(groups))}
		for g, group := range groups {
			for t, info := range group.Tasks {
				id := fmt.Sprintf("reply-%d-%d-%d", i, g, t)
				row.Groups[g] = append(row.Groups[g], cell{id, row.Name, info, raw[info.ID], proxied[info.ID], trials[info.ID]})
			}
		}
		rows = append(rows, row)
	}
	return groups, rows
}

// Short is a task's id without its surface, which the heading above it shows.
func (taskGroup) Short(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

func shade(score float64) string {
	switch {
	case score >= task.FullScore:
		return "full"
	case score >= 60:
		return "most"
	case score > 0:
		return "some"
	}
	return "nothing"
}

// scatter places each run by its proxied score and time. Positions are percentages.
type scatter struct {
	Dots        []dot
	Ticks       []dot
	VoiceEdge   float64
	VoiceHeight float64
}

// dot is a run in the scatter, or a tick of its time axis.
type dot struct {
	Number  int
	Label   string
	X, Y    float64
	Seconds float64
}

func newScatter(runs []*results.Run, limits results.VoiceLimits) (s scatter) {
	const intervals = 4
	longest := limits.Reply
	for _, run := range runs {
		longest = max(longest, run.Proxied.ReplySeconds)
	}
	step := math.Ceil(longest * 1.05 / intervals)
	position := func(seconds float64) float64 { return results.Round(100 * seconds / (step * intervals)) }
	for i, run := range runs {
		seconds := run.Proxied.ReplySeconds
		if seconds > 0 {
			s.Dots = append(s.Dots, dot{i + 1, name(run), position(seconds), run.Proxied.Score, seconds})
		}
	}
	for i := range intervals + 1 {
		s.Ticks = append(s.Ticks, dot{X: position(step * float64(i)), Seconds: step * float64(i)})
	}
	s.VoiceEdge, s.VoiceHeight = position(limits.Reply), task.FullScore-limits.Score
	return s
}

// account says in a line how a reply ended, what it cost, and what the proxy did or would have done with it.
func account(reply task.Reply) string {
	parts := []string{words(reply.Finish)}
	note := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	note(reply.Seconds > 0, "%.2f s", reply.Seconds)
	note(reply.CompletionTokens > 0, "%d tokens", reply.CompletionTokens)
	note(reply.Markup, "markup in the text")
	for _, call := range reply.Proxy.Recovered {
		note(call.Dialect != "", "dialect %s", call.Dialect)
		note(len(call.Repairs) > 0, "repairs: %s", words(strings.Join(call.Repairs, ", ")))
	}
	for _, dropped := range reply.Proxy.Dropped {
		note(true, "no call: %s", words(dropped.Reason))
	}
	note(len(reply.Proxy.Adapted) > 0, "%s", words(strings.Join(reply.Proxy.Adapted, ", ")))
	note(reply.Proxy.Retries > 0, "retries: %d", reply.Proxy.Retries)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
