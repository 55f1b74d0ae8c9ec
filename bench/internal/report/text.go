package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

func title(r *results.Results) string {
	return fmt.Sprintf("toolhoist bench: %s, %d tasks", r.Suite.Name, len(r.Suite.Tasks))
}

// Terminal writes the tables, ending with the scores and the verdict so that they stay in sight.
func Terminal(w io.Writer, r *results.Results) error {
	parts := []string{line(title(r)) + "\n"}
	all := tables(r)
	if len(all) > 0 {
		for _, t := range slices.Concat(all[1:], all[:1]) {
			parts = append(parts, t.Terminal())
		}
	}
	found := findings(r)
	for _, f := range found {
		if len(found) == 1 || f.Tone == "bad" {
			parts = append(parts, f.terminal())
		}
	}
	if facts := overview(r); len(facts) > 0 {
		parts = append(parts, terminalFacts(facts))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// shownFailures is how many of a run's failures a terminal lists. The other reports have them all.
const shownFailures = 10

func (f finding) terminal() string {
	t := Table{Title: "Failures behind the proxy", Labels: 3, Header: []string{"Task", "Cause", "Detail"}}
	for _, miss := range f.Failures[:min(len(f.Failures), shownFailures)] {
		t.Rows = append(t.Rows, []string{miss.Task.ID, miss.Why(), text.Snip(miss.Detail, 2*cellWidth, "…")})
	}
	if len(f.Failures) > shownFailures {
		t.Title = fmt.Sprintf("The first %d failures behind the proxy", shownFailures)
	}
	verdict := line(f.Run.Name()+". "+f.Headline) + ".\n  " + line(f.Scores) + "\n"
	for _, reason := range f.Reasons {
		verdict += "  " + line(reason) + "\n"
	}
	if len(t.Rows) == 0 {
		return verdict
	}
	return t.Terminal() + "\n" + verdict
}

// Markdown writes each run's verdict, the tables, the failures behind the proxy, and the conditions.
func Markdown(w io.Writer, r *results.Results) error {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n", escape(title(r)))
	for _, f := range overview(r) {
		b.WriteString(f.markdown() + "\n")
	}
	found := findings(r)
	for _, f := range found {
		fmt.Fprintf(&b, "- **%s. %s.** %s\n", escape(f.Run.Name()), f.Headline, escape(f.Scores+" "+strings.Join(f.Reasons, " ")))
	}
	for _, t := range tables(r) {
		b.WriteString("\n" + t.Markdown())
	}
	for _, f := range found {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", escape(name(f.Run)), escape(conditions(f.Run)))
		heading := "\nFailures behind the proxy:\n\n"
		for _, miss := range f.Failures {
			fmt.Fprintf(&b, "%s- %s scored %s: %s", heading, code(miss.Task.ID), score(miss.Score), escape(miss.Why()))
			heading = ""
			if miss.Detail != "" {
				b.WriteString(", " + code(miss.Detail))
			}
			if miss.Got() != "" {
				b.WriteString(". Reply: " + code(miss.Got()))
			}
			b.WriteString("\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
