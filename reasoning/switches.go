package reasoning

import (
	"strings"

	"github.com/tidwall/gjson"
)

// templateArguments is the field whose members llama-server, vLLM and SGLang hand to the chat template.
const templateArguments = "chat_template_kwargs"

// IsSwitchField reports whether a field of a chat request can switch reasoning on or off, on any server.
func IsSwitchField(field string) bool {
	switch field {
	case templateArguments, "reasoning_effort", "reasoning", "think", "thinking", "enable_thinking":
		return true
	}
	return false
}

// Fields are the members of a request for which [IsSwitchField] holds, as JSON, each with a comma in front.
type Fields string

func (f Fields) object() gjson.Result {
	return gjson.Parse("{" + strings.TrimPrefix(string(f), ",") + "}")
}

// HasSwitch reports whether any of the fields is a switch. Among the template's arguments, {"enable_thinking": true} is one
// and {"date": "today"} is not.
func (f Fields) HasSwitch() bool {
	for field, value := range f.object().Map() {
		if field != templateArguments || !value.IsObject() {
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

// offValues are the paths of the switches, with the JSON that turns each off.
var offValues = map[string]string{
	templateArguments + ".enable_thinking": "false", templateArguments + ".thinking": "false",
	"enable_thinking": "false", "think": "false", "thinking.type": `"disabled"`,
	"reasoning_effort": `"none"`, "reasoning.effort": `"none"`, "reasoning.enabled": "false",
}

// Off reports whether the fields switch reasoning off.
func (f Fields) Off() bool {
	if f == "" {
		return false
	}
	fields := f.object()
	for path, off := range offValues {
		if fields.Get(path).Raw == off {
			return true
		}
	}
	return false
}

// Switch is one server's way to switch reasoning.
type Switch struct {
	Field   string
	Members []string // of the field, that take the value; if none, the field itself does
	Value   string   // JSON
}

// Effort asks for a level of reasoning, such as "low" or "none".
func Effort(level string) Switch {
	return Switch{Field: "reasoning_effort", Value: string(gjson.AppendJSONString(nil, level))}
}

// OffInTemplate sets variables of the chat template to false.
func OffInTemplate(variables ...string) Switch {
	return Switch{Field: templateArguments, Members: variables, Value: "false"}
}

// Paths lists the places in a request that take the value, with dots between their keys.
func (s Switch) Paths() []string {
	if len(s.Members) == 0 {
		return []string{s.Field}
	}
	paths := make([]string, len(s.Members))
	for i, member := range s.Members {
		paths[i] = s.Field + "." + member
	}
	return paths
}
