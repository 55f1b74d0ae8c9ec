package tuning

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

// field is a key of a mapping, with any comment above it.
type field struct {
	key     string
	value   any
	comment string
}

// mapping is a part of a file for serve --config. It keeps the order and the comments that a Go map would lose.
type mapping []field

func (m mapping) with(key string, value any) mapping { return append(m, field{key: key, value: value}) }

// MarshalYAML writes the fields in their order.
func (m mapping) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range m {
		key, value := &yaml.Node{HeadComment: f.comment}, &yaml.Node{}
		key.SetString(f.key)
		if err := value.Encode(f.value); err != nil {
			return nil, err
		}
		node.Content = append(node.Content, key, value)
	}
	return node, nil
}

// modelEntry is a model's entry: its address, its name on the backend unless that is empty, and the settings that differ from
// serve's defaults.
func modelEntry(url, name string, s proxy.Backend) mapping {
	entry := mapping{}.with("backend", cmp.Or(url, unknownURL))
	if name != "" {
		entry = entry.with("model", name)
	}
	for _, setting := range settings.OfBench(&s) {
		value := setting.Value()
		if path, isPath := setting.Path(); isPath {
			value, _ = filepath.Abs(path) // a config reads a relative path from its own folder
		}
		if !setting.IsDefault() {
			entry = entry.with(setting.Key, value)
		}
	}
	return entry
}

// configText returns the file that holds these models.
func configText(models mapping) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(map[string]mapping{"models": models}), encoder.Close()); err != nil {
		return "", fmt.Errorf("cannot write the config: %w", err)
	}
	return text.String(), nil
}
