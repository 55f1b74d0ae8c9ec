package scenario

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// pastTurnFile is one message of a scenario's history as it is written. A pointer tells an empty text from none.
type pastTurnFile struct {
	System    *string     `yaml:"system"`
	User      *string     `yaml:"user"`
	Assistant *string     `yaml:"assistant"`
	Calls     []yaml.Node `yaml:"calls"`
}

// pastCallFile is a call in that history, with its result.
type pastCallFile struct {
	Tool      string    `yaml:"tool"`
	Arguments yaml.Node `yaml:"arguments"`
	Result    yaml.Node `yaml:"result"`
}

// loadHistory reads what was said before a scenario. It is not held against the tools: the past may have been wrong.
func loadHistory(nodes []yaml.Node) (history []task.Message, err error) {
	for i := range nodes {
		var file pastTurnFile
		if err := decode(&nodes[i], &file, "a turn of the history"); err != nil {
			return nil, err
		}
		if len(file.Calls) > 0 {
			file.Assistant = cmp.Or(file.Assistant, new(""))
		}
		var turn []task.Message
		for role, text := range map[string]*string{task.System: file.System, task.User: file.User, task.Assistant: file.Assistant} {
			if text != nil {
				turn = append(turn, task.Message{Role: role, Content: *text})
			}
		}
		if len(turn) != 1 {
			return nil, yamlfile.Errorf(&nodes[i], "a turn of the history has one of user, system, and assistant or calls")
		}
		for j := range file.Calls {
			// Mistral's template takes only ids of nine letters and digits.
			call, result, err := loadPastCall(&file.Calls[j], fmt.Sprintf("past%05d", len(history)+j))
			if err != nil {
				return nil, err
			}
			turn[0].Calls = append(turn[0].Calls, call)
			turn = append(turn, call.Result(result))
		}
		history = append(history, turn...)
	}
	return history, nil
}

func loadPastCall(node *yaml.Node, id string) (call task.Call, result string, err error) {
	var file pastCallFile
	if err := decode(node, &file, "a call"); err != nil {
		return call, "", err
	}
	if file.Tool == "" {
		return call, "", yamlfile.Errorf(node, "the call has no tool")
	}
	arguments := []byte("{}")
	if !absent(&file.Arguments) {
		if yamlfile.Resolve(&file.Arguments).Kind != yaml.MappingNode {
			return call, "", yamlfile.Errorf(&file.Arguments, "arguments is a set of parameters and values")
		}
		arguments, err = toJSON(&file.Arguments)
		if err != nil {
			return call, "", err
		}
	}
	result, err = loadResult(&file.Result, defaultResult)
	return task.Call{ID: id, Name: file.Tool, Arguments: string(arguments)}, result, err
}

func endsWithResult(history []task.Message) bool {
	return len(history) > 0 && history[len(history)-1].Role == task.ToolResult
}
