package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const wholeTurnsSuite = `scoring: strict
whole_turns: true
never_says: result of
surfaces:
  - name: bot
    tools: [{name: stop}, {name: home}, {name: battery, query: true, result: {percent: 64}}]
    scenarios:
      - {id: charge, user: Charge?, tool: battery, says: "64"}
      - {id: both, user: Stop and go home., in_order: true, calls: [{tool: stop}, {tool: home}]}
      - {id: talk, steps: [{user: Stop., tool: stop}, {user: Thanks., tool: none}]}
`

func TestATurnLastsUntilTheAnswer(t *testing.T) {
	tasks := tasksOf(t, []byte(wholeTurnsSuite))
	lookUp, stop, home := reply("", "battery {}"), reply("", "stop {}"), reply("", "home {}")
	for name, c := range map[string]struct {
		id      string
		replies []task.Reply
		cause   task.Cause
	}{
		"the result is spoken":    {"charge", []task.Reply{lookUp, reply("It is 64%.")}, ""},
		"it is not":               {"charge", []task.Reply{lookUp, reply("Done.")}, task.WrongWords},
		"a figure comes first":    {"charge", []task.Reply{reply("I'm at 75%.", "battery {}"), reply("64%.")}, task.WrongWords},
		"the prompt is spoken":    {"charge", []task.Reply{lookUp, reply("Result of battery: 64")}, task.WrongWords},
		"it never stops calling":  {"charge", []task.Reply{lookUp, lookUp, lookUp}, task.ExtraCall},
		"two calls at once":       {"both", []task.Reply{reply("", "stop {}", "home {}"), reply("Done.")}, ""},
		"one after the other":     {"both", []task.Reply{stop, home, reply("Done.")}, ""},
		"in the wrong order":      {"both", []task.Reply{home, stop, reply("Done.")}, task.WrongOrder},
		"the second is only said": {"both", []task.Reply{stop, reply("I am home.")}, task.MissingCall},
		"silence at the end":      {"both", []task.Reply{reply("Okay.", "stop {}", "home {}"), reply("")}, task.Silence},
	} {
		if got := grade(t, tasks["bot/"+c.id], c.replies...); got.Cause != c.cause {
			t.Errorf("%s: got %q (%s), want %q", name, got.Cause, got.Detail, c.cause)
		}
	}
}

func TestAConversationKeepsTheModelsAnswersAndScoresItsTurns(t *testing.T) {
	script := task.Script(reply("", "stop {}"), reply("I have stopped."), reply("", "home {}"), reply("Home."))
	var heard []string
	model := task.ModelFunc(func(ctx context.Context, messages []task.Message, tools []task.Tool) (task.Reply, error) {
		heard = nil
		for _, m := range messages {
			heard = append(heard, m.Content)
		}
		return script.Ask(ctx, messages, tools)
	})
	got, err := tasksOf(t, []byte(wholeTurnsSuite))["bot/talk"].Run(t.Context(), model)
	want := task.TurnCounts{Turns: 2, RightTurns: 1, NoCallTurns: 1, NeedlessTurns: 1}
	if err != nil || got.Score != 50 || got.TurnCounts != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if diff := cmp.Diff(
		[]string{"Stop.", "", defaultResult, "I have stopped.", "Thanks.", "", defaultResult},
		heard,
	); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesInWholeTurnsAreNamed(t *testing.T) {
	for want, text := range map[string]string{
		"need scoring: strict":                   strings.Replace(wholeTurnsSuite, "strict", "exact", 1),
		"a step lists all the calls of its turn": strings.Replace(wholeTurnsSuite, "user: Thanks., ", "", 1),
	} {
		if _, err := Load([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheDialogueSuiteHasTwoFixedHalves(t *testing.T) {
	sizes := map[string]int{}
	for id, tk := range tasksOf(t, Dialogue) {
		sizes[tk.Group+" "+string(tk.Half)]++
		if turns := grade(t, tk).Turns; turns < 4 || turns > 8 {
			t.Errorf("%s has %d turns", id, turns)
		}
	}
	if diff := cmp.Diff(map[string]int{"develop picking": 20, "report held_out": 20}, sizes); diff != "" {
		t.Error(diff)
	}
}
