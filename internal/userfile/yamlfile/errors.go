package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Errorf returns an error that begins with the node's line.
func Errorf(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

// KeyErrorf is Errorf at the line of a mapping's key, or at the mapping's own if it has no such key.
func KeyErrorf(mapping *yaml.Node, name, format string, args ...any) error {
	key, _ := Lookup(mapping, name)
	if key == nil {
		key = mapping
	}
	return Errorf(key, format, args...)
}

var keyShape = regexp.MustCompile(`^[\pL_ -]+$`)

// unknownKey names the key only if it is shaped like one and has a value. Otherwise it may be a value that slipped into
// its place, as in {api_key:sk-1} or {api_key, sk-1}, and so be secret.
func unknownKey(key, value *yaml.Node, known []string) error {
	which := strconv.Quote(key.Value)
	const longest = 24
	if !keyShape.MatchString(key.Value) || utf8.RuneCountInString(key.Value) > longest || value.ShortTag() == "!!null" {
		which = fmt.Sprintf("at column %d (write a key, a colon, a space and its value)", key.Column)
	}
	return Errorf(key, "unknown key %s; the keys here are %s", which, strings.Join(known, ", "))
}

// pastingHint names what copying from a web page or a chat leaves in a file, since the eye does not see it as an error.
func pastingHint(text []byte) string {
	for _, sign := range [][2]string{
		{"\n```", "remove the ``` lines"}, {"\n\t", "indent with spaces, not tabs"}, {"\u00a0", "replace the non-breaking spaces"},
	} {
		if strings.Contains("\n"+string(text), sign[0]) {
			return " (" + sign[1] + ")"
		}
	}
	return ""
}

// reworded puts the library's errors in the form of Errorf.
func reworded(err error) error {
	if list, ok := errors.AsType[*yaml.LoadErrors](err); ok && len(list.Errors) > 0 {
		err = list.Errors[0]
	}
	if one, ok := errors.AsType[*yaml.LoadError](err); ok && one.Mark.Line > 0 {
		return fmt.Errorf("line %d: %s", one.Mark.Line, inPlainWords(one.Message))
	}
	return err
}

var wrongType = regexp.MustCompile("^cannot construct !!(\\w+)(?: `(.*)`)? into (.*)$")

// inPlainWords turns "cannot construct !!str `many` into int" into `expected a whole number, found "many"`.
func inPlainWords(message string) string {
	if strings.HasPrefix(message, "unknown anchor") { // which repeats the value, perhaps a password such as *x7Gq
		return "no anchor above has this alias's name; put a text that begins with * in quotes"
	}
	parts := wrongType.FindStringSubmatch(message)
	if parts == nil {
		return message
	}
	found := map[string]string{"seq": "a list", "map": "keys and values"}[parts[1]]
	if found == "" {
		found = strconv.Quote(parts[2])
	}
	needed := "keys and values"
	for prefix, words := range map[string]string{
		"int": "a whole number", "float": "a number", "bool": "true or false", "string": "a text", "[]": "a list",
	} {
		if strings.HasPrefix(parts[3], prefix) {
			needed = words
		}
	}
	return "expected " + needed + ", found " + found
}
