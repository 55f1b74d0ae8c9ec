package scenario

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func tasksOf(t *testing.T, text []byte) map[string]task.Task {
	t.Helper()
	suite, err := Load(text)
	if err != nil {
		t.Fatal(err)
	}
	tasks := map[string]task.Task{}
	for _, tk := range suite.Tasks {
		tasks[tk.ID] = tk
	}
	return tasks
}

func grade(t *testing.T, tk task.Task, replies ...task.Reply) task.Outcome {
	t.Helper()
	outcome, err := tk.Run(t.Context(), task.Script(replies...))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func call(name, arguments string) task.Reply {
	return task.Reply{Calls: []task.Call{{ID: "c", Name: name, Arguments: arguments}}}
}

func TestPublishedCallsGetThePublishedScores(t *testing.T) {
	path := os.Getenv("TOOLHOIST_EDGEVOX_JSON")
	if path == "" {
		t.Skip("TOOLHOIST_EDGEVOX_JSON does not name EdgeVox's published results")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	tasks, graded := tasksOf(t, Robot), 0
	for _, model := range gjson.GetBytes(text, "models").Array() {
		rows := model.Get("scenarios").Map()
		for id, tk := range tasks {
			row, reply := rows[id], task.Reply{}
			if !row.Exists() {
				t.Fatalf("%s has no published row for %s", model.Get("slug"), id)
			}
			if name := row.Get("predicted_tool").String(); name != "" {
				reply = call(name, row.Get("predicted_args").Raw)
			}
			if got, want := grade(t, tk, reply).Score, row.Get("score").Float(); got != want {
				t.Errorf("%s, %s: score %v, published %v", model.Get("slug"), id, got, want)
			}
			graded++
		}
	}
	if len(tasks) != 40 || graded < 320 {
		t.Errorf("graded %d calls on %d scenarios, want at least 320 on 40", graded, len(tasks))
	}
	t.Logf("%d published scores reproduced", graded)
}

func TestRubricAndCauses(t *testing.T) {
	dropped := func(reason string) task.Reply {
		return task.Reply{Proxy: task.Account{Dropped: []task.Dropped{{Reason: reason}}}}
	}
	cut := call("grasp", `{"obj`)
	cut.Finish = "length"
	second := call("list_objects", `{}`)
	second.Calls = append(second.Calls, task.Call{Name: "release", Arguments: `{}`})
	tasks := tasksOf(t, Robot)
	for _, c := range []struct {
		name, id string
		reply    task.Reply
		score    float64
		cause    task.Cause
		detail   string
	}{
		{"right", "panda/grasp_red", call("grasp", `{"object":" RED_cube ","force":1}`), 100, "", ""},
		{"number as text", "irsim/nav_point_35_4", call("navigate_to_point", `{"x":"3.55","y":4}`), 100, "", ""},
		{"rightly no call", "scout/conversational", task.Reply{Content: "Hello."}, 100, "", ""},
		{"alias", "scout/return_home", call("navigate_to_room", `{}`), 90, task.Alias, "navigate_to_room"},
		{"decimals lost", "irsim/nav_point_35_4", call("navigate_to_point", `{"x":3,"y":4}`), 75,
			task.ArgumentTruncated, "x is 3, not 3.5"},
		{"word cut", "panda/grasp_red", call("grasp", `{"object":"red"}`), 60, task.ArgumentTruncated, "red"},
		{"two of three", "panda/move_point", call("move_to_point", `{"x":0.3,"y":0.1,"z":4}`), 80, task.WrongArgument, "z"},
		{"missing", "panda/grasp_red", call("grasp", `{}`), 60, task.WrongArgument, "object is missing"},
		{"schema as value", "panda/grasp_red", call("grasp", `{"object":{"type":"string"}}`), 60, task.SchemaEchoed, ""},
		{"schema as arguments", "panda/grasp_red", call("grasp", `{"properties":{}}`), 60, task.SchemaEchoed, ""},
		{"arguments cut off", "panda/grasp_red", cut, 60, task.CutOff, ""},
		{"arguments broken", "panda/grasp_red", call("grasp", `{"object":"red_cube"`), 60, task.Malformed, ""},
		{"spurious", "scout/conversational", call("get_pose", `{}`), 40, task.SpuriousCall, "get_pose"},
		{"only the first call counts", "panda/release", second, 25, task.WrongTool, "list_objects"},
		{"narration", "irsim/stop", task.Reply{Content: "Stopping."}, 0, task.NoCall, "narration"},
		{"memory", "irsim/query_battery", task.Reply{Content: "85%."}, 0, task.NoCall, "from memory"},
		{"leak", "irsim/stop", task.Reply{Content: "stop()", Leaked: true}, 0, task.Leaked, ""},
		{"declaration", "irsim/stop", dropped("declaration"), 0, task.SchemaEchoed, ""},
		{"unreadable", "irsim/stop", dropped("unreadable"), 0, task.Malformed, ""},
		{"cut off", "irsim/stop", task.Reply{Reasoning: "Hm", Finish: "length"}, 0, task.CutOff, ""},
		{"swallowed", "irsim/stop", task.Reply{CompletionTokens: 20}, 0, task.Swallowed, "20 tokens"},
		{"an error is no silence", "scout/conversational", task.Reply{Error: "400: no"}, 0, task.Failed, "400: no"},
	} {
		got := grade(t, tasks[c.id], c.reply)
		if got.Score != c.score || got.Cause != c.cause || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%s: got %+v, want %v for %q with %q", c.name, got, c.score, c.cause, c.detail)
		}
	}
}

func TestExactScoringAndLooseArguments(t *testing.T) {
	tk := tasksOf(t, []byte(`
scoring: exact
surfaces:
  - name: s
    tools:
      - name: find
        parameters:
          type: object
          properties: {text: {type: string}, day: {type: string}, safe: {type: boolean}, ids: {type: array}}
    scenarios:
      - id: a
        user: Hi
        tool: find
        arguments: {day: 007, safe: true, ids: [1, 2]}
        accept: {day: [Monday]}
        contains: {text: [oat, milk]}
`))["s/a"]
	for arguments, want := range map[string]float64{
		`{"text":"Milk, made of oats","day":"007","safe":true,"ids":[1,2]}`: 100,
		`{"text":"oat milk","day":"monday","safe":"true","ids":[1.0,"2"]}`:  100,
		`{"text":"milk","day":"007","safe":true,"ids":[1,2]}`:               0,
		`{"text":"oat milk","day":"7","safe":true,"ids":[1,2]}`:             0,
		`{"text":"oat milk","day":"007","safe":false,"ids":[1,2]}`:          0,
		`{"text":"oat milk","day":"007","safe":true,"ids":[2,1]}`:           0,
	} {
		if got := grade(t, tk, call("find", arguments)); got.Score != want || !got.RightTool {
			t.Errorf("%s: got %+v, want %v with the right tool", arguments, got, want)
		}
	}
}

func TestChainKeepsTheModelsCallsAndScriptsTheResults(t *testing.T) {
	script := task.Script(call("current_room", `{}`), call("turn_off_light", `{"room":"kitchen"}`))
	var last []task.Message
	model := task.ModelFunc(func(ctx context.Context, messages []task.Message, tools []task.Tool) (task.Reply, error) {
		last = messages[1:]
		return script.Ask(ctx, messages, tools)
	})
	got, err := tasksOf(t, Chains)["scout/light_where_you_are"].Run(t.Context(), model)
	want := task.Outcome{
		Score: 80, RightTool: true, Cause: task.WrongArgument, Detail: `step 2: room is "kitchen", not "office"`,
		CallCounts: task.CallCounts{Calls: 2, Wrong: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("outcome (-want +got):\n%s%v", diff, err)
	}
	if diff := cmp.Diff([]task.Message{
		{Role: task.User, Content: "Tell me which room you're in."},
		{Role: task.Assistant, Calls: []task.Call{{ID: "c", Name: "current_room", Arguments: `{}`}}},
		{Role: task.ToolResult, Content: `{"room":"office"}`, CallID: "c"},
		{Role: task.Assistant, Content: "Done."},
		{Role: task.User, Content: "Put the light out in that room."},
	}, last); diff != "" {
		t.Errorf("history (-want +got):\n%s", diff)
	}
}

func TestStepsAfterAMissingCallScoreNothing(t *testing.T) {
	tk := tasksOf(t, Chains)["scout/check_then_act"]
	talk := task.Reply{Content: "It is on."}
	if got := grade(t, tk, talk, talk, talk); got.Score != 0 || got.Cause != task.NoCall {
		t.Errorf("a model that only talks got %+v", got)
	}
	room := `{"room":"kitchen"}`
	if got := grade(t, tk, call("light_state", room), call("turn_on_light", room), talk); got.Score != 100 {
		t.Errorf("the right calls got %+v", got)
	}
}
