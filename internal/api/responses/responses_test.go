package responses_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/parsers"
)

func newProtocol(t testing.TB, limit int64) responses.Protocol {
	return protocolAt(t, "memory", store.Limits{Bytes: limit, Lifetime: time.Hour})
}

func protocolAt(t testing.TB, address string, limits store.Limits) responses.Protocol {
	opened, err := responses.OpenStore(address, limits, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return responses.Protocol{Store: opened}
}

func decode(t *testing.T, p responses.Protocol, body string, header ...chat.HeaderField) (*chat.Request, api.Encoder) {
	t.Helper()
	request, encoder, err := p.Decode(api.Incoming{Body: []byte(body), Header: header})
	if err != nil {
		t.Fatalf("%v: %s", err, body)
	}
	return request, encoder
}

func says(text string) *chat.Event { return &chat.Event{Kind: chat.Text, Text: []byte(text)} }

func calls(name, arguments string) *chat.Event {
	return &chat.Event{Kind: chat.Call, Call: &chat.ToolCall{ID: "c1", Call: parsers.Call{Name: name, Arguments: arguments}}}
}

func encode(encoder api.Encoder, events ...*chat.Event) string {
	var out []byte
	for _, e := range events {
		out = encoder.Append(out, e)
	}
	return string(encoder.AppendEnd(out, nil))
}

func answer(t *testing.T, p responses.Protocol, body string, events ...*chat.Event) gjson.Result {
	t.Helper()
	_, encoder := decode(t, p, body)
	return gjson.Parse(encode(encoder, events...))
}

func dataOf(stream string) (events []gjson.Result) {
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, gjson.Parse(data))
		}
	}
	return events
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contents(r *chat.Request) string { return r.Get("messages.#.content").Raw }

var badRequests = map[string]string{
	`{}`:            "input",
	`{"input":5}`:   "input",
	`{"input":[5]}`: "input[0]",
	`{"input":[{"role":"robot","content":"x"}]}`:                                    "input[0].role",
	`{"input":[{"role":"user","content":{}}]}`:                                      "input[0].content",
	`{"input":[{"role":"user","content":[{"type":"input_file"}]}]}`:                 "input[0].content[0].type",
	`{"input":[{"role":"user","content":[{"type":"input_image"}]}]}`:                "input[0].content[0].image_url",
	`{"input":[{"type":"function_call_output","output":"x"}]}`:                      "input[0].call_id",
	`{"input":"x","stream":"yes"}`:                                                  "stream",
	`{"input":"x","max_output_tokens":1.5}`:                                         "max_output_tokens",
	`{"input":"x","reasoning":"high"}`:                                              "reasoning",
	`{"input":"x","text":{"format":{"type":"json_schema"}}}`:                        "text.format.schema",
	`{"input":"x","tools":[{"type":"function","function":{}}]}`:                     "tools[0].name",
	`{"input":"x","tool_choice":"sometimes"}`:                                       "tool_choice",
	`{"input":"x","tool_choice":{"type":"function","name":"absent"}}`:               "tool_choice.name",
	`{"input":"x","previous_response_id":"resp_1"}`:                                 "previous_response_id",
	`{"input":"x","background":true}`:                                               "background",
	`{"input":"x","tools":[{"type":"function","name":"n__f"},` + inNamespace + `]}`: "tools[1].tools[0].name",
}

const inNamespace = `{"type":"namespace","name":"n","tools":[{"type":"function","name":"f"},{"type":"custom","name":"patch",` +
	`"format":{"type":"grammar","syntax":"regex","definition":"a+"}}]}`

func TestErrorsNameTheField(t *testing.T) {
	p := newProtocol(t, 1<<20)
	for body, field := range badRequests {
		_, _, err := p.Decode(api.Incoming{Body: []byte(body)})
		failure, _ := errors.AsType[*chat.Error](err)
		if failure == nil || failure.Status != http.StatusBadRequest {
			t.Fatalf("%s gives %v", body, err)
		}
		equal(t, body, gjson.GetBytes(p.ErrorBody(failure), "error.param").Str, field)
	}
}

func TestNamespacesAndCustomTools(t *testing.T) {
	p := newProtocol(t, 1<<20)
	body := `{"input":"x","tools":[{"type":"web_search"},` + inNamespace + `],"tool_choice":{"type":"custom","name":"patch"}}`
	request, _ := decode(t, p, body)
	equal(t, "functions", request.Get("tools.#.function.name").Raw, `["n__f","n__patch"]`)
	equal(t, "description", request.Get("tools.1.function.description").Str, "The input must match this grammar (regex):\na+")
	equal(t, "choice", request.ToolChoice.Name, "n__patch")

	for _, arguments := range []string{`{"input":"aa"}`, `{"patch":"aa"}`, `{"note":"b","input":"aa"}`} {
		reply := answer(t, p, body, calls("n__patch", arguments))
		equal(t, arguments, reply.Get("output.0.[type,namespace,name,input]").Raw, `["custom_tool_call","n","patch","aa"]`)
		equal(t, "report", reply.Get("toolhoist.adapted").Raw, `["hosted_tools_dropped"]`)

		next, _ := decode(t, p, `{"input":"y","previous_response_id":`+reply.Get("id").Raw+`}`)
		equal(t, "the stored call", next.Get("messages.1.tool_calls.0.function").Raw,
			`{"name":"n__patch","arguments":"{\"input\":\"aa\"}"}`)
	}
}

func TestAllowedTools(t *testing.T) {
	request, _ := decode(t, newProtocol(t, 0), `{"input":"x","tools":[{"type":"function","name":"g"},`+inNamespace+`],`+
		`"tool_choice":{"type":"allowed_tools","mode":"required","tools":[{"type":"function","name":"f"}]}}`)
	equal(t, "request", request.Get("[tools.#.function.name,tool_choice]").Raw, `[["n__f"],"required"]`)
}

func TestReasoningNeverGoesBackAsContent(t *testing.T) {
	request, _ := decode(t, newProtocol(t, 0), `{"input":[{"role":"user","content":"Hi"},`+
		`{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm."}]},`+
		`{"role":"assistant","content":"<think>\nHm.\n</think>"},{"role":"assistant","content":"Write <think> first."}]}`)
	equal(t, "contents", contents(request), `["Hi","Write <think> first."]`)
}

func TestEndings(t *testing.T) {
	cutOff := &chat.Event{Kind: chat.Finish, Reason: chat.Length}
	p, ending := newProtocol(t, 0), "[status,incomplete_details.reason,output.0.status]"
	equal(t, "in prose", answer(t, p, `{"input":"x"}`, says("It"), cutOff).Get(ending).Raw,
		`["incomplete","max_output_tokens","incomplete"]`)
	equal(t, "after a call", answer(t, p, `{"input":"x"}`, calls("f", "{}"), cutOff).Get(ending).Raw, `["completed","completed"]`)
}

// openai-node replaces what it has gathered by the response of an in_progress event.
func TestAHeartbeatIsAnEventWithAllThatHasBeenSent(t *testing.T) {
	_, encoder := decode(t, newProtocol(t, 0), `{"input":"x","stream":true}`)
	equal(t, "the first event", dataOf(string(encoder.AppendHeartbeat(nil)))[0].Get("type").Str, "response.created")
	encoder.Append(nil, says("Wait."))
	beat := dataOf(string(encoder.AppendHeartbeat(nil)))[0]
	equal(t, "heartbeat", beat.Get("[type,sequence_number,response.output.0.content.0.text]").Raw,
		`["response.in_progress",5,"Wait."]`)
}

// FuzzDecode holds that a request is refused as the client's fault, or else that every call in it has its result at
// once, and that each event of the reply is one line of JSON.
func FuzzDecode(f *testing.F) {
	for body := range badRequests {
		f.Add(body)
	}
	f.Add(`{"type":"response.create","stream_id":"a","stream":true,"metadata":{` + "\n" + `},"instructions":"i","tools":[` +
		inNamespace + `],"input":[{"type":"function_call","call_id":"1","name":"f","arguments":"{}"},{"id":"msg_1"},` +
		`{"type":"custom_tool_call","call_id":"1","name":"patch","namespace":"n","input":"a"},` +
		`{"type":"function_call_output","call_id":"1","output":[{"type":"input_image","image_url":"u"}]}],` +
		`"text":{"format":{"type":"json_schema","schema":{}}},"reasoning":{"effort":"low"},"temperature":1e0}`)
	p := newProtocol(f, 1<<16)
	f.Fuzz(func(t *testing.T, body string) {
		socket := p.Socket(api.Incoming{})
		defer socket.Close()
		if message, err := responses.ReadMessage([]byte(body)); err == nil && !message.Cancel {
			if creation, err := socket.Decode(message, nil); err == nil {
				checkReply(t, creation.Encoder)
			}
		}
		request, encoder, err := p.Decode(api.Incoming{Body: []byte(body)})
		if err != nil {
			failure, _ := errors.AsType[*chat.Error](err)
			if failure == nil || failure.Status != http.StatusBadRequest || !json.Valid(p.ErrorBody(failure)) {
				t.Fatalf("the error is %#v", err)
			}
			return
		}
		var open []string
		for _, message := range request.Get("messages").Array() {
			if id := message.Get("tool_call_id"); id.Exists() != (len(open) > 0) || id.Exists() && id.Str != open[0] {
				t.Fatalf("calls and results do not pair: %s", request.Messages)
			}
			open = open[min(1, len(open)):]
			for _, id := range message.Get("tool_calls.#.id").Array() {
				open = append(open, id.Str)
			}
		}
		checkReply(t, encoder)
	})
}

func checkReply(t *testing.T, encoder api.Encoder) {
	t.Helper()
	for line := range strings.Lines(encode(encoder, says("a\n"), calls("n__patch", `{"input":"a"}`))) {
		if line != "\n" && !strings.HasPrefix(line, "event: ") && !json.Valid([]byte(strings.TrimPrefix(line, "data: "))) {
			t.Fatalf("not JSON: %s", line)
		}
	}
}
