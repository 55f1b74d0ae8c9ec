package prompt

import "github.com/toolhoist/toolhoist/internal/chat"

// Example is a turn that shows a model what to do: a call of Tool, or a Reply in words, or both with the call's Result
// between them.
type Example struct{ User, Tool, Arguments, Result, Reply string }

func (e Example) messages() history {
	h := history{newMessage("user", e.User)}
	if e.Tool != "" {
		h = append(h, newMessage("assistant", exampleCall(e.Tool, e.Arguments)))
	}
	if e.Result != "" {
		h = append(h, newMessage("user", resultLabel(e.Tool)+"\n"+e.Result))
	}
	if e.Reply != "" {
		h = append(h, newMessage("assistant", e.Reply))
	}
	return h
}

// WithExamples moves the tools out of the request's fields. The instruction, which lists them, joins the system message,
// and the examples stand between that and the conversation.
func WithExamples(r *chat.Request, instruction string, examples []Example) *chat.Request {
	r, _ = Apply(r, ForToolless&^PlainHistory)
	conversation, system := plainHistoryIn(exampleCall, readHistory(r)), newMessage("system", instruction)
	if len(conversation) > 0 && conversation[0].isSystem() {
		system, conversation = join("system", history{conversation[0], system}), conversation[1:]
	}
	h := history{system}
	for _, example := range examples {
		h = append(h, example.messages()...)
	}
	r = WithChoice(withoutTools(append(h, conversation...).into(r)))
	r.Tools = nil // nothing is left to give the backend
	return r
}
