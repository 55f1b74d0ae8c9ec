package responses_test

import (
	"errors"
	"testing"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

const (
	toolNames  = "tools.#.function.name"
	searchable = `"tools":[{"type":"tool_search","execution":"client","parameters":{"type":"object"}},` +
		`{"type":"function","name":"later","defer_loading":true}]`
)

func TestASearchLoadsToolsForTheRestOfTheConversation(t *testing.T) {
	p := newProtocol(t, 1<<20)
	first := `{"input":"Hi",` + searchable + `}`
	r, _ := decode(t, p, first)
	equal(t, "at first", r.Get(toolNames).Raw, `["tool_search"]`)
	reply := answer(t, p, first, &chat.Event{Kind: chat.Thought, Text: []byte("Hm.")}, calls("tool_search", `{"query":"sea"}`))
	equal(t, "the search", reply.Get("output.1.[type,call_id,execution,arguments]").Raw,
		`["tool_search_call","c1","client",{"query":"sea"}]`)

	second := `{"previous_response_id":` + reply.Get("id").Raw + `,` + searchable + `,"input":[{"type":"tool_search_output",` +
		`"call_id":"c1","execution":"client","tools":[{"type":"namespace","name":"sea","tools":[` +
		`{"type":"function","name":"tide","defer_loading":true}]}]}]}`
	reply = answer(t, p, second, calls("sea__tide", "{}"))
	equal(t, "the call", reply.Get("output.0.[namespace,name]").Raw, `["sea","tide"]`)

	r, _ = decode(t, p, `{"previous_response_id":`+reply.Get("id").Raw+`,`+searchable+`,"input":"And?"}`)
	equal(t, "later", r.Get(toolNames).Raw, `["tool_search","sea__tide"]`)
	equal(t, "history", r.Get("messages.[1.reasoning_content,1.tool_calls.0.function.name,2.content]").Raw,
		`["Hm.","tool_search","The tool sea__tide can now be called."]`)
}

func TestItemsOfInput(t *testing.T) {
	const (
		hi     = `{"role":"user","content":"Hi"}`
		called = hi + `,{"type":"function_call","call_id":"c","name":"a","arguments":"{}"}`
	)
	p := newProtocol(t, 1<<20)
	for _, c := range []struct{ body, path, want string }{
		{`"input":[{"type":"additional_tools","tools":[{"type":"function","name":"a"}]},` + hi + `],` +
			`"tool_choice":{"type":"function","name":"a"}`, "[" + toolNames + ",tool_choice.function.name]", `[["a"],"a"]`},
		{`"input":"Hi","tools":[{"type":"tool_search"},{"type":"function","name":"a"},` +
			`{"type":"function","name":"b","defer_loading":true}]`, toolNames, `["a","b"]`},
		{`"input":[` + called + `,{"type":"function_call_output","call_id":"c","output":[{"type":"input_file","file_id":"f"}]}]`,
			"messages.2.content", `"` + translate.LeftOut + `"`},
		{`"input":[` + hi + `,{"role":"assistant","content":"<think>\nHm.\n</think>\nYes."}]`,
			"messages.1.[reasoning_content,content]", `["Hm.","Yes."]`},
		{`"input":[` + hi + `,{"type":"reasoning","content":[{"text":"All."}],"summary":[{"text":"Some."}]}]`,
			"messages.1.reasoning_content", `"All."`},
	} {
		r, _ := decode(t, p, "{"+c.body+"}")
		equal(t, c.body, r.Get(c.path).Raw, c.want)
	}
	for item, code := range map[string]string{
		`{"type":"item_reference","id":"msg_gone"}`:  "item_not_found",
		`{"type":"compaction_trigger"}`:              "invalid_request",
		`{"type":"configuration_update","tools":{}}`: "invalid_request",
	} {
		_, _, err := p.Decode(api.Incoming{Body: []byte(`{"input":[` + hi + "," + item + "]}")})
		if failure, _ := errors.AsType[*chat.Error](err); failure == nil || failure.Code != code {
			t.Errorf("%s: got %v, want %s", item, err, code)
		}
	}
}
