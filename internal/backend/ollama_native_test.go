package backend

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func TestEditedRequestIsWrittenForOllamaOverTheClientsFields(t *testing.T) {
	const (
		client = `{"model":"old","messages":[],"tools":[{}],"format":"json","think":"max","keep_alive":"1h","next_years":1,` +
			`"options":{"num_ctx":8192,"temperature":1}}`
		edited = `{"model":"m","temperature":0,"messages":[` +
			`{"role":"user","content":[{"type":"text","text":"A"},{"image_url":{"url":"data:image/png;base64,AA=="}}]},` +
			`{"role":"assistant","content":"","tool_calls":[{"id":"c","function":{"name":"a","arguments":"{\"x\":1}"}}]},` +
			`{"role":"tool","tool_call_id":"c","content":"R"}]}`
		want = `{"model":"m","stream":false,"keep_alive":"1h","next_years":1,"options":{"num_ctx":8192,"temperature":0},` +
			`"messages":[{"role":"user","content":"A","images":["AA=="]},` +
			`{"role":"assistant","content":"","tool_calls":[{"id":"c","function":{"index":0,"name":"a","arguments":{"x":1}}}]},` +
			`{"role":"tool","tool_call_id":"c","tool_name":"a","content":"R"}]}`
	)
	got, err := OllamaRequest([]byte(edited), &chat.Native{Body: client, Messages: "[]"})
	if diff := cmp.Diff(gjson.Parse(want).Value(), gjson.ParseBytes(got).Value()); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestEditedMessagesKeepTheirThinking(t *testing.T) {
	const edited = `{"messages":[{"role":"assistant","content":"Hi."},{"role":"assistant","reasoning_content":"Ask a."}]}`
	got, err := OllamaRequest([]byte(edited), &chat.Native{Body: "{}"})
	thinking := gjson.GetBytes(got, "messages.#.[thinking]").Raw
	if want := `[[],["Ask a."]]`; err != nil || thinking != want {
		t.Errorf("got %s, %v; want %s", thinking, err, want)
	}
}

const plainLine = `{"model":"m","created_at":"2026-01-01T00:00:00Z","message":{"role":"assistant","content":" a"},"done":false}`

func TestOllamasPlainTokenAllocatesNothing(t *testing.T) {
	var reply OllamaReply
	out := make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(100, func() { _, _ = reply.AppendEvents(out, plainLine) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzOllamaReply wants valid JSON of any line that is valid JSON.
func FuzzOllamaReply(f *testing.F) {
	f.Add(plainLine)
	f.Add(`{"message":{"thinking":"a","tool_calls":[{"function":{"arguments":{}}},1]},"logprobs":[],"done":true,"x":{}}`)
	f.Add(`[{"done":true}]`)
	f.Fuzz(func(t *testing.T, line string) {
		if !gjson.Valid(line) || strings.ContainsAny(line, "\r\n") {
			return
		}
		body, err := new(OllamaReply).Body(line)
		if err == nil && !gjson.ValidBytes(body) {
			t.Fatalf("not JSON: %s", body)
		}
		events, _ := new(OllamaReply).AppendEvents(nil, line)
		for event := range strings.Lines(string(events)) {
			if data, ok := strings.CutPrefix(event, "data: "); ok && data != "[DONE]\n" && !gjson.Valid(data) {
				t.Fatalf("not JSON: %s", data)
			}
		}
	})
}
