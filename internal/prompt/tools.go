package prompt

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// instruction asks for the syntax that most open models have seen. It depends on the tools alone, so that the
// backend's prefix cache hits from turn to turn.
func instruction(r *chat.Request) string {
	var b strings.Builder
	b.WriteString("You can call these tools:\n<tools>\n")
	for _, tool := range r.Get("tools").Array() {
		if function := tool.Get("function"); function.IsObject() {
			tool = function
		}
		b.WriteString(gjson.Get(tool.Get("{name,description,parameters}").Raw, "@ugly").Raw + "\n")
	}
	// Small models repeat what they are shown, so the example must not read as a call, and no other marker is named.
	b.WriteString("</tools>\n\nTo call a tool, reply in exactly this form:\n" +
		"<tool_call>\n" + `{"name": <the tool's name>, "arguments": <a JSON object>}` + "\n</tool_call>\n" +
		"If no tool is needed, answer in plain words.")
	return b.String()
}

// WithTools moves the tools from the request's fields into its first system message.
func WithTools(r *chat.Request) *chat.Request {
	h := readHistory(r)
	listing := newMessage("system", instruction(r))
	if len(h) > 0 && h[0].isSystem() {
		h[0] = join("system", history{h[0], listing})
	} else {
		h = append(history{listing}, h...)
	}
	return WithChoice(h.into(r, toolFields...))
}

// WithChoice says the request's tool_choice in words, for a backend that is not given the field.
func WithChoice(r *chat.Request) *chat.Request {
	switch choice := r.ToolChoice; {
	case choice.None:
		return Remind(r, inPlainWords)
	case choice.Name != "":
		return Remind(r, "Call the tool "+choice.Name+" now.")
	case choice.Required:
		return Remind(r, "Call one of the tools now."+onlyAllowed(choice))
	case choice.Allowed != nil:
		return Remind(r, strings.TrimSpace(onlyAllowed(choice)))
	}
	return r
}

// withAllowedTools returns the request as if only its allowed tools were offered, and says so at its end. The list in
// the body stays whole, so that the backend's prefix cache still hits.
func withAllowedTools(r *chat.Request) *chat.Request {
	choice := r.ToolChoice
	if choice.Allowed == nil {
		return r
	}
	r = Remind(r, strings.TrimSpace(onlyAllowed(choice)))
	r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), func(t parsers.Tool) bool { return !choice.Allows(t.Name) })
	r.ToolChoice.Allowed = nil
	return r
}

// onlyAllowed is the sentence, with a space in front, that names the allowed tools. It is empty if all are.
func onlyAllowed(choice chat.ToolChoice) string {
	if choice.Allowed == nil {
		return ""
	}
	return " Only these tools may be called: " + strings.Join(choice.Allowed, ", ") + "."
}

const inPlainWords = "Answer in plain words, without calling a tool."

// WithoutTools takes the tools out of a request altogether, and asks for prose.
func WithoutTools(r *chat.Request) *chat.Request {
	r = withoutTools(Remind(r, inPlainWords))
	r.Tools = nil // the Toolset stays, so that a call is still recognised and removed
	return r
}

// Remind adds a line at the very end of the conversation, where it leaves the cached prefix alone.
func Remind(r *chat.Request, line string) *chat.Request {
	h, reminder := readHistory(r), newMessage("user", line)
	if last := len(h) - 1; last >= 0 && h[last].role() == "user" {
		h[last] = join("user", history{h[last], reminder})
	} else {
		h = append(h, reminder)
	}
	return h.into(r)
}
