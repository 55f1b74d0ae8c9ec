package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// StepFile is one turn as it is written. It is exported only so that it can be inlined.
type StepFile struct {
	User      string      `yaml:"user"`
	Tool      yaml.Node   `yaml:"tool"`
	Arguments yaml.Node   `yaml:"arguments"`
	Accept    yaml.Node   `yaml:"accept"`
	Contains  yaml.Node   `yaml:"contains"`
	Aliases   []yaml.Node `yaml:"aliases"`
	Tolerance float64     `yaml:"tolerance"`
	Result    yaml.Node   `yaml:"result"`
}

// step is one reply to be graded.
type step struct {
	user      string // empty if the model goes on from the last result
	tool      *tool  // nil if no call is expected
	arguments []argument
	aliases   []string
	tolerance float64
	result    string
}

// argument is right if it equals one of values, or if there are words and it holds them all.
type argument struct {
	name   string
	values []gjson.Result
	words  []string
}

func (s *surface) loadStep(node *yaml.Node, file StepFile, previous *step) (step, error) {
	st := step{user: strings.TrimSpace(file.User), tolerance: file.Tolerance}
	followsCall := previous != nil && previous.tool != nil
	switch {
	case st.user == "" && !followsCall:
		return st, yamlfile.Errorf(node, "user is missing: only a step that follows a call can do without it")
	case file.Tool.IsZero():
		return st, yamlfile.Errorf(node, "tool is missing: name the expected tool, or write tool: none")
	case !(st.tolerance >= 0):
		return st, yamlfile.KeyErrorf(node, "tolerance", "tolerance cannot be negative")
	}
	var err error
	st.tool, err = s.find(&file.Tool)
	if err != nil {
		if !absent(&file.Tool) && !strings.EqualFold(strings.TrimSpace(file.Tool.Value), "none") {
			return st, err
		}
		if len(file.Arguments.Content)+len(file.Accept.Content)+len(file.Contains.Content)+len(file.Aliases) > 0 {
			return st, yamlfile.Errorf(node, "no call is expected here, so there can be no arguments or aliases")
		}
		return st, nil
	}
	for i := range file.Aliases {
		alias, err := s.find(&file.Aliases[i])
		if err != nil {
			return st, err
		}
		st.aliases = append(st.aliases, alias.Name)
	}
	st.result, err = loadResult(&file.Result, st.tool.result)
	if err != nil {
		return st, err
	}
	return st, st.loadArguments(file)
}

func (st *step) loadArguments(file StepFile) error {
	for _, part := range []struct {
		key  string
		node *yaml.Node
	}{{"arguments", &file.Arguments}, {"accept", &file.Accept}, {"contains", &file.Contains}} {
		if absent(part.node) {
			continue
		}
		if yamlfile.Resolve(part.node).Kind != yaml.MappingNode {
			return yamlfile.Errorf(part.node, "%s is a set of parameters and values, not %s", part.key,
				describe(yamlfile.Resolve(part.node)))
		}
		for pair := range slices.Chunk(yamlfile.Resolve(part.node).Content, 2) {
			if err := st.loadArgument(part.key, pair[0], yamlfile.Resolve(pair[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *step) loadArgument(part string, key, value *yaml.Node) error {
	name, property, err := st.tool.parameter(key)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(st.arguments, func(a argument) bool { return a.name == name })
	switch {
	case at < 0:
		at, st.arguments = len(st.arguments), append(st.arguments, argument{name: name})
	case part == "arguments":
		return yamlfile.Errorf(key, "the argument %s is given twice", name)
	}
	items := []*yaml.Node{value}
	if part != "arguments" && value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	if len(items) == 0 {
		return yamlfile.Errorf(key, "%s lists nothing for %s", part, name)
	}
	a := &st.arguments[at]
	for _, item := range items {
		item = yamlfile.Resolve(item)
		if part == "contains" {
			if item.Kind != yaml.ScalarNode || fold(item.Value) == "" {
				return yamlfile.Errorf(item, "contains lists words that %s must hold", name)
			}
			a.words = append(a.words, fold(item.Value))
			continue
		}
		want, err := st.tool.expectedValue(property, item)
		if err != nil {
			return yamlfile.Errorf(item, "the value of %s does not fit %s: %w", name, st.tool.Name, err)
		}
		a.values = append(a.values, want)
	}
	return nil
}

// expectedValue reads a value and checks it against its parameter alone, as a scenario need not grade them all.
func (t *tool) expectedValue(property gjson.Result, node *yaml.Node) (gjson.Result, error) {
	text, err := toJSON(node)
	if err != nil {
		return gjson.Result{}, err
	}
	if node.Kind == yaml.ScalarNode && !absent(node) && property.Get("type").String() == "string" {
		text = appendString(nil, node.Value) // an unquoted 007 is meant as it is written
	}
	for _, choice := range property.Get("enum").Array() {
		if choice.Type == gjson.String && fold(choice.Str) == fold(node.Value) {
			text = []byte(choice.Raw)
		}
	}
	alone := []byte(property.Raw)
	for _, key := range []string{"$defs", "definitions"} {
		shared := gjson.GetBytes(t.Parameters, key)
		if shared.Exists() && property.IsObject() {
			alone, _ = sjson.SetBytes(alone, key, json.RawMessage(shared.Raw)) // a plain key of an object can be set
		}
	}
	if err := schema.Check(alone, string(text)); err != nil {
		return gjson.Result{}, fmt.Errorf("%s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return gjson.ParseBytes(text), nil
}

func (st step) String() string {
	if st.tool == nil {
		return "no call"
	}
	parts := make([]string, len(st.arguments))
	for i, a := range st.arguments {
		parts[i] = a.name + ": " + a.String()
	}
	return st.tool.Name + "(" + strings.Join(parts, ", ") + ")"
}

func (a argument) String() string {
	if len(a.values) > 0 {
		return a.values[0].Raw
	}
	return "…" + strings.Join(a.words, "…") + "…"
}
