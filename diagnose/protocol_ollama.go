package diagnose

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// writeOllama keeps Ollama's own fields too, so that the operator's request can be given as its client sends it.
func writeOllama(request gjson.Result) object {
	options := object{}
	for name, value := range request.Get("options").Map() {
		options[name] = json.RawMessage(value.Raw)
	}
	if request.Get("options.num_predict").Int() <= 0 || request.Get("max_tokens").Int() == 1 {
		options["num_predict"] = request.Get("max_tokens").Int()
	}
	out := object{"options": copyFields(options, request, "temperature", "top_p", "seed")}
	copyFields(out, request, "model", "stream", "tools", "keep_alive", "think", "format")
	if request.Get("reasoning_effort").Str == "none" {
		out["think"] = false
	}
	var messages []object
	for _, m := range request.Get("messages").Array() {
		message := copyFields(object{"content": textOf(m)}, m, "role", "images", "thinking", "tool_name", "tool_call_id")
		var images []string
		for _, url := range imagesOf(m) {
			_, data, _ := strings.Cut(url, ",")
			images = append(images, data)
			message["images"] = images
		}
		var calls []object
		for _, c := range m.Get("tool_calls").Array() {
			function := object{"name": c.Get("function.name").Str, "arguments": argumentsOf(c)}
			calls = append(calls, copyFields(object{"function": function}, c, "id"))
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	out["messages"] = messages
	return out
}

func readOllamaBody(r *reply, body gjson.Result) bool {
	r.addOllamaLine(body)
	return body.Get("message").IsObject()
}

func (r *reply) addOllamaLine(line gjson.Result) {
	r.content += line.Get("message.content").Str
	r.reasoning += line.Get("message.thinking").Str
	for _, c := range line.Get("message.tool_calls").Array() {
		id := cmp.Or(c.Get("id").Str, "none") // this protocol's clients need no id
		r.calls = append(r.calls, call{id: id, name: c.Get("function.name").Str, arguments: c.Get("function.arguments").Raw})
	}
	if line.Get("done").Bool() {
		r.finish, r.proxyNote = cmp.Or(line.Get("done_reason").Str, "stop"), line.Get("toolhoist")
		r.setUsage(line.Get("prompt_eval_count").Int(), line.Get("eval_count").Int())
	}
}

func readOllamaStream(r *reply) {
	var s shape
	end := 0
	for text := range strings.Lines(string(r.Body)) {
		end += len(text)
		line := gjson.Parse(text)
		switch {
		case !gjson.Valid(text):
			s.flaw(true, "a line that is not JSON (ollama for Python throws)")
		case line.Get("error").Type != gjson.Null:
			r.failure = line.Get("error").String()
			return
		case r.finish != "":
			s.flaw(true, "a line after the one that is done (ollama for Node never reads it)")
		default:
			s.flaw(line.Get("message.role").Str == "", "a line without a message and its role (ollama for Python throws)")
			for i, c := range line.Get("message.tool_calls").Array() {
				s.flaw(c.Get("function.index").Int() != int64(len(r.calls)+i),
					"call indexes do not count up from 0 (Open WebUI joins the calls)")
			}
			r.addOllamaLine(line)
			r.arrived(end)
		}
	}
	s.flaw(r.finish == "", "no line that is done (ollama for Node throws)")
	r.flaws = s.whole(r)
}
