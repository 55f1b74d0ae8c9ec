package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

func title(r *results.Results) string {
	return fmt.Sprintf("toolhoist bench: %s, %d tasks", r.Suite.Name, len(r.Suite.Tasks))
}

// Terminal writes the tables, ending with the scores so that they stay in sight.
func Terminal(w io.Writer, r *results.Results) error {
	parts := []string{line(title(r)) + "\n"}
	all := tables(r)
	if len(all) > 0 {
		for _, t := range slices.Concat(all[1:], all[:1]) {
			parts = append(parts, t.Terminal())
		}
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// Markdown writes the tables, the conditions, and each miss that remains behind the proxy.
func Markdown(w io.Writer, r *results.Results) error {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n", escape(title(r)))
	for _, t := range tables(r) {
		b.WriteString("\n" + t.Markdown())
	}
	for _, run := range ran(r) {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", escape(name(run)), escape(conditions(run)))
		heading := "\nMisses behind the proxy:\n\n"
		for _, trial := range run.Trials {
			miss := trial.Proxied
			if miss.Cause == "" {
				continue
			}
			fmt.Fprintf(&b, "%s- %s scored %s: %s", heading, code(trial.Task), score(miss.Score), escape(words(miss.Cause)))
			heading = ""
			if miss.Detail != "" {
				b.WriteString(", " + code(miss.Detail))
			}
			if len(miss.Turns) == 1 && said(miss.Turns[0].Reply) != "" {
				b.WriteString(". Reply: " + code(said(miss.Turns[0].Reply)))
			}
			b.WriteString("\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
