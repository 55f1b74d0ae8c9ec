package diagnose

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func writeMessages(request gjson.Result) object {
	out := copyFields(object{}, request, "model", "stream", "max_tokens", "temperature", "top_p")
	if request.Get("reasoning_effort").Str == "none" {
		out["thinking"] = object{"type": "disabled"}
	}
	var tools []object
	for _, function := range request.Get("tools.#.function").Array() {
		schema := json.RawMessage(cmp.Or(function.Get("parameters").Raw, `{"type":"object"}`))
		tools = append(tools, copyFields(object{"input_schema": schema}, function, "name", "description"))
		out["tools"] = tools
	}
	if choice := messagesChoice(request); choice != nil {
		out["tool_choice"] = choice
	}

	var system []string
	var messages []object
	for _, m := range request.Get("messages").Array() {
		role, last := m.Get("role").Str, len(messages)-1
		if role == "tool" {
			role = "user"
		}
		switch {
		case role == "system" || role == "developer":
			system = append(system, textOf(m))
			out["system"] = strings.Join(system, "\n\n")
		case last >= 0 && messages[last]["role"] == role:
			messages[last]["content"] = append(messages[last]["content"].([]object), blocksOf(m)...)
		default:
			messages = append(messages, object{"role": role, "content": blocksOf(m)})
		}
	}
	out["messages"] = messages
	return out
}

func messagesChoice(request gjson.Result) object {
	given := request.Get("tool_choice")
	choice := object{"type": cmp.Or(map[string]string{"required": "any", "none": "none"}[given.Str], "auto")}
	if given.IsObject() {
		choice = object{"type": "tool", "name": given.Get("function.name").Str}
	}
	if request.Get("parallel_tool_calls").Type == gjson.False && given.Str != "none" {
		choice["disable_parallel_tool_use"] = true
	} else if !given.Exists() {
		return nil
	}
	return choice
}

func blocksOf(m gjson.Result) []object {
	text, blocks := textOf(m), []object{}
	if m.Get("role").Str == "tool" {
		return []object{{"type": "tool_result", "tool_use_id": m.Get("tool_call_id").Str, "content": text}}
	}
	if text != "" {
		blocks = append(blocks, object{"type": "text", "text": text})
	}
	for _, url := range imagesOf(m) {
		source := object{"type": "url", "url": url}
		if mediaType, data, inline := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,"); inline {
			source = object{"type": "base64", "media_type": mediaType, "data": data}
		}
		blocks = append(blocks, object{"type": "image", "source": source})
	}
	for _, c := range m.Get("tool_calls").Array() {
		blocks = append(blocks, object{
			"type": "tool_use", "id": c.Get("id").Str, "name": c.Get("function.name").Str, "input": argumentsOf(c),
		})
	}
	return blocks
}

func readMessagesBody(r *reply, body gjson.Result) bool {
	for _, block := range body.Get("content").Array() {
		r.addBlock(block)
	}
	r.finish, r.proxyNote = messagesFinish(body.Get("stop_reason").Str), body.Get("toolhoist")
	r.addMessagesUsage(body.Get("usage"))
	return body.Get("content").IsArray()
}

func (r *reply) addBlock(block gjson.Result) {
	r.content += block.Get("text").Str
	r.reasoning += block.Get("thinking").Str
	if block.Get("type").Str == "tool_use" {
		r.calls = append(r.calls, call{
			id: block.Get("id").Str, name: block.Get("name").Str, arguments: cmp.Or(block.Get("input").Raw, "{}"),
		})
	}
}

// addMessagesUsage keeps the larger counts, since a stream reports some at its start and some at its end.
func (r *reply) addMessagesUsage(usage gjson.Result) {
	var input int64
	for _, count := range usage.Get("[input_tokens,cache_read_input_tokens,cache_creation_input_tokens]").Array() {
		input += count.Int()
	}
	r.setUsage(max(input, r.usage.Get("prompt_tokens").Int()), usage.Get("output_tokens").Int())
}

func messagesFinish(reason string) string {
	return cmp.Or(map[string]string{"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}[reason], reason)
}

// streamedBlock is a block of a Messages stream, as far as it has come.
type streamedBlock struct {
	kind, json      string
	call            int // its place in reply.calls
	signed, stopped bool
}

func readMessagesStream(r *reply) {
	var (
		s                shape
		blocks           = map[int64]*streamedBlock{}
		started, stopped bool
	)
	for _, e := range events(r.Body) {
		data := gjson.Parse(e.data)
		kind := data.Get("type").Str
		s.flaw(e.name != kind, "an event that is not named for its type (anthropic for Python skips it)")
		switch kind {
		case "error":
			r.failure = chat.ErrorMessage([]byte(e.data))
			return
		case "message_start":
			started = true
			r.addMessagesUsage(data.Get("message.usage"))
		case "content_block_start", "content_block_delta", "content_block_stop":
			r.addBlockEvent(&s, blocks, data)
			r.arrived(e.end)
		case "message_delta":
			r.finish, r.proxyNote = messagesFinish(data.Get("delta.stop_reason").Str), data.Get("toolhoist")
			r.addMessagesUsage(data.Get("usage"))
		case "message_stop":
			stopped = true
		}
		s.flaw(!started && kind != "ping", "message_start does not come first (the SDKs throw)")
	}
	s.flaw(!stopped, "no message_stop (anthropic for Node throws)")
	s.flaw(len(r.calls) > 0 && r.finish != "tool_calls", "a call without the stop reason tool_use (Pipecat does not run it)")
	r.flaws = s.whole(r)
}

func (r *reply) addBlockEvent(s *shape, blocks map[int64]*streamedBlock, data gjson.Result) {
	kind, index := data.Get("type").Str, data.Get("index").Int()
	block := blocks[index]
	switch {
	case kind == "content_block_start":
		before := blocks[index-1]
		s.flaw(index != int64(len(blocks)), "block indexes do not count up from 0 (the SDKs mix the blocks up)")
		s.flaw(before != nil && !before.stopped, "blocks overlap (LiveKit releases a call too early)")
		blocks[index] = &streamedBlock{kind: data.Get("content_block.type").Str, call: len(r.calls)}
		r.addBlock(data.Get("content_block"))
	case block == nil:
		s.flaw(true, "an event of a block that has not started (the SDKs throw)")
	case kind == "content_block_stop":
		block.stopped = true
		s.flaw(block.kind == "thinking" && !block.signed, "a thought without a signature (Pipecat never ends it)")
		s.flaw(block.kind == "tool_use" && block.json == "" && r.calls[block.call].arguments != "{}",
			"arguments that come in no delta (LiveKit loses them)")
	default:
		delta := data.Get("delta")
		r.addBlock(delta)
		block.signed = block.signed || delta.Get("signature").Str != ""
		block.json += delta.Get("partial_json").Str
		if block.kind == "tool_use" && block.json != "" {
			r.calls[block.call].arguments = block.json
		}
	}
}
