package scenario

import (
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// FunctionFile is a function as OpenAI's API declares it. It is exported only so that it can be inlined.
type FunctionFile struct {
	Name        string    `yaml:"name"`
	Description string    `yaml:"description"`
	Parameters  yaml.Node `yaml:"parameters"`
	Strict      bool      `yaml:"strict"` // accepted so that declarations can be pasted; not sent
}

// toolFile is a tool as it is written: inline, or under function as in OpenAI's requests.
type toolFile struct {
	FunctionFile `yaml:",inline"`
	Type         string        `yaml:"type"`
	Function     *FunctionFile `yaml:"function"`
	Query        bool          `yaml:"query"`
	Result       yaml.Node     `yaml:"result"`
}

// tool is what the model is offered, with what grading needs to know of it.
type tool struct {
	task.Tool
	query  bool   // it looks something up, and changes nothing
	result string // what it answers in a chain
}

const defaultResult = `{"ok":true}`

func loadTool(node *yaml.Node) (tool, error) {
	var file toolFile
	if err := decode(node, &file, "a tool"); err != nil {
		return tool{}, err
	}
	function := file.FunctionFile
	if file.Function != nil {
		function = *file.Function
	}
	t := tool{query: file.Query, Tool: task.Tool{
		Name: strings.TrimSpace(function.Name), Description: strings.TrimSpace(function.Description),
		Parameters: json.RawMessage(`{"type":"object","properties":{}}`),
	}}
	if t.Name == "" {
		return tool{}, yamlfile.Errorf(node, "the tool has no name")
	}
	var err error
	t.result, err = loadResult(&file.Result, defaultResult)
	if err != nil || absent(&function.Parameters) {
		return t, err
	}
	t.Parameters, err = toJSON(&function.Parameters)
	if err != nil {
		return tool{}, err
	}
	if gjson.GetBytes(t.Parameters, "type").String() != "object" {
		return tool{}, yamlfile.Errorf(&function.Parameters,
			"the parameters of %s must be a JSON schema with type: object and properties, in lower case", t.Name)
	}
	if err := json.Unmarshal(t.Parameters, new(jsonschema.Schema)); err != nil {
		return tool{}, yamlfile.Errorf(&function.Parameters, "the parameters of %s are no JSON schema: %w", t.Name, err)
	}
	return t, nil
}

// loadResult reads a scripted result: text as it stands, anything else as JSON.
func loadResult(node *yaml.Node, otherwise string) (string, error) {
	if absent(node) {
		return otherwise, nil
	}
	if yamlfile.Resolve(node).Kind == yaml.ScalarNode {
		return yamlfile.Resolve(node).Value, nil
	}
	text, err := toJSON(node)
	return string(text), err
}

// parameter returns the declared name and the schema of the parameter that key names.
func (t *tool) parameter(key *yaml.Node) (string, gjson.Result, error) {
	var names []string
	var schemas []gjson.Result
	for name, schema := range gjson.GetBytes(t.Parameters, "properties").ForEach {
		names, schemas = append(names, name.String()), append(schemas, schema)
	}
	i := index(names, key.Value)
	if i >= 0 {
		return names[i], schemas[i], nil
	}
	if len(names) == 0 {
		return "", gjson.Result{}, yamlfile.Errorf(key, "%s takes no arguments, but %q is expected", t.Name, key.Value)
	}
	return "", gjson.Result{}, yamlfile.Errorf(key, "%s has no parameter %q; it has %s", t.Name, key.Value,
		strings.Join(names, ", "))
}
