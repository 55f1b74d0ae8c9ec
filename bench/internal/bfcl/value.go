package bfcl

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// kind is a value's type in Python, where BFCL's checker runs. Unlike JSON, it tells 5 from 5.0.
type kind string

const (
	unknown kind = ""
	null    kind = "null"
	boolean kind = "a boolean"
	integer kind = "an integer"
	float   kind = "a float"
	text    kind = "a string"
	list    kind = "a list"
	dict    kind = "a dictionary"
)

// decode gives nil, a bool, an int64, a float64, a string, a []any or a map[string]any.
func decode(value gjson.Result) any {
	switch {
	case value.Type == gjson.Number:
		if whole, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			return whole
		}
	case value.IsArray():
		items := []any{}
		for _, item := range value.Array() {
			items = append(items, decode(item))
		}
		return items
	case value.IsObject():
		members := map[string]any{}
		for key, member := range value.ForEach {
			members[key.Str] = decode(member)
		}
		return members
	}
	return value.Value()
}

func kindOf(value any) kind {
	switch value.(type) {
	case bool:
		return boolean
	case int64:
		return integer
	case float64:
		return float
	case string:
		return text
	case []any:
		return list
	case map[string]any:
		return dict
	}
	return null
}

// equal is Python's ==, by which 1, 1.0 and true are the same.
func equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	if kindOf(a) == kindOf(b) {
		return a == b
	}
	return numeric(a) == numeric(b)
}

func numeric(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case bool:
		if value {
			return 1.0
		}
		return 0.0
	}
	return value
}

var punctuation = strings.NewReplacer(" ", "", ",", "", ".", "", "/", "", "-", "", "_", "", "*", "", "^", "", "'", `"`)

// looselyEqual is equal, but takes "April 1, 2024" for "april 1 2024". Strings inside lists and dictionaries get no such leave.
func looselyEqual(a, b any) bool {
	loose := func(value any) any {
		if s, ok := value.(string); ok {
			return strings.ToLower(punctuation.Replace(s))
		}
		return value
	}
	return equal(loose(a), loose(b))
}

// elements is what Python iterates over: a list's items or a string's characters. So "", which marks an argument as
// optional, also admits an empty list.
func elements(value any) []any {
	items, _ := value.([]any)
	s, _ := value.(string)
	for _, r := range s {
		items = append(items, string(r))
	}
	return items
}

func show(value any) string {
	var shown strings.Builder
	encoder := json.NewEncoder(&shown)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // an infinity shows as nothing
	return strings.TrimSpace(shown.String())
}
