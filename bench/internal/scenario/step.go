package scenario

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// CallFile is an expected call as it is written. It is exported only so that it can be inlined.
type CallFile struct {
	Tool      yaml.Node   `yaml:"tool"`
	Arguments yaml.Node   `yaml:"arguments"`
	Accept    yaml.Node   `yaml:"accept"`
	Contains  yaml.Node   `yaml:"contains"`
	Aliases   []yaml.Node `yaml:"aliases"`
	Tolerance float64     `yaml:"tolerance"`
	Result    yaml.Node   `yaml:"result"`
}

func (f CallFile) hasDetails() bool {
	return len(f.Arguments.Content)+len(f.Accept.Content)+len(f.Contains.Content)+len(f.Aliases) > 0
}

// describesCall reports whether any of a call's keys is written.
func (f CallFile) describesCall() bool {
	hasOptions := f.Tolerance != 0 || !f.Result.IsZero()
	return !f.Tool.IsZero() || f.hasDetails() || hasOptions
}

// StepFile is one turn as it is written. It is exported only so that it can be inlined.
type StepFile struct {
	User        string `yaml:"user"`
	CallFile    `yaml:",inline"`
	Calls       []yaml.Node `yaml:"calls"`
	InOrder     bool        `yaml:"in_order"`
	Says        yaml.Node   `yaml:"says"`
	NeverSays   yaml.Node   `yaml:"never_says"`
	MayBeSilent bool        `yaml:"may_be_silent"`
}

// step is one reply to be graded.
type step struct {
	user    string // empty if the model goes on from the last result
	calls   []expected
	inOrder bool
	speech  speech
}

// expected is a call that a reply must hold.
type expected struct {
	tool      *tool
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

func (s *surface) loadStep(node *yaml.Node, file StepFile, followsCall bool) (step, error) {
	st := step{user: strings.TrimSpace(file.User), inOrder: file.InOrder}
	switch {
	case st.user == "" && !followsCall && s.wholeTurns:
		return st, yamlfile.Errorf(node, "user is missing: under whole_turns, a step lists all the calls of its turn")
	case st.user == "" && !followsCall:
		return st, yamlfile.Errorf(node, "user is missing: only a step that follows a call can do without it")
	case len(file.Calls) > 0 && file.describesCall():
		return st, yamlfile.Errorf(node, "with calls, each tool and its arguments belong in that list")
	}
	for _, key := range []string{"calls", "in_order", "says", "never_says", "may_be_silent"} {
		written, _ := yamlfile.Lookup(node, key)
		if written != nil && s.scoring != strict {
			return st, yamlfile.Errorf(written, "%s needs scoring: strict", key)
		}
	}
	var err error
	st.speech, err = loadSpeech(file)
	if err != nil {
		return st, err
	}
	if len(file.Calls) == 0 {
		st.calls, err = s.loadCall(node, file.CallFile)
		return st, err
	}
	for i := range file.Calls {
		var written CallFile
		if err := decode(&file.Calls[i], &written, "a call"); err != nil {
			return st, err
		}
		call, err := s.loadCall(&file.Calls[i], written)
		if err != nil {
			return st, err
		}
		if len(call) == 0 {
			return st, yamlfile.Errorf(&file.Calls[i], "none cannot be one of several calls")
		}
		st.calls = append(st.calls, call...)
	}
	return st, nil
}

// loadCall returns one call, or none for "tool: none".
func (s *surface) loadCall(node *yaml.Node, file CallFile) ([]expected, error) {
	switch {
	case file.Tool.IsZero():
		return nil, yamlfile.Errorf(node, "tool is missing: name the expected tool, or write tool: none")
	case !(file.Tolerance >= 0):
		return nil, yamlfile.KeyErrorf(node, "tolerance", "tolerance cannot be negative")
	}
	found, err := s.find(&file.Tool)
	if err != nil {
		if !absent(&file.Tool) && !strings.EqualFold(strings.TrimSpace(file.Tool.Value), "none") {
			return nil, err
		}
		if file.hasDetails() {
			return nil, yamlfile.Errorf(node, "no call is expected here, so there can be no arguments or aliases")
		}
		return nil, nil
	}
	e := expected{tool: found, tolerance: file.Tolerance}
	for i := range file.Aliases {
		alias, err := s.find(&file.Aliases[i])
		if err != nil {
			return nil, err
		}
		e.aliases = append(e.aliases, alias.Name)
	}
	e.result, err = loadResult(&file.Result, found.result)
	if err == nil {
		err = e.loadArguments(file)
	}
	return []expected{e}, err
}

func (e *expected) loadArguments(file CallFile) error {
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
			if err := e.loadArgument(part.key, pair[0], yamlfile.Resolve(pair[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expected) loadArgument(part string, key, value *yaml.Node) error {
	name, property, err := e.tool.parameter(key)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(e.arguments, func(a argument) bool { return a.name == name })
	switch {
	case at < 0:
		at, e.arguments = len(e.arguments), append(e.arguments, argument{name: name})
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
	a := &e.arguments[at]
	for _, item := range items {
		item = yamlfile.Resolve(item)
		if part == "contains" {
			if item.Kind != yaml.ScalarNode || fold(item.Value) == "" {
				return yamlfile.Errorf(item, "contains lists words that %s must hold", name)
			}
			a.words = append(a.words, fold(item.Value))
			continue
		}
		want, err := e.tool.expectedValue(property, item)
		if err != nil {
			return yamlfile.Errorf(item, "the value of %s does not fit %s: %w", name, e.tool.Name, err)
		}
		a.values = append(a.values, want)
	}
	return nil
}

// expectedValue reads a value and checks it against its parameter alone, as a scenario need not grade them all.
func (t *tool) expectedValue(property gjson.Result, node *yaml.Node) (gjson.Result, error) {
	node, err := t.typed(node, property)
	if err != nil {
		return gjson.Result{}, err
	}
	text, err := toJSON(node)
	if err != nil {
		return gjson.Result{}, err
	}
	alone := []byte(property.Raw)
	for _, key := range []string{"$defs", "definitions"} {
		shared := gjson.GetBytes(t.Parameters, key)
		if shared.Exists() && property.IsObject() {
			alone, _ = sjson.SetBytes(alone, key, json.RawMessage(shared.Raw)) // a plain key of an object can be set
		}
	}
	if err := schema.Check(alone, string(text)); err != nil {
		return gjson.Result{}, err
	}
	return gjson.ParseBytes(text), nil
}

func (st step) String() string {
	calls := make([]string, len(st.calls))
	for i, e := range st.calls {
		calls[i] = e.String()
	}
	joint := " and "
	if st.inOrder {
		joint = " then "
	}
	return cmp.Or(strings.Join(calls, joint), "no call") + st.speech.String()
}

func (e expected) String() string {
	parts := make([]string, len(e.arguments))
	for i, a := range e.arguments {
		parts[i] = a.name + ": " + a.String()
	}
	return e.tool.Name + "(" + strings.Join(parts, ", ") + ")"
}

func (a argument) String() string {
	if len(a.values) > 0 {
		return a.values[0].Raw
	}
	return "…" + strings.Join(a.words, "…") + "…"
}
