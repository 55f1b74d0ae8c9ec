package diagnose

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
)

func streamOf(body string) *reply {
	return readReply(&direct.RoundTrip{
		Request: []byte(`{"stream":true}`), Status: http.StatusOK, Body: []byte(body),
		Arrivals: []direct.Arrival{{Size: len(body), After: 1}},
		Header:   http.Header{"Content-Type": {"text/event-stream"}},
	})
}

func chunk(delta, finish string) string {
	return `data: {"id":"c","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + "}]}\n\n"
}

func TestStreamFlaws(t *testing.T) {
	const (
		one = `{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`
		two = `{"index":1,"id":"b","type":"function","function":{"name":"f","arguments":"{}"}}`
	)
	calls := func(list string) string { return chunk(`{"tool_calls":[`+list+`]}`, "null") }
	role, end := chunk(`{"role":"assistant"}`, "null"), chunk("{}", `"tool_calls"`)
	good := role + calls(one) + calls(two) + end
	edit := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	fragments := role + calls(strings.Replace(one, "{}", "{", 1)) + calls(`{"index":0,"function":{"arguments":"}"}}`) + end

	for _, fine := range []string{
		good, fragments, ": ping\n\n" + good + `data: {"id":"c","choices":[],"usage":{}}` + "\n\ndata: [DONE]\n\n",
		strings.ReplaceAll(good, "\n", "\r\n"), strings.ReplaceAll(good, "data: ", "data:"), edit(`"tool_calls"}`, `"stop"}`),
	} {
		r := streamOf(fine)
		if len(r.flaws) > 0 || len(r.calls) == 0 || r.calls[0].String() != "f{}" {
			t.Errorf("flaws %q and calls %v in:\n%s", r.flaws, r.calls, fine)
		}
	}
	for want, stream := range map[string]string{
		"no role":               edit(role, ""),
		"no finish chunk":       edit(end, "data: [DONE]\n\n"),
		"two finish chunks":     good + end,
		"without a delta":       edit(`"delta":{},`, ""),
		"without an index":      edit(`"index":1,`, ""),
		"do not count up":       edit(`"index":1`, `"index":0`),
		"without an id":         edit(`"id":"b",`, ""),
		"two calls with one id": edit(`"id":"b"`, `"id":"a"`),
		"without a type":        edit(`"type":"function",`, ""),
		"not a string":          edit(`"{}"`, "{}"),
		"chunk id changes":      edit(`"id":"c"`, `"id":"d"`),
		"without choices":       "data: {\"ping\":1}\n\n" + good,
		"a named event":         "event: chunk\n" + good,
		"several calls":         role + calls(one+","+two) + end,
		"a call and text":       edit(`{"tool_calls"`, `{"content":"Hi","tool_calls"`),
		"later call in":         role + calls(one) + chunk(`{"tool_calls":[`+two+`]}`, `"tool_calls"`),
		"text in the finish":    edit(`"delta":{}`, `"delta":{"content":"Hi"}`),
		"length after a whole":  edit(`"tool_calls"}`, `"length"}`),
		"openai-go reads other": role + calls(one) + chunk(`{"content":[{"text":"Hi"}]}`, "null") + end,
	} {
		flaws := streamOf(stream).flaws
		if len(flaws) != 1 || !strings.Contains(flaws[0], want) {
			t.Errorf("want the one flaw %q, got %q", want, flaws)
		}
	}
}

func TestFirstTokenIsNotTheFirstChunk(t *testing.T) {
	x := streamOf("").RoundTrip
	x.Arrivals = nil
	for i, delta := range []string{`{"content":""}`, `{"reasoning":"Hm"}`, `{"content":"Hi"}`, `{"content":"!"}`} {
		x.Body = append(x.Body, chunk(delta, "null")...)
		x.Arrivals = append(x.Arrivals, direct.Arrival{Size: len(x.Body), After: time.Duration(i+1) * time.Second})
	}
	r := readReply(x)
	if r.firstToken != 2*time.Second || r.firstAnswer != 3*time.Second {
		t.Errorf("first token after %s and first answer after %s, want 2s and 3s", r.firstToken, r.firstAnswer)
	}
}
