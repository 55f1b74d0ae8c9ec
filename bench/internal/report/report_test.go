package report

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const hostile = "<script>x</script>\"><img src=x>\x1b[2J\u202e ``` | [a](http://example.com)\n# heading"

// rendered shows results in which everything that a model or a server can write is hostile.
func rendered(t *testing.T, render func(io.Writer, *results.Results) error) string {
	t.Helper()
	reply := task.Reply{
		Content: hostile, Reasoning: hostile, Error: hostile, Finish: hostile,
		Calls: []task.Call{{Name: hostile, Arguments: hostile}},
	}
	attempt := results.Attempt{
		Outcome: task.Outcome{Cause: task.WrongTool, Detail: hostile}, Blame: results.Model,
		Turns: []results.Turn{{
			Sent: []task.Message{{Role: task.ToolResult, Content: hostile}}, Reply: reply, Upstream: []task.Reply{reply},
		}},
	}
	r := &results.Results{
		Suite: results.Suite{Name: "suite", Tasks: []task.Info{{ID: "a", Group: "g"}, {ID: "not yet run", Group: "g"}}},
		Models: []*results.Run{{Model: "not yet begun"}, {
			Model: hostile, Conditions: results.Conditions{Backend: results.ServerInfo{Version: hostile}},
			Trials: []results.Trial{{Task: "a", Raw: attempt, Parsed: &attempt, Proxied: attempt}},
		}},
	}
	r.Summarise()
	var b strings.Builder
	if err := render(&b, r); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func expect(t *testing.T, report, present string, absent ...string) {
	t.Helper()
	if !strings.Contains(report, present) {
		t.Errorf("the report lacks %q", present)
	}
	for _, text := range absent {
		if strings.Contains(report, text) {
			t.Errorf("the report holds %q", text)
		}
	}
}

func TestTerminalCannotBeSteered(t *testing.T) {
	expect(t, rendered(t, Terminal), `\x1b[2J\u202e`, "\x1b", "\u202e", "\n# heading")
}

func TestMarkdownHoldsNoLiveMarkup(t *testing.T) {
	report := rendered(t, Markdown)
	expect(t, report, "Reply: ```` <script>x</script>")
	outsideCode := regexp.MustCompile("```` .*? ````").ReplaceAllString(report, "")
	expect(t, outsideCode, `\<script\>`, "<script>", "[a](", "\n# heading", "\x1b", "``` |")
}

func TestPageIsInertAndSelfContained(t *testing.T) {
	page := rendered(t, HTML)
	expect(t, page, "&lt;script&gt;x&lt;/script&gt;", "<script", "<img", "<link", "href=", "url(", "ZgotmplZ")
	expect(t, page, `<button popovertarget="reply-0-0-0"`, "reply-0-0-1", "not yet begun")
	expect(t, page, `<aside popover id="reply-0-0-0">`)
}

func TestColumnsWithNothingKnownAreLeftOut(t *testing.T) {
	table := Table{Title: "T", Labels: 2, Header: []string{"a", "b", "c"}, Rows: [][]string{{"x|y", unknown, "1"}}}
	want := "## T\n\n| a | c |\n|---|--:|\n| x\\|y | 1 |\n"
	if diff := cmp.Diff(want, table.withoutEmptyColumns().Markdown()); diff != "" {
		t.Error(diff)
	}
}
