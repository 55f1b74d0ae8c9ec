package tuning

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/parsers"
)

// shownMisses is few enough for a small model's context.
const shownMisses = 8

// Proposal asks for a better system prompt. It shows only the misses of the given tasks, which are the picking half, and
// other ones for each number. It returns nil if there are none.
func Proposal(tasks []task.Task, run *results.Run, number int) []task.Message {
	var misses []string
	trials := run.ByTask()
	for _, t := range tasks {
		if len(trials[t.ID]) == 0 || trials[t.ID][0].Proxied.Cause == "" {
			continue
		}
		miss := trials[t.ID][0].Proxied
		misses = append(misses, fmt.Sprintf("- The user said: %.300s\n  Expected: %.200s\n  What went wrong: %.200s",
			t.Prompt, t.Expected, cmp.Or(miss.Detail, string(miss.Cause))))
	}
	if len(misses) == 0 {
		return nil
	}
	var shown []string
	for i := range min(shownMisses, len(misses)) { // spread over the groups
		shown = append(shown, misses[(i*max(len(misses)/shownMisses, 1)+number)%len(misses)])
	}
	opening := tasks[0].Opening()
	persona, offered := opening.Persona, opening.Tools
	var tools strings.Builder
	for _, tool := range offered {
		fmt.Fprintf(&tools, "- %s: %.200s\n", tool.Name, tool.Description)
	}
	return []task.Message{{Role: task.User, Content: "An assistant has this system prompt:\n\n" + cmp.Or(persona, "(none)") +
		"\n\nIts tools are:\n" + tools.String() + "\nIt made these mistakes:\n" + strings.Join(shown, "\n") +
		"\n\nRewrite the system prompt so that it avoids such mistakes. Keep its facts, add general rules and not these " +
		"cases, and stay under 150 words. Reply with the new system prompt alone."}}
}

// Proposed returns the persona in a proposer's reply, without reasoning or a code fence. A reply that was cut off has none.
func Proposed(reply task.Reply) string {
	if reply.Finish != "stop" {
		return ""
	}
	var prose strings.Builder
	parsers.Parse(parsers.Options{KeepCallMarkup: true}, "", reply.Content, parsers.Stopped, func(e parsers.Event) {
		if e.Kind == parsers.Prose {
			prose.Write(e.Text)
		}
	})
	text := strings.TrimSpace(prose.String())
	if strings.HasPrefix(text, "```") && strings.HasSuffix(text, "```") {
		_, text, _ = strings.Cut(strings.TrimSuffix(text, "```"), "\n")
	}
	return strings.TrimSpace(text)
}
