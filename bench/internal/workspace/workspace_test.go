package workspace

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/sandbox"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func builtinJobs(t *testing.T) []*job {
	t.Helper()
	_, jobs, err := load(Builtin)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestBuiltinSuite(t *testing.T) {
	jobs := builtinJobs(t)
	got := map[string]int{}
	for _, j := range jobs {
		got[j.group]++
		if slices.ContainsFunc(sandbox.ToolNames(), func(name string) bool { return strings.Contains(j.prompt, name) }) {
			got["name the tool"]++
		}
		if len(j.examples) != 2 {
			t.Errorf("%s lacks a solution or a near miss", j.id)
		}
	}
	want := map[string]int{"read": 5, "edit": 6, "run": 3, "chain": 4, "failure": 2, "name the tool": 12}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if report, err := jobs[0].project.Run("test"); !strings.HasSuffix(report, "5 passed, 2 failed") || err != nil {
		t.Errorf("the sample project's tests give %q, %v", report, err)
	}
}

func attempt(t *testing.T, j *job, replies ...task.Reply) task.Outcome {
	t.Helper()
	outcome, err := j.run(t.Context(), task.Script(replies...))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestTalkAlonePassesNothing(t *testing.T) {
	for _, j := range builtinJobs(t) {
		solution := j.examples[0].replies
		calls, answer := solution[:len(solution)-1], solution[len(solution)-1]
		attempts := [][]task.Reply{{{Content: "Done."}}, {{Content: j.prompt}}}
		if len(calls) > 0 {
			attempts = append(attempts, []task.Reply{answer})
		}
		if len(j.goal.answer) > 0 {
			attempts = append(attempts, append(slices.Clone(calls), task.Reply{Content: "Done. " + j.prompt}))
		}
		for _, replies := range attempts {
			if outcome := attempt(t, j, replies...); outcome.Score != 0 {
				t.Errorf("%s passes with %+v", j.id, replies)
			}
		}
	}
}

func calling(tool string, pairs ...string) task.Reply {
	arguments := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0]] = pair[1]
	}
	text, _ := json.Marshal(arguments)
	return task.Reply{Calls: []task.Call{{Name: tool, Arguments: string(text)}}}
}

func edit(path, oldText, newText string) task.Reply {
	return calling("edit_file", "path", path, "old_text", oldText, "new_text", newText)
}

func TestCauses(t *testing.T) {
	jobs := builtinJobs(t)
	j := jobs[slices.IndexFunc(jobs, func(j *job) bool { return j.id == "set_value" })]
	right, done := edit("config/settings.ini", "30", "45"), task.Reply{Content: "Done."}
	look, broken := calling("list_dir"), task.Reply{Calls: []task.Call{{Name: "list_dir", Arguments: "{"}}}
	dropped := task.Reply{Proxy: task.Account{Dropped: []task.Dropped{{Reason: "malformed"}}}}
	for name, test := range map[string]struct {
		replies []task.Reply
		want    task.Cause
	}{
		"a second try":       {[]task.Reply{edit("config/settings.ini", "31", "45"), right, done}, ""},
		"all calls used":     {append(slices.Repeat([]task.Reply{look}, 9), right, done), ""},
		"one call more":      {append(slices.Repeat([]task.Reply{look}, 10), right, done), callLimit},
		"a stray file":       {[]task.Reply{right, edit("notes.txt", "", "x"), done}, outcomeMismatch},
		"an empty file":      {[]task.Reply{right, edit("notes.txt", "", ""), done}, outcomeMismatch},
		"another file":       {[]task.Reply{right, edit("README.md", "small", "big"), done}, outcomeMismatch},
		"a made-up tool":     {[]task.Reply{calling("write_file"), right, done}, task.WrongTool},
		"broken JSON":        {[]task.Reply{broken, right, done}, invalidArguments},
		"a dropped call":     {[]task.Reply{dropped}, invalidArguments},
		"a leak at the end":  {[]task.Reply{right, {Leaked: true}}, task.Leaked},
		"a refused request":  {[]task.Reply{right, {Error: "400: no tools"}}, task.Failed},
		"the limit on words": {[]task.Reply{{Finish: "length"}}, task.CutOff},
	} {
		if got := attempt(t, j, test.replies...); got.Cause != test.want || (got.Score == 0) != (test.want != "") {
			t.Errorf("%s: got %+v, want %q", name, got, test.want)
		}
	}
}

func TestRunGoesOnAfterAnError(t *testing.T) {
	jobs := builtinJobs(t)
	j := jobs[slices.IndexFunc(jobs, func(j *job) bool { return j.id == "config_value" })]
	const path = "scripts/revenue.star"
	for want, line := range map[string]string{
		"outside the project": `read_file("../secret")`,
		"step limit":          `[0 for i in range(2000000000) if False]`,
		"output limit":        `[print("again") for i in range(5000)]`,
		"memory limit":        `"x" * 1000000000`,
	} {
		script := task.Script(slices.Concat([]task.Reply{
			edit(path, "rows = ", line+"\nrows = "), calling("run_command", "command", "run "+path), edit(path, line+"\n", ""),
		}, j.examples[0].replies)...)
		var told []task.Message
		outcome, err := j.run(t.Context(), task.ModelFunc(
			func(ctx context.Context, messages []task.Message, tools []task.Tool) (task.Reply, error) {
				told = messages
				return script.Ask(ctx, messages, tools)
			}))
		isError := func(m task.Message) bool { return m.Role == task.ToolResult && strings.Contains(m.Content, want) }
		if err != nil || outcome.Score != task.FullScore || !slices.ContainsFunc(told, isError) {
			t.Errorf("%s: got %+v, %v after %+v", want, outcome, err, told)
		}
	}
}

const small = `kind: workspace
files:
  a.txt: |
    one
tasks:
  - id: first
    prompt: Change one to two.
    uses: [edit_file]
    changes:
      a.txt: {from: one, to: 2}
    answer: done
    solution:
      - edit_file: {path: a.txt, old_text: one, new_text: 2}
      - Done.
    near_miss: {fails: Wrong tool, replies: [Done.]}
`

func TestMistakesNameTheirLine(t *testing.T) {
	if _, err := Load([]byte(strings.ReplaceAll(small, "\n", "\r\n"))); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ old, new, want string }{
		{"kind: workspace", "version: 2", "line 1: this toolhoist reads version 1 of the format, not 2"},
		{"kind: workspace", "max_calls: 0", "line 1: max_calls must"},
		{"  a.txt: |", "  ../a.txt: |", "line 2: files: ../a.txt is outside"},
		{"prompt:", "promt:", `line 7: unknown key "promt"`},
		{"    uses: [edit_file]\n", "", "line 6: uses is missing"},
		{"[edit_file]", "[write_file]", "line 8: tool must name"},
		{"from: one", "from: three", `line 9: changes: "three" occurs 0 times`},
		{" {from: one, to: 2}", "", "line 9: changes: give a.txt a new text"},
		{"answer: done", "answer: (done", "line 11: error parsing regexp"},
		{"new_text: 2", "new_text: 3", "line 13: the solution of first fails with outcome_mismatch"},
		{"- Done.", "- Done: yes", "line 14: a reply is a call"},
		{"Wrong tool", "call_limit", "line 15: the near miss of first fails with wrong_tool, not call_limit"},
		{"tasks:\n", "tasks:\n  - {id: first, prompt: Hi, uses: none, answer: hi}\n", "line 7: the id \"first\" is already"},
		{"tasks:\n", "tasks:\n  - {id: zero, prompt: Hi, uses: none}\n", "line 6: the task expects nothing"},
	} {
		_, err := Load([]byte(strings.Replace(small, test.old, test.new, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %s", test.new, err, test.want)
		}
	}
}

func TestGroupsIgnoreLetterCase(t *testing.T) {
	suite, err := Load([]byte(small + "  - {id: second, group: TASKS, prompt: Hi, uses: None, answer: hi}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if first, second := suite.Tasks[0].Group, suite.Tasks[1].Group; first != second {
		t.Errorf("the groups are %s and %s", first, second)
	}
}
