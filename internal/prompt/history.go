package prompt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// message is a JSON object as it was written, so that fields the proxy does not know survive an edit.
type message string

type history []message

func readHistory(r *chat.Request) history { return messagesOf(gjson.Parse(r.Messages)) }

func messagesOf(list gjson.Result) (h history) {
	for _, entry := range list.Array() {
		h = append(h, message(entry.Raw))
	}
	return h
}

func (h history) clone() history           { return slices.Clone(h) }
func (h history) equal(other history) bool { return slices.Equal(h, other) }

// into returns the request with this history, and without some of its fields.
func (h history) into(r *chat.Request, without ...string) *chat.Request {
	return r.WithMessages(h.entries(), without...)
}

func (h history) json() string { return "[" + strings.Join(h.entries(), ",") + "]" }

func (h history) entries() []string {
	entries := make([]string, len(h))
	for i, m := range h {
		entries[i] = string(m)
	}
	return entries
}

func newMessage(role, text string) message {
	return message(`{"role":"` + role + `","content":` + chat.Quote(text) + `}`)
}

func (m message) get(path string) gjson.Result { return gjson.Get(string(m), path) }
func (m message) role() string                 { return m.get("role").Str }
func (m message) isSystem() bool               { return m.role() == "system" || m.role() == "developer" }
func (m message) isResult() bool               { return m.role() == "tool" || m.role() == "function" }
func (m message) isUsers() bool                { return chat.Speaker(gjson.Parse(string(m))) == "user" }

func (m message) set(path, value string) message {
	edited, err := sjson.SetRaw(string(m), path, value)
	if err != nil { // not an object: the backend will say so
		return m
	}
	return message(edited)
}

func (m message) without(path string) message {
	edited, err := sjson.Delete(string(m), path)
	if err != nil {
		return m
	}
	return message(edited)
}

func (m message) editCalls(edit func(call message) message) message {
	calls := messagesOf(m.get("tool_calls"))
	edited := calls.clone()
	for i, call := range edited {
		edited[i] = edit(call)
	}
	if edited.equal(calls) {
		return m
	}
	return m.set("tool_calls", edited.json())
}

// parts returns the message's text, and its other parts, such as images, as JSON.
func (m message) parts() (text string, others history) {
	content := m.get("content")
	if !content.IsArray() {
		return content.String(), nil
	}
	var texts []string
	for _, part := range content.Array() {
		if part.Get("type").Str == "text" {
			texts = append(texts, part.Get("text").Str)
		} else {
			others = append(others, message(part.Raw))
		}
	}
	return strings.Join(texts, "\n"), others
}

// withText returns the message with another text, and with other parts after it.
func (m message) withText(text string, others history) message {
	if len(others) == 0 {
		return m.set("content", chat.Quote(text))
	}
	return m.set("content", append(history{message(`{"type":"text","text":` + chat.Quote(text) + `}`)}, others...).json())
}

// join makes one message of several. It keeps the further fields of the first.
func join(role string, messages history) message {
	joined := messages[0]
	if joined.role() != role {
		joined = joined.set("role", `"`+role+`"`)
	}
	if len(messages) == 1 {
		return joined
	}
	var texts []string
	var others history
	for _, m := range messages {
		text, more := m.parts()
		others = append(others, more...)
		if text != "" {
			texts = append(texts, text)
		}
	}
	return joined.withText(strings.Join(texts, "\n\n"), others)
}

var openingTurn = newMessage("user", "(The conversation begins.)")

// plainHistory writes calls as the assistant's text and results as the user's, and makes the two roles take turns.
func plainHistory(h history) history {
	h = joinSystem(h)
	if len(h) > 0 && h[len(h)-1].isResult() {
		h = append(h, afterResult)
	}
	return plainHistoryIn(hermesCall, h)
}

// callWriter writes a call in some dialect.
type callWriter func(name, arguments string) string

func plainHistoryIn(callText callWriter, h history) history {
	h = joinSystem(h)
	toolOf := map[string]string{} // by the id of its call
	for i, m := range h {
		h[i] = plainMessage(m, toolOf, callText)
	}
	var turns history
	for len(h) > 0 {
		role, run := h[0].role(), 1
		for run < len(h) && h[run].role() == role {
			run++
		}
		// A voice agent often speaks first, and strict templates want the user to.
		if role == "assistant" && (len(turns) == 0 || turns[len(turns)-1].isSystem()) {
			turns = append(turns, openingTurn)
		}
		if run == 1 {
			turns = append(turns, h[0])
		} else {
			turns = append(turns, join(map[bool]string{true: "assistant", false: "user"}[role == "assistant"], h[:run]))
		}
		h = h[run:]
	}
	return turns
}

// afterResult keeps a small model from making the same call for ever. It follows only the newest result: left in the
// history, it makes the model answer the user's later commands in words too. Examples show what to do instead.
var afterResult = newMessage("user", "Do not repeat this call. If you need nothing more, answer in plain words.")

const resultOpener = "Result of "

func resultLabel(tool string) string { return resultOpener + tool + ":" }

func plainMessage(m message, toolOf map[string]string, callText callWriter) message {
	text, others := m.parts()
	switch calls := m.get("tool_calls").Array(); {
	case m.isResult():
		// In words, not in tags: a small model would open its own answer with the tag, and that is dropped as invented.
		tool := cmp.Or(toolOf[m.get("tool_call_id").Str], m.get("name").Str, "the tool")
		return newMessage("user", "").withText(resultLabel(tool)+"\n"+text, others)
	case len(calls) > 0:
		lines := []string{text}
		for _, call := range calls {
			toolOf[call.Get("id").Str] = call.Get("function.name").Str
			lines = append(lines, callText(call.Get("function.name").Str, ObjectFrom(call.Get("function.arguments"))))
		}
		return newMessage("assistant", "").withText(strings.TrimPrefix(strings.Join(lines, "\n"), "\n"), others)
	}
	return m
}
