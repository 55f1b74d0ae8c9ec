package prompt

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Sample returns a short request that has the fault which the fix removes, and as far as possible no other.
func (f Fix) Sample(model string) *chat.Request {
	const (
		system    = `{"role":"system","content":"Be brief."}`
		user      = `{"role":"user","content":"Hi"}`
		assistant = `{"role":"assistant","content":"Hello."}`
		afterCall = system + `,` + user + `,{"role":"assistant","content":"","tool_calls":[{"id":"abcdefghi","type":"function",` +
			`"function":{"name":"get_time","arguments":"{}"}}]},{"role":"tool","tool_call_id":"abcdefghi","content":"Noon."}`
	)
	messages, more := user, ""
	switch f.Set {
	case EmptyTools:
		more = `,"tools":[]`
	case DeveloperRole:
		messages = `{"role":"developer","content":"Be brief."},` + user
	case NullContent:
		messages = strings.Replace(afterCall, `"content":""`, `"content":null`, 1)
	case BrokenArguments:
		messages = strings.Replace(afterCall, `"{}"`, `""`, 1)
	case ShortIDs:
		messages = strings.ReplaceAll(afterCall, "abcdefghi", "call_0123456789")
	case NoReasoning:
		messages = user + `,{"role":"assistant","content":"Hello.","reasoning_content":"A greeting."},` + user
	case OpeningUser:
		messages = system
	case LateSystem, OneSystem:
		messages = system + `,` + user + `,` + assistant + `,` + system + `,` + user
	case PlainHistory:
		messages = afterCall
	case NoSystem:
		messages = system + `,` + user
	}
	messages = "[" + messages + "]"
	body := `{"model":` + chat.Quote(model) + `,"messages":` + messages + more + `}`
	return &chat.Request{Body: []byte(body), Model: model, Messages: messages}
}
