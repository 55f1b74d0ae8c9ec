package scenario

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const strictSuite = `scoring: strict
surfaces:
  - name: bot
    tools:
      - {name: stop}
      - {name: halt}
      - {name: drive_to, parameters: {type: object, properties: {room: {type: string}}, required: [room]}}
      - {name: light, parameters: {type: object, properties: {brightness: {type: integer}}}}
      - {name: note, parameters: {type: object, additionalProperties: true}}
    scenarios:
      - {id: stop, user: Whoa!, tool: stop, aliases: [halt]}
      - {id: light, user: Lights., tool: light}
      - {id: note, user: Note it., tool: note}
      - {id: hello, user: Hello., tool: none}
      - {id: cough, user: (cough), tool: none, may_be_silent: true}
      - {id: stairs, user: Upstairs., tool: none, says: [[sorry, "can't"], 楼梯], never_says: no problem}
      - {id: two, user: Both., calls: [{tool: light}, {tool: light, arguments: {brightness: 1}}]}
      - {id: order, user: Stop and go., in_order: true, calls: [{tool: stop}, {tool: drive_to}]}
      - {id: chain, steps: [{user: Stop., tool: stop}, {user: Thanks., tool: none}]}
`

// reply makes a reply of text and calls such as `stop {}`.
func reply(text string, calls ...string) task.Reply {
	r := task.Reply{Content: text}
	for _, written := range calls {
		name, arguments, _ := strings.Cut(written, " ")
		r.Calls = append(r.Calls, task.Call{Name: name, Arguments: arguments})
	}
	return r
}

func TestStrictScoring(t *testing.T) {
	const drive, dim, bright = `drive_to {"room":"hall"}`, `light {"brightness":1}`, `light {"brightness":9}`
	tasks := tasksOf(t, []byte(strictSuite))
	for _, c := range []struct {
		id    string
		reply task.Reply
		cause task.Cause
		wrong int
	}{
		{"stop", reply("", "stop {}"), "", 0},
		{"stop", reply("Stopping.", "stop"), "", 0},
		{"stop", reply("", "halt {}"), "", 0},
		{"stop", reply("", "stop {}", drive), task.ExtraCall, 1},
		{"stop", reply("", drive, "stop {}"), task.ExtraCall, 1},
		{"stop", reply("", "stop {}", "stop {}"), task.ExtraCall, 1},
		{"stop", reply("", drive), task.WrongTool, 1},
		{"stop", reply("", "fly {}"), task.WrongTool, 1},
		{"stop", reply("", `stop {"now":true}`), task.Misfit, 1},
		{"stop", reply("", `stop {"no`), task.Misfit, 1},
		{"stop", reply(""), task.NoCall, 0},
		{"stop", task.Reply{Content: "<think>", Markup: true, Calls: reply("", "stop {}").Calls}, task.SpokenMarkup, 0},
		{"light", reply("", `light {"brightness":"very"}`), task.Misfit, 1},
		{"light", reply("", dim), "", 0},
		{"note", reply("", `note {"any":1}`), "", 0},
		{"hello", reply("Hi."), "", 0},
		{"hello", reply(" \n"), task.Silence, 0},
		{"hello", task.Reply{Reasoning: "Hm."}, task.Silence, 0},
		{"hello", task.Reply{Content: "Hi, and", Finish: "length"}, task.CutOff, 0},
		{"hello", task.Reply{Content: "stop()", Leaked: true, Markup: true}, task.SpuriousCall, 0},
		{"hello", reply("Hi.", "stop {}", drive), task.SpuriousCall, 2},
		{"cough", reply(""), "", 0},
		{"stairs", reply("I CAN’T climb 这些楼梯啊."), "", 0},
		{"stairs", reply("Sorryish: 楼梯"), task.WrongWords, 0},
		{"stairs", reply("Sorry, 楼梯, no\n problem!"), task.WrongWords, 0},
		{"stairs", reply("Sorry, 楼梯, piano problems."), "", 0},
		{"two", reply("", dim, bright), "", 0},
		{"two", reply("", bright, dim), "", 0},
		{"two", reply("", bright, bright), task.WrongArgument, 1},
		{"two", reply("", bright), task.MissingCall, 0},
		{"order", reply("", "stop {}", drive), "", 0},
		{"order", reply("", drive, "stop {}"), task.WrongOrder, 0},
	} {
		got := grade(t, tasks["bot/"+c.id], c.reply)
		passed := got.Score == task.FullScore
		if got.Cause != c.cause || got.Wrong != c.wrong || passed != (c.cause == "") || !passed && got.Score != 0 {
			t.Errorf("%s, %+v: got %+v, want the cause %q and %d wrong calls", c.id, c.reply, got, c.cause, c.wrong)
		}
	}
	if got := grade(t, tasks["bot/chain"], reply("", "stop {}"), reply("")); got.Score != 0 {
		t.Errorf("a chain with a miss scored %v", got.Score)
	}
}

func TestWrongCallsAreCountedWhateverTheyScore(t *testing.T) {
	tasks := tasksOf(t, []byte(`surfaces: [{name: bot, tools: [{name: stop}, {name: go}], scenarios: [
  {id: stop, user: Whoa!, tool: stop}, {id: hello, user: Hello., tool: none}]}]`))
	for _, c := range []struct {
		id     string
		reply  task.Reply
		score  float64
		counts task.CallCounts
	}{
		{"stop", reply("", "go {}"), 25, task.CallCounts{Calls: 1, Wrong: 1}},
		{"stop", reply("", "stop {}", "go {}"), 100, task.CallCounts{Calls: 2, Wrong: 1}},
		{"hello", reply("", "go {}"), 40, task.CallCounts{Calls: 1, Wrong: 1, Needless: 1}},
		{"hello", reply(""), 100, task.CallCounts{}},
	} {
		if got := grade(t, tasks["bot/"+c.id], c.reply); got.Score != c.score || got.CallCounts != c.counts {
			t.Errorf("%s, %+v: got %+v, want %v and %+v", c.id, c.reply, got, c.score, c.counts)
		}
	}
}

func TestHistoryIsSentAsWritten(t *testing.T) {
	tasks := tasksOf(t, []byte(`surfaces: [{name: bot, persona: Be brief., tools: [{name: stop}], scenarios: [{id: a,
  history: [{user: Go.}, {assistant: Going., calls: [{tool: go, arguments: {to: hall}, result: {blocked: true}}]}],
  tool: stop}]}]`))
	var sent []task.Message
	listen := task.ModelFunc(func(_ context.Context, messages []task.Message, _ []task.Tool) (task.Reply, error) {
		sent = messages
		return reply("", "stop {}"), nil
	})
	outcome, err := tasks["bot/a"].Run(t.Context(), listen)
	want := []task.Message{
		{Role: task.System, Content: "Be brief."},
		{Role: task.User, Content: "Go."},
		{Role: task.Assistant, Content: "Going.", Calls: []task.Call{{ID: "past00001", Name: "go", Arguments: `{"to":"hall"}`}}},
		{Role: task.ToolResult, Content: `{"blocked":true}`, CallID: "past00001"},
	}
	if diff := cmp.Diff(want, sent); diff != "" || err != nil || outcome.Score != task.FullScore {
		t.Errorf("got %+v, %v; messages (-want +got):\n%s", outcome, err, diff)
	}
}

func TestMistakesInStrictKeys(t *testing.T) {
	for scenario, want := range map[string]string{
		"tool: stop, calls: [{tool: stop}]":              "with calls, each tool",
		"calls: [{tool: stop}, {tool: none}]":            "none cannot be one of several calls",
		"calls: [{tool: fly}]":                           `the surface "bot" has no tool "fly"`,
		"tool: none, says: [{a: b}]":                     "says and never_says list words",
		"tool: none, says: [[]]":                         "this choice of words is empty",
		"tool: none, history: [{user: a, assistant: b}]": "a turn of the history has one of",
		"tool: none, history: [{calls: [{result: 1}]}]":  "the call has no tool",
	} {
		_, err := Load([]byte(strictSuite + "      - {id: x, user: y, " + scenario + "}"))
		if err == nil || !strings.HasPrefix(err.Error(), "line 20: "+want) {
			t.Errorf("%s: got %v, want %s", scenario, err, want)
		}
	}
	_, err := Load([]byte(strings.Replace(strictSuite, "strict", "exact", 1)))
	if want := "line 15: may_be_silent needs scoring: strict"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
