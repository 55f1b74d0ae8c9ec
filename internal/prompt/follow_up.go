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

// Force asks for the same turn under a schema that allows only a call of these tools. It adds no words and leaves every
// tool in the prompt, so that the probabilities are those of the model's own choice, and the prefix cache hits.
func Force(r *chat.Request, tools []parsers.Tool) *chat.Request {
	forced := underSchema(r, anyCallSchema(tools))
	forced.Tools = tools
	return forced
}

// localReference finds the start of a reference into the schema that it stands in.
var localReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)`)

// anyCallSchema admits a call of any of the tools, with that tool's arguments.
func anyCallSchema(tools []parsers.Tool) string {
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
		options = append(options, callSchema(arguments, tool.Name))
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

// WithoutResults returns a request in which nothing that a tool returned can be read. The model may have repeated a
// result in any later turn, so a conversation that holds one is cut down to its system messages and its last message.
func WithoutResults(r *chat.Request) *chat.Request {
	h := readHistory(r)
	if !slices.ContainsFunc(h, func(m message) bool { return chat.Speaker(gjson.Parse(string(m))) == "tool" }) {
		return r
	}
	last := h[len(h)-1]
	return append(slices.DeleteFunc(h, func(m message) bool { return !m.isSystem() }), last).into(r)
}
