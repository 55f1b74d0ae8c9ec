// Package yamlfile decodes the YAML that people write: keys in any spelling, and errors with a line in plain words.
package yamlfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/userfile"
)

// Parse reads YAML, and so JSON too, and returns its top node.
func Parse(text []byte) (*yaml.Node, error) {
	if json.Valid(text) {
		text = jsonString.ReplaceAllFunc(text, respell)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("%w%s", reworded(err), pastingHint(text))
	}
	if len(document.Content) == 0 {
		return nil, errors.New("the file is empty")
	}
	return document.Content[0], refuseLoops(document.Content[0], nil)
}

// refuseLoops finds an alias inside its own anchor, as in &a {<<: *a}, which a walk over the nodes would never leave.
func refuseLoops(node *yaml.Node, around []*yaml.Node) error {
	if slices.Contains(around, node.Alias) {
		return Errorf(node, "an alias cannot stand inside its own anchor")
	}
	if node.Anchor != "" {
		around = append(around, node)
	}
	for _, child := range node.Content {
		if err := refuseLoops(child, around); err != nil {
			return err
		}
	}
	return nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// respell writes a JSON string without the surrogate pairs that YAML does not have, such as "\ud83d\ude00".
func respell(quoted []byte) []byte {
	var text string
	_ = json.Unmarshal(quoted, &text) // it is part of valid JSON
	return []byte(strconv.Quote(text))
}

// Decode fills the value that into points to. A struct's keys are its yaml tags, in any letter case and with - or _;
// any other key is an error. A field of type yaml.Node keeps its lines for later checks.
func Decode(node *yaml.Node, into any) error {
	if err := spellKeys(node, reflect.TypeOf(into)); err != nil {
		return err
	}
	return reworded(node.Decode(into))
}

// spellKeys rewrites each key below node as the type t spells it, and each number as YAML does.
func spellKeys(node *yaml.Node, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	node = Resolve(node)
	isMap := t.Kind() == reflect.Map && node.Kind == yaml.MappingNode
	isList := t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode
	switch {
	case t == reflect.TypeFor[yaml.Node]():
	case node.Kind == yaml.ScalarNode && (t == reflect.TypeFor[int]() || t == reflect.TypeFor[float64]()):
		return spellNumber(node)
	case t.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		return spellFields(node, fieldTypes(t))
	case isMap, isList:
		for i, child := range node.Content {
			if isMap && i%2 == 0 {
				continue // a map's keys are the user's own names
			}
			if err := spellKeys(child, t.Elem()); err != nil {
				return err
			}
		}
	}
	return nil
}

// spellNumber rewrites "512" or 0,5 as YAML spells it. What is no number is left for the library to refuse.
func spellNumber(node *yaml.Node) error {
	number, err := userfile.Number(node.Value)
	switch {
	case err == nil:
		node.Tag, node.Value, node.Style = NumberTag(number), number, 0
	case !errors.Is(err, userfile.ErrNoNumber):
		return Errorf(node, "%w", err)
	}
	return nil
}

// NumberTag is the tag of a number in JSON's spelling.
func NumberTag(number string) string {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return "!!int"
	}
	return "!!float"
}

// fieldTypes maps a struct's keys to the types of their values.
func fieldTypes(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

func spellFields(mapping *yaml.Node, fields map[string]reflect.Type) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		name := keyName(key)
		valueType, known := fields[name]
		var err error
		switch {
		case name == "<<":
			err = spellMerged(Resolve(value), fields)
		case known:
			err = spellKeys(value, valueType)
		default:
			err = unknownKey(key, value, slices.Sorted(maps.Keys(fields)))
		}
		if err != nil {
			return err
		}
		key.Value = name
	}
	return nil
}

// spellMerged handles the value of <<, which is a mapping or a list of them.
func spellMerged(value *yaml.Node, fields map[string]reflect.Type) error {
	merged := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		merged = value.Content
	}
	for _, mapping := range merged {
		if mapping = Resolve(mapping); mapping.Kind != yaml.MappingNode {
			continue // which the library refuses
		}
		if err := spellFields(mapping, fields); err != nil {
			return err
		}
	}
	return nil
}

// Values is Decode for keys that no struct lists. It returns a mapping's values by key, with aliases resolved, and
// without those that are null. It reads no value, so its errors repeat none.
func Values(node *yaml.Node, keys ...string) (map[string]*yaml.Node, error) {
	node = Resolve(node)
	if node.Kind != yaml.MappingNode {
		return nil, Errorf(node, "expected keys and values, such as %s: ...", keys[0])
	}
	fields := map[string]reflect.Type{}
	for _, key := range keys {
		fields[key] = reflect.TypeFor[yaml.Node]()
	}
	if err := spellFields(node, fields); err != nil {
		return nil, err
	}
	var decoded map[string]yaml.Node
	if err := node.Decode(&decoded); err != nil {
		return nil, reworded(err)
	}
	values := map[string]*yaml.Node{}
	for key, value := range decoded {
		if resolved := Resolve(&value); resolved.ShortTag() != "!!null" {
			values[key] = resolved
		}
	}
	return values, nil
}

// Resolve returns the node that an alias such as *shared stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Lookup finds a mapping's key by its name, in any spelling that Decode takes. It returns nils if there is none.
func Lookup(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	mapping = Resolve(mapping)
	if mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if keyName(pair[0]) == name {
			return pair[0], Resolve(pair[1])
		}
	}
	return nil, nil
}

// keyName reads API-Key as api_key.
func keyName(key *yaml.Node) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key.Value)), "-", "_")
}
