package importer

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/scenario"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const tools = `[{"name": "stop"}, {"name": "say", "input_schema": {"properties": {
  "text": {"type": "string"}, "volume": {"type": "number"}, "slow": {"type": "boolean"}}}}]`

// run imports texts, which it saves without a telling name.
func run(t *testing.T, in Input, texts ...string) (suite []byte, notes string, err error) {
	t.Helper()
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		in.Paths = append(in.Paths, path)
	}
	suite, all, err := Import(t.Context(), in)
	return suite, strings.Join(all, "\n"), err
}

// tasksOf also returns a line about each task.
func tasksOf(t *testing.T, in Input, texts ...string) (tasks []task.Task, lines []string) {
	t.Helper()
	text, _, err := run(t, in, texts...)
	if err != nil {
		t.Fatal(err)
	}
	suite, err := scenario.Load(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for _, tk := range suite.Tasks {
		lines = append(lines, tk.ID+" | "+tk.Prompt+" | "+tk.Expected)
	}
	return suite.Tasks, lines
}

func TestTablesAsSpreadsheetsAndPeopleSaveThem(t *testing.T) {
	want := []string{
		"agent/whoa | Whoa! | stop()",
		`agent/say_it_café | Say it, café | say(text: "007, or: so", volume: 0.5, slow: true)`,
		"agent/hi | Hi | no call",
	}
	const json = `"{""text"": ""007, or: so"", ""volume"": 0.5, ""slow"": true}"`
	for name, table := range map[string]string{
		"clean":   "user,tool,arguments\nWhoa!,stop,\n\"Say it, café\",say," + json + "\nHi,none,\n",
		"Excel":   "\ufeffsep=;\r\nTests;;\r\n;;\r\n User ;TOOL;Arguments;\r\nWhoa!;Stop;{};\r\n;;;\r\nSay it, café;say;" + json + ";\r\nHi;;;",
		"tabs":    "notes\ttool\tuser\targs\rx\tstop\tWhoa!\r\tsay\tSay it, café\t" + `{"text": "007, or: so", "volume": 0.5, "slow": true}` + "\r\t-\tHi",
		"Python":  "user;tool;arguments\nWhoa!;stop\nSay it, café;say;{'text': '007, or: so', 'volume': 0.5, 'slow': True}\nHi;N/A;-",
		"curly":   "user;tool;arguments\nWhoa!;stop\nSay it, café;say;{“text”: “007, or: so”, “volume”: 0.5, “slow”: true}\nHi;None",
		"by name": "user;tool;arguments\nWhoa!;stop\nSay it, café;say;text=\"007, or: so\", Volume = 0.5, slow: TRUE\nuser;tool\nHi;",
	} {
		if _, got := tasksOf(t, Input{}, table, tools); !cmp.Equal(want, got) {
			t.Errorf("%s (-want +got):\n%s", name, cmp.Diff(want, got))
		}
	}
}

func TestFurtherColumns(t *testing.T) {
	const table = "id;user;tool;arguments;says;Never says;Must-Pass;owner\n" +
		"both;Stop and talk;stop;;;;yes\nboth;;say;text=007\n;true;none;;sorry|no, stairs;done\n;true;none"
	tasks, got := tasksOf(t, Input{}, tools, table)
	want := []string{
		`agent/both | Stop and talk | stop() and say(text: "007")`,
		`agent/true_6f6058 | true | no call, saying "sorry" or "no", saying "stairs", not saying "done"`,
		"agent/true_51f181 | true | no call",
	}
	if diff := cmp.Diff(want, got); diff != "" || !tasks[0].MustPass || tasks[1].MustPass {
		t.Errorf("tasks (-want +got):\n%s", diff)
	}
	if _, notes, _ := run(t, Input{}, tools, table); !strings.Contains(notes, "left out the columns owner") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAnEmptyListInACellIsExpected(t *testing.T) {
	const list = `{"name": "tag", "parameters": {"properties": {"tags": {"type": "array"}}}}`
	_, got := tasksOf(t, Input{}, list, "user,tool,arguments\nClear,tag,tags=[]")
	if diff := cmp.Diff([]string{"agent/clear | Clear | tag(tags: [])"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMistakesNameTheRow(t *testing.T) {
	const top = "Title\n\nuser,tool,arguments,id\n\"Two\nlines\",stop,,a\n\n" // five rows
	for rows, want := range map[string]string{
		"Go,fly":                      `row 6: the surface "agent" has no tool "fly"`,
		"Go,say,volume=loud":          "row 6: the value of volume does not fit say",
		`Go,say,"volume=1,500"`:       "row 6: the value of volume does not fit say: 1,500 could be 1500 or 1.500",
		"Go,say,volume=0,5,":          "row 6 has a decimal comma outside quotes",
		"Go,say,volume=#DIV/0!":       "row 6: the column arguments holds #DIV/0!, a spreadsheet's error",
		"Go,say,text=#N/A":            "row 6: the column arguments holds #N/A",
		"#REF!,stop":                  "row 6: the column user holds #REF!",
		"Go,stop,,Err:502":            "row 6: the column id holds Err:502",
		"Go,say,loud":                 "row 6: the arguments are neither",
		"Go,say,{volume: 1":           "row 6: the arguments are neither",
		"Go,,volume=1":                "row 6: there are arguments but no tool",
		"Total: 1":                    "row 6 ends before the column tool",
		",stop":                       "row 6: user is empty",
		"Go,stop,,a":                  `row 6: the id "a" is already used`,
		",none,,a":                    "row 6: it expects no call, but another row",
		"\"Go,stop\nOn,stop":          "row 6: a cell's opening quote",
		"Go, on, now, please, stop":   "row 6 has more cells than the header",
		"caf\xe9,stop":                "row 6 is not UTF-8",
		"Go,fly\nOn,stop\nOff,say,x=": "stop, say\nrow 8: say has no parameter",
	} {
		if _, _, err := run(t, Input{}, tools, top+rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", rows, err, want)
		}
	}
	for want, texts := range map[string][]string{
		"row 2: there is a tolerance but no tool": {tools, "user,tool,tolerance\nTotal,,0.75"},
		"import a tool list too":                  {top},
		"no row names the columns":                {tools, "a,b\n1,2"},
		"no row below the header":                 {tools, "user,tool"},
		"is declared twice":                       {tools, `[{"name": "stop", "description": "Another."}]`},
		"is empty":                                {" \n"},
	} {
		if _, _, err := run(t, Input{}, texts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", texts, err, want)
		}
	}
}

func exchange(messages, reply string) string {
	return `{"id": "r", "tools": [{"type": "function", "function": {"name": "say", "parameters": {"type": "object", ` +
		`"properties": {"volume": {"type": "number"}}}}}], "request": {"messages": [{"role": "system", "content": "Be brief."}, ` +
		messages + `]}, ` + reply + "}\n"
}

func sent(t *testing.T, tk task.Task) (messages []task.Message) {
	t.Helper()
	_, _ = tk.Run(t.Context(), task.ModelFunc(func(_ context.Context, m []task.Message, _ []task.Tool) (task.Reply, error) {
		messages = m
		return task.Reply{}, nil
	}))
	return messages
}

func TestARecordingBecomesScenariosWithTheirHistory(t *testing.T) {
	const (
		ask    = `{"role": "user", "content": [{"type": "text", "text": "Speak up"}]}`
		called = ask + `, {"role": "assistant", "content": null, "tool_calls": [{"id": "x", "function": ` +
			`{"name": "say", "arguments": "{\"volume\": 2}"}}]}, {"role": "tool", "tool_call_id": "x", "content": " 12\r\n# no\n"}`
		again = called + `, {"role": "assistant", "content": "null"}, {"role": "user", "content": "Louder"}`
	)
	recording := exchange(ask, `"reply": "say(2)"`) + exchange(ask, `"reply": ""`) +
		exchange(`{"role": "user", "content": "Speak up\n\n`+retryReminder+`"}`, `"reply": ""`) +
		exchange(called, `"reply": "Done.\n- id: evil"`) +
		exchange(again, `"reply": "<tool_call>say(volume='very')</tool_call><tool_call>fly()</tool_call>"`) +
		exchange(`{"role": "user", "content": "Hush"}`,
			`"reply": "No.", "want": {"calls": [{"name": "say", "arguments": {"volume": 0}}]}`) +
		exchange(`{"role": "user", "content": [{"type": "image_url"}]}`, `"reply": "A cat."`)
	tasks, got := tasksOf(t, Input{}, recording)
	want := []string{
		"agent/speak_up | Speak up | say(volume: 2)", "agent/after_speak_up |  | no call",
		"agent/louder | Louder | say()", "agent/hush | Hush | say(volume: 0)",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("tasks (-want +got):\n%s", diff)
	}
	history := []task.Message{
		{Role: task.System, Content: "Be brief."},
		{Role: task.User, Content: "Speak up"},
		{Role: task.Assistant, Calls: []task.Call{{ID: "past00001", Name: "say", Arguments: `{"volume":2}`}}},
		{Role: task.ToolResult, Content: " 12\r\n# no\n", CallID: "past00001"},
		{Role: task.Assistant, Content: "null"},
		{Role: task.User, Content: "Louder"},
	}
	if diff := cmp.Diff(history, sent(t, tasks[2])); diff != "" {
		t.Errorf("messages (-want +got):\n%s", diff)
	}
	if _, notes, _ := run(t, Input{}, recording); !strings.Contains(notes, "left out 2 that asked again, 1 with images") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestARequestsAttemptsMakeOneScenario(t *testing.T) {
	const ask, retry = `{"role": "user", "content": "Speak up"}`, `{"role": "user", "content": "Speak up, in JSON"}`
	failed := exchange(ask, `"reply": "", "request_id": "a", "attempt": 1, "delivered": {"status": 502, "error": {}}`)
	first := exchange(ask, `"reply": "say(", "request_id": "a", "attempt": 1`)
	second := exchange(retry, `"reply": "", "request_id": "a", "attempt": 2, `+
		`"delivered": {"calls": [{"name": "say", "arguments": "{\"volume\": 3}"}]}`)
	const opening = `{"version":1,"id":"recorded-`
	want := []string{"agent/speak_up | Speak up | say(volume: 3)"}
	for name, text := range map[string]string{
		"as written":     failed + first + second,
		"on a full disk": first + second + opening + `x","tools":[`,
		"indented":       strings.ReplaceAll(first+second, `, "r`, ",\n  \"r"),
		"in a list":      "[" + first + "," + second + "]",
	} {
		if _, got := tasksOf(t, Input{}, text); !cmp.Equal(want, got) {
			t.Errorf("%s (-want +got):\n%s", name, cmp.Diff(want, got))
		}
	}
}

func TestAddingToASuite(t *testing.T) {
	base, _, err := run(t, Input{}, exchange(`{"role": "user", "content": "Hi"}`, `"reply": "Hello."`))
	if err != nil {
		t.Fatal(err)
	}
	more := []string{exchange(`{"role": "user", "content": "Hi!"}`, `"reply": "say()"`), "user,tool\nTalk,say"}
	want := []string{"agent/hi | Hi | no call", "agent/hi_2 | Hi! | say()", "agent/talk | Talk | say()"}
	if _, got := tasksOf(t, Input{Base: base}, more...); !cmp.Equal(want, got) {
		t.Errorf("tasks (-want +got):\n%s", cmp.Diff(want, got))
	}
	if text, _, _ := run(t, Input{Base: base}, more...); !strings.HasPrefix(string(text), string(base)) {
		t.Errorf("the suite or its comments changed:\n%s", text)
	}
}

func TestToolsAloneMakeASuiteWithTheirPersona(t *testing.T) {
	request := `{"system": [{"type": "text", "text": "Be kind."}], "messages": [], "tools": ` + tools + "}"
	for want, in := range map[string]Input{"Be kind.": {}, "Be quick.": {Persona: "Be quick."}} {
		tasks, _ := tasksOf(t, in, request)
		if got := sent(t, tasks[0])[0].Content; got != want {
			t.Errorf("the persona is %q, want %q", got, want)
		}
	}
}
