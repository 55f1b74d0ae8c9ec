package prompt

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Force asks for the same turn under a schema that allows only a call of these tools. It adds no words and leaves every
// tool in the prompt, so that the probabilities are those of the model's own choice, and the prefix cache hits.
func Force(r *chat.Request, tools []parsers.Tool) *chat.Request {
	forced := r.Delete("tool_choice", "grammar").
		Set("response_format", `{"type":"json_schema","json_schema":{"name":"tool_call","schema":`+callSchema(tools)+`}}`)
	forced.Constrained = true
	return forced
}

// WithoutResults returns a request in which nothing that a tool returned can be read. The model may have repeated a
// result in any later turn, so a conversation that holds one is cut down to its system messages and its last message.
func WithoutResults(r *chat.Request) *chat.Request {
	h := readHistory(r)
	if !slices.ContainsFunc(h, func(m message) bool { return chat.IsResultRole(m.role()) }) {
		return r
	}
	last := h[len(h)-1]
	return append(slices.DeleteFunc(h, func(m message) bool { return !m.isSystem() }), last).into(r)
}
