package ros

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// jsonSchema is the part of JSON Schema that messages need.
type jsonSchema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Minimum     *big.Int          `json:"minimum,omitempty"`
	Maximum     *big.Int          `json:"maximum,omitempty"`
	MaxLength   int               `json:"maxLength,omitempty"`
	Items       *jsonSchema       `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	MaxItems    int               `json:"maxItems,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`

	Properties           json.RawMessage `json:"properties,omitempty"` // in the message's order
	Required             []string        `json:"required,omitempty"`
	AdditionalProperties *bool           `json:"additionalProperties,omitempty"`
}

const (
	headerType   = "std_msgs/Header"
	timeType     = "builtin_interfaces/Time"
	durationType = "builtin_interfaces/Duration"

	maxFields = 20_000 // of one tool, with its types written out
)

// What no speaker supplies, and what a comment says may be left out.
var (
	unspokenTypes = []string{headerType, timeType, "unique_identifier_msgs/UUID"}
	unspokenName  = regexp.MustCompile(`(^|_)(stamp|timestamp|frame_id|nanosec|covariance|timeout|time_allowance|behavior_tree)$`)
	saysOptional  = regexp.MustCompile(`(?i)(^|[(\[]|[.,;:] |\bis )optional\b|\bnot (necessary|required|needed)\b|` +
		`\bif (not (set|given|specified|provided)|unset|(left )?(empty|blank))\b|\b(leave( it)?|(may|can) be( left)?) (empty|blank)\b`)
)

// expansion writes out one goal with all the messages in it.
type expansion struct {
	*Reader
	open   []string // the files that are being written out, outermost first
	fields int
}

// object returns a message's schema. path is the dotted name of the field that holds it, after the tool's.
func (e *expansion) object(m *message, path string) (*jsonSchema, error) {
	e.open = append(e.open, m.path)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	s := &jsonSchema{Type: "object", Description: m.comment, AdditionalProperties: new(false)}
	choices := m.choices()
	var properties []string
	for _, field := range m.members {
		if field.isConstant {
			continue
		}
		if e.fields++; e.fields > maxFields {
			return nil, fmt.Errorf("%s has more than %d fields once its types are written out", e.open[0], maxFields)
		}
		property, err := e.field(m, field, choices[field], path+"."+field.name)
		if err != nil {
			return nil, err
		}
		properties = append(properties, string(marshal(field.name))+":"+string(marshal(property)))
		needsNothing := property.Type == "object" && len(property.Required) == 0
		if !e.madeOptional(path+"."+field.name) && !needsNothing && !m.canDoWithout(field) {
			s.Required = append(s.Required, field.name)
		}
	}
	s.Properties = json.RawMessage("{" + strings.Join(properties, ",") + "}")
	return s, nil
}

func (m *message) canDoWithout(field *member) bool {
	isUnspoken := slices.Contains(unspokenTypes, field.base) || unspokenName.MatchString(field.name)
	return field.isOptional || isUnspoken || saysOptional.MatchString(field.comment) || m.isSwitched(field)
}

// isSwitched reports whether a switch such as "bool use_start" names the field, by its own name or in its comment.
func (m *message) isSwitched(field *member) bool {
	return slices.ContainsFunc(m.fieldsOf("bool"), func(other *member) bool {
		subject, isSwitch := strings.CutPrefix(other.name, "use_")
		isCited := strings.Contains(field.name, "_") && strings.Contains(other.comment, field.name)
		return isSwitch && other != field && (subject == field.name || isCited)
	})
}

// stated leaves out the bounds of 64 bits. llama-server refuses int64's, and under uint64's its grammar cuts 12 to 1.
func stated(bound *big.Int) *big.Int {
	if bound == nil || bound.BitLen() > 32 {
		return nil
	}
	return bound
}

func (e *expansion) field(m *message, field *member, constants []*member, path string) (*jsonSchema, error) {
	p := field.primitive()
	s := &jsonSchema{Type: p.kind, Minimum: stated(p.min), Maximum: stated(p.max), MaxLength: field.maxLength}
	if !field.isPrimitive() {
		nested, err := e.find(field.base, m.path)
		if err == nil && slices.Contains(e.open, nested.path) {
			err = fmt.Errorf("%s contains itself", field.base)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", m.path, field.line, err)
		}
		s, err = e.object(nested, path)
		if err != nil {
			return nil, err
		}
	}
	if len(constants) > 0 && isClosed(field, constants) {
		s = &jsonSchema{Type: p.kind}
		for _, c := range constants {
			if !slices.ContainsFunc(s.Enum, func(known json.RawMessage) bool { return string(known) == c.value }) {
				s.Enum = append(s.Enum, json.RawMessage(c.value))
			}
		}
	}
	if field.isArray {
		s = &jsonSchema{Type: "array", Items: s, MinItems: field.minItems, MaxItems: field.maxItems}
	}
	s.Description = cmp.Or(field.comment, s.Description)
	if len(constants) > 0 {
		s.Description = strings.TrimPrefix(strings.TrimRight(s.Description, ".:")+": "+legend(constants), ": ")
	}
	s.Default = json.RawMessage(field.value)
	return s, nil
}
