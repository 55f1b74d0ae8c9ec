package backend

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// thoughts holds the thinking of the client's assistant messages, which a chat request does not carry. A message is known
// by its text and the tools that it calls, and equal ones by their order.
type thoughts map[string][]gjson.Result

func thoughtsOf(messages gjson.Result) thoughts {
	all := thoughts{}
	for _, m := range messages.Get(`#(role=="assistant")#`).Array() {
		key := thoughtKey(m)
		all[key] = append(all[key], m.Get("thinking"))
	}
	return all
}

func thoughtKey(m gjson.Result) string {
	key := m.Get("content").Str
	for _, name := range m.Get("tool_calls.#.function.name").Array() {
		key += "\x00" + name.Str
	}
	return key
}

// next returns the thinking of a message, unless the proxy wrote or changed that message.
func (t thoughts) next(m gjson.Result) (thinking gjson.Result) {
	if key := thoughtKey(m); len(t[key]) > 0 {
		thinking, t[key] = t[key][0], t[key][1:]
	}
	return thinking
}

func ollamaMessages(messages gjson.Result, thought thoughts) []object {
	list, toolOf := []object{}, map[string]string{} // by the id of its call
	for _, m := range messages.Array() {
		out := ollamaContent(m.Get("content"))
		out.take("role", m.Get("role"))
		if m.Get("role").Str == "assistant" {
			out.take("thinking", thought.next(m))
		}
		if id := m.Get("tool_call_id").Str; id != "" {
			out["tool_call_id"], out["tool_name"] = id, cmp.Or(toolOf[id], m.Get("name").Str)
		}
		var calls []object
		for index, call := range m.Get("tool_calls").Array() {
			id, name := call.Get("id").Str, call.Get("function.name").Str
			toolOf[id] = name
			arguments := json.RawMessage(cmp.Or(call.Get("function.arguments").String(), "{}"))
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
		if _, data, isImage := strings.Cut(part.Get("image_url.url").Str, ";base64,"); isImage {
			images = append(images, data)
		} else {
			texts = append(texts, part.Get("text").Str)
		}
	}
	return object{"content": strings.Join(texts, "\n"), "images": images}
}
