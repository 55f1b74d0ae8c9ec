package workspace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// each formats every argument of a call, from its key, its text and its JSON.
func each(call task.Call, format, separator string) string {
	var parts []string
	for key, value := range gjson.Parse(call.Arguments).ForEach {
		parts = append(parts, fmt.Sprintf(format, key.Str, value.Str, value.Raw))
	}
	return strings.Join(parts, separator)
}

var dialects = map[string]func(task.Call) string{
	"hermes": func(c task.Call) string {
		return fmt.Sprintf("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", c.Name, c.Arguments)
	},
	"xml": func(c task.Call) string {
		return "<tool_call>\n<function=" + c.Name + ">\n" + each(c, "<parameter=%[1]s>\n%[2]s\n</parameter>\n", "") +
			"</function>\n</tool_call>"
	},
	"gemma4": func(c task.Call) string {
		return "<|tool_call>call:" + c.Name + "{" + each(c, `%[1]s:<|"|>%[2]s<|"|>`, ",") + "}<tool_call|>"
	},
	"harmony": func(c task.Call) string {
		return "<|channel|>commentary to=functions." + c.Name + " <|constrain|>json<|message|>" + c.Arguments
	},
	"pythonic": func(c task.Call) string {
		return "<|tool_call_start|>[" + c.Name + "(" + each(c, "%[1]s=%[3]s", ", ") + ")]<|tool_call_end|>"
	},
}

// leaking is a backend that acts out each task's solution or near miss as text, with one call in a reply.
func leaking(jobs []*job, which int, write func(task.Call) string) fake.Backend {
	scripts := map[string][]string{}
	for _, j := range jobs {
		for _, reply := range j.examples[which].replies {
			for _, call := range reply.Calls {
				scripts[j.prompt] = append(scripts[j.prompt], write(call))
			}
			if reply.Content != "" {
				scripts[j.prompt] = append(scripts[j.prompt], reply.Content)
			}
		}
	}
	return fake.Backend{Models: []string{"scripted"}, Respond: func(request gjson.Result) fake.Reply {
		script := scripts[request.Get(`messages.#(role=="user").content`).Str]
		if turn := len(request.Get(`messages.#(role=="assistant")#`).Array()); turn < len(script) {
			return fake.Reply{Content: script[turn], Piece: 7}
		}
		return fake.Reply{Content: "Hello."}
	}}
}

func TestExamplesInEachDialect(t *testing.T) {
	suite, jobs, err := load(Builtin)
	if err != nil {
		t.Fatal(err)
	}
	for dialect, write := range dialects {
		for which, kind := range []string{"solution", "near miss"} {
			t.Run(dialect+" "+kind, func(t *testing.T) {
				trials := runAgainst(t, leaking(jobs, which, write), suite)
				if len(trials) != len(jobs) {
					t.Fatalf("%d trials of %d tasks", len(trials), len(jobs))
				}
				for i, trial := range trials {
					example := jobs[i].examples[which]
					if got := trial.Proxied; got.Cause != example.fails || (got.Score == task.FullScore) != (which == 0) {
						t.Errorf("%s, proxied: got %+v, want %q", trial.Task, got.Outcome, example.fails)
					}
					if leaks := len(example.replies[0].Calls) > 0; leaks != (trial.Raw.Cause == task.Leaked) {
						t.Errorf("%s, raw: got %+v", trial.Task, trial.Raw.Outcome)
					}
				}
			})
		}
	}
}

func runAgainst(t *testing.T, scripted fake.Backend, suite *task.Suite) []results.Trial {
	t.Helper()
	base, stop, err := fake.Start(scripted)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	backend, err := runner.Connect(t.Context(), base, "", nil, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	run := &results.Run{Model: "scripted"}
	run.Conditions.Settings = results.Settings{MaxTokens: suite.MaxTokens, Repeats: 1}
	if err := backend.Run(t.Context(), run, runner.Missing(run, suite.Tasks), func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	return run.Trials
}
