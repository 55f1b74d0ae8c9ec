package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func writeResponses(request gjson.Result) object {
	out := object{"store": false, "max_output_tokens": request.Get("[max_tokens,max_completion_tokens].0").Int()}
	copyFields(out, request, "model", "stream", "temperature", "top_p", "tool_choice", "parallel_tool_calls")
	if name := request.Get("tool_choice.function.name"); name.Exists() {
		out["tool_choice"] = object{"type": "function", "name": name.Str}
	}
	if effort := request.Get("reasoning_effort").Str; effort != "" {
		out["reasoning"] = object{"effort": effort}
	}
	var tools, input []object
	for _, function := range request.Get("tools.#.function").Array() {
		tool := object{"type": "function", "strict": false}
		tools = append(tools, copyFields(tool, function, "name", "description", "parameters", "strict"))
		out["tools"] = tools
	}
	for _, m := range request.Get("messages").Array() {
		input = append(input, itemsOf(m)...)
	}
	out["input"] = input
	return out
}

func itemsOf(m gjson.Result) (items []object) {
	role, text := m.Get("role").Str, textOf(m)
	switch {
	case role == "tool":
		return []object{{"type": "function_call_output", "call_id": m.Get("tool_call_id").Str, "output": text}}
	case role != "assistant":
		parts := []object{{"type": "input_text", "text": text}}
		for _, url := range imagesOf(m) {
			parts = append(parts, object{"type": "input_image", "image_url": url, "detail": "auto"})
		}
		return []object{{"type": "message", "role": role, "content": parts}}
	case text != "":
		items = []object{{"type": "message", "role": role, "content": []object{{"type": "output_text", "text": text}}}}
	}
	for _, c := range m.Get("tool_calls").Array() {
		items = append(items, object{
			"type": "function_call", "call_id": c.Get("id").Str,
			"name": c.Get("function.name").Str, "arguments": c.Get("function.arguments").String(),
		})
	}
	return items
}

func readResponsesBody(r *reply, body gjson.Result) bool {
	for _, item := range body.Get("output").Array() {
		switch item.Get("type").Str {
		case "message":
			r.content += textOf(item)
		case "reasoning":
			for _, text := range item.Get("[summary.#.text,content.#.text]|@flatten").Array() {
				r.reasoning += text.Str
			}
		case "function_call":
			r.addCallItem(item)
		}
	}
	r.endResponse(body)
	return body.Get("output").IsArray()
}

func (r *reply) addCallItem(item gjson.Result) {
	arguments := item.Get("arguments")
	r.calls = append(r.calls, call{
		id: item.Get("call_id").Str, name: item.Get("name").Str, arguments: arguments.String(), notString: arguments.IsObject(),
	})
}

func (r *reply) endResponse(response gjson.Result) {
	output := response.Get("usage.output_tokens").Int()
	r.setUsage(response.Get("usage.input_tokens").Int(), output)
	r.proxyNote = response.Get("toolhoist")
	// llama-server and Ollama call a reply completed although the cap ended it.
	limit := gjson.GetBytes(r.Request, "max_tokens").Int()
	switch status := response.Get("status").Str; {
	case status == "failed":
		r.failure = cmp.Or(response.Get("error.message").Str, "the response failed")
	case status == "incomplete", limit > 0 && output >= limit:
		r.finish = "length"
	default:
		r.finish = "stop"
	}
}

func readResponsesStream(r *reply) {
	var s shape
	var added []string // the items' ids
	for i, e := range events(r.Body) {
		data := gjson.Parse(e.data)
		kind, item := strings.TrimPrefix(data.Get("type").Str, "response."), data.Get("item")
		s.flaw(i == 0 && kind != "created", "response.created does not come first (the SDKs throw)")
		switch kind {
		case "error":
			r.failure = chat.ErrorMessage([]byte(e.data))
			return
		case "output_item.added":
			index := data.Get("output_index")
			s.flaw(!index.Exists() || index.Int() != int64(len(added)), "output indexes do not count up from 0 (the SDKs throw)")
			added = append(added, item.Get("id").Str)
		case "output_item.done":
			s.flaw(!slices.Contains(added, item.Get("id").Str), "an item that is done and was never added (Pipecat loses a call)")
			if item.Get("type").Str == "function_call" {
				r.addCallItem(item)
			}
		case "output_text.delta":
			r.content += data.Get("delta").Str
		case "reasoning_text.delta", "reasoning_summary_text.delta":
			r.reasoning += data.Get("delta").Str
		case "completed", "incomplete", "failed":
			r.endResponse(data.Get("response"))
			if note := data.Get("toolhoist"); note.Exists() {
				r.proxyNote = note
			}
			s.flaw(len(data.Get(`response.output.#(type=="function_call")#`).Array()) != len(r.calls),
				"the final response has other calls than the stream (the Agents SDK runs only those)")
		}
		if strings.HasSuffix(kind, ".delta") {
			index := data.Get("output_index")
			placed := index.Exists() && index.Int() == int64(slices.Index(added, data.Get("item_id").Str))
			s.flaw(!placed, "a delta that does not name its item's place (the SDKs throw)")
		}
		r.arrived(e.end)
	}
	s.flaw(r.finish == "", "no final event (Codex and the Agents SDK fail)")
	r.flaws = s.whole(r)
}
