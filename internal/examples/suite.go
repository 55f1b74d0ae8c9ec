package examples

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// written is a turn of a suite.
type written struct {
	user, tool string // tool is empty if no call is expected
	arguments  *yaml.Node
}

// readSuite takes what a user says first in each scenario, since later steps lean on earlier ones. It reads only those
// keys: the rest is bench's to check.
func readSuite(path string) ([]written, error) {
	text, err := userfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("it is %s or a suite's file: %w", Auto, err)
	}
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var turns []written
	for _, surface := range listAt(root, "surfaces") {
		for _, scenario := range listAt(surface, "scenarios") {
			hasHistory := len(listAt(scenario, "history")) > 0
			if steps := listAt(scenario, "steps"); len(steps) > 0 {
				scenario = steps[0]
			}
			if hasHistory || len(listAt(scenario, "calls")) > 0 { // an example is one call that stands alone
				continue
			}
			turn, err := readTurn(scenario)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			turns = append(turns, turn)
		}
	}
	if len(turns) == 0 {
		return nil, errors.New(path + " has no surfaces with scenarios: toolhoist bench --init writes a suite to start from")
	}
	return turns, nil
}

func listAt(mapping *yaml.Node, key string) []*yaml.Node {
	if _, list := yamlfile.Lookup(mapping, key); list != nil && list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return nil
}

func readTurn(step *yaml.Node) (written, error) {
	_, user := yamlfile.Lookup(step, "user")
	_, tool := yamlfile.Lookup(step, "tool")
	_, arguments := yamlfile.Lookup(step, "arguments")
	if user == nil || tool == nil || strings.TrimSpace(user.Value) == "" {
		return written{}, yamlfile.Errorf(step, "an example needs user, and tool or tool: none")
	}
	turn := written{strings.TrimSpace(user.Value), strings.TrimSpace(tool.Value), arguments}
	if tool.ShortTag() == "!!null" || strings.EqualFold(turn.tool, "none") {
		turn.tool = ""
	}
	return turn, nil
}

// of returns the turn as an example of a tool, if it is a whole and valid call of it.
func (w written) of(t tool) (prompt.Example, bool) {
	if !strings.EqualFold(w.tool, t.name) {
		return prompt.Example{}, false
	}
	arguments := "{}"
	if w.arguments != nil && w.arguments.Kind == yaml.MappingNode {
		arguments = asJSON(w.arguments, t.parameters)
	}
	return prompt.Example{User: w.user, Tool: t.name, Arguments: arguments}, t.accepts(arguments)
}

// asJSON writes a value as the grammar wants it, with the required properties first. It gives "" for one that is not JSON.
func asJSON(value *yaml.Node, n node) string {
	value = yamlfile.Resolve(value)
	if value.Kind == yaml.ScalarNode && n.Get("type").Str == "string" {
		return chat.Quote(value.Value) // an unquoted 007 is meant as it is written
	}
	properties := n.properties()
	if value.Kind != yaml.MappingNode || len(properties) == 0 {
		var decoded any
		if value.Decode(&decoded) != nil {
			return ""
		}
		text, _ := json.Marshal(decoded)
		return string(text)
	}
	members := map[bool][]string{}
	for _, p := range properties {
		key := strings.ReplaceAll(strings.ToLower(p.name), "-", "_")
		if _, inner := yamlfile.Lookup(value, key); inner != nil {
			members[p.required] = append(members[p.required], chat.Quote(p.name)+": "+asJSON(inner, p.node))
		}
	}
	return "{" + strings.Join(append(members[true], members[false]...), ", ") + "}"
}
