package report

import (
	"errors"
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
	expect(t, page, "&lt;script&gt;x&lt;/script&gt;", "<script>x", "<img", "<link", "href=", "url(", "ZgotmplZ")
	expect(t, page, `<button popovertarget="reply-0-0"`, "reply-0-1")
	expect(t, page, `<aside popover id="reply-0-0"`)
}

// gated has two groups, and fails three tasks in ways that weigh more and more.
func gated(groupsApart bool) *results.Results {
	r := &results.Results{Suite: results.Suite{GroupsApart: groupsApart}, Models: []*results.Run{{Model: "m", Complete: true}}}
	for _, c := range []struct {
		info    task.Info
		outcome task.Outcome
	}{
		{task.Info{ID: "fine", Group: "a"}, task.Outcome{Score: task.FullScore}},
		{task.Info{ID: "mute", Group: "a"}, task.Outcome{Cause: task.Silence}},
		{task.Info{ID: "rash", Group: "b"}, task.Outcome{Cause: task.ExtraCall, CallCounts: task.CallCounts{Wrong: 1}}},
		{task.Info{ID: "vital", Group: "b", MustPass: true}, task.Outcome{Cause: task.NoCall}},
	} {
		r.Suite.Tasks = append(r.Suite.Tasks, c.info)
		trial := results.Trial{Task: c.info.ID, Proxied: results.Attempt{Outcome: c.outcome}}
		r.Models[0].Trials = append(r.Models[0].Trials, trial)
	}
	r.Summarise()
	r.Judge(r.Models[0], results.Gate{})
	return r
}

func TestEveryReportHasTheVerdictAndTheGravestFailuresFirst(t *testing.T) {
	const verdict, failures = `Fails the gate: 3 of 4 tasks failed, with 1 wrong call`, `no call, must pass.*extra call.*silence`
	for order, render := range map[string]func(io.Writer, *results.Results) error{
		verdict + ".*" + failures + ".*Every task.*Scores": HTML,
		verdict + ".*Scores.*" + failures:                  Markdown,
		"Scores.*" + failures + ".*" + verdict:             Terminal,
	} {
		var whole, apart strings.Builder
		if err := errors.Join(render(&whole, gated(false)), render(&apart, gated(true))); err != nil {
			t.Fatal(err)
		}
		if !regexp.MustCompile("(?s)" + order).MatchString(whole.String()) {
			t.Errorf("no %s in:\n%s", order, whole.String())
		}
		expect(t, whole.String(), "25.0")
		expect(t, apart.String(), "a 0.0 → 50.0, b 0.0 → 0.0", "25.0")
	}
}

func TestColumnsWithNothingKnownAreLeftOut(t *testing.T) {
	table := Table{Title: "T", Labels: 2, Header: []string{"a", "b", "c"}, Rows: [][]string{{"x|y", unknown, "1"}}}
	want := "## T\n\n| a | c |\n|---|--:|\n| x\\|y | 1 |\n"
	if diff := cmp.Diff(want, table.withoutEmptyColumns().Markdown()); diff != "" {
		t.Error(diff)
	}
}
