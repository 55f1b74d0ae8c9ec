package scenario

import (
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Draft is a surface to which scenarios are being added.
type Draft struct{ surface *surface }

// OpenDraft reads a surface, which need have no scenarios yet, of a suite with this scoring.
func OpenDraft(node *yaml.Node, scoring string) (Draft, error) {
	s, _, err := loadSurface(node)
	if err == nil {
		s.scoring = fold(scoring)
	}
	return Draft{s}, err
}

// Name is the surface's name.
func (d Draft) Name() string { return d.surface.name }

// Persona is the surface's system prompt.
func (d Draft) Persona() string { return d.surface.persona }

// Tools are the surface's tools, as they are offered.
func (d Draft) Tools() []task.Tool { return d.surface.offered() }

// Typed returns a call's arguments with each value as its parameter's type has it. Check names any that does not fit.
func (d Draft) Typed(tool string, arguments *yaml.Node) *yaml.Node {
	found, err := d.surface.find(&yaml.Node{Kind: yaml.ScalarNode, Value: tool})
	if err != nil || arguments == nil {
		return arguments
	}
	typed, _ := found.typed(arguments, gjson.ParseBytes(found.Parameters)) // a value with a mistake stays as it is
	return typed
}

// Check returns the first mistake in a scenario.
func (d Draft) Check(scenario *yaml.Node) error {
	_, err := d.surface.loadScenario(scenario)
	return err
}
