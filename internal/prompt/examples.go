package prompt

import "github.com/toolhoist/toolhoist/internal/chat"

// Example is a turn that shows a model what to do: a call of Tool, or else a Reply in words.
type Example struct{ User, Tool, Arguments, Reply string }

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
		reply := example.Reply
		if example.Tool != "" {
			reply = exampleCall(example.Tool, example.Arguments)
		}
		h = append(h, newMessage("user", example.User), newMessage("assistant", reply))
	}
	r = WithChoice(withoutTools(append(h, conversation...).into(r)))
	r.Tools = nil // nothing is left to give the backend
	return r
}
