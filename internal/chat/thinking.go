package chat

import (
	"strings"

	"github.com/tidwall/gjson"
)

// TemplateArguments is the field whose members llama-server, vLLM and SGLang hand to the chat template.
const TemplateArguments = "chat_template_kwargs"

// Thinking is a client's wish, in no backend's words: none if empty, one of the constants, or a level such as "low".
type Thinking string

// The wishes that are not levels.
const (
	ThinkingOff Thinking = "off"
	ThinkingOn  Thinking = "on" // as the model does by default, even where the proxy is set to switch it off
)

// BearsOnThinking reports whether a field of a request can switch reasoning on or off, on any server.
func BearsOnThinking(field string) bool {
	switch field {
	case TemplateArguments, "reasoning_effort", "reasoning", "think", "thinking", "enable_thinking":
		return true
	}
	return false
}

// thinkingObject returns ThinkingFields as one JSON object.
func (r *Request) thinkingObject() gjson.Result {
	return gjson.Parse("{" + strings.TrimPrefix(r.ThinkingFields, ",") + "}")
}

// SwitchesThinking reports whether the request has a switch of its own. Among the template's arguments,
// {"enable_thinking": true} is one and {"date": "today"} is not.
func (r *Request) SwitchesThinking() bool {
	for field, value := range r.thinkingObject().Map() {
		if field != TemplateArguments || !value.IsObject() {
			return true
		}
		for name := range value.Map() {
			if strings.Contains(name, "think") || strings.Contains(name, "reasoning") {
				return true
			}
		}
	}
	return false
}

// ThinkingSwitch is a server's way to switch reasoning.
type ThinkingSwitch struct {
	Field   string
	Members []string // of the field, that take the value; if none, the field itself does
	Value   string   // JSON
}

// Apply returns a copy of a request that has no switch of its own, with this one.
func (s ThinkingSwitch) Apply(r *Request) *Request {
	if len(s.Members) == 0 {
		r = r.Set(s.Field, s.Value)
	}
	for _, member := range s.Members {
		r = r.Set(s.Field+"."+member, s.Value)
	}
	r.ThinkingFields = `,"` + s.Field + `":` + r.Get(s.Field).Raw
	return r
}
