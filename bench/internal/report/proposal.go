package report

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/term"
)

// Proposal is what tune or bench --quorum found: the tables, and the files to serve with.
type Proposal struct {
	title           string
	tables          []Table
	config, persona string
	answer          []fact
}

// Terminal ends with the config and any persona, so that they can be copied, and then with the answer.
func (p Proposal) Terminal() string {
	parts := []string{line(p.title) + "\n"}
	for _, t := range p.tables {
		parts = append(parts, t.Terminal())
	}
	parts = append(parts, "# For toolhoist serve --config FILE\n"+term.Safe(p.config))
	if p.persona != "" {
		parts = append(parts, "The system prompt for your agent:\n"+term.Safe(p.persona)+"\n")
	}
	if len(p.answer) > 0 {
		parts = append(parts, terminalFacts(p.answer))
	}
	return strings.Join(parts, "\n")
}

// Markdown has the same as Terminal, with the answer first.
func (p Proposal) Markdown() string {
	parts := []string{"# " + escape(p.title) + "\n"}
	for _, f := range p.answer {
		parts = append(parts, f.markdown())
	}
	for _, t := range p.tables {
		parts = append(parts, t.Markdown())
	}
	indented := func(text string) string {
		return "    " + strings.ReplaceAll(strings.TrimSpace(term.Safe(text)), "\n", "\n    ") + "\n"
	}
	parts = append(parts, "## Config\n", indented(p.config))
	if p.persona != "" {
		parts = append(parts, "## Persona\n", indented(p.persona))
	}
	return strings.Join(parts, "\n")
}
