package main

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// A protocol is one way for the client to ask. The backend speaks chat completions whichever it is.
type protocol struct {
	name, path string
	onSocket   bool
	// request rewrites a request of chat completions, and read takes one event of the reply.
	request func(chat string) string
	read    func(event gjson.Result) step
}

// step is what one event adds to a reply.
type step struct {
	text     string
	calls    int
	finished bool
}

var (
	chatCompletions = &protocol{"chat completions", chatPath, false, func(chat string) string { return chat }, readChat}

	protocols = []*protocol{
		chatCompletions,
		{"Responses", "/v1/responses", false, askResponses, readResponses},
		{"Responses on WebSocket", "/v1/responses", true, askResponses, readResponses},
		{"Messages", "/v1/messages", false, askMessages, readMessages},
		{"Ollama's API", "/api/chat", false, func(chat string) string { return chat }, readOllama},
	}
)

func readChat(event gjson.Result) step {
	choice := event.Get("choices.0")
	return step{
		choice.Get("delta.content").Str,
		int(choice.Get("delta.tool_calls.#").Int()),
		choice.Get("finish_reason").Str != "",
	}
}

// askResponses leaves store at its default, so the cost of keeping each response is measured too.
func askResponses(chat string) string {
	return gjson.Get(chat, `{model,stream,"input":messages,"tools":tools.#.{type,function.name,function.description,`+
		`function.parameters}}`).Raw
}

func readResponses(event gjson.Result) (s step) {
	switch event.Get("type").Str {
	case "response.output_text.delta":
		s.text = event.Get("delta").Str
	case "response.function_call_arguments.done":
		s.calls = 1
	case "response.completed":
		s.finished = true
	}
	return s
}

func askMessages(chat string) string {
	members := gjson.Get(chat, `{model,stream,messages,"tools":tools.#.{function.name,function.description,`+
		`"input_schema":function.parameters}}`).Raw
	return fmt.Sprintf(`{"max_tokens":4096,%s`, strings.TrimPrefix(members, "{"))
}

func readMessages(event gjson.Result) step {
	s := step{text: event.Get("delta.text").Str, finished: event.Get("type").Str == "message_stop"}
	if event.Get("content_block.type").Str == "tool_use" {
		s.calls = 1
	}
	return s
}

func readOllama(event gjson.Result) step {
	return step{event.Get("message.content").Str, int(event.Get("message.tool_calls.#").Int()), event.Get("done").Bool()}
}
