package chat

// switchesOff are the paths of the thinking switches, with the JSON that turns each off.
var switchesOff = map[string]string{
	TemplateArguments + ".enable_thinking": "false", TemplateArguments + ".thinking": "false",
	"enable_thinking": "false", "think": "false", "thinking.type": `"disabled"`,
	"reasoning_effort": `"none"`, "reasoning.effort": `"none"`, "reasoning.enabled": "false",
}

// ThinkingIsOff reports whether the request, as the backend gets it, switches reasoning off.
func (r *Request) ThinkingIsOff() bool {
	if r.ThinkingFields == "" {
		return false
	}
	fields := r.thinkingObject()
	for path, off := range switchesOff {
		if fields.Get(path).Raw == off {
			return true
		}
	}
	return false
}
