package scenario

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

func absent(node *yaml.Node) bool { return node.IsZero() || node.ShortTag() == "!!null" }

// decode fills a struct from a mapping, which is called what in an error.
func decode(node *yaml.Node, into any, what string) error {
	if yamlfile.Resolve(node).Kind != yaml.MappingNode {
		return yamlfile.Errorf(node, "%s is a set of keys and values, not %s", what, describe(yamlfile.Resolve(node)))
	}
	return yamlfile.Decode(node, into)
}

// toJSON converts a value and keeps the order of its keys, which models see and positional arguments rely on.
func toJSON(node *yaml.Node) ([]byte, error) {
	// The library's own decoding refuses anchors that expand without bound.
	if err := yamlfile.Decode(node, new(any)); err != nil {
		return nil, err
	}
	return appendJSON(nil, node)
}

func appendJSON(b []byte, node *yaml.Node) ([]byte, error) {
	node = yamlfile.Resolve(node)
	if node.Kind == yaml.ScalarNode {
		return appendScalar(b, node)
	}
	brackets, isMapping := "[]", node.Kind == yaml.MappingNode
	if isMapping {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, child := range node.Content {
		isKey := isMapping && i%2 == 0
		beginsEntry := isKey || !isMapping
		if i > 0 && beginsEntry {
			b = append(b, ',')
		}
		if isKey {
			if child.ShortTag() == "!!merge" {
				return nil, yamlfile.Errorf(child, "<< cannot be used inside parameters, arguments or results")
			}
			b = append(appendString(b, child.Value), ':')
			continue
		}
		var err error
		b, err = appendJSON(b, child)
		if err != nil {
			return nil, err
		}
	}
	return append(b, brackets[1]), nil
}

// zeroPadded is a time or a code such as 0730, which nobody means as the octal number that YAML sees.
var zeroPadded = regexp.MustCompile(`^[-+]?0\d+$`)

func appendScalar(b []byte, node *yaml.Node) ([]byte, error) {
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, node.ShortTag()) {
		return appendString(b, node.Value), nil // dates too stay as they were written
	}
	if zeroPadded.MatchString(node.Value) {
		number, err := userfile.Number(node.Value)
		return append(b, number...), err
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, yamlfile.Errorf(node, "%w", err)
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, yamlfile.Errorf(node, "%s is not a JSON value", node.Value)
	}
	return append(b, text...), nil
}

func appendString(b []byte, text string) []byte {
	buffer := bytes.NewBuffer(b)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false) // models and people read R&B
	_ = encoder.Encode(text)     // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// keepZeros makes text of each zero-padded number, which JSON could not spell and its parameter may want as it is.
func keepZeros(node *yaml.Node) {
	if zeroPadded.MatchString(node.Value) {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepZeros(child)
	}
}

// AsJSON rewrites a suite's YAML as indented JSON, which has no comments.
func AsJSON(text []byte) ([]byte, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	keepZeros(root)
	compact, err := toJSON(root)
	return []byte(gjson.GetBytes(compact, `@pretty:{"width":120}`).Raw), err
}
