package backend

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/prompt"
)

func ollamaMessages(messages gjson.Result) []object {
	list, toolOf := []object{}, map[string]string{} // by the id of its call
	for _, m := range messages.Array() {
		out := ollamaContent(m.Get("content"))
		out.take("role", m.Get("role"))
		out.take("thinking", m.Get("reasoning_content"))
		if id := m.Get("tool_call_id").Str; id != "" {
			out["tool_call_id"], out["tool_name"] = id, cmp.Or(toolOf[id], m.Get("name").Str)
		}
		var calls []object
		for index, call := range m.Get("tool_calls").Array() {
			id, name := call.Get("id").Str, call.Get("function.name").Str
			toolOf[id] = name
			arguments := json.RawMessage(prompt.ObjectFrom(call.Get("function.arguments")))
			calls = append(calls, object{"id": id, "function": object{"index": index, "name": name, "arguments": arguments}})
		}
		if calls != nil {
			out["tool_calls"] = calls
		}
		list = append(list, out)
	}
	return list
}

// ollamaContent begins a message with its text and, apart from that, its images as bare base64.
func ollamaContent(content gjson.Result) object {
	if !content.IsArray() {
		return object{"content": content.Str}
	}
	var texts, images []string
	for _, part := range content.Array() {
		if url := part.Get("image_url.url").Str; url != "" {
			_, data, _ := strings.Cut(url, ";base64,")
			images = append(images, cmp.Or(data, url)) // Ollama refuses an address, where leaving it out would hide the loss
		} else {
			texts = append(texts, part.Get("text").Str)
		}
	}
	return object{"content": strings.Join(texts, "\n"), "images": images}
}
