//go:build !slim

package tracing

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxContent is about how much of a conversation, and how much of a reply, a span holds. Spans wait in memory while the
// collector is down.
const maxContent = 16 << 10

// message and part are the conventions' JSON.
type message struct {
	Role   string `json:"role"`
	Parts  []part `json:"parts"`
	Finish string `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

const toolCall = "tool_call"

func encode(key attribute.Key, messages []message) attribute.KeyValue {
	text, _ := json.Marshal(messages) // holds only strings, which it makes valid UTF-8
	return key.String(string(text))
}

// room is how many bytes of content may still be kept.
type room int

// partBytes is about what a part takes beside its text.
const partBytes = 32

func (r *room) fit(text string) string {
	text = text[:min(len(text), max(int(*r), 0))]
	*r -= room(len(text))
	return text
}

// inputMessages holds the latest messages that fit. Of a part that is no text, such as an image, it has only the type.
func inputMessages(history string) attribute.KeyValue {
	var messages []message
	left := room(maxContent)
	for _, m := range slices.Backward(gjson.Parse(history).Array()) {
		if left <= 0 {
			break
		}
		left -= partBytes
		messages = append(messages, message{Role: label(m.Get("role").Str), Parts: partsOf(m, &left)})
	}
	slices.Reverse(messages)
	return encode(semconv.GenAIInputMessagesKey, messages)
}

func partsOf(m gjson.Result, left *room) []part {
	parts := []part{}
	add := func(p part) {
		if *left > 0 || len(parts) == 0 {
			p.Content, p.Arguments, p.Response = left.fit(p.Content), left.fit(p.Arguments), left.fit(p.Response)
			parts, *left = append(parts, p), *left-partBytes
		}
	}
	for _, content := range m.Get("content").Array() { // a text is its own one part
		text := content.Str + content.Get("text").Str
		switch {
		case content.IsObject() && text == "":
			add(part{Type: label(content.Get("type").Str)})
		case m.Get("role").Str == "tool":
			add(part{Type: "tool_call_response", ID: label(m.Get("tool_call_id").Str), Response: text})
		default:
			add(part{Type: "text", Content: text})
		}
	}
	for _, call := range m.Get("tool_calls").Array() {
		name, arguments := call.Get("function.name").Str, call.Get("function.arguments").String()
		add(part{Type: toolCall, ID: label(call.Get("id").Str), Name: label(name), Arguments: arguments})
	}
	return parts
}

// output gathers the beginning of a reply's first choice. A nil one gathers nothing.
type output struct {
	parts []part
	texts [][]byte // of each part: its content, or a call's arguments
	left  room
}

func newOutput() *output { return &output{left: maxContent} }

func (o *output) add(e *chat.Event) {
	if o == nil || e.Choice != 0 || o.left <= 0 {
		return
	}
	switch e.Kind {
	case chat.Text:
		o.extend(part{Type: "text"}, chat.View(e.Text))
	case chat.Thought:
		o.extend(part{Type: "reasoning"}, chat.View(e.Text))
	case chat.Call:
		o.extend(part{Type: toolCall, ID: label(e.Call.ID), Name: label(e.Call.Name)}, e.Call.Arguments)
	case chat.Fragment:
		o.extend(part{Type: toolCall, ID: label(e.Fragment.ID), Name: label(e.Fragment.Name)}, e.Fragment.Arguments)
	}
}

// extend adds text to the last part, unless it is of another type or begins a call.
func (o *output) extend(p part, text string) {
	if len(o.parts) == 0 || p.Name != "" || p.Type != o.parts[len(o.parts)-1].Type {
		o.parts, o.texts = append(o.parts, p), append(o.texts, nil)
		o.left -= partBytes
	}
	last := len(o.texts) - 1
	o.texts[last] = append(o.texts[last], o.left.fit(text)...)
}

func (o *output) messages(finish string) attribute.KeyValue {
	parts := []part{}
	for i, p := range o.parts {
		if p.Type == toolCall {
			p.Arguments = string(o.texts[i])
		} else {
			p.Content = string(o.texts[i])
		}
		parts = append(parts, p)
	}
	return encode(semconv.GenAIOutputMessagesKey, []message{{"assistant", parts, finish}})
}
