// Package serveconfig writes the files for serve --config that tune and bench --quorum propose.
package serveconfig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

// unknownURL stands in for the address that published results lack.
const unknownURL = "http://127.0.0.1:8080/v1"

// Field is a key of a mapping, with any comment above it.
type Field struct {
	Key     string
	Value   any
	Comment string
}

// Mapping keeps the order and the comments that a Go map would lose.
type Mapping []Field

// With returns the mapping with one more key.
func (m Mapping) With(key string, value any) Mapping { return append(m, Field{Key: key, Value: value}) }

// MarshalYAML writes the fields in their order.
func (m Mapping) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, field := range m {
		key, value := &yaml.Node{HeadComment: field.Comment}, &yaml.Node{}
		key.SetString(field.Key)
		if err := value.Encode(field.Value); err != nil {
			return nil, err
		}
		node.Content = append(node.Content, key, value)
	}
	return node, nil
}

// Model is a model's entry: its address, its name on the backend unless that is empty, and the settings that differ from
// serve's defaults.
func Model(url, name string, s proxy.Backend) Mapping {
	entry := Mapping{}.With("backend", cmp.Or(url, unknownURL))
	if name != "" {
		entry = entry.With("model", name)
	}
	for _, setting := range settings.OfBench(&s) {
		value := setting.Value()
		if path, isPath := setting.Path(); isPath {
			value, _ = filepath.Abs(path) // a config reads a relative path from its own folder
		}
		if !setting.IsDefault() {
			entry = entry.With(setting.Key, value)
		}
	}
	return entry
}

// Text returns the file that holds these models.
func Text(models Mapping) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(map[string]Mapping{"models": models}), encoder.Close()); err != nil {
		return "", fmt.Errorf("cannot write the config: %w", err)
	}
	return text.String(), nil
}
