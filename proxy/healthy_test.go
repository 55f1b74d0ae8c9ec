package proxy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/parsers"
)

var healthySentences = []string{
	"Sure.", "It is 18 °C (64 °F) in Tokyo: mild.", "If a < b and b > c, use [1, 2].", "I will call get_weather now.",
	"Note: {braces} are fine.", "She said \"stop\".", "\n\n- one\n- two\n\n", "Try `set_timer(minutes=5)` there.", "日本語も。",
	"See <b>this</b>.", "C:\\Users\\tom", "Think about it.",
}

var healthyValues = []string{
	"Oslo", "", "a}b", `"}`, `C:\new`, "</tool_call>", "line\nbreak", "007", "None",
	" spaced ", `{"location":"x"}`, "<|im_end|>", "😀",
}

// healthyReply is what a server that parses its model gives: prose, which may show a dialect, and valid structured calls.
func healthyReply(r *rand.Rand, dialect parsers.Dialect) fake.Reply {
	sentences := func() (text string) {
		for range 1 + r.IntN(3) {
			text += healthySentences[r.IntN(len(healthySentences))] + " "
		}
		return strings.TrimSpace(text)
	}
	reply := fake.Reply{Piece: 1 + r.IntN(9)}
	switch r.IntN(3) {
	case 0:
		reply.Content = sentences()
	case 1:
		reply.Content = "Like so:\n\n~~~~\n" + dialect.Example + "\n~~~~\n\n" + sentences()
	}
	for range r.IntN(4) {
		name, arguments := "set_timer", fmt.Sprintf(`{"minutes": %d}`, r.IntN(3))
		if r.IntN(2) == 0 {
			value, _ := json.Marshal(healthyValues[r.IntN(len(healthyValues))])
			name, arguments = "get_weather", `{"location":`+string(value)+`}`
		}
		reply.Calls, reply.Finish = append(reply.Calls, fmt.Appendf(nil, `{"index":%d,"id":"call_%[1]d","type":"function",`+
			`"function":{"name":%q,"arguments":%q}}`, len(reply.Calls), name, arguments)), "tool_calls"
	}
	return reply
}

// inPieces cuts whole calls into the fragments that llama-server and vLLM stream.
func inPieces(whole []json.RawMessage, size int) (fragments []json.RawMessage) {
	for i, call := range whole {
		fragments = append(fragments, json.RawMessage(with(string(call), "function.arguments", `""`)))
		for _, piece := range fake.Pieces(gjson.GetBytes(call, "function.arguments").Str, size) {
			fragments = append(fragments, fmt.Appendf(nil, `{"index":%d,"function":{"arguments":%q}}`, i, piece))
		}
	}
	return fragments
}

func TestHealthyBackendIsTheSameThroughTheProxy(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 1))
	var replies []fake.Reply
	for _, dialect := range parsers.Dialects() {
		for range 6 {
			replies = append(replies, healthyReply(r, dialect))
		}
	}
	backend := chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		reply := replies[request.Get("seed").Int()]
		if request.Get("stream").Bool() {
			reply.Calls = inPieces(reply.Calls, reply.Piece)
		}
		reply.Send(w, request)
	})
	p := proxyFor(t, backend, Backend{})
	direct := &running{t: t, origin: strings.TrimSuffix(serveBackend(t, backend), "/v1"), client: p.client}
	for i := range replies {
		body := with(question, "seed", fmt.Sprint(i))
		want, whole := direct.ask(body), p.ask(body)
		whole.is(t, want.outcome)
		const calls = "choices.0.message.tool_calls.#.[id,function.name,function.arguments]"
		equal(t, "calls, byte for byte", gjson.Get(whole.raw, calls).Value(), gjson.Get(want.raw, calls).Value())
		p.ask(with(body, "stream", "true")).is(t, want.outcome)
	}
}
