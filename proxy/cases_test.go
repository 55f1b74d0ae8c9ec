package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/fixtures"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/record"
)

// heard is what a client of any protocol makes of a reply.
type heard struct {
	Content, Reasoning string
	Calls              []string
	CutOff             bool
}

func (h *heard) call(name gjson.Result, arguments string) {
	h.Calls = append(h.Calls, name.Str+canonical.JSON(arguments))
}

// speaker is a client of one protocol. ask rewrites a request of chat completions, and returns "" if the protocol cannot
// say it. hear takes each event of a stream, or the one body.
type speaker struct {
	path string
	ask  func(chat gjson.Result) string
	hear func(h *heard, events []gjson.Result)
}

var speakers = map[string]speaker{
	"chat":      {"/v1/chat/completions", func(chat gjson.Result) string { return chat.Raw }, hearChat},
	"responses": {"/v1/responses", askInResponses, hearResponses},
	"messages":  {"/v1/messages", askInMessages, hearMessages},
	"ollama":    {"/api/chat", askInOllama, hearOllama},
}

// TestEveryCaseIsTheSameInEveryProtocol compares with chat completions, which the stages' tests hold to each case's want.
func TestEveryCaseIsTheSameInEveryProtocol(t *testing.T) {
	cases, err := record.Cases(fixtures.Cases)
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	url := serveBackend(t, chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		number, _, _ := strings.Cut(request.Get("model").Str, " ")
		at, _ := strconv.Atoi(number)
		x := cases[at]
		fake.Reply{Content: x.Reply, Reasoning: x.Reasoning, Calls: x.Calls, Finish: x.Finish, Piece: 24}.Send(w, request)
	}))
	proxies, callsHeard := map[Backend]*running{}, 0
	for at, x := range cases {
		if x.Request["chat_template_kwargs"] != nil {
			continue // only chat completions has that field
		}
		settings := Backend{
			URL:       url,
			Strict:    slices.Contains(x.Flags, "--strict"),
			ThinkOpen: slices.Contains(x.Flags, "--think-open"),
		}
		if proxies[settings] == nil {
			proxies[settings] = serve(t, Config{Backend: settings})
		}
		request, err := x.ChatRequest()
		if err != nil {
			t.Fatal(err)
		}
		for _, stream := range []string{"false", "true"} {
			hear := func(name string) (h heard, asked bool) {
				// Under a name of its own, since what a reply shows of a model bears on the next.
				body := with(string(request.Body), "stream", stream, "model", fmt.Sprintf(`"%d %s %s"`, at, name, stream))
				if x.Request["messages"] == nil {
					body = with(body, "messages.0.content", `"Go on."`)
				}
				return speakers[name].listen(proxies[settings], body)
			}
			want, _ := hear("chat")
			callsHeard += len(want.Calls)
			for _, name := range []string{"responses", "messages", "ollama"} {
				if got, asked := hear(name); asked {
					equal(t, x.ID+" over "+name+" with stream "+stream, got, want)
				}
			}
		}
	}
	if callsHeard < len(cases)/2 {
		t.Errorf("only %d calls were compared", callsHeard)
	}
}

func (s speaker) listen(p *running, chat string) (h heard, asked bool) {
	body := s.ask(gjson.Parse(chat))
	if body == "" {
		return h, false
	}
	reply := p.do(http.MethodPost, s.path, body)
	if reply.status != http.StatusOK {
		p.t.Errorf("%s answers %s to %s", s.path, reply.raw, body)
	}
	var events []gjson.Result
	for line := range strings.Lines(reply.raw) {
		if data := strings.TrimPrefix(line, "data: "); strings.HasPrefix(data, "{") {
			events = append(events, gjson.Parse(data))
		}
	}
	s.hear(&h, events)
	return h, true
}

func hearChat(h *heard, events []gjson.Result) {
	for _, event := range events {
		message := event.Get("choices.0.[delta,message].0")
		h.Content, h.Reasoning = h.Content+message.Get("content").Str, h.Reasoning+message.Get("reasoning_content").Str
		for _, call := range message.Get("tool_calls").Array() {
			h.call(call.Get("function.name"), call.Get("function.arguments").Str)
		}
		h.CutOff = h.CutOff || event.Get("choices.0.finish_reason").Str == "length"
	}
}

type object = map[string]any

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func textOf(message gjson.Result) string {
	content := message.Get("content")
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

func askInResponses(chat gjson.Result) string {
	var input []object
	for _, m := range chat.Get("messages").Array() {
		if m.Get("role").Str == "tool" {
			input = append(
				input,
				object{"type": "function_call_output", "call_id": m.Get("tool_call_id").Str, "output": textOf(m)},
			)
			continue
		}
		input = append(input, object{"role": m.Get("role").Str, "content": textOf(m)})
		for _, call := range m.Get("tool_calls").Array() {
			input = append(input, object{
				"type": "function_call", "call_id": call.Get("id").Str,
				"name": call.Get("function.name").Str, "arguments": call.Get("function.arguments").Str,
			})
		}
	}
	body := chat.Get(`{model,stream,tool_choice,parallel_tool_calls,"text":{"format":response_format},` +
		`"tools":tools.#.{type,function.name,function.description,function.parameters}}`).Raw
	return with(body, "input", encoded(input))
}

func hearResponses(h *heard, events []gjson.Result) {
	response := events[len(events)-1]
	if len(events) > 1 {
		response = response.Get("response")
	}
	for _, item := range response.Get("output").Array() {
		if item.Get("type").Str == "function_call" {
			h.call(item.Get("name"), item.Get("arguments").Str)
		} else if len(events) == 1 {
			h.Content, h.Reasoning = h.Content+item.Get("content.0.text").Str, h.Reasoning+item.Get("summary.0.text").Str
		}
	}
	for _, event := range events {
		switch event.Get("type").Str {
		case "response.output_text.delta":
			h.Content += event.Get("delta").Str
		case "response.reasoning_summary_text.delta":
			h.Reasoning += event.Get("delta").Str
		}
	}
	h.CutOff = response.Get("incomplete_details.reason").Str == "max_output_tokens"
}

func askInMessages(chat gjson.Result) string {
	if chat.Get("response_format").Exists() { // it has schemas, but no plain JSON mode
		return ""
	}
	var messages []object
	for _, m := range chat.Get("messages").Array() {
		role, blocks := m.Get("role").Str, []object{{"type": "text", "text": textOf(m)}}
		if role == "tool" {
			role, blocks = "user", []object{
				{"type": "tool_result", "tool_use_id": m.Get("tool_call_id").Str, "content": textOf(m)},
			}
		}
		for _, call := range m.Get("tool_calls").Array() {
			blocks = append(blocks, object{
				"type": "tool_use", "id": call.Get("id").Str, "name": call.Get("function.name").Str,
				"input": json.RawMessage(call.Get("function.arguments").Str),
			})
		}
		messages = append(messages, object{"role": role, "content": blocks})
	}
	choice := object{"type": "auto", "disable_parallel_tool_use": chat.Get("parallel_tool_calls").Raw == "false"}
	if mode := chat.Get("tool_choice"); mode.Exists() {
		choice["type"] = mode.Str
	}
	body := chat.Get(`{model,stream,"tools":tools.#.{function.name,function.description,"input_schema":function.parameters}}`).Raw
	for i, tool := range gjson.Get(body, "tools").Array() {
		if !tool.Get("input_schema").Exists() { // without one, it would be a hosted tool
			body = with(body, fmt.Sprintf("tools.%d.input_schema", i), `{"type":"object","properties":{}}`)
		}
	}
	return with(body, "max_tokens", "1024", "messages", encoded(messages), "tool_choice", encoded(choice))
}

func hearMessages(h *heard, events []gjson.Result) {
	var name gjson.Result
	for _, event := range events {
		for _, block := range append(event.Get("content").Array(), event.Get("content_block"), event.Get("delta")) {
			h.Content, h.Reasoning = h.Content+block.Get("text").Str, h.Reasoning+block.Get("thinking").Str
			switch block.Get("type").Str {
			case "tool_use":
				name = block.Get("name")
				if len(events) == 1 {
					h.call(name, block.Get("input").Raw)
				}
			case "input_json_delta":
				h.call(name, block.Get("partial_json").Str)
			}
		}
		h.CutOff = h.CutOff || event.Get("[stop_reason,delta.stop_reason].0").Str == "max_tokens"
	}
}

func askInOllama(chat gjson.Result) string {
	if chat.Get("tool_choice").Exists() || chat.Get("parallel_tool_calls").Exists() {
		return ""
	}
	body := chat.Get("{model,stream,messages,tools}").Raw
	for i, m := range chat.Get("messages").Array() {
		body = with(body, fmt.Sprintf("messages.%d.content", i), encoded(textOf(m)))
		for j, call := range m.Get("tool_calls").Array() {
			body = with(
				body,
				fmt.Sprintf("messages.%d.tool_calls.%d.function.arguments", i, j),
				call.Get("function.arguments").Str,
			)
		}
	}
	if chat.Get("response_format").Exists() {
		body = with(body, "format", `"json"`)
	}
	return body
}

func hearOllama(h *heard, events []gjson.Result) {
	for _, event := range events {
		h.Content, h.Reasoning = h.Content+event.Get("message.content").Str, h.Reasoning+event.Get("message.thinking").Str
		for _, call := range event.Get("message.tool_calls").Array() {
			h.call(call.Get("function.name"), call.Get("function.arguments").Raw)
		}
		h.CutOff = event.Get("done_reason").Str == "length"
	}
}
