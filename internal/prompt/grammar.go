package prompt

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// beyondGrammars are keywords that no grammar can express, and for which vLLM refuses a whole request.
var beyondGrammars = []string{
	"uniqueItems", "contains", "minContains", "maxContains", "propertyNames", "minProperties", "maxProperties",
	"not", "if", "then", "else", "dependencies", "dependentRequired", "dependentSchemas",
}

// limits are keywords under which a grammar cuts a value short, as 500 to 50 under a maximum of 50. The call's confidence
// would not show it, since each token that was written is still the model's own choice.
var limits = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "pattern", "format", "minItems", "maxItems",
}

// forGrammars returns a schema without its limits and what a grammar would refuse. It admits more, so a call that is made
// under it still has to be checked against the tool's own.
func forGrammars(schema gjson.Result) string {
	if schema.IsArray() {
		return mapJSON(schema, func(_ string, item gjson.Result) string { return forGrammars(item) })
	}
	return mapJSON(schema, func(keyword string, value gjson.Result) string {
		switch keyword {
		case "properties", "patternProperties", "$defs", "definitions": // here a key is a name, and may well be "format"
			return mapJSON(value, func(_ string, named gjson.Result) string { return forGrammars(named) })
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf":
			return forGrammars(value)
		}
		if slices.Contains(beyondGrammars, keyword) || slices.Contains(limits, keyword) {
			return ""
		}
		if keyword == "type" { // or 2.5 would end after the 2
			return strings.ReplaceAll(value.Raw, `"integer"`, `"number"`)
		}
		return value.Raw
	})
}

// mapJSON rewrites each member of an object or a list, in order, and leaves out those that become "".
func mapJSON(container gjson.Result, rewrite func(key string, value gjson.Result) string) string {
	if container.Type != gjson.JSON {
		return container.Raw
	}
	var members []string
	container.ForEach(func(key, value gjson.Result) bool {
		text := rewrite(key.Str, value)
		switch {
		case text == "":
		case container.IsArray():
			members = append(members, text)
		default:
			members = append(members, key.Raw+":"+text)
		}
		return true
	})
	if container.IsArray() {
		return "[" + strings.Join(members, ",") + "]"
	}
	return "{" + strings.Join(members, ",") + "}"
}
