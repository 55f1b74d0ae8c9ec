package fake

import "github.com/tidwall/gjson"

// DemoModel is the name of the demo's one model.
const DemoModel = "demo"

// Demo is a backend without a tool parser. It leaks a think block and a call of get_weather for Tokyo, and answers in
// prose once it has a tool's result. It also knows the questions of the Tour.
func Demo() Backend {
	return Backend{Models: []string{DemoModel}, Respond: func(request gjson.Result) Reply {
		if reply, ok := tourReply(request); ok {
			return reply
		}
		if request.Get("messages.@reverse.0.role").String() == "tool" {
			return Reply{Content: "<think>The result is in.</think>That is the weather in Tokyo right now."}
		}
		return Reply{Content: "<think>They want the weather, and I have a tool for it.</think>One moment.\n" +
			`<tool_call>` + "\n" + `{"name": "get_weather", "arguments": {"location": "Tokyo"}}` + "\n</tool_call>"}
	}}
}
