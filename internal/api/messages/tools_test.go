package messages

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func TestToolsThatComeLate(t *testing.T) {
	const (
		list = `,"tools":[{"name":"a","input_schema":{}},{"name":"b","input_schema":{},"defer_loading":true},` +
			`{"name":"c","input_schema":{},"defer_loading":true}`
		names = "tools.#.function.name"
	)
	system := func(block string) string {
		return `"messages":[{"role":"user","content":"Hi"},{"role":"system","content":[` + block + "]}]"
	}
	found := result(`,"content":[{"type":"tool_reference","tool_name":"c"}]`)
	for _, c := range []struct{ members, path, want string }{
		{hello + list + "]", names, `["a"]`},
		{found + list + "]", names, `["a","c"]`},
		{found + list + "]", "messages.1.content", `"The tool c can now be called."`},
		{hello + list + `,{"type":"tool_search_tool_bm25_20251119","name":"s"}]`, names, `["a","b","c"]`},
		{hello + list + `],"tool_choice":{"type":"tool","name":"b"}`, names, `["a","b"]`},
		{system(`{"type":"tool_addition","tool":{"type":"tool_reference","name":"b"}}`) + list + "]", names, `["a","b"]`},
		{system(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"d","input_schema":{}}}},`+
			`{"type":"tool_removal","tool":{"type":"tool_reference","name":"a"}}`) + list + "]", names, `["d"]`},
		{system(`{"type":"tool_removal","tool":{"type":"tool_reference","name":"a"}}`) + list + "]", names, `[]`},
		{hello + `,"tools":[{"name":"a","input_schema":{},"defer_loading":true}]`, names, `["a"]`},
		{hello + `,"tools":[{"name":"a","input_schema":{},"input_examples":[{"x":1}]}]`,
			"tools.0.function.description", `"An example of its input: {\"x\":1}"`},
	} {
		r, _ := decode(t, c.members)
		sameJSON(t, r.Get("["+c.path+"]|@flatten").Raw, gjson.Get("["+c.want+"]", "@flatten").Raw)
	}
}

func TestASystemMessageForOneTurn(t *testing.T) {
	const turn = `{"role":"user","content":"Hi"},` +
		`{"role":"system","content":"Now.","clear_at":"next_user_message","output_config":{"effort":"low"}}`
	r, _ := decode(t, `"messages":[`+turn+`,{"role":"assistant","content":[{"type":"compaction","content":"So far."}]},`+turn+"]")
	sameJSON(t, r.Get("messages.#.content").Raw, `["Hi","So far.","Hi","Now."]`)
	sameJSON(t, chat.Quote(string(r.Thinking)), `"low"`)
}

func TestErrorTypesFollowTheStatus(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusPaymentRequired: "billing_error", http.StatusConflict: "conflict_error",
		http.StatusRequestEntityTooLarge: "request_too_large", http.StatusUnprocessableEntity: "invalid_request_error",
		http.StatusBadGateway: "api_error", http.StatusServiceUnavailable: "overloaded_error",
		http.StatusGatewayTimeout: "timeout_error", 529: "overloaded_error",
	} {
		sameJSON(t, gjson.GetBytes(Protocol{}.ErrorBody(&chat.Error{Status: status}), "error.type").Raw, `"`+want+`"`)
	}
}
