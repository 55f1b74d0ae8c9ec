package settings

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Names are joined by commas.
type Names string

// UnmarshalYAML takes a list too.
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	names := []string{node.Value}
	if node.Kind != yaml.ScalarNode && node.Decode(&names) != nil {
		return errors.New("a name or a list of names is needed here")
	}
	*n = Names(strings.Join(names, ","))
	return nil
}
