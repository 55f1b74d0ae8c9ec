package messages

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

const (
	hello  = `"messages":[{"role":"user","content":"Hi"}]`
	tool   = `"tools":[{"name":"a","input_schema":{"type":"object"},"cache_control":{}},{"type":"web_search_20250305","name":"w"}]`
	called = `{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},` +
		`{"type":"tool_use","id":"c1","name":"a","input":{}}]}`
	pdf = `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA=="}}`
)

func user(blocks string) string { return `"messages":[{"role":"user","content":[` + blocks + "]}]" }

func result(members string) string {
	return `"messages":[` + called + `,{"role":"user","content":[{"type":"text","text":"Hurry."},` +
		`{"type":"tool_result","tool_use_id":"c1"` + members + "}]}]"
}

func decode(t *testing.T, members string) (*chat.Request, api.Encoder) {
	t.Helper()
	r, encoder, err := Protocol{}.Decode(api.Incoming{Body: []byte(`{"model":"m",` + members + "}")})
	if err != nil {
		t.Fatal(err)
	}
	return r, encoder
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(gjson.Parse(want).Value(), gjson.Parse(got).Value()); diff != "" || !gjson.Valid(got) {
		t.Errorf("(-want +got):\n%s\nin %s", diff, got)
	}
}

var translations = []struct{ members, path, want string }{
	{hello + `,"max_tokens":9,"top_k":5,"metadata":{},"stop_sequences":["END"]`,
		"@this", `{"model":"m",` + hello + `,"max_tokens":9,"stop":["END"],"top_k":5}`},
	{hello + `,"max_tokens":0`, "max_tokens", "1"},
	{hello + `,"system":[{"type":"text","text":"x-anthropic-billing-header: a"},` +
		`{"type":"text","text":"A."},{"type":"text","text":"B."}]`,
		"messages.0", `{"role":"system","content":"A.\n\nB."}`},
	{hello + `,"system":"x-anthropic-billing-header: a\nBe brief."`, "messages.0.content", `"Be brief."`},
	{hello + "," + tool + `,"tool_choice":{"type":"any","disable_parallel_tool_use":true}`,
		"[tools,tool_choice,parallel_tool_calls]",
		`[[{"type":"function","function":{"name":"a","parameters":{"type":"object"}}}],"required",false]`},
	{hello + `,"tools":[{"type":"web_search_20250305","name":"w"}],"tool_choice":{"type":"tool","name":"w"}`,
		"[tools,tool_choice]", "[]"},
	{hello + `,"output_format":{"type":"json_schema","schema":{"type":"object"}}`,
		"response_format.json_schema.schema", `{"type":"object"}`},
	{result(""), "[messages.#.role,messages.#.content]", `[["assistant","tool","user"],["","","Hurry."]]`},
	{result(`,"is_error":true,"content":"No such file."`), "messages.1.content", `"Error: No such file."`},
	{result(`,"content":[` + pdf + "]"), "messages.1.content", `"` + translate.LeftOut + `"`},
	{user(`{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}`),
		"messages.0.content.#.image_url.url", `["https://example.com/a.png"]`},
	{user(`{"type":"document","title":"T","source":{"type":"text","data":"Words."}},{"type":"next_years"},` +
		`{"type":"search_result","source":"S","title":"U","content":[{"type":"text","text":"Found."}]}`),
		"messages.0.content", `"T\nWords.\nU\nS\nFound."`},
}

func TestRequests(t *testing.T) {
	for _, c := range translations {
		r, _ := decode(t, c.members)
		sameJSON(t, r.Get(c.path).Raw, c.want)
	}
	for members, want := range map[string]chat.Thinking{
		`"thinking":null`: "", `"thinking":{"type":"adaptive"}`: chat.ThinkingOn, `"output_config":{"effort":"low"}`: "low",
		`"thinking":{"type":"disabled"},"output_config":{"effort":"low"}`: chat.ThinkingOff,
	} {
		if r, _ := decode(t, hello+","+members); r.Thinking != want {
			t.Errorf("%s gives %q, want %q", members, r.Thinking, want)
		}
	}
}

func TestBadRequestsNameTheField(t *testing.T) {
	for _, c := range [][2]string{
		{`"messages":[]`, `"messages" must hold at least one`},
		{`"messages":[{"role":"tool","content":""}]`, `"messages[0].role" must be "user"`},
		{`"messages":[{"role":"user"}]`, `"messages[0].content" is required`},
		{`"messages":[{"role":"user","content":5}]`, `"messages[0].content" must be a string or an array`},
		{user(pdf), `"messages[0].content[0].source" cannot be sent`},
		{user(`{"type":"tool_result"}`), `"messages[0].content[0].tool_use_id" is required`},
		{hello + `,"max_tokens":-1`, `"max_tokens" must not be negative`},
		{hello + `,"tool_choice":"auto"`, `"tool_choice" must be an object`},
		{hello + "," + tool + `,"tool_choice":{"type":"tool","name":"b"}`, `"tool_choice" names "b"`},
		{`"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nests more than"},
	} {
		_, _, err := Protocol{}.Decode(api.Incoming{Body: []byte(`{"model":"m",` + c[0] + "}")})
		failure, _ := errors.AsType[*chat.Error](err)
		if failure == nil {
			t.Errorf("%.80s: %v, want a bad request", c[0], err)
			continue
		}
		got := gjson.GetBytes(Protocol{}.ErrorBody(failure), "error")
		if got.Get("type").Str != "invalid_request_error" || !strings.Contains(got.Get("message").Str, c[1]) {
			t.Errorf("%.80s: %s, want %q", c[0], got, c[1])
		}
	}
}

func TestFullContextIsWordedForClaudeCode(t *testing.T) {
	full := chat.BackendError(400, []byte(`{"error":{"message":"the request exceeds the available context size"}}`))
	sameJSON(t, string(Protocol{}.ErrorBody(full)), `{"type":"error","error":{"type":"invalid_request_error",`+
		`"message":"prompt is too long: the request exceeds the available context size"}}`)
	busy := chat.BackendError(429, []byte(`{"error":"Too many tokens a minute."}`))
	sameJSON(t, string(Protocol{}.ErrorBody(busy)),
		`{"type":"error","error":{"type":"rate_limit_error","message":"Too many tokens a minute."}}`)
}

func text(kind chat.Kind, text string) *chat.Event {
	return &chat.Event{Kind: kind, Text: []byte(text)}
}

func encode(encoder api.Encoder, events chat.Events, failure *chat.Error) (out []byte) {
	for _, e := range events {
		out = encoder.Append(out, e)
	}
	return encoder.AppendEnd(out, failure)
}

// eventList returns a stream's events as a JSON array, and checks that each is named for its type.
func eventList(t *testing.T, stream []byte) string {
	t.Helper()
	var list []string
	for event := range strings.SplitSeq(strings.TrimSuffix(string(stream), "\n\n"), "\n\n") {
		name, data, _ := strings.Cut(event, "\ndata: ")
		if !json.Valid([]byte(data)) || name != "event: "+gjson.Get(data, "type").Str {
			t.Fatalf("a bad event: %s", event)
		}
		list = append(list, data)
	}
	return "[" + strings.Join(list, ",") + "]"
}

var reply = chat.Events{
	{Kind: chat.Start, Head: &chat.Head{Model: "other"}},
	text(chat.Thought, "Hm."), text(chat.Text, ""), text(chat.Text, "One "), text(chat.Text, "moment."),
	{Kind: chat.Call, Call: &chat.ToolCall{ID: "c1", Call: parsers.Call{Name: "a", Arguments: `{"x":1}`}}},
	text(chat.Text, "Done."),
	{Kind: chat.Finish, Reason: chat.ToolCalls},
	{Kind: chat.Trailer, Usage: `{"prompt_tokens":41,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":40}}`},
}

const replyUsage = `{"input_tokens":1,"cache_creation_input_tokens":0,"cache_read_input_tokens":40,"output_tokens":7}`

func TestStream(t *testing.T) {
	_, encoder := decode(t, hello+`,"stream":true`)
	events := eventList(t, append(encoder.AppendHeartbeat(nil), encode(encoder, reply, nil)...))
	var order []string
	for _, event := range gjson.Parse(events).Array() {
		order = append(order, event.Get("index").Raw+event.Get("[content_block.type,delta.type,type].0").Str)
	}
	want := "message_start ping 0thinking 0thinking_delta 0signature_delta 0content_block_stop " +
		"1text 1text_delta 1text_delta 1content_block_stop 2tool_use 2input_json_delta 2content_block_stop " +
		"3text 3text_delta 3content_block_stop message_delta message_stop"
	if diff := cmp.Diff(strings.Fields(want), order); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	sameJSON(t, gjson.Get(events, "[0.message.model,10.content_block,11.delta.partial_json,16.delta.stop_reason,16.usage]").Raw,
		`["m",{"type":"tool_use","id":"c1","name":"a","input":{}},"{\"x\":1}","tool_use",`+replyUsage+"]")
}

func TestBrokenStreamEndsWithAnError(t *testing.T) {
	_, encoder := decode(t, hello+`,"stream":true`)
	events := eventList(t, encode(encoder, reply[:2], chat.BadBackendReply("It died.")))
	sameJSON(t, gjson.Get(events, "@reverse.0").Raw, `{"type":"error","error":{"type":"api_error","message":"It died."}}`)
}

func TestUnstreamed(t *testing.T) {
	_, encoder := decode(t, hello)
	sameJSON(t, gjson.GetBytes(encode(encoder, reply, nil), "[content,usage]").Raw, `[[`+
		`{"type":"thinking","thinking":"Hm.","signature":"toolhoist"},{"type":"text","text":"One moment."},`+
		`{"type":"tool_use","id":"c1","name":"a","input":{"x":1}},{"type":"text","text":"Done."}],`+replyUsage+"]")
}

func TestStopReasons(t *testing.T) {
	for want, finish := range map[string]*chat.Event{
		`["end_turn",null]`:       {Reason: chat.Stop, Extra: chat.Extra{Choice: []byte(`,"stop_reason":151645`)}},
		`["stop_sequence","END"]`: {Reason: chat.Stop, Extra: chat.Extra{Choice: []byte(`,"stop_reason":"END"`)}},
		`["max_tokens",null]`:     {Reason: chat.Length},
		`["refusal",null]`:        {Reason: "content_filter"},
	} {
		finish.Kind = chat.Finish
		_, encoder := decode(t, hello)
		sameJSON(t, gjson.GetBytes(encode(encoder, chat.Events{finish}, nil), "[stop_reason,stop_sequence]").Raw, want)
	}
}

func TestPlainTokenAllocatesNothing(t *testing.T) {
	_, encoder := decode(t, hello+`,"stream":true`)
	out, token := make([]byte, 0, 1024), text(chat.Text, " word")
	if n := testing.AllocsPerRun(100, func() { encoder.Append(out, token) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestEstimateCountsAnImageAndNotItsBytes(t *testing.T) {
	image := `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + strings.Repeat("A", 1<<20) + `"}}`
	r, _ := decode(t, user(image+`,{"type":"text","text":"12345678東京"}`))
	if got, want := estimateTokens(r), perMessage+perImage+2+2; got != want {
		t.Errorf("%d tokens, want %d", got, want)
	}
}

// FuzzDecode wants a clear refusal, or else valid JSON in both directions.
func FuzzDecode(f *testing.F) {
	for _, c := range translations {
		f.Add(`{"model":"m","stream":true,` + c.members + "}")
	}
	f.Fuzz(func(t *testing.T, body string) {
		r, encoder, err := Protocol{}.Decode(api.Incoming{Body: []byte(body)})
		if err != nil {
			failure, _ := errors.AsType[*chat.Error](err)
			if failure == nil || failure.Status != http.StatusBadRequest || !json.Valid(Protocol{}.ErrorBody(failure)) {
				t.Fatalf("not a bad request: %v", err)
			}
			return
		}
		out := encode(encoder, reply, nil)
		if r.Stream {
			out = []byte(eventList(t, out))
		}
		if !json.Valid(r.Body) || !json.Valid(out) || estimateTokens(r) < 0 {
			t.Fatalf("not JSON:\n%s\n%s", r.Body, out)
		}
	})
}
