package ollama

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

const hello = `"messages":[{"role":"user","content":"Hi"}]`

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
	{hello, "[stream,stream_options.include_usage]", "[true,true]"},
	{hello + `,"stream":false,"tools":[],"keep_alive":-1,"format":"","options":{"num_ctx":8192,"num_predict":-1,"stop":[]}`,
		"@this", `{"model":"m",` + hello + "}"},
	{hello + `,"options":{"num_predict":9,"temperature":0,"seed":3,"stop":["END"]}`,
		"[max_tokens,temperature,seed,stop]", `[9,0,3,["END"]]`},
	{hello + `,"format":"json"`, "response_format", `{"type":"json_object"}`},
	{hello + `,"format":{"type":"object"}`, "response_format.json_schema.schema", `{"type":"object"}`},
	{hello + `,"logprobs":true,"top_logprobs":2`, "[logprobs,top_logprobs]", "[true,2]"},
	{`"messages":[{"role":"User","images":["/9j/4AAQ\nSkZJRg=="]}]`,
		"messages.0.content.#.image_url.url", `["data:image/jpeg;base64,/9j/4AAQSkZJRg=="]`},
	{`"messages":[{"role":"assistant","tool_calls":[{"id":null,"function":{"name":"a","arguments":{"x":1}}},` +
		`{"function":{"name":"b"}}]},{"role":"tool","tool_name":"b","content":"B"},{"role":"tool","content":"A"}]`,
		"[messages.0.tool_calls.#.function.arguments,messages.#.content]", `[["{\"x\":1}","{}"],["","A","B"]]`},
}

func TestRequests(t *testing.T) {
	for _, c := range translations {
		r, _ := decode(t, c.members)
		sameJSON(t, r.Get(c.path).Raw, c.want)
	}
	for think, want := range map[string]chat.Thinking{"null": "", "false": chat.ThinkingOff, "true": chat.ThinkingOn, `"low"`: "low"} {
		if r, _ := decode(t, hello+`,"think":`+think); r.Thinking != want {
			t.Errorf("think %s gives %q, want %q", think, r.Thinking, want)
		}
	}
}

func TestBadRequestsNameTheField(t *testing.T) {
	for members, want := range map[string]string{
		`"messages":5`:                                               `"messages" must be an array`,
		hello + `,"model":""`:                                        `"model" is required`,
		`"messages":[{"content":"Hi"}]`:                              `"messages[0].role" is required`,
		`"messages":[{"role":"user","content":[]}]`:                  `"messages[0].content" must be a string`,
		`"messages":[{"role":"user","images":["data:image/png;x"]}]`: `"messages[0].images[0]" must be base64`,
		hello + `,"tools":[{"function":{}}]`:                         `"tools[0].function.name" is required`,
		hello + `,"format":"yaml"`:                                   `"format" must be "json"`,
		hello + `,"think":1`:                                         `"think" must be true or false`,
		hello + `,"options":{"stop":[null]}`:                         `"options.stop[0]" must be a string`,
		hello + `,"options":{"temperature":"0"}`:                     `"options.temperature" must be a number`,
		`"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300): "nests more than",
	} {
		_, _, err := Protocol{}.Decode(api.Incoming{Body: []byte(`{"model":"m",` + members + "}")})
		failure, _ := errors.AsType[*chat.Error](err)
		if failure == nil || failure.Status != http.StatusBadRequest {
			t.Errorf("%.80s: %v, want a bad request", members, err)
		} else if got := gjson.GetBytes(Protocol{}.ErrorBody(failure), "error").Str; !strings.Contains(got, want) {
			t.Errorf("%.80s: %q, want %q", members, got, want)
		}
	}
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

var reply = chat.Events{
	{Kind: chat.Start, Head: &chat.Head{Model: "other"}},
	text(chat.Thought, "Hm."),
	{Kind: chat.Unknown, Extra: chat.Extra{Choice: []byte(`,"logprobs":{"content":[{"token":"One"}]}`)}},
	text(chat.Text, "One\n"),
	{Kind: chat.Call, Call: &chat.ToolCall{ID: "c1", Call: parsers.Call{Name: "a", Arguments: "{\n\"x\": 1}"}}},
	{Kind: chat.Call, Call: &chat.ToolCall{ID: "c2", Call: parsers.Call{Name: "b", Arguments: "{}"}}},
	{Kind: chat.Finish, Reason: chat.ToolCalls, Extra: chat.Extra{Top: []byte(`,"timings":{"prompt_ms":1.5,"predicted_ms":2}`)}},
	{Kind: chat.Trailer, Usage: `{"prompt_tokens":41,"completion_tokens":7}`},
}

const replyCalls = `[{"id":"c1","function":{"index":0,"name":"a","arguments":{"x":1}}},` +
	`{"id":"c2","function":{"index":1,"name":"b","arguments":{}}}]`

func TestStream(t *testing.T) {
	_, encoder := decode(t, hello+`,"logprobs":true`)
	out := string(encoder.AppendHeartbeat(nil)) + string(encode(encoder, reply, nil))
	lines := "[" + strings.ReplaceAll(strings.TrimSuffix(out, "\n"), "\n", ",") + "]"
	for path, want := range map[string]string{
		"#.done": "[false,false,false,false,false,true]", "#.model": `["m","m","m","m","m","m"]`,
		"#.message.content": `["","","One\n","","",""]`, "#.message.thinking": `["Hm."]`,
		"#.message.tool_calls|@flatten": replyCalls, "2.logprobs": `[{"token":"One"}]`,
		"5.[done_reason,prompt_eval_count,eval_count,prompt_eval_duration,eval_duration]": `["stop",41,7,1500000,2000000]`,
	} {
		sameJSON(t, gjson.Get(lines, path).Raw, want)
	}
}

func TestUnstreamed(t *testing.T) {
	_, encoder := decode(t, hello+`,"stream":false`)
	got := gjson.ParseBytes(encode(encoder, reply, nil))
	sameJSON(t, got.Get("message").Raw, `{"role":"assistant","content":"One\n","thinking":"Hm.","tool_calls":`+replyCalls+"}")
	if got.Get("logprobs").Exists() || got.Get("total_duration").Int() <= 0 {
		t.Errorf("want no logprobs that were not asked for, and a duration: %s", got)
	}
}

func TestBrokenStreamEndsWithAnErrorAndIsNotDone(t *testing.T) {
	_, encoder := decode(t, hello)
	out := encode(encoder, reply[:2], chat.BackendError(502, []byte("{\"error\":\n{\"message\":\"It died.\"}}")))
	if _, last, _ := strings.Cut(string(out), "\n"); last != `{"error":"It died."}`+"\n" {
		t.Errorf("the stream ends with %q", last)
	}
}

func TestPlainTokenAllocatesNothing(t *testing.T) {
	_, encoder := decode(t, hello)
	out, token := make([]byte, 0, 1024), text(chat.Text, " word")
	if n := testing.AllocsPerRun(100, func() { encoder.Append(out, token) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// singleBackend takes any model.
type singleBackend struct{ api.Backend }

func (singleBackend) CheckModel(string) error { return nil }

func TestLoading(t *testing.T) {
	for members, want := range map[string]string{
		`"messages":[ ]`: "load", `"keep_alive":"5m"`: "load", `"keep_alive":0`: "unload", `"messages":null,"keep_alive":"0s"`: "unload",
		hello: "", `"messages":5`: "", `"cut`: "",
	} {
		body, got := []byte(`{"model":"m",`+members+"}"), ""
		if onlyLoads(body) {
			answer, _ := load(api.Incoming{Body: body}, singleBackend{})
			got = answer.(object)["done_reason"].(string)
		}
		if got != want {
			t.Errorf("%s: %q, want %q", members, got, want)
		}
	}
}

// FuzzDecode wants a clear refusal, or else valid JSON for either kind of backend.
func FuzzDecode(f *testing.F) {
	for _, c := range translations {
		f.Add(`{"model":"m",` + c.members + "}")
	}
	f.Fuzz(func(t *testing.T, body string) {
		onlyLoads([]byte(body))
		r, encoder, err := Protocol{}.Decode(api.Incoming{Body: []byte(body)})
		if err != nil {
			failure, _ := errors.AsType[*chat.Error](err)
			if failure == nil || failure.Status != http.StatusBadRequest || !json.Valid(Protocol{}.ErrorBody(failure)) {
				t.Fatalf("not a bad request: %v", err)
			}
			return
		}
		if !json.Valid(r.Body) {
			t.Fatalf("not JSON: %s", r.Body)
		}
		for _, native := range []*chat.Native{r.Native, {Body: r.Native.Body}} { // with the client's messages, and with edited ones
			if _, err := backend.OllamaRequest(r.Body, native); err != nil {
				t.Fatal(err)
			}
		}
		for line := range strings.Lines(string(encode(encoder, reply, nil))) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("not JSON: %s", line)
			}
		}
	})
}
