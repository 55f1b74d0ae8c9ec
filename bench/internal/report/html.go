package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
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

var (
	//go:embed *.html page.css
	pageFiles embed.FS
	//go:embed page.js
	script template.JS
)

// HTML writes one page that needs no network. Its policy lets no script run but its own.
func HTML(w io.Writer, r *results.Results) error {
	safe := func(s string) string { return term.Safe(strings.ReplaceAll(s, "\r\n", "\n")) }
	pageTemplate, err := template.New("page.html").Funcs(template.FuncMap{
		"score": score, "signed": signed, "name": name, "conditions": conditions, "shade": shade, "account": account,
		"text": safe, "readable": readable, "plural": plural,
		"words": func(name any) string { return words(fmt.Sprint(name)) },
		"json":  func(s any) string { return safe(readable(fmt.Sprintf("%s", s))) },
		"brief": func(s string) string { return text.Snip(line(s), 160, "…") },
		"next":  func(i int) int { return i + 1 },
		"side":  func(label string, attempt results.Attempt) sideView { return sideView{label, attempt} },
	}).ParseFS(pageFiles, "page.*", "turn.html", "parts.html")
	if err != nil {
		return err
	}
	runs, digest := ranked(r), sha256.Sum256([]byte(script))
	p := page{
		Results: r, Title: title(r), Runs: runs, Limits: r.Suite.VoiceLimits.Filled(),
		Overview: overview(r), Findings: findings(r), Tables: tables(r),
		Grid: newGrid(r, runs), Scatter: newScatter(r.Suite, runs),
		Script: script, ScriptDigest: base64.StdEncoding.EncodeToString(digest[:]),
	}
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
	Overview []fact
	Findings []finding
	Tables   []Table
	Charts   []chart
	Grid     grid
	Scatter  *scatter

	Script       template.JS
	ScriptDigest string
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
