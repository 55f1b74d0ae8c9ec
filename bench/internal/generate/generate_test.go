package generate

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/schema"
)

const declared = `[
 {"name": "stop", "description": "Please stop.", "parameters": {"type": "object"}},
 {"name": "set_gait", "description": "Sets the gait. Slowly.", "parameters": {"required": ["gait"], "properties": {
  "gait": {"enum": [0, 1], "description": "0 = SLOW_WALK, 1 = TROT"}, "quiet": {"type": "boolean", "default": false}}}},
 {"name": "goTo", "description": "This service moves it.", "parameters": {"required": ["stops", "speed"], "properties": {
  "stops": {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/p"}},
  "speed": {"type": "number", "exclusiveMinimum": 0, "maximum": 0.3}},
  "$defs": {"p": {"required": ["x"], "properties": {"x": {"type": "integer", "maximum": -5, "multipleOf": 5}}}}}},
 {"name": "book", "description": "Book a seat", "parameters": {"required": ["seat", "day"], "properties": {
  "seat": {"type": "string", "pattern": "^[A-F]\\d{2}$"}, "day": {"type": "string", "format": "date"},
  "guest": {"anyOf": [{"type": "string", "maxLength": 4}, {"type": "null"}]}}}},
 {"name": "oven", "description": "Bake a cake.", "parameters": {"type": "object"}}]`

func toolsOf(list string) (tools []task.Tool) {
	for _, t := range gjson.Parse(list).Array() {
		parameters := json.RawMessage(t.Get("parameters").Raw)
		tools = append(tools, task.Tool{Name: t.Get("name").Str, Description: t.Get("description").Str, Parameters: parameters})
	}
	return tools
}

func generated(t *testing.T, o Options) Result {
	t.Helper()
	result, err := Scenarios(t.Context(), toolsOf(declared), o)
	if err != nil || len(result.Scenarios) != o.Count {
		t.Fatalf("got %d scenarios, %v", len(result.Scenarios), err)
	}
	return result
}

// unsaid returns a value of the arguments that the sentence lacks.
func unsaid(value gjson.Result, key, sentence string) (lacking string) {
	if value.Type == gjson.JSON {
		for key, inner := range value.ForEach {
			lacking += unsaid(inner, key.Str, sentence)
		}
		return lacking
	}
	said := value.String()
	if key == "gait" {
		said = []string{"slow walk", "trot"}[value.Int()]
	}
	if strings.Contains(sentence, said) {
		return ""
	}
	return said
}

func TestEveryLabelIsRight(t *testing.T) {
	tools := toolsOf(declared)
	source, _ := examples.Open(examples.Auto)
	shown := source.For(t.Context(), &chat.Request{Body: []byte(`{"tools":` + declared + "}")}).Turns
	for seed := range int64(20) {
		counts, sentences := map[string]int{}, map[string]bool{}
		for _, example := range shown {
			sentences[strings.ToLower(example.User)] = true
		}
		for _, s := range generated(t, Options{Count: 80, Seed: seed}).Scenarios {
			counts[s.Group]++
			counts[s.Tool]++
			if sentences[strings.ToLower(s.User)] {
				t.Errorf("seed %d: %q comes twice, or is an example", seed, s.User)
			}
			sentences[strings.ToLower(s.User)] = true
			isServed := s.Group == Impossible && strings.Contains(s.User, "cake")
			needsNoValue := s.Group == MissingValue && !strings.Contains(s.User, "go to") && !strings.Contains(s.User, "book")
			if isServed || needsNoValue {
				t.Errorf("seed %d: a call could answer %q", seed, s.User)
			}
			at := slices.IndexFunc(tools, func(t task.Tool) bool { return t.Name == s.Tool })
			if at < 0 {
				continue
			}
			err, lacking := schema.Check(tools[at].Parameters, s.Arguments), unsaid(gjson.Parse(s.Arguments), "", s.User)
			if err != nil || lacking != "" || strings.Contains(s.Arguments, `"quiet":false`) {
				t.Errorf("seed %d: %q for %s lacks %q, %v", seed, s.User, s.Arguments, lacking, err)
			}
		}
		want := map[string]int{
			Calls: 60, "": 20, Negation: 5, LookAlike: 5, MissingValue: 5, Impossible: 5,
			"stop": 12, "set_gait": 12, "goTo": 12, "book": 12, "oven": 12,
		}
		for key, count := range want {
			if counts[key] < count-1 || counts[key] > count+1 {
				t.Errorf("seed %d: %d of %q, want about %d", seed, counts[key], key, count)
			}
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	first, again, other := Options{Count: 12, Seed: 1}, Options{Count: 12, Seed: 1}, Options{Count: 12, Seed: 2}
	if a := generated(t, first); !reflect.DeepEqual(a, generated(t, again)) || reflect.DeepEqual(a, generated(t, other)) {
		t.Error("the scenarios do not follow the seed")
	}
}

func TestWhatCannotBeGenerated(t *testing.T) {
	for count, want := range map[int]string{4: "cannot cover 5 tools: ask for 7", 500: "only"} {
		tools := toolsOf(declared)
		if count > 5 {
			tools = tools[:1]
		}
		if _, err := Scenarios(t.Context(), tools, Options{Count: count}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d: got %v, want %s", count, err, want)
		}
	}
	endless := toolsOf(`[{"name": "stop", "parameters": {}},
		{"name": "tree", "parameters": {"required": ["a"], "properties": {"a": {"$ref": "#"}}}}]`)
	result, err := Scenarios(t.Context(), endless, Options{Count: 4})
	if err != nil || len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "fit tree") {
		t.Errorf("got %q, %v", result.Notes, err)
	}
}

func TestASentenceThatChangesTheLabelIsThrownOut(t *testing.T) {
	move := Scenario{User: `Now move with x 2 and y -1.5 and room "hall".`, facts: []string{"2", "-1.5", "hall"}}
	twice := Scenario{User: "Now move with x 2 and y 2.", facts: []string{"2", "2"}}
	refusal := Scenario{User: "Do not undock."}
	for _, c := range []struct {
		plain    Scenario
		sentence string
		kept     bool
	}{
		{move, "In the Hall, go to two, -1.50.", true},
		{move, "In the hall, go to 2.", false},
		{move, "In the hall, go to 2, 1.5.", false},
		{move, "In the hall, go to 2.5, -1.5.", false},
		{move, "In the hall, go to -1.5, 2.", false},
		{move, "In the hallway, go to 2, -1.5.", false},
		{move, "In the hall, go to 2, -1.5 at speed 7.", false},
		{move, "Don't go to 2, -1.5 in the hall.", false},
		{move, "Here you are:\nIn the hall, go to 2, -1.5.", false},
		{move, `{"x": 2, "y": -1.5, "room": "hall"}`, false},
		{twice, "Go to 2, 2.", true},
		{twice, "Go to 2.", false},
		{refusal, "No undocking, please.", true},
		{refusal, "Undock.", false},
		{twice, "I can go to 2, 2.", false},
		{refusal, "", false},
	} {
		if c.plain.keptBy(c.sentence) != c.kept {
			t.Errorf("%q for %q: kept is not %v", c.sentence, c.plain.User, c.kept)
		}
	}
}

func TestASentenceAboutAnotherToolIsThrownOut(t *testing.T) {
	tools := toolsOf(`[{"name": "dock_robot", "description": "Drive to a charging dock."},
		{"name": "undock_robot", "description": "Leave the charging dock."}]`)
	for sentence, want := range map[string]bool{
		"Undock now.": true, "Leave it, please.": true, "Right away, dock the robot.": false, "Do the thing.": false,
	} {
		if got := (&Scenario{about: "undock_robot"}).standsOutIn(sentence, tools); got != want {
			t.Errorf("%q: got %v", sentence, got)
		}
	}
	if s := (Scenario{about: "undock_robot", facts: []string{"5"}}); !s.standsOutIn("Be off in 5 seconds.", tools) {
		t.Error("a sentence in other words is thrown out despite its value")
	}
}

func TestTheWriterWordsWhatCanBeChecked(t *testing.T) {
	done := 0
	o := Options{Count: 16, WriterName: "w", Progress: func(int, int) { done++ }}
	o.Writer = func(_ context.Context, messages []task.Message, _ int64) (string, error) {
		if plain := messages[len(messages)-1].Content; !strings.Contains(plain, "book") {
			return "Hey! " + plain, nil
		}
		return "Book it.", nil
	}
	result := generated(t, o)
	for _, s := range result.Scenarios {
		want := (s.Group == Calls || s.Group == Negation) && !strings.Contains(s.User, "book")
		if strings.HasPrefix(s.User, "Hey!") != want || s.User == "Book it." {
			t.Errorf("%s: %q", s.Group, s.User)
		}
	}
	if done != 13 || !strings.HasPrefix(result.Origin, "w worded") || !strings.HasPrefix(result.Notes[0], "Thrown out") {
		t.Errorf("%d steps, %q, %q", done, result.Origin, result.Notes)
	}
	o.Writer = func(context.Context, []task.Message, int64) (string, error) { return "", context.Canceled }
	if _, err := Scenarios(t.Context(), toolsOf(declared), o); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
