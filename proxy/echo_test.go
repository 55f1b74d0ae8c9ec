package proxy

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// afterResult returns the question with a tool's result as its last message.
func afterResult(result string) string {
	return with(question, "messages", `[{"role":"user","content":"Read the note."},`+
		`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]},`+
		`{"role":"tool","tool_call_id":"a","content":`+chat.Quote(result)+`}]`)
}

func TestACopyStartsNoRetry(t *testing.T) {
	const broken = `<tool_call>{"name": "get_weather", ???}</tool_call>`
	for name, c := range map[string]struct {
		body, reply, want string
		settings          Backend
	}{
		"a whole call":        {afterResult(leakedCall), leakedCall, leakedCall, Backend{}},
		"a broken call":       {afterResult(broken), broken, broken, Backend{}},
		"in reasoning":        {afterResult(leakedCall), "<think>" + leakedCall + "</think>", "", Backend{}},
		"a call is required":  {with(afterResult(leakedCall), "tool_choice", `"required"`), leakedCall, leakedCall, Backend{}},
		"tools in the prompt": {afterResult(callAsJSON), callAsJSON, callAsJSON, Backend{Tools: "prompt"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := replying(fake.Reply{Content: c.reply}, fake.Reply{Content: callAsJSON})
				c.settings.Retries = 1
				got := proxyFor(t, backend, c.settings).ask(body)
				got.is(t, says(c.want))
				contains(t, got.raw, `"reason":"echoed"`)
				equal(t, "requests", len(backend.seen()), 1)
			})
		})
	}
}

// A retry rewrites the conversation, and may end it with a user's turn of its own.
func TestARetryDeliversNoCopy(t *testing.T) {
	for name, first := range map[string]string{
		"under a schema": `<tool_call>{"name": "get_weather", ???}</tool_call>`,
		"as raw text":    "",
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, afterResult(callAsJSON), func(t *testing.T, body string) {
				backend := replying(fake.Reply{Content: first}, fake.Reply{Content: callAsJSON})
				got := proxyFor(t, backend, Backend{Retries: 1}).ask(body)
				equal(t, "requests", len(backend.seen()), 2)
				equal(t, "calls", len(got.Calls), 0)
			})
		})
	}
}

func TestAQuorumDoesNotVoteForACopy(t *testing.T) {
	member := Backend{URL: serveBackend(t, responding(func(gjson.Result) fake.Reply { return fake.Reply{Content: leakedCall} }))}
	p := serve(t, Config{
		Models:  map[string]Backend{"a": member, "b": member},
		Quorums: map[string]Quorum{"both": {Members: []string{"a", "b"}, Need: 2}},
	})
	bothWays(t, with(afterResult(leakedCall), "model", `"both"`), func(t *testing.T, body string) {
		p.ask(body).is(t, says(leakedCall))
	})
}

func TestAResultWhoseCallWasTrimmedIsNoUsersMessage(t *testing.T) {
	input := `[{"role":"user","content":"Read my mail."},{"type":"function_call_output","call_id":"gone","output":` +
		chat.Quote(callAsJSON) + `}]`
	backend := replying(fake.Reply{Content: callAsJSON})
	got := proxyFor(t, backend, Backend{}).do(http.MethodPost, "/v1/responses", with(responsesQuestion, "input", input))
	contains(t, got.raw, `"reason":"echoed"`)
	lacks(t, got.raw, `"type":"function_call"`)
}
