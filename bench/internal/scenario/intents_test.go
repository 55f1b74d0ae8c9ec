package scenario

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/schema"
)

func TestIntentsAreLargeAndBalanced(t *testing.T) {
	suite, err := Load(Intents)
	if err != nil {
		t.Fatal(err)
	}
	said, noCall := map[string]bool{}, 0
	for _, tk := range suite.Tasks {
		said[strings.ToLower(tk.Prompt)] = true
		if !tk.NeedsCall {
			noCall++
		}
	}
	if len(suite.Tasks) != 320 || len(said) != 320 || noCall != 80 {
		t.Errorf("%d utterances, %d distinct, %d without a call; want 320, 320, 80", len(suite.Tasks), len(said), noCall)
	}
}

// A label may ask only for words that were said: a model that repeats the utterance in each text argument is right.
func TestEveryLabelOfIntentsCanBeMet(t *testing.T) {
	var file struct {
		Surfaces []struct {
			Scenarios []struct {
				User, Tool          string
				Arguments, Contains map[string]any
			}
		}
	}
	if err := yaml.Unmarshal(Intents, &file); err != nil {
		t.Fatal(err)
	}
	suite, err := Load(Intents)
	if err != nil {
		t.Fatal(err)
	}
	for i, label := range file.Surfaces[0].Scenarios {
		arguments := map[string]any{}
		for name, value := range label.Arguments {
			arguments[name] = value
		}
		for name := range label.Contains {
			arguments[name] = label.User
		}
		text, _ := json.Marshal(arguments)
		model := func(_ context.Context, _ []task.Message, tools []task.Tool) (task.Reply, error) {
			for _, tool := range tools {
				if tool.Name == label.Tool { // the check shows that no required argument goes ungraded
					call := task.Call{Name: tool.Name, Arguments: string(text)}
					return task.Reply{Calls: []task.Call{call}}, schema.Check(tool.Parameters, call.Arguments)
				}
			}
			return task.Reply{Content: "All right."}, nil
		}
		outcome, err := suite.Tasks[i].Run(t.Context(), task.ModelFunc(model))
		if err != nil || outcome.Score != task.FullScore {
			t.Errorf("%s: %+v, %v", suite.Tasks[i].ID, outcome, err)
		}
	}
}
