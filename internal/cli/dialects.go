package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

type dialectsCommand struct {
	JSON bool `help:"Print the list as JSON, with an example of each dialect."`
}

func (c *dialectsCommand) Run(streams *Streams) error {
	if c.JSON {
		return writeDialectsJSON(streams)
	}
	// A library of tables would add 0.4 MB to the slim build, for this command alone.
	table := tabwriter.NewWriter(streams.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DIALECT\tBEGINS\tMODELS")
	for _, d := range parsers.Dialects() {
		begins := []rune(strings.TrimSpace(oneLine(d.Example)))
		if len(begins) > beginsWidth {
			begins = append(begins[:beginsWidth-1], '…')
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", d.Name, string(begins), strings.Join(wrap(d.Models, modelsWidth), "\n\t\t"))
	}
	fmt.Fprintln(table, "\nREASONING\tMODELS")
	for _, style := range reasoning.Styles() {
		fmt.Fprintf(table, "%s%s … %s\t%s\n", style.Open, style.Label, style.Close, style.Models)
	}
	return table.Flush()
}

const beginsWidth, modelsWidth = 40, 52

// wrap divides a text at its spaces into lines of at most that many bytes.
func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func oneLine(example string) string { return strings.ReplaceAll(example, "\n", `\n`) }

func writeDialectsJSON(streams *Streams) error {
	type dialect struct {
		Name    string `json:"name"`
		Models  string `json:"models"`
		Example string `json:"example"`
		Marked  bool   `json:"marked"`
	}
	type style struct {
		Open   string `json:"open"`
		Close  string `json:"close"`
		Models string `json:"models"`
	}
	list := struct {
		Version   int       `json:"version"`
		Dialects  []dialect `json:"dialects"`
		Reasoning []style   `json:"reasoning"`
	}{Version: 1}
	for _, d := range parsers.Dialects() {
		list.Dialects = append(list.Dialects, dialect(d))
	}
	for _, s := range reasoning.Styles() {
		list.Reasoning = append(list.Reasoning, style{s.Open + s.Label, s.Close, s.Models})
	}
	encoder := json.NewEncoder(streams.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}
