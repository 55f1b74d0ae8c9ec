package bfcl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// kinds are those of the types that BFCL declares, in any of its languages.
var kinds = map[string]kind{
	"string": text, "String": text, "char": text, "any": text,
	"integer": integer, "byte": integer, "short": integer, "long": integer, "Bigint": integer,
	"float": float, "double": float,
	"boolean": boolean, "Boolean": boolean,
	"array": list, "tuple": list, "Array": list, "ArrayList": list,
	"dict": dict, "HashMap": dict,
}

// answer is one expected call.
type answer struct {
	name     string // as it is offered
	language language
	schema   gjson.Result
	values   map[string]any // for each parameter, those that are right; "" among them makes it optional
}

// fault says why a call is not this one, or gives no cause.
func (a answer) fault(c call) (task.Cause, string) {
	if c.name != a.name {
		return task.WrongTool, "called " + c.name
	}
	for _, name := range a.schema.Get("required").Array() {
		if _, given := c.arguments[name.Str]; !given {
			return task.Misfit, name.Str + " is missing"
		}
	}
	declared := a.schema.Get("properties").Map()
	for _, name := range slices.Sorted(maps.Keys(c.arguments)) {
		right, expected := a.values[name]
		switch {
		case !declared[name].Exists():
			return task.Misfit, fmt.Sprintf("%s has no parameter %q", a.name, name)
		case !expected:
			return task.WrongArgument, name + " is not expected"
		}
		cause, detail := a.language.check(declared[name], c.arguments[name], elements(right))
		if cause != "" {
			return cause, name + " is " + detail
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if _, given := c.arguments[name]; !given && !optional(a.values[name]) {
			return task.WrongArgument, name + " is missing"
		}
	}
	return "", ""
}

func blank(value any) bool { return equal(value, "") }

func optional(right any) bool {
	return kindOf(right) == text || slices.ContainsFunc(elements(right), blank)
}

// check holds one argument against its declaration and its right values.
func (l language) check(declared gjson.Result, given any, right []any) (task.Cause, string) {
	typeName, itemTypeName := declared.Get("type").Str, declared.Get("items.type").Str
	want, itemWant, value := kinds[typeName], kinds[itemTypeName], given
	source, isText := given.(string)
	switch {
	case l.read != nil && !isText:
		return task.Misfit, fmt.Sprintf("%s, not %s source in a string", show(given), l.name)
	case l.read != nil:
		value = l.read(source, typeName, itemTypeName)
	case want == float && kindOf(value) == integer:
		value = numeric(value)
	}
	if !hasKind(value, want, right) {
		return task.Misfit, fmt.Sprintf("%s, not %s", show(given), want)
	}
	if kindOf(value) == list && want == list && !itemsHaveKind(value, itemWant, right) {
		return task.Misfit, fmt.Sprintf("%s, where each item must be %s", show(given), itemWant)
	}
	same := equal
	// Right values of another kind than the declared one stand for variables, whose names must be exact.
	isVariable := kindOfRight(right) != unknown && kindOfRight(right) != want
	switch {
	case isVariable:
	case want == dict:
		same = sameDict
	case want == list && itemWant == dict:
		same = sameItems(sameDict)
	case want == list:
		same = sameItems(looselyEqual)
	case want == text:
		same = looselyEqual
	}
	if slices.ContainsFunc(right, func(r any) bool { return same(value, r) }) {
		return "", ""
	}
	return task.WrongArgument, fmt.Sprintf("%s, not one of %s", show(given), show(right))
}

func kindOfRight(right []any) kind {
	for _, value := range right {
		if !blank(value) {
			return kindOf(value)
		}
	}
	return unknown
}

func hasKind(value any, want kind, right []any) bool {
	return kindOf(value) == want || kindOf(value) == kindOfRight(right)
}

func itemsHaveKind(value any, want kind, right []any) bool {
	return slices.ContainsFunc(right, func(r any) bool {
		wrong := func(item any) bool { return !hasKind(item, want, elements(r)) }
		return kindOf(r) != list || !slices.ContainsFunc(elements(value), wrong)
	})
}

func sameItems(same func(item, right any) bool) func(value, right any) bool {
	return func(value, right any) bool {
		return (kindOf(right) == list || kindOf(right) == text) && slices.EqualFunc(elements(value), elements(right), same)
	}
}

// sameDict compares with a dictionary that lists the right values of each key, as in {"unit": ["cm", ""]}.
func sameDict(value, right any) bool {
	members, isDict := value.(map[string]any)
	rightMembers, rightIsDict := right.(map[string]any)
	for key, member := range members {
		if !slices.ContainsFunc(elements(rightMembers[key]), func(r any) bool { return looselyEqual(member, r) }) {
			return false
		}
	}
	for key, values := range rightMembers {
		if _, given := members[key]; !given && !optional(values) {
			return false
		}
	}
	return isDict && rightIsDict
}
