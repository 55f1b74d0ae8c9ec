package prompt

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// withNulls lets each argument of a schema be null. A grammar would otherwise make the model guess a value that it lacks.
func withNulls(parameters string) string {
	return mapJSON(gjson.Parse(parameters), func(keyword string, value gjson.Result) string {
		if keyword != "properties" {
			return value.Raw
		}
		return mapJSON(value, func(_ string, property gjson.Result) string {
			return `{"anyOf":[` + property.Raw + `,{"type":"null"}]}`
		})
	})
}

// OpenValue returns the first required argument to which a follow-up's call gives no value, or "".
func OpenValue(tool parsers.Tool, arguments string) string {
	given := gjson.Parse(arguments).Map()
	for _, name := range gjson.GetBytes(tool.Parameters, "required").Array() {
		if given[name.Str].Type == gjson.Null {
			return name.Str
		}
	}
	return ""
}

// WithoutOptionalNulls leaves out the optional arguments that a follow-up has marked as not given.
func WithoutOptionalNulls(tool parsers.Tool, arguments string) string {
	required := gjson.GetBytes(tool.Parameters, "required").Array()
	return mapJSON(gjson.Parse(arguments), func(key string, value gjson.Result) string {
		if value.Type == gjson.Null && !slices.ContainsFunc(required, func(name gjson.Result) bool { return name.Str == key }) {
			return ""
		}
		return value.Raw
	})
}

// AskBack tells the model that a follow-up could not make the call, or it would say that the thing is done. openValue names
// the argument that was missing, if that was the cause.
func AskBack(r *chat.Request, openValue string) *chat.Request {
	if openValue == "" {
		return Remind(r, "(It is not clear what to do. Reply with a short question.)")
	}
	return Remind(r, fmt.Sprintf("(The request does not give the %s. Reply with a short question.)", folded(openValue)))
}
