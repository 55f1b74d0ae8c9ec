package settings

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

var (
	errNegative = errors.New("it cannot be negative")
	errDuration = errors.New("it must be a time with its unit, as in 400ms or 2s")
	errNames    = errors.New("it must be a name or a list of names")
)

// kindErrors say what a plain field needs.
var kindErrors = map[reflect.Kind]error{
	reflect.Bool:    errors.New("it must be true or false"),
	reflect.Int:     errors.New("it must be a whole number"),
	reflect.Float64: errors.New("it must be a number"),
	reflect.String:  errors.New("it must be a single text: put it in quotes"),
	reflect.Slice:   errors.New("it must be a list, as in [a, b]"),
}

// Set gives the setting the value that a text spells.
func (s Setting) Set(text string) error {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if s.value.Kind() == reflect.String {
		node.SetString(text) // or "null" would be no text
	}
	return s.Decode(node)
}

// Decode gives the setting the value of a key in a YAML file. A choice may be in any letter case.
func (s Setting) Decode(node *yaml.Node) error {
	switch {
	case s.isDuration():
		duration, err := ParseDuration(node.Value)
		s.value.SetInt(int64(duration))
		return err
	case s.isNames && node.Kind != yaml.ScalarNode:
		var names []string
		if node.Decode(&names) != nil {
			return errNames
		}
		s.value.SetString(strings.Join(names, ","))
		return nil
	case node.Decode(s.value.Addr().Interface()) != nil:
		return kindErrors[s.value.Kind()]
	}
	if s.Choices != nil {
		s.value.SetString(strings.ToLower(strings.TrimSpace(s.value.String())))
	}
	s.MarkGiven()
	return nil
}

// MarkGiven says that the field holds what a user gave. If that is empty, it turns off a setting that can be turned off.
func (s Setting) MarkGiven() {
	if s.off.IsValid() {
		s.off.SetBool(s.value.IsZero())
	}
}

// ParseDuration reads 400ms, and also "400 MS". A number needs its unit, unless it is 0.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil {
		return 0, errDuration
	}
	return duration, nil
}

// Names splits "stop, look," into stop and look.
func Names(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
