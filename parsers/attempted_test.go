package parsers_test

import (
	"testing"

	"github.com/toolhoist/toolhoist/parsers"
)

func TestFaultNamesTheTool(t *testing.T) {
	for reply, want := range map[string]string{
		`<tool_call>{"name": "Get-Weather", "arguments": {"location": f(7)}}</tool_call>`:    "get_weather",
		`<tool_call>{"arguments": {"location": f(7)}, "name": "get_weather"}</tool_call>`:    "get_weather",
		`<tool_call>?? get_weather !! Oslo</tool_call>`:                                      "get_weather",
		`<tool_call>get_weather ?? stop</tool_call>`:                                         "get_weather",
		`<tool_call>{"name": "launch", "arguments": {"stop": f(7)}}</tool_call>`:             "",
		`<tool_call>{?? stopwatch}</tool_call> Now stop.`:                                    "",
		`[TOOL_CALLS][{"name": "stop", "arguments": {}}, {"name": "get_weather", "a": {7(}]`: "get_weather",
		`[TOOL_CALLS][{"name": "stop", "arguments": {}}, {??}]`:                              "",
		"<function=get_weather>\n<parameter=location>\nOs":                                   "get_weather",
		`<|channel|>commentary to=functions.get_weather<|message|>Oslo, then stop<|call|>`:   "get_weather",
		`call:get_weather{location:Os`:                                                       "get_weather",
		`{"name": "get_weather", "arguments": {"location": "Os`:                              "get_weather",
		`[get_weather(location="Os`:                                                          "get_weather",
	} {
		for _, got := range []outcome{parse(offered(), reply, parsers.Stopped), scan(offered(), reply, parsers.Stopped, 1)} {
			if len(got.Faults) != 1 || got.Faults[0].Tool != want {
				t.Errorf("%q gives the faults %v, want one for %q", reply, got.Faults, want)
			}
		}
	}
	for name, want := range map[string]string{"functions.get_weather": "get_weather", "launch": ""} {
		_, fault := offered().Tools.Mend(name, "??", parsers.Stopped)
		if fault.Tool != want {
			t.Errorf("a structured %s gives %v, want a fault for %q", name, fault, want)
		}
	}
}

func TestFaultSaysThatTheOpenerWasEmpty(t *testing.T) {
	for reply, want := range map[string]bool{
		"It ends so.\n<tool_call>":               true,
		"Hm.\n<tool_call>\n</tool_call>":         true,
		"Hm.\n<tool_call>\n<|im_end|>":           true,
		"Hm.\n<tool_call>{??}</tool_call>":       false,
		"Hm.\n<tool_call>?? stop !!</tool_call>": false,
	} {
		if got := scan(offered(), reply, parsers.Stopped, 1).Faults; len(got) != 1 || got[0].Empty != want {
			t.Errorf("%q gives the faults %v", reply, got)
		}
	}
}
