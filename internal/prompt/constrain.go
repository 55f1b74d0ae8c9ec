package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// DeclineArgument holds the words of a model that declines to call.
const DeclineArgument = "reply"

// DeclinePlaceholder stands for those words in the prompt.
const DeclinePlaceholder = "your answer"

const declineParameters = `{"type":"object","properties":{"` + DeclineArgument + `":{"type":"string"}}}`

// Constrain asks again under a JSON schema of {"name", "arguments"}, so that the backend's grammar makes the call
// readable. The schema says nothing of the arguments: under an enum, a bound or even a type, the server would choose a value
// for the model, such as 50 for a payment of 500. Unless tool_choice demands a call, the model may name the returned
// pseudo-tool to say that none is needed.
func Constrain(r *chat.Request) (constrained *chat.Request, decline string) {
	r = withAllowedTools(r)
	tools := slices.Clone(r.Tools)
	reminder := `Reply with one JSON object only: {"name": the tool to call, "arguments": its arguments}.`
	switch choice := r.ToolChoice; {
	case choice.Name != "":
		chosen, _ := r.Tool(choice.Name)
		tools = []parsers.Tool{chosen}
		r = withOnly(r, chosen) // for the servers that ignore the schema too
		reminder = "Call the tool " + chosen.Name + " now. " + reminder
	case !choice.Required:
		decline = unusedName(r, "no_tool")
		tools = append(tools, parsers.Tool{Name: decline, Parameters: []byte(declineParameters)})
		reminder += fmt.Sprintf(` If no tool is needed, reply {"name": %q, "arguments": {%q: %s}}.`,
			decline, DeclineArgument, DeclinePlaceholder)
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	constrained = underSchema(Remind(r, reminder), callSchema(`{"type":"object","additionalProperties":true}`, names...))
	constrained.JSONFormat, constrained.Toolset = false, parsers.NewToolset(tools)
	return constrained, decline
}

func withOnly(r *chat.Request, chosen parsers.Tool) *chat.Request {
	for _, tool := range r.Get("tools").Array() {
		if tool.Get("[function.name,name].0").Str == chosen.Name {
			r = r.Set("tools", "["+tool.Raw+"]")
			r.Tools = []parsers.Tool{chosen}
			break
		}
	}
	return r
}

// underSchema returns a request whose reply must fit a schema. That takes the place of tool_choice.
func underSchema(r *chat.Request, schema string) *chat.Request {
	r = r.Delete("tool_choice", "grammar").
		Set("response_format", `{"type":"json_schema","json_schema":{"name":"tool_call","schema":`+schema+`}}`)
	r.ToolChoice = chat.ToolChoice{}
	return r
}

// callSchema admits a call of one of the named tools, with arguments that fit a schema.
func callSchema(arguments string, names ...string) string {
	return `{"type":"object","properties":{"name":` + oneOf(names) + `,"arguments":` + arguments +
		`},"required":["name","arguments"],"additionalProperties":false}`
}

// oneOf is the schema of a choice among names.
func oneOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = chat.Quote(name)
	}
	return `{"type":"string","enum":[` + strings.Join(quoted, ",") + `]}`
}
