package parsers_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
)

const stopCall = `<tool_call>{"name": "stop", "arguments": {}}</tool_call>`

func describe(e parsers.Event) string {
	switch e.Kind {
	case parsers.Thought:
		return "(" + string(e.Text) + ")"
	case parsers.Called:
		return "call " + e.Call.Name
	case parsers.Dropped:
		return "drop " + string(e.Fault.Reason)
	case parsers.Invented:
		return "invented"
	}
	return string(e.Text)
}

// Each step is a piece of content, or of reasoning if it begins with ~, and the events that it must release at once.
// The step with no piece is the end.
func TestWhenEventsAreReleased(t *testing.T) {
	for name, steps := range map[string][][2]string{
		"tokens pass as they are": {
			{" Sure", " Sure"}, {",", ","}, {" a", " a"}, {" to", " to"}, {" stop", " stop"}, {".\n\n",
				".\n\n"}, {"", ""},
		},
		"a false start":         {{"If a <", "If a "}, {"t", ""}, {"ype ", "<type "}},
		"half a character":      {{"caf\xc3", "caf"}, {"\xa9", "é"}},
		"a name that is a word": {{"Stop", ""}, {" it", "Stop it"}},
		"ordinary JSON":         {{`{"name": "`, ""}, {"Ma", `{"name": "Ma`}, {"rta", "rta"}},
		"JSON with another key": {{`{"a`, ""}, {"ge", `{"age`}},
		"a fence of code":       {{"```py\n", ""}, {"import", "```py\nimport"}},
		"another language":      {{"```g", ""}, {"o\n", "```go\n"}},
		"a call that opens it":  {{"stop()\nHalted", ""}, {".\n", "call stop|Halted.\n"}},
		"a call after a colon":  {{"Now:\n" + stopCall, "Now:\n"}, {"", "call stop"}},
		"inline code":           {{"Run `ls", "Run `ls"}, {" -l` now", " -l` now"}},
		"a call before its end": {{`<tool_call>{"name": "stop", "arguments": {}`, ""}, {"}", "call stop"}},
		"each call of a list": {{`[TOOL_CALLS][{"name": "stop"}`, "call stop"}, {`, {"name": "get_time"}`,
			"call get_time"}},
		"prose after a call":     {{stopCall, "call stop"}, {"\n", ""}, {"Done", "Done"}},
		"a call that may end it": {{"Ok.\nstop()\n", "Ok.\n"}, {"", "call stop"}},
		"a call that does not":   {{"Ok.\nstop()\n", "Ok.\n"}, {"halts", "stop()|\nhalts"}},
		"reasoning streams":      {{"<think>\nHm", "(Hm)"}, {", so", "(, so)"}, {"</think>\n\n", ""}, {"Yes", "Yes"}},
		"a call in reasoning":    {{"~Halt. " + stopCall, "(Halt. )"}, {"", "call stop"}},
		"the reasoning field":    {{"~\nIf a <", "(\nIf a )"}, {"Yes", "(<)|Yes"}, {"~More", "(More)"}},
		"a lone result marker":   {{stopCall + "<tool_response>\n<eos>", "call stop"}, {"", ""}},
		"an invented result": {{"Ok.\nstop()<tool_response>", "Ok.\n|call stop"}, {"2", "invented"},
			{stopCall, ""}, {"", ""}},
		"a string that seemed to end": {
			{`<tool_call>{"name": "set_timer", "arguments": {"label": "d = {"}`, ""}, {`, more"}}`, "drop unreadable"},
		},
		"a broken call, then more": {{"<tool_call>{?} </tool_call>", "drop unreadable"}, {"Hi", "Hi"}},
	} {
		t.Run(name, func(t *testing.T) {
			var events []string
			s := parsers.NewScanner(offered(), func(e parsers.Event) { events = append(events, describe(e)) })
			defer s.Close(parsers.Cut)
			for _, step := range steps {
				events = nil
				if piece, thought := strings.CutPrefix(step[0], "~"); thought {
					s.Write(parsers.Reasoning, []byte(piece))
				} else if piece != "" {
					s.Write(parsers.Content, []byte(piece))
				} else {
					s.Close(parsers.Stopped)
				}
				if got := strings.Join(events, "|"); got != step[1] {
					t.Fatalf("%q releases %q, want %q", step[0], got, step[1])
				}
			}
		})
	}
}

func TestProseCostsNoAllocationAndNoGoroutine(t *testing.T) {
	s := parsers.NewScanner(offered(), discard)
	defer s.Close(parsers.Stopped)
	text, before := []byte(spokenProse), runtime.NumGoroutine()
	s.Write(parsers.Content, []byte("<think>Hm.</think>"+stopCall+"Yes."))
	allocations := testing.AllocsPerRun(10, func() {
		for at := 0; at < len(text); at += 4 {
			s.Write(parsers.Content, text[at:min(at+4, len(text))])
		}
	})
	if more := runtime.NumGoroutine() - before; allocations > 0 || more > 0 {
		t.Errorf("%v allocations and %d goroutines", allocations, more)
	}
}

func TestEventsSayWhereTheyStand(t *testing.T) {
	for _, reply := range fixtureReplies(t) {
		s := parsers.NewScanner(offered(), func(e parsers.Event) {
			if text := string(e.Text); text != " " && !strings.HasPrefix(reply[e.Offset:], text) {
				t.Errorf("%q does not have %q at %d", reply, text, e.Offset)
			}
		})
		for at := range len(reply) {
			s.Write(parsers.Content, []byte{reply[at]})
		}
		s.Close(parsers.Stopped)
	}
	var offsets []int
	parsers.Parse(offered(), "", "Hi. "+stopCall+"<tool_call>?!{</tool_call>", parsers.Stopped, func(e parsers.Event) {
		offsets = append(offsets, e.Offset)
	})
	if diff := cmp.Diff([]int{0, 4, 4 + len(stopCall)}, offsets); diff != "" {
		t.Errorf("offsets (-want +got):\n%s", diff)
	}
}

func TestSummary(t *testing.T) {
	for reply, want := range map[string]parsers.Summary{
		"Hm.</think>Yes":                     {Preopened: true},
		"Hm.<channel|>Yes":                   {Preopened: true},
		"Yes.<channel|>":                     {},
		"</mm:think>Yes":                     {},
		"\n<think>Hm.</think>Yes</think>":    {SelfOpened: true},
		"<|channel|>analysis<|message|>Hm.":  {SelfOpened: true},
		"Write <think> and then </think> to": {},
		"```json\n[]\n```":                   {EmptyList: true},
		"[TOOL_CALLS][]":                     {EmptyList: true},
		"[] is empty":                        {},
	} {
		if got := scan(offered(), reply, parsers.Stopped, 3).Summary; got != want {
			t.Errorf("%q streamed: %+v, want %+v", reply, got, want)
		}
		if got := parse(offered(), reply, parsers.Stopped).Summary; got != want {
			t.Errorf("%q: %+v, want %+v", reply, got, want)
		}
	}
}

func TestAnAnswerTakenForReasoning(t *testing.T) {
	o := offered()
	o.ThinkOpen = true
	if got := scan(o, "It is noon.", parsers.Stopped, 2); got.Prose != "It is noon." || got.Thought != got.Prose {
		t.Errorf("streamed: %+v", got)
	}
	if got := parse(o, "It is noon.", parsers.Stopped); got.Prose != "It is noon." || got.Thought != "" {
		t.Errorf("unstreamed: %+v", got)
	}
	if got := parse(o, "It is no", parsers.Cut); got.Prose != "" || got.Thought != "It is no" {
		t.Errorf("cut off: %+v", got)
	}
}

func TestMarkedOnlyKeepsTheMarkedTwin(t *testing.T) {
	o := offered()
	o.MarkedOnly = true
	got := scan(o, "stop()\n"+stopCall, parsers.Stopped).Calls
	if len(got) != 2 || got[1].Origin != parsers.Marked {
		t.Errorf("%+v", got)
	}
}

func TestPanicsReachTheCaller(t *testing.T) {
	for _, reply := range []string{"Hi", stopCall, `<tool_call>{"name": "stop"`} {
		s := parsers.NewScanner(offered(), func(parsers.Event) { panic("from emit") })
		func() {
			defer func() {
				if p := recover(); p != "from emit" {
					t.Errorf("%q: recovered %v", reply, p)
				}
			}()
			s.Write(parsers.Content, []byte(reply))
			s.Close(parsers.Stopped)
		}()
		s.Close(parsers.Cut)
	}
	// Here the panic comes while a reader waits, and Close must end that reader.
	s := parsers.NewScanner(offered(), func(parsers.Event) { panic("from emit") })
	defer s.Close(parsers.Cut)
	defer func() { _ = recover() }()
	s.Write(parsers.Content, []byte(`Hi <tool_call>{"na`))
	t.Error("no panic")
}

func TestLimits(t *testing.T) {
	const limit = 16 << 20
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	quotedCall := `</tool_call> <|tool_call>call:stop{}<tool_call|> `
	const (
		hermes = `<tool_call>{"name": "write_file", "arguments": {"%s": %s}}</tool_call>`
		xml    = "<tool_call><function=write_file><parameter=%s>%s</parameter></function></tool_call>"
		gemma  = `<|tool_call>call:write_file{%s:%s}<tool_call|>`
		bare   = `{"name": "write_file", "arguments": {"%s": %s}}`
	)
	long := strings.Repeat("x", limit) + quotedCall
	for name, c := range map[string]struct {
		format, key, value string
		fits               bool
	}{
		"long":              {hermes, "content", `"` + long[:limit-100] + `"`, true},
		"too long":          {hermes, "content", `"` + long + `"`, false},
		"too long in tags":  {xml, "content", long, false},
		"too long in gemma": {gemma, "content", `<|"|>` + long + `<|"|>`, false},
		"too long, bare":    {bare, "content", `"` + long + `"`, false},
		"deep":              {hermes, "more", nested(127), true},
		"too deep":          {hermes, "more", nested(128), false},
		"far too deep":      {hermes, "more", nested(1e5), false},
		"too deep in tags":  {xml, "more", nested(1e5), false},
		"too deep in gemma": {gemma, "more", nested(1e5), false},
		"too deep, bare":    {bare, "more", nested(1e5), false},
	} {
		t.Run(name, func(t *testing.T) {
			got := scan(offered(), fmt.Sprintf(c.format, c.key,
				c.value)+"\nNext.\n<tool_call>get_time</tool_call>", parsers.Stopped, 1<<16)
			var events []string
			for _, fault := range got.Faults {
				events = append(events, string(fault.Reason))
			}
			for _, call := range got.Calls {
				events = append(events, call.Name)
			}
			want := []string{"too_large", "get_time"}
			if c.fits {
				want[0] = "write_file"
			}
			if diff := cmp.Diff(want, events); diff != "" || got.Prose != "Next.\n" {
				t.Errorf("prose %.60q (-want +got):\n%s", got.Prose, diff)
			}
		})
	}
}

func TestMend(t *testing.T) {
	for _, c := range []struct {
		name, arguments string
		end             parsers.End
		want            string
	}{
		{"get_weather", `{ "location": "Oslo" }`, parsers.Cut, `get_weather{ "location": "Oslo" }`},
		{"stop", "", parsers.Stopped, "stop{}"},
		{"stop", "null", parsers.Stopped, "stop{}"},
		{"stop", `""`, parsers.Stopped, "stop{}"},
		{"stop", "", parsers.Cut, "cut_off"},
		{"", "{}", parsers.Stopped, "unreadable"},
		{"dance", `{"steps": "3"}`, parsers.Stopped, `dance{"steps": "3"}`},
		{"functions.Get-Time:0", "{}", parsers.Stopped, "get_time{}"},
		{"get_time<|channel|>commentary", "{}", parsers.Stopped, "get_time{}"},
		{"get_timejson", "{}", parsers.Stopped, "get_time{}"},
		{"get_time2", "{}", parsers.Stopped, "get_time2{}"},
		{"set_timer", `{"minutes": 1`, parsers.Stopped, "cut_off"},
		{"set_timer", `{"minutes": 1,`, parsers.Stopped, "cut_off"},
		{"set_timer", `{`, parsers.Stopped, "cut_off"},
		{"set_timer", `{"label": "a"`, parsers.Cut, "cut_off"},
		{"set_timer", `{"label": "a"`, parsers.Stopped, `set_timer{"label":"a"}`},
		{"set_timer", `{"minutes": 1}}</tool_call>`, parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", `{}{"minutes": 1}`, parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", `{"minutes": 1}{"minutes": 1}`, parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", `{"minutes": 1}{"minutes": 2}`, parsers.Stopped, "unreadable"},
		{"set_timer", `"{\"minutes\": \"1\"}"`, parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", "```json\n{\"minutes\": 1}\n```", parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", `{"name": "set_timer", "arguments": {"minutes": 1}}`, parsers.Stopped, `set_timer{"minutes":1}`},
		{"set_timer", `{"label": null, "minutes": "soon"}`, parsers.Stopped,
			`set_timer{"label": null, "minutes": "soon"}`},
		{"set_timer", `{"minutes": 5}, "label": "tea"}`, parsers.Stopped, "unreadable"},
		{"run_command", `{"command": "x = {"}"}`, parsers.Stopped, "unreadable"},
		{"get_weather<arg_key>location</arg_key><arg_value>Oslo</arg_value>", "{}", parsers.Stopped, "unreadable"},
		{"get_weather", `{"location" "Oslo"}`, parsers.Stopped, `get_weather{"location":"Oslo"}`},
		{"get_weather", `{"location" 7 7}`, parsers.Stopped, "unreadable"},
		{"get_weather", `{"location" Oslo}`, parsers.Stopped, "unreadable"},
		{"set_timer", `{"minutes" 5 "label": "tea"}`, parsers.Stopped, "unreadable"},
		{"set_timer", `{"minutes": 5 "label" "tea"}`, parsers.Stopped, "unreadable"},
		{"set_timer", `five minutes`, parsers.Stopped, "unreadable"},
		{"set_timer", `5`, parsers.Stopped, "unreadable"},
		{"write_file", `{"path": 007, "content": {"a": 1}}`, parsers.Stopped,
			`write_file{"path":"007","content":"{\"a\": 1}"}`},
	} {
		call, fault := offered().Tools.Mend(c.name, c.arguments, c.end)
		var got string
		if fault != nil {
			got = string(fault.Reason)
		} else {
			got = call.Name + call.Arguments
		}
		if got != c.want {
			t.Errorf("Mend(%q, %q, %v) = %s, want %s", c.name, c.arguments, c.end, got, c.want)
		}
	}
	if call, _ := (*parsers.Toolset)(nil).Mend("f", "{a: 1}", parsers.Stopped); call.Offered ||
		call.Arguments != `{"a":1}` {
		t.Errorf("without tools: %+v", call)
	}
}
