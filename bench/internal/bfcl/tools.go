package bfcl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// offeredName has no dots, which OpenAI's API refuses.
func offeredName(name string) string { return strings.ReplaceAll(name, ".", "_") }

// offer declares a function as BFCL does to an OpenAI-compatible server. The added sentences are part of its prompt.
func (l language) offer(function gjson.Result) task.Tool {
	parameters := set(function.Get("parameters").Raw, "type", "object")
	if l.read != nil {
		parameters = eachProperty(parameters, l.asSource)
	}
	syntax := l.name
	if l.name == java.name {
		syntax = "Java 8 SDK"
	}
	return task.Tool{
		Name:        offeredName(function.Get("name").Str),
		Description: fmt.Sprintf("%s Note that the provided function is in %s syntax.", function.Get("description"), syntax),
		Parameters:  []byte(gjson.Get(eachProperty(parameters, asJSONSchema), "@ugly").Raw),
	}
}

// asSource makes a parameter a string, and moves what its type said into its description.
func (l language) asSource(property string) string {
	typeName := gjson.Get(property, "type").Str
	if typeName == "any" {
		property = describe(property, "This parameter can be of any type of %s object in string representation.", l.name)
	} else {
		property = describe(property, "This is %s %s type parameter in string representation.", l.name, typeName)
	}
	members := gjson.Get(property, "properties")
	switch {
	case kinds[typeName] == list:
		property = describe(property, "The list elements are of type %s; they are not in string representation.",
			gjson.Get(property, "items.type"))
		property, _ = sjson.Delete(property, "items")
	case typeName == "dict" && members.Exists():
		property = describe(property,
			"The dictionary entries have the following schema; they are not in string representation. %s", members.Raw)
		property, _ = sjson.Delete(property, "properties")
	}
	return set(property, "type", "string")
}

func asJSONSchema(property string) string {
	if gjson.Get(property, "type").Str == "float" {
		property = describe(set(property, "format", "float"), "This is a float type value.")
	}
	return retype(property)
}

// retype gives a schema, and those within it, JSON Schema's names for their types.
func retype(schema string) string {
	typeName := gjson.Get(schema, "type").Str
	names := map[kind]string{integer: "integer", float: "number", boolean: "boolean", list: "array", dict: "object"}
	schema = set(schema, "type", cmp.Or(names[kinds[typeName]], "string"))
	items := gjson.Get(schema, "items")
	if items.IsObject() {
		schema, _ = sjson.SetRaw(schema, "items", retype(items.Raw))
	}
	return eachProperty(schema, asJSONSchema)
}

func eachProperty(schema string, change func(string) string) string {
	for name, property := range gjson.Get(schema, "properties").Map() {
		if property.IsObject() {
			schema, _ = sjson.SetRaw(schema, "properties."+gjson.Escape(name), change(property.Raw))
		}
	}
	return schema
}

func describe(property, format string, args ...any) string {
	return set(property, "description", gjson.Get(property, "description").Str+" "+fmt.Sprintf(format, args...))
}

// set keeps the order of the keys, which the model sees.
func set(object, key, value string) string {
	object, _ = sjson.Set(object, key, value) // a plain key of an object can be set
	return object
}
