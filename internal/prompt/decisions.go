package prompt

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// questionMarks are those of all scripts.
const questionMarks = "?？؟¿\u037e՞፧"

// opensWithQuestion tells "Which room?" from "I cannot. Anything else?"
func opensWithQuestion(text string) bool {
	return strings.ContainsAny(sentence.FindString(text), questionMarks)
}

// decisions rewrites a conversation as a follow-up sees it: the user's words, each followed by what was called for them.
//
// Nothing that a tool returned can be read in it. The model may repeat a result in any later turn, so from the first result
// on its words are left out, and so are the arguments of a call with text that neither the user nor the agent wrote. No turn
// depends on later ones, so each prompt extends the last.
func decisions(r *chat.Request, h history, none string) (turns history) {
	c := &conversation{request: r, none: none}
	c.trust(r.Get("tools").Raw)
	for _, m := range h {
		text, others := m.parts()
		switch chat.Speaker(gjson.Parse(string(m))) {
		case "system", "developer":
			c.trust(text)
		case "tool":
			c.hasResult = true
		case "assistant":
			c.takeReply(text, m.get("tool_calls.#.function").Array())
		case "user":
			c.trust(text)
			if len(turns) > 0 {
				turns = append(turns, c.decision())
			}
			turns = append(turns, newMessage("user", "").withText(c.inContext(text), others))
			c.said, c.calls, c.askedBack, c.question = text, nil, false, ""
		}
	}
	return turns
}

// conversation is what decisions knows at some point of a history.
type conversation struct {
	request   *chat.Request
	none      string          // the name for no call
	trusted   strings.Builder // what the user and the agent wrote, as folded
	hasResult bool

	said string // by the user, last

	// What the assistant has done since.
	calls     []string
	askedBack bool   // it answered with a question
	question  string // its words, if they asked something and may be shown
}

// inContext puts before the user's words what they may answer, since "The bedroom." or "Yes, please." mean nothing alone.
func (c *conversation) inContext(text string) string {
	if c.question != "" {
		text = "(The assistant asked: " + c.question + ") " + text
	}
	if c.askedBack && len(c.calls) == 0 && c.said != "" {
		text = c.said + " " + text
	}
	return text
}

// folded makes "Living room" of living_room and the reverse.
func folded(text string) string { return strings.ToLower(strings.ReplaceAll(text, "_", " ")) }

func (c *conversation) trust(text string) { c.trusted.WriteString(folded(text) + "\n") }

func (c *conversation) takeReply(text string, calls []gjson.Result) {
	c.askedBack, c.question = opensWithQuestion(text), ""
	if !c.hasResult && strings.ContainsAny(text, questionMarks) {
		c.question = text
	}
	for _, call := range calls {
		name, arguments := call.Get("name").Str, gjson.Parse(ObjectFrom(call.Get("arguments")))
		if _, offered := c.request.Tool(name); !offered {
			continue
		}
		if c.hasResult && !c.isTrusted(arguments) {
			arguments = gjson.Parse("{}")
		}
		c.calls = append(c.calls, `{"name": `+chat.Quote(name)+`, "arguments": `+spaced(arguments)+`}`)
	}
}

// spaced writes JSON as models do, with a space after each colon and comma. They are less sure of calls in another form.
func spaced(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var members []string
	for key, inner := range value.ForEach {
		if value.IsArray() {
			members = append(members, spaced(inner))
		} else {
			members = append(members, key.Raw+": "+spaced(inner))
		}
	}
	if value.IsArray() {
		return "[" + strings.Join(members, ", ") + "]"
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// isTrusted reports whether every text within a value, keys included, was written by the user or the agent.
func (c *conversation) isTrusted(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return strings.Contains(c.trusted.String(), folded(value.Str))
	}
	for key, inner := range value.ForEach {
		if !c.isTrusted(key) || !c.isTrusted(inner) {
			return false
		}
	}
	return true
}

// decision is what a follow-up would have answered, to judge by what the assistant did.
func (c *conversation) decision() message {
	if len(c.calls) == 0 {
		return newMessage("assistant", `[{"name": "`+c.none+`"}]`)
	}
	return newMessage("assistant", "["+strings.Join(c.calls, ", ")+"]")
}
