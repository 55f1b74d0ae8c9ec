package flat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// nest gives flat arguments the tool's own shape. It adds no value and drops none: a key that the model made up stays where
// it is, and arguments that are nested already stay as they are.
func (s shape) nest(flat gjson.Result) string {
	shown := s.shown()
	var unknown []string
	for key, value := range flat.ForEach {
		switch {
		case slices.ContainsFunc(shown, func(f *field) bool { return f.name == key.Str }):
		case slices.ContainsFunc(s, func(f *field) bool { return f.key == key.Str }):
			return flat.Raw
		default:
			unknown = append(unknown, key.Raw+":"+value.Raw)
		}
	}
	return braced(append(s.gather(flat.Map()), unknown...))
}

func (s shape) gather(given map[string]gjson.Result) (members []string) {
	for _, f := range s {
		switch value, isGiven := given[f.name]; {
		case f.members != nil:
			members = append(members, chat.Quote(f.key)+":"+braced(f.members.gather(given)))
		case isGiven:
			members = append(members, chat.Quote(f.key)+":"+convert(value, f.inner, shape.nest))
		}
	}
	return members
}

// flatten writes a call of the history as the model would have made it.
func (s shape) flatten(nested gjson.Result) string { return braced(s.spread(nested)) }

func (s shape) spread(nested gjson.Result) (members []string) {
	given := nested.Map()
	for _, f := range s {
		switch value, isGiven := given[f.key]; {
		case f.members != nil:
			members = append(members, f.members.spread(value)...)
		case isGiven:
			members = append(members, chat.Quote(f.name)+":"+convert(value, f.inner, shape.flatten))
		}
	}
	return members
}

// convert applies a shape, if there is one, to an object or to each object of an array.
func convert(value gjson.Result, s shape, apply func(shape, gjson.Result) string) string {
	switch {
	case s != nil && value.IsObject():
		return apply(s, value)
	case s != nil && value.IsArray():
		var items []string
		for _, item := range value.Array() {
			if item.IsObject() {
				item.Raw = apply(s, item)
			}
			items = append(items, item.Raw)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return value.Raw
}
