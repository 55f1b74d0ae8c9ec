package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// openCall is a turn in which the first tool that needs a value is asked for without any. A model that has no answer of its
// own before it is far less sure of its first call. This one cannot be run, so "Again" repeats nothing.
func openCall(r *chat.Request, tools []parsers.Tool) history {
	for _, tool := range tools {
		var nulls []string
		for _, name := range gjson.GetBytes(tool.Parameters, "required").Array() {
			nulls = append(nulls, name.Raw+": null")
		}
		if len(nulls) == 0 {
			continue
		}
		described := r.Get(`tools.#(function.name==` + chat.Quote(tool.Name) + `).function.description`).Str
		asked, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(described), folded(tool.Name)), "\n")
		call := `[{"name": ` + chat.Quote(tool.Name) + `, "arguments": {` + strings.Join(nulls, ", ") + `}}]`
		return history{newMessage("user", asked), newMessage("assistant", call)}
	}
	return nil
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
