package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// DeclineArgument holds the words of a model that declines to call.
const DeclineArgument = "reply"

const declineParameters = `{"type":"object","properties":{"` + DeclineArgument + `":{"type":"string"}},` +
	`"required":["` + DeclineArgument + `"],"additionalProperties":false}`

// localReference finds the start of a reference into the schema that it stands in.
var localReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)`)

// Constrain asks again under a JSON schema of {"name", "arguments"}, so that the backend's grammar makes the call
// valid. Unless tool_choice demands a call, the model may name the returned pseudo-tool to say that none is needed.
func Constrain(r *chat.Request) (constrained *chat.Request, decline string) {
	tools := slices.Clone(r.Tools)
	reminder := `Reply with one JSON object only: {"name": the tool to call, "arguments": its arguments}.`
	switch choice := r.ToolChoice; {
	case choice.Name != "":
		chosen, _ := r.Tool(choice.Name)
		tools = []parsers.Tool{chosen}
		r = withOnly(r, chosen) // for the servers that ignore the schema too
		reminder = "Call the tool " + chosen.Name + " now. " + reminder
	case !choice.Required:
		decline = "no_tool"
		for _, taken := r.Tool(decline); taken; _, taken = r.Tool(decline) {
			decline += "_"
		}
		tools = append(tools, parsers.Tool{Name: decline, Parameters: []byte(declineParameters)})
		reminder += fmt.Sprintf(` If no tool is needed, reply {"name": %q, "arguments": {%q: your answer}}.`,
			decline, DeclineArgument)
	}
	constrained = Force(Remind(r, reminder), tools)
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

func callSchema(tools []parsers.Tool) string {
	var options, definitions []string
	for i, tool := range tools {
		arguments := forGrammars(gjson.ParseBytes(tool.Parameters))
		if arguments == "" {
			arguments = `{"type":"object","properties":{},"additionalProperties":false}`
		}
		// References count from the root, which is now the whole schema's.
		if localReference.MatchString(arguments) {
			home := fmt.Sprintf("tool%d", i)
			definitions = append(definitions, `"`+home+`":`+localReference.ReplaceAllString(arguments, "${1}/$$defs/"+home))
			arguments = `{"$ref":"#/$defs/` + home + `"}`
		}
		options = append(options, `{"type":"object","properties":{"name":{"type":"string","enum":[`+chat.Quote(tool.Name)+
			`]},"arguments":`+arguments+`},"required":["name","arguments"],"additionalProperties":false}`)
	}
	schema := options[0]
	if len(options) > 1 {
		schema = `{"type":"object","anyOf":[` + strings.Join(options, ",") + `]}` // OpenAI wants a type at the root
	}
	if len(definitions) > 0 {
		schema = strings.TrimSuffix(schema, "}") + `,"$defs":{` + strings.Join(definitions, ",") + `}}`
	}
	return schema
}
