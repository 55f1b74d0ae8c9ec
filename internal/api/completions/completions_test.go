package completions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func readEvents(source io.Reader, limit int) (events []string, err error) {
	r := eventReader{source: source, limit: limit}
	for {
		data, err := r.next()
		if err != nil {
			return events, err
		}
		events = append(events, string(data))
	}
}

func TestEventFraming(t *testing.T) {
	for stream, want := range map[string][]string{
		"data: {}\n\ndata:[1]\n\ndata: [DONE]\n\ndata: 2\n\n": {"{}", "[1]", "done"},
		"data: {}\r\n\r\ndata: 1\r\rdata: 2":                  {"{}", "1", "2", "EOF"},
		"data: {\r\ndata: \"a\":1}\r\n\r\n":                   {"{\n\"a\":1}\n", "EOF"},
		": ping\nevent: x\nid: 4\ndata:\n\n":                  {"EOF"},
		"error: {\"code\":500}\n\n":                           {`{"error": {"code":500}}`, "EOF"},
		"data: {\"a\"\n\ndata: {}\n\n":                        {"the backend sent an event that is not JSON"},
		"data: {\"a\"":                                        {"EOF"},
		"data: \"" + strings.Repeat("a", 100):                 {"the backend sent an event of more than 64 bytes"},
		strings.Repeat("data: [1,\n", 100):                    {"the backend sent an event of more than 64 bytes"},
	} {
		got, err := readEvents(iotest.OneByteReader(strings.NewReader(stream)), 64)
		if diff := cmp.Diff(want, append(got, err.Error())); diff != "" {
			t.Errorf("%q (-want +got):\n%s", stream, diff)
		}
	}
}

var streamSeeds = []string{
	tokens(`{"choices":[{"index":1,"delta":{"content":%s},"logprobs":null}],"x":null}`,
		`"a"`, `"b\n"`, `""`, `"c","refusal":"d"`, `null`, `"e"`, `"f"`, `"\x"`),
	tokens(`{"choices":[{"delta":{"reasoning":%s,"content":""}}]}`, `"a"`, `"b"`, `"c"}},{"delta":{"reasoning":"d"`, `"e"`),
	tokens(`{"choices":[{"delta":{"content":%s,"content":"last"}}]}`, `""`, `"a"`, `"b"`),
	tokens(`{"choices":[{"delta":{"reasoning":"a","reasoning":"","content":%s}}]}`, `""`, `""`, `"b"`),
	`[-0.5e+10,1E2,true,false,null,"a long string with \u00e9, é and \" in it",{}, [ ]]`,
	`data: {"id":"a","x":1,"choices":[{"index":0,"delta":{"content":"H\u00e9\n","y":null},"logprobs":{}}]}` + "\n\n" +
		`data: {"choices":[{"delta":{"reasoning":"r"},"finish_reason":"stop","z":[]}],"usage":{"a":1}}` + "\r\n\r\ndata: [DONE]\n\n",
	`data: {"choices":[{"index":1,"delta":{"tool_calls":[{"index":0,"id":"k","function":{"name":"f","arguments":"{}"}}]}}]}` + "\n\n",
	"data: {\"choices\":[],\ndata: \"usage\":{},\"t\":{\ndata: }}\n\n: ping\n\n",
	`data: {"error":{"message":"no"}}` + "\n\n",
	`{"model":"m","n":2,"messages":[{"role":"user"}],"tools":[{"function":{"name":"a\\","parameters":{"b":[1e3,true]}}}]}`,
}

// FuzzStream holds that framing does not depend on how the bytes arrive, and that whatever a backend sends, the client
// gets valid JSON on one line for each event.
func FuzzStream(f *testing.F) {
	for _, seed := range streamSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole, wholeErr := readEvents(bytes.NewReader(stream), 300)
		bytewise, bytewiseErr := readEvents(iotest.OneByteReader(bytes.NewReader(stream)), 300)
		if diff := cmp.Diff(append(whole, wholeErr.Error()), append(bytewise, bytewiseErr.Error())); diff != "" {
			t.Fatalf("(-whole +byte by byte):\n%s", diff)
		}

		request := &chat.Request{Report: &chat.Report{}}
		encoder, folded, started := &streamEncoder{request: request}, Folded{}, false
		var out []byte
		err := DecodeStream(bytes.NewReader(stream), func(e *chat.Event) error {
			started = started || e.Kind == chat.Start
			if e.Kind == chat.Fragment {
				e = &chat.Event{
					Kind:   chat.Call,
					Choice: e.Choice,
					Call:   &chat.ToolCall{ID: e.Fragment.ID, Extra: e.Fragment.Extra},
				}
			}
			out = encoder.Append(out, e)
			return folded.Add(e)
		})
		if failure, ok := errors.AsType[*chat.Error](err); ok {
			out = encoder.AppendEnd(out, failure)
		} else if started {
			out = encoder.AppendEnd(out, nil)
		}
		body := strings.TrimSpace(string(folded.appendJSON(nil, request.Report)))
		for _, event := range append(strings.Split(string(out), "\n\n"), "data: "+body) {
			data, ok := strings.CutPrefix(event, "data: ")
			if event != "" && data != "[DONE]" &&
				(!ok || !json.Valid([]byte(data)) || !utf8.ValidString(data) || strings.ContainsAny(data, "\r\n")) {
				t.Fatalf("the client gets %q", event)
			}
		}
		checkWalker(t, stream)
		checkPatterns(t, stream)
		if got, want := IsJSON(stream), json.Valid(stream) && !TooDeep(stream); got != want {
			t.Fatalf("IsJSON is %t", got)
		}
		_, _ = ParseRequest(stream) // must not panic
	})
}

// checkPatterns holds that a stream gives the same events when every chunk is parsed.
func checkPatterns(t *testing.T, stream []byte) {
	var compared, parsed []*chat.Event
	into := func(events *[]*chat.Event) chat.Emit {
		return func(e *chat.Event) error { *events = append(*events, e.Clone()); return nil }
	}
	_ = DecodeStream(bytes.NewReader(stream), into(&compared))
	d := &decoder{emit: into(&parsed)}
	chunks, _ := readEvents(bytes.NewReader(stream), MaxBody)
	for _, chunk := range chunks {
		if d.frame(chunk) != nil {
			break
		}
	}
	if diff := cmp.Diff(parsed, compared); diff != "" {
		t.Fatalf("(-parsed +compared):\n%s", diff)
	}
}

// tokens is a stream whose chunks differ only in the given JSON.
func tokens(format string, values ...string) (stream string) {
	for _, value := range values {
		stream += "data: " + fmt.Sprintf(format, value) + "\n\n"
	}
	return stream
}

// checkWalker compares the walker with the standard library on anything that is an object.
func checkWalker(t *testing.T, data []byte) {
	var want map[string]json.RawMessage
	if !utf8.Valid(data) || bytes.Contains(bytes.ToLower(data), []byte(`\ud`)) || json.Unmarshal(data, &want) != nil ||
		want == nil {
		return // the two differ in how they mend broken characters
	}
	got := map[string]json.RawMessage{}
	for m := members(string(data)); m.nextMember(); {
		got[m.key] = json.RawMessage(m.value)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-encoding/json +walker):\n%s", diff)
	}
}

func TestAddUsage(t *testing.T) {
	got := AddUsage(
		`{"total":12000000,"details":{"cached":1},"n":null,"unit":"a"}`,
		`{"details":{"cached":2,"b":5},"total":3,"n":4,"unit":"b"}`,
	)
	if want := `{"total":12000003,"details":{"cached":3,"b":5},"n":4,"unit":"a"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAddUsageKeepsTheLastPrompt(t *testing.T) {
	const first = `{"prompt_tokens":100,"completion_tokens":5,"total_tokens":105,"prompt_tokens_details":{"cached_tokens":90},` +
		`"ollama":{"prompt_eval_duration":70,"eval_duration":10}}`
	for later, want := range map[string]string{
		`{"prompt_tokens":110,"completion_tokens":7,"total_tokens":117,"ollama":{"prompt_eval_duration":3,"eval_duration":20}}`: `{` +
			`"completion_tokens":12,"total_tokens":122,"ollama":{"eval_duration":30,"prompt_eval_duration":3},"prompt_tokens":110}`,
		`{"prompt_tokens":0,"completion_tokens":0}`: first,
	} {
		if got := AddUsage(first, later); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// repeated is a source that gives the same text so many times.
type repeated struct {
	text  string
	times int
}

func (r *repeated) Read(p []byte) (int, error) {
	r.times--
	if r.times < 0 {
		return 0, io.EOF
	}
	return copy(p, r.text), nil
}

func BenchmarkRelayEvent(b *testing.B) {
	const event = `data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" the"}}],"created":1767225600,` +
		`"id":"chatcmpl-s0JLPMQwnhEvMNLsq1Vg0R04Ept7OE2U","model":"m","system_fingerprint":"b1","object":"chat.completion.chunk"}` + "\n\n"
	encoder := &streamEncoder{request: &chat.Request{Report: &chat.Report{}}}
	var out []byte
	b.ReportAllocs()
	_ = DecodeStream(&repeated{event, b.N}, func(e *chat.Event) error {
		out = encoder.Append(out[:0], e)
		return nil
	})
}

func BenchmarkParseRequest(b *testing.B) {
	turn := `{"role":"user","content":"` + strings.Repeat("Where is the kitchen? ", 40) + `\n"},`
	tool := `{"type":"function","function":{"name":"f","description":"Does it.","parameters":{"properties":{"n":{"minimum":10}}}}},`
	body := []byte(`{"messages":[` + strings.Repeat(turn, 1000) + `{}],"tools":[` + strings.Repeat(tool, 500) + `{"name":"g"}]}`)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := ParseRequest(body); err != nil {
			b.Fatal(err)
		}
	}
}
