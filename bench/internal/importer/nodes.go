package importer

import (
	"errors"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// A suite is built as YAML nodes, which keep the order of keys and can hold comments.

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// plain is a scalar whose type is read from its spelling, such as true or 5.
func plain(value string) *yaml.Node {
	node, err := yamlfile.Parse([]byte(value))
	if err != nil || node.Kind != yaml.ScalarNode || node.Value != value {
		return text(value)
	}
	return node
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// mapping is a mapping node that is being built. Its methods change it in place, and return it for chaining.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

// set adds a key, unless the value is nil or an empty list or mapping.
func (m mapping) set(key string, value *yaml.Node) mapping {
	if value != nil && (value.Kind == yaml.ScalarNode || len(value.Content) > 0) {
		m.Content = append(m.Content, text(key), value)
	}
	return m
}

// setText adds a key, unless the value is empty.
func (m mapping) setText(key, value string) mapping {
	if value == "" {
		return m
	}
	return m.set(key, text(value))
}

// list returns the sequence under a key, which it adds if need be.
func (m mapping) list(key string) *yaml.Node {
	_, found := yamlfile.Lookup(m.Node, key)
	if found == nil {
		found = sequence()
		m.Content = append(m.Content, text(key), found)
	}
	return found
}

// parse reads JSON or YAML into a node in the style of the rest of the suite.
func parse(source string) (*yaml.Node, error) {
	node, err := yamlfile.Parse([]byte(source))
	if err != nil {
		return nil, withoutLine(err)
	}
	restyle(node)
	return node, nil
}

// restyle drops JSON's quotes and brackets, but keeps short collections of scalars on one line.
func restyle(node *yaml.Node) {
	const shortLine = 70
	node.Style = 0
	width := 0
	for _, child := range node.Content {
		restyle(child)
		width += len(child.Value) + len(", ")
	}
	nested := slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return child.Kind != yaml.ScalarNode })
	if node.Kind != yaml.ScalarNode && !nested && width < shortLine {
		node.Style = yaml.FlowStyle
	}
}

var linePrefix = regexp.MustCompile(`^line \d+: `)

// withoutLine takes from an error a line number that is none of the user's file.
func withoutLine(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(linePrefix.ReplaceAllString(err.Error(), ""))
}
