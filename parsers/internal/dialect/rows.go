package dialect

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

const (
	exampleArguments = `{"location": "Oslo"}`
	exampleCall      = `{"name": "get_weather", "arguments": ` + exampleArguments + `}`
	examplePython    = `get_weather(location="Oslo")`
	exampleFunction  = "<function=get_weather>\n<parameter=location>\nOslo\n</parameter>\n</function>"
	examplePairs     = "<arg_key>location</arg_key><arg_value>Oslo</arg_value>"
)

func exampleInvoke(prefix string) string {
	return "<" + prefix + `invoke name="get_weather"><` + prefix + `parameter name="location">Oslo</` + prefix +
		"parameter></" + prefix + "invoke>"
}

func plamo(name string) pair {
	return pair{"<|plamo:begin_" + name + ":plamo|>", "<|plamo:end_" + name + ":plamo|>"}
}

func (p pair) around(text string) string { return p.open + text + p.close }

func tags(open, closer string) body.Pair { return body.Pair{Open: open, Close: closer} }

const minimaxPrefix = "]<]minimax[>["

var (
	gemmaBody   = body.Headed{Before: []string{"call:", ":"}, Undelimited: true, NameAlone: true}
	plainInvoke = body.Invoke("").AlsoXML()
)

// rows is the table. Rows that share an opener are tried in this order.
var rows = []row{
	{
		name: "gemma4", models: "Gemma 4", open: "<|tool_call>", close: "<tool_call|>", body: gemmaBody,
		also:  []pair{{"<|tool>", "<tool|>"}},
		plain: []pair{{"<call>", "</call>"}}, residue: "call:", parts: literal.Delimiters[:1],
		resultResidue: pair{"response:", "{"},
		example:       `<|tool_call>call:get_weather{location:<|"|>Oslo<|"|>}<tool_call|>`,
	},
	{
		name: "functiongemma", models: "FunctionGemma",
		open: "<start_function_call>", close: "<end_function_call>", body: gemmaBody,
		also:    []pair{{"<start_function_declaration>", "<end_function_declaration>"}},
		example: "<start_function_call>call:get_weather{location:<escape>Oslo<escape>}<end_function_call>",
	},
	{
		name: "tool-code", models: "Gemma 3", open: "```tool_code", close: body.CodeFence, body: body.Pythonic{},
		also:    []pair{{"```tool_call", body.CodeFence}, {"```tool_calls", body.CodeFence}},
		plain:   []pair{{"<tool_code>", "</tool_code>"}},
		example: "```tool_code\n" + examplePython + "\n```",
	},
	{
		name: "hermes", models: "Hermes, Qwen2.5, Qwen3, QwQ, SmolLM3, Granite 4, ERNIE, MiMo-VL, Needle",
		open: "<tool_call>", close: "</tool_call>", body: body.Envelope{},
		plain: []pair{
			{"<tools>", "</tools>"}, {"<function>", "</function>"}, {"<tool>", "</tool>"},
			{"<functioncall>", "</functioncall>"}, {"<function-call>", "</function-call>"},
			{"<tool-call>", "</tool-call>"},
			{"<tool_use>", "</tool_use>"}, {"<action>", "</action>"}, {"<invoke>", "</invoke>"}, {"<json>", "</json>"},
			{"<functioncall ", ">"}, {"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
		},
		also: []pair{{"<tool_call\n", "</tool_call>"}, {"[TOOL_CALL]", "[/TOOL_CALL]"}}, listClose: "</tools>",
		example: "<tool_call>\n" + exampleCall + "\n</tool_call>",
	},
	{
		name: "llama-function", models: "Llama 3.1 when prompted, Functionary 3.1",
		open: "<function=", close: "</function>", body: body.Headed{Between: []string{">"}},
		example: "<function=get_weather>" + exampleArguments + "</function>",
	},
	{
		name: "qwen-xml", models: "Qwen3-Coder, Qwen3.5, Nemotron 3, Step 3.5, MiMo V2, ZAYA1",
		open: "<tool_call>", close: "</tool_call>", body: body.Function("<function="),
		example: "<tool_call>\n" + exampleFunction + "\n</tool_call>",
	},
	{
		name: "seed-oss", models: "Seed-OSS",
		open: "<seed:tool_call>", close: "</seed:tool_call>", body: body.Function("<function=").SeldomOnOwnLines(),
		example: "<seed:tool_call>\n" + exampleFunction + "\n</seed:tool_call>",
	},
	{
		name: "hunyuan3", models: "Hunyuan 3",
		open: "<tool_call>", close: "</tool_call>", body: body.ArgPairs("").Separated("<tool_sep>"),
		afterName: []string{"<tool_sep>"},
		example:   "<tool_calls><tool_call>get_weather<tool_sep>" + examplePairs + "</tool_call></tool_calls>",
	},
	{
		name: "hunyuan3-suffixed", models: "Hunyuan 3, with the released tokenizer",
		open: "<tool_call:opensource>", close: "</tool_call:opensource>",
		also: []pair{{"<tool_calls:opensource>", "</tool_calls:opensource>"}},
		body: body.ArgPairs(":opensource").Separated("<tool_sep:opensource>"),
		example: "<tool_call:opensource>get_weather<tool_sep:opensource><arg_key:opensource>location" +
			"</arg_key:opensource><arg_value:opensource>Oslo</arg_value:opensource></tool_call:opensource>",
	},
	{
		name: "glm", models: "GLM-4.5 to 4.7, Laguna, Spark 2.5, Hunyuan 4, K2 Horizon, IQuest Q1",
		open: "<tool_call>", close: "</tool_call>", body: body.ArgPairs(""), afterName: []string{"<arg_key>"},
		example: "<tool_call>get_weather" + examplePairs + "</tool_call>",
	},
	{
		name: "xing", models: "Xing 4", open: "<tool_call>", close: "</tool_call>", afterName: []string{"<param_key>"},
		body: body.Pairs{
			Keys: tags("<param_key>", "</param_key>"), Values: tags("<param_value>", "</param_value>"), Close: "</tool_call>",
		},
		example: "<tool_call>get_weather<param_key>location</param_key><param_value>Oslo</param_value></tool_call>",
	},
	{
		name: "laguna", models: "Laguna", open: "<tool_call>", close: "</tool_call>", body: body.Headed{Undelimited: true},
		example: "<tool_call>get_weather\n" + exampleArguments + "</tool_call>",
	},
	{
		name: "invoke", models: "any when prompted, dots, ERNIE 5.5; DeepSeek V3.2 and V4 without their token",
		open: "<function_calls>", close: "</function_calls>", body: plainInvoke,
		also:    []pair{{"<dots_function_call>", "</dots_function_call>"}, {"<tool_call>", "</tool_call>"}},
		example: "<function_calls>" + exampleInvoke("") + "</function_calls>",
	},
	{
		name: "minimax-m2", models: "MiniMax M2",
		open: "<minimax:tool_call>", close: "</minimax:tool_call>", body: plainInvoke,
		example: "<minimax:tool_call>" + exampleInvoke("") + "</minimax:tool_call>",
	},
	{
		name: "minimax-m3", models: "MiniMax M3", open: minimaxPrefix + "<tool_call>", close: "</tool_call>",
		also: []pair{{"<tool_call>", "</tool_call>"}}, body: plainInvoke.After(minimaxPrefix), tagPrefix: minimaxPrefix,
		example: strings.ReplaceAll(
			`<tool_call><invoke name="get_weather"><location>Oslo</location></invoke></tool_call>`, "<", minimaxPrefix+"<"),
	},
	{
		name: "dsml", models: "DeepSeek V3.2, V4; GigaChat 3.5, 4",
		open: "<｜DSML｜function_calls>", close: "</｜DSML｜function_calls>",
		also: []pair{{"<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>"}}, body: body.Invoke("｜DSML｜"),
		example: "<｜DSML｜tool_calls>" + exampleInvoke("｜DSML｜") + "</｜DSML｜tool_calls>",
	},
	{
		name: "dsml-spaced", models: "DeepSeek V4.1",
		open: "<｜DSML｜ calls>", close: "</｜DSML｜ calls>", body: body.Invoke("｜DSML｜ "),
		example: "<｜DSML｜ calls>" + exampleInvoke("｜DSML｜ ") + "</｜DSML｜ calls>",
	},
	{
		name: "dsml-stripped", models: "DeepSeek V4.1 without its token",
		open: "< calls>", close: "</ calls>", body: body.Invoke(" "),
		example: "< calls>" + exampleInvoke(" ") + "</ calls>",
	},
	{
		name: "step3", models: "Step 3", open: "<｜tool_call_begin｜>", close: "<｜tool_call_end｜>",
		also:    []pair{{"<｜tool_calls_begin｜>", "<｜tool_calls_end｜>"}},
		body:    body.Invoke("steptml:").After("function<｜tool_sep｜>", "function"),
		residue: "function<steptml:", parts: []string{"<｜tool_sep｜>"},
		example: "<｜tool_call_begin｜>function<｜tool_sep｜>" + exampleInvoke("steptml:") + "<｜tool_call_end｜>",
	},
	{
		name: "glimmer", models: "Muse Glimmer",
		open: "<atem:function_calls>", close: "</atem:function_calls>", body: body.Invoke("atem:"),
		example: " to=get_weather<|message|><atem:function_calls>" + exampleInvoke("atem:") + "</atem:function_calls>",
	},
	{
		name: "minicpm", models: "MiniCPM5", body: body.Function("<function name=").Inline().AlsoXML(),
		example: `<function name="get_weather"><param name="location">Oslo</param></function>`,
	},
	{
		name: "deepseek-v3", models: "DeepSeek V3, R1, Cogito",
		open: "<｜tool▁call▁begin｜>", close: "<｜tool▁call▁end｜>",
		also: []pair{{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"}}, parts: []string{"<｜tool▁sep｜>"},
		body:    body.Headed{Before: []string{"function<｜tool▁sep｜>", "function"}, NeedsBefore: true, NameAlone: true},
		residue: "function", residueAt: marker.AfterBoundary,
		example: "<｜tool▁call▁begin｜>function<｜tool▁sep｜>get_weather\n```json\n" + exampleArguments +
			"\n```<｜tool▁call▁end｜>",
	},
	{
		name: "deepseek-v3.1", models: "DeepSeek V3.1", open: "<｜tool▁call▁begin｜>", close: "<｜tool▁call▁end｜>",
		also: []pair{{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"}},
		body: body.Headed{Between: []string{"<｜tool▁sep｜>"}, NameAlone: true}, afterName: []string{"<｜tool▁sep｜>"},
		example: "<｜tool▁call▁begin｜>get_weather<｜tool▁sep｜>" + exampleArguments + "<｜tool▁call▁end｜>",
	},
	{
		name: "kimi-k2", models: "Kimi K2", open: "<|tool_call_begin|>", close: "<|tool_call_end|>",
		also: []pair{
			{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},
			{"<|tool_call_section_begin|>", "<|tool_call_section_end|>"},
		},
		body:    body.Headed{Numbered: true, Between: []string{"<|tool_call_argument_begin|>"}, NameAlone: true},
		residue: "functions.", parts: []string{"<|tool_call_argument_begin|>"},
		example: "<|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>" + exampleArguments +
			"<|tool_call_end|>",
	},
	{
		name: "kimi-k3", models: "Kimi K3", open: "<|open|>tools<|sep|>", close: "<|close|>tools<|sep|>",
		body: body.Attributes{
			Call:      tags("<|open|>call tool=", "<|close|>call<|sep|>"),
			Arguments: []body.ArgumentTags{{Pair: tags("<|open|>argument", "<|close|>argument<|sep|>")}}, TagEnd: "<|sep|>",
			Escaped: true,
		},
		example: `<|open|>call tool="get_weather" index="1"<|sep|><|open|>argument key="location" type="string"` +
			"<|sep|>Oslo<|close|>argument<|sep|><|close|>call<|sep|>",
	},
	{
		name: "llama3", models: "Llama 3.1 to 3.3", open: "<|python_tag|>", body: body.Envelope{},
		example: `<|python_tag|>{"name": "get_weather", "parameters": ` + exampleArguments + "}",
	},
	{
		name: "llama4", models: "Llama 4", open: "<|python_start|>", close: "<|python_end|>", body: body.Pythonic{},
		example: "<|python_start|>[" + examplePython + "]<|python_end|>",
	},
	{
		name: "mistral", models: "Mistral 7B, Nemo, Small 3.1", open: "[TOOL_CALLS]", body: body.Envelope{},
		example: "[TOOL_CALLS][" + exampleCall + "]",
	},
	{
		name: "mistral-args", models: "Mistral Small 3.2, Devstral, Ministral 3", open: "[TOOL_CALLS]",
		body:      body.Headed{Between: []string{"[ARGS]"}, ID: "[CALL_ID]", NameAlone: true},
		afterName: []string{"[ARGS]{", "[CALL_ID]"},
		example:   "[TOOL_CALLS]get_weather[ARGS]" + exampleArguments,
	},
	{
		name: "lfm2", models: "LFM2, LFM2.5", open: "<|tool_call_start|>", close: "<|tool_call_end|>", body: body.Pythonic{},
		example: "<|tool_call_start|>[" + examplePython + "]<|tool_call_end|>",
	},
	{
		name: "granite3", models: "Granite 3, Phi-4-mini", open: "<|tool_call|>", close: "<|/tool_call|>",
		body: body.Envelope{}, example: "<|tool_call|>[" + exampleCall + "]",
	},
	{
		name: "granite-20b", models: "Granite 20B", open: "<function_call>", close: "</function_call>",
		body: body.Envelope{}, example: "<function_call> " + exampleCall,
	},
	{
		name: "phi4", models: "Phi-4-mini", lead: "functools[", body: body.Envelope{Lead: "functools"},
		example: "functools[" + exampleCall + "]",
	},
	{
		name: "cohere", models: "Command R7B, Command A, North",
		open: "<|START_ACTION|>", close: "<|END_ACTION|>", body: body.Envelope{}, noCall: "directly-answer",
		example: `<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "get_weather", "parameters": ` +
			exampleArguments + "}]<|END_ACTION|>",
	},
	{
		name: "command-r", models: "Command R+", open: "Action:", at: marker.LineStart, trust: marker.Ambiguous,
		body: body.Envelope{}, noCall: "directly-answer",
		example: "Action: ```json\n[{\"tool_name\": \"get_weather\", \"parameters\": " + exampleArguments + "}]\n```",
	},
	{
		name: "react", models: "any when prompted", open: "Action:", at: marker.LineStart, trust: marker.OnlyOffered,
		body:    body.Headed{Between: []string{"Action Input:"}},
		example: "Action: get_weather\nAction Input: " + exampleArguments,
	},
	{
		name: "olmo3", models: "Olmo 3", open: "<function_calls>", close: "</function_calls>", body: body.Pythonic{},
		example: "<function_calls>" + examplePython + "</function_calls>",
	},
	{
		name: "functionary", models: "Functionary 3.2", open: ">>>", trust: marker.OnlyOffered, body: body.Headed{OwnLine: true},
		example: ">>>get_weather\n" + exampleArguments,
	},
	{
		name: "nemotron", models: "Nemotron Nano 2", open: "<TOOLCALL>", close: "</TOOLCALL>", body: body.Envelope{},
		also:    []pair{{"<toolcall>", "</toolcall>"}, {"<TOOL_CALL>", "</TOOL_CALL>"}},
		example: "<TOOLCALL>[" + exampleCall + "]</TOOLCALL>",
	},
	{
		name: "internlm", models: "InternLM 2, Intern-S1", open: "<|plugin|>", close: "<|action_end|>",
		also: []pair{{"<|action_start|>", "<|action_end|>"}}, body: body.Envelope{},
		example: "<|action_start|><|plugin|>\n" + exampleCall + "<|action_end|>",
	},
	{
		name: "tool-calls", models: "Hunyuan A13B, Jamba, MiniMax M1, Apriel",
		open: "<tool_calls>", close: "</tool_calls>", body: body.Envelope{},
		example: "<tool_calls>[" + exampleCall + "]</tool_calls>",
	},
	{
		name: "apertus", models: "Apertus", open: "<|tools_prefix|>", close: "<|tools_suffix|>",
		body: body.Envelope{NameAsKey: true}, resultFollows: true,
		example: `<|tools_prefix|>[{"get_weather": ` + exampleArguments + "}]<|tools_suffix|>",
	},
	{
		name: "longcat", models: "LongCat", open: "<longcat_tool_call>", close: "</longcat_tool_call>",
		body:    body.Envelope{},
		example: "<longcat_tool_call>" + exampleCall + "</longcat_tool_call>",
	},
	{
		name: "gigachat", models: "GigaChat 3", open: "function call<|role_sep|>", at: marker.LineStart, body: body.Envelope{},
		plain:   []pair{{open: "function call\n"}},
		example: "<|message_sep|>\n\nfunction call<|role_sep|>\n" + exampleCall,
	},
	{
		name: "gigachat3.1", models: "GigaChat 3.1", open: "<|function_call|>", body: body.Envelope{},
		example: "<|function_call|>" + exampleCall,
	},
	{
		name: "plamo", models: "PLaMo 3", open: plamo("tool_request").open, close: plamo("tool_request").close,
		also: []pair{plamo("tool_requests")}, parts: []string{plamo("tool_arguments").close},
		body: body.Headed{Before: []string{plamo("tool_name").open}, NeedsBefore: true, Between: []string{
			plamo("tool_name").close, plamo("tool_arguments").open, "<|plamo:constrain|>json", "<|plamo:msg|>",
		}},
		example: plamo("tool_request").around(plamo("tool_name").around("get_weather") +
			plamo("tool_arguments").around("<|plamo:constrain|>json<|plamo:msg|>"+exampleArguments)),
	},
	{
		name: "solar-100b", models: "Solar Open 100B", open: "<|tool_call:begin|>", close: "<|tool_call:end|>",
		also: []pair{{open: "<|tool_calls|>"}},
		body: body.Headed{AfterID: "<|tool_call:name|>", Between: []string{"<|tool_call:args|>"}, NameAlone: true},
		example: "<|tool_call:begin|>k3v9x<|tool_call:name|>get_weather<|tool_call:args|>" + exampleArguments +
			"<|tool_call:end|>",
	},
	{
		name: "home-assistant", models: "Home-1B, Home-3B", open: "```homeassistant", close: body.CodeFence,
		body:    body.Envelope{NameKey: "service"},
		example: "```homeassistant\n" + `{"service": "get_weather", "location": "Oslo"}` + "\n```",
	},
	{
		name: "calling-tool", models: "any, after a history that a client wrote so", open: "[Calling tool:", close: "]",
		trust: marker.Ambiguous, plain: []pair{{"[Tool call:", "]"}}, body: body.Pythonic{},
		example: "[Calling tool: get_weather(" + exampleArguments + ")]",
	},
	{
		name: "inkling", models: "Inkling", open: "<|message_model|>", close: "<|end_message|>",
		also: []pair{{"<|content_invoke_tool_json|>", "<|end_message|>"}},
		body: body.Envelope{AfterName: "<|content_invoke_tool_json|>"}, afterName: []string{"<|content_invoke_tool_json|>"},
		example: `<|message_model|>get_weather<|content_invoke_tool_json|>{"name": "get_weather", "args": ` +
			exampleArguments + "}<|end_message|>",
	},
	{
		name: "solar", models: "Solar Open 2", open: "<|tool_call:start|>", close: "<|tool_call:end|>",
		body: body.Pairs{
			Keys: tags("<|tool_arg:start|>", ""), Values: tags("<|tool_arg:value|>", "<|tool_arg:end|>"),
			Close: "<|tool_call:end|>",
		},
		afterName: []string{"<|tool_arg:start|>"},
		example: "<|tool_call:start|>get_weather\n<|tool_arg:start|>location<|tool_arg:value|>Oslo<|tool_arg:end|>\n" +
			"<|tool_call:end|>",
	},
}

// The dialects that have no markers.
var (
	bareJSON = row{
		name: "json", models: "Llama 3, xLAM, Hammer; most others without their tokens", body: body.Envelope{},
		example: `{"name": "get_weather", "parameters": {"location": "Oslo"}}`,
	}
	barePython = row{
		name: "pythonic", models: "Llama 3.2, Llama 4, ToolACE; LFM without its tokens", body: body.Pythonic{},
		example: `[get_weather(location="Oslo")]`,
	}
	bareBraces = row{
		name: "name-braces", models: "Functionary; Gemma, Mistral and DeepSeek without their tokens",
		idLength: 9, // Mistral's
		example:  `get_weather{"location": "Oslo"}`,
	}
	bareElement = row{
		name: "name-element", models: "any, after the prompts of coding agents", body: body.NamedElement{},
		example: "<get_weather>\n<location>Oslo</location>\n</get_weather>",
	}
	bareName = row{
		name: "name-only", models: "small models, for a tool that needs no arguments", example: "get_time",
	}
)

// harmonyRow is the dialect of messages with headers. Muse Glimmer's differ only in having no channels.
var harmonyRow = row{
	name: "harmony", models: "gpt-oss", close: "<|call|>",
	example: `<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"location":"Oslo"}<|call|>`,
}

// callLine is the dialect of example turns: CALL get_weather(location="Oslo"). It is also SQL, so it is no row of the
// table, and counts only where the prompt asks for it.
var callLine = row{name: "call-line", open: "CALL ", trust: marker.Ambiguous, body: body.Pythonic{}}
