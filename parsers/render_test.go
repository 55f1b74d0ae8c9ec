package parsers_test

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"
)

// The values that renderers write: string, json.Number, bool, nil, []any and object.
type (
	object []member
	member struct {
		key   string
		value any
	}
	call struct {
		name      string
		arguments object
	}
)

// syntax writes nested values.
type syntax struct {
	str, key         func(string) string
	comma, colon     string
	yes, no, nothing string
}

var (
	jsonSyntax   = syntax{quote, quote, ", ", ": ", "true", "false", "null"}
	pythonSyntax = syntax{pythonQuote, pythonQuote, ", ", ": ", "True", "False", "None"}
)

func gemmaSyntax(delimiter string) syntax {
	delimit := func(s string) string { return delimiter + s + delimiter }
	return syntax{delimit, func(s string) string { return s }, ",", ":", "true", "false", "null"}
}

func quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func pythonQuote(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\r", `\r`).Replace(s) + "'"
}

func (s syntax) write(value any) string {
	switch v := value.(type) {
	case string:
		return s.str(v)
	case json.Number:
		return string(v)
	case bool:
		return map[bool]string{true: s.yes, false: s.no}[v]
	case []any:
		return "[" + join(v, s.comma, s.write) + "]"
	case object:
		return "{" + join(v, s.comma, func(m member) string { return s.key(m.key) + s.colon + s.write(m.value) }) + "}"
	}
	return s.nothing
}

func join[T any](items []T, separator string, write func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = write(item)
	}
	return strings.Join(parts, separator)
}

// renderer writes calls as a model would.
type renderer struct {
	dialect string
	write   func([]call) string
	cannot  []string // what the syntax has no way to put into a string
	last    bool     // nothing can follow the calls
}

// each writes every call by a format of name and arguments, and puts them all into another format.
func each(all, separator, one string, arguments func(object) string) func([]call) string {
	return func(calls []call) string {
		return fmt.Sprintf(all, join(calls, separator, func(c call) string {
			return fmt.Sprintf(one, c.name, arguments(c.arguments))
		}))
	}
}

func in(s syntax) func(object) string { return func(o object) string { return s.write(o) } }

func keywords(s syntax) func(object) string {
	return func(o object) string {
		return join(o, ", ", func(m member) string { return m.key + "=" + s.write(m.value) })
	}
}

// tags writes every argument by a format of key and value, with strings raw.
func tags(format string, s syntax) func(object) string {
	return func(o object) string {
		return join(o, "", func(m member) string {
			text, ok := m.value.(string)
			if !ok {
				text = s.write(m.value)
			}
			return fmt.Sprintf(format, m.key, text)
		})
	}
}

const m3 = "]<]minimax[>["

func elements(value any) string {
	element := func(key string, value any) string {
		return m3 + "<" + key + ">" + elements(value) + m3 + "</" + key + ">"
	}
	switch v := value.(type) {
	case string:
		return v
	case []any:
		return join(v, "", func(item any) string { return element("item", item) })
	case object:
		return join(v, "", func(m member) string { return element(m.key, m.value) })
	}
	return jsonSyntax.write(value)
}

func invokes(dialect, envelope, prefix string) renderer {
	closer := "</" + prefix + "parameter>"
	return renderer{dialect: dialect, cannot: []string{closer, "<" + prefix + "parameter "}, write: each(
		"<"+envelope+">\n%s\n</"+envelope+">", "\n", "<"+prefix+"invoke name=\"%s\">\n%s</"+prefix+"invoke>",
		tags("<"+prefix+`parameter name="%s">%s`+closer+"\n", jsonSyntax))}
}

const (
	named    = `{"name": "%s", "arguments": %s}`
	function = "<function=%s>\n%s</function>"
)

var (
	asJSON     = in(jsonSyntax)
	parameters = tags("<parameter=%s>\n%s\n</parameter>\n", pythonSyntax)
	argPairs   = tags("<arg_key>%s</arg_key><arg_value>%s</arg_value>", jsonSyntax)
	hermes     = each("%s", "\n", "<tool_call>\n"+named+"\n</tool_call>", asJSON)
)

var renderers = []renderer{
	{dialect: "harmony", last: true, write: each("%s", "<|start|>assistant",
		"<|channel|>commentary to=functions.%s <|constrain|>json<|message|>%s<|call|>", asJSON)},
	{dialect: "harmony", last: true, write: each("%s", "", "assistant to=functions.%scommentary json%s", asJSON)},
	{dialect: "gemma4", cannot: []string{`<|"|>`},
		write: each("%s", "", "<|tool_call>call:%s%s<tool_call|>", in(gemmaSyntax(`<|"|>`)))},
	{dialect: "functiongemma", cannot: []string{"<escape>"},
		write: each("%s", "", "<start_function_call>call:%s%s<end_function_call>", in(gemmaSyntax("<escape>")))},
	{dialect: "tool-code", write: each("```tool_code\n%s\n```", "\n", "print(default_api.%s(%s))",
		keywords(pythonSyntax))},
	{dialect: "hermes", write: hermes},
	{dialect: "hermes", write: func(calls []call) string { return html.EscapeString(hermes(calls)) }},
	{dialect: "hermes", write: each("<tools>\n%s\n</tools>", "\n", "{'name': '%s', 'arguments': %s}",
		in(pythonSyntax))},
	{dialect: "llama-function", write: each("%s", "", "<function=%s>%s</function>", asJSON)},
	{dialect: "qwen-xml", cannot: []string{"</parameter>"},
		write: each("%s", "\n", "<tool_call>\n"+function+"\n</tool_call>", parameters)},
	{dialect: "qwen-xml", cannot: []string{"</parameter>"}, write: each("%s", "\n", function, parameters)},
	{dialect: "seed-oss", cannot: []string{"</parameter>"},
		write: each("%s", "\n", "<seed:tool_call>\n"+function+"\n</seed:tool_call>", parameters)},
	{dialect: "hunyuan3", cannot: []string{"</arg_value>"},
		write: each("<tool_calls>\n%s\n</tool_calls>", "\n", "<tool_call>%s<tool_sep>\n%s</tool_call>", argPairs)},
	{dialect: "hunyuan3-suffixed", write: each("<tool_calls:opensource>%s</tool_calls:opensource>", "",
		"<tool_call:opensource>%s<tool_sep:opensource>%s</tool_call:opensource>",
		tags("<arg_key:opensource>%s</arg_key:opensource><arg_value:opensource>%s</arg_value:opensource>",
			jsonSyntax))},
	{dialect: "glm", cannot: []string{"</arg_value>"}, write: each("%s", "", "<tool_call>%s%s</tool_call>", argPairs)},
	{dialect: "laguna", write: each("%s", "", "<tool_call>%s\n%s</tool_call>", asJSON)},
	invokes("invoke", "function_calls", ""),
	invokes("minimax-m2", "minimax:tool_call", ""),
	invokes("dsml", "｜DSML｜tool_calls", "｜DSML｜"),
	invokes("dsml-spaced", "｜DSML｜ calls", "｜DSML｜ "),
	invokes("dsml-stripped", " calls", " "),
	invokes("glimmer", "atem:function_calls", "atem:"),
	{dialect: "minimax-m3", write: each(m3+"<tool_call>\n%s\n"+m3+"</tool_call>", "\n",
		m3+`<invoke name="%s">%s`+m3+"</invoke>", func(o object) string { return elements(o) })},
	{dialect: "step3", write: each("<｜tool_calls_begin｜>%s<｜tool_calls_end｜>", "\n",
		`<｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="%s">%s</steptml:invoke><｜tool_call_end｜>`,
		tags(`<steptml:parameter name="%s">%s</steptml:parameter>`, jsonSyntax))},
	{dialect: "minicpm", write: each("%s", "\n", `<function name="%s">%s</function>`, func(o object) string {
		return join(o, "", func(m member) string {
			if text, ok := m.value.(string); ok {
				return `<param name="` + m.key + `"><![CDATA[` + text + "]]></param>"
			}
			return tags(`<param name="%s">%s</param>`, jsonSyntax)(object{m})
		})
	})},
	{dialect: "deepseek-v3", write: each("<｜tool▁calls▁begin｜>%s<｜tool▁calls▁end｜>", "\n",
		"<｜tool▁call▁begin｜>function<｜tool▁sep｜>%s\n```json\n%s\n```<｜tool▁call▁end｜>", asJSON)},
	{dialect: "deepseek-v3", write: each("%s", "\n", "function%s\n```json\n%s\n```", asJSON)},
	{dialect: "deepseek-v3.1", write: each("<｜tool▁calls▁begin｜>%s<｜tool▁calls▁end｜>", "",
		"<｜tool▁call▁begin｜>%s<｜tool▁sep｜>%s<｜tool▁call▁end｜>", asJSON)},
	{dialect: "kimi-k2", write: each("<|tool_calls_section_begin|>%s<|tool_calls_section_end|>", "",
		"<|tool_call_begin|>functions.%s:7<|tool_call_argument_begin|>%s<|tool_call_end|>", asJSON)},
	{dialect: "kimi-k2", write: each("%s", "", "functions.%s:7%s", asJSON)},
	{dialect: "kimi-k3", write: each("<|open|>tools<|sep|>%s<|close|>tools<|sep|>", "",
		`<|open|>call tool="%s" index="1"<|sep|>%s<|close|>call<|sep|>`,
		tags(`<|open|>argument key="%s"<|sep|>%s<|close|>argument<|sep|>`, jsonSyntax))},
	{dialect: "llama3", write: each("<|python_tag|>%s", "; ", `{"name": "%s", "parameters": %s}`, asJSON)},
	{dialect: "llama4", write: each("<|python_start|>[%s]<|python_end|>", ", ", "%s(%s)", keywords(pythonSyntax))},
	{dialect: "mistral", write: each("[TOOL_CALLS][%s]", ", ",
		`{"name": "%s", "arguments": %s, "id": "a1B2c3D4e"}`, asJSON)},
	{dialect: "mistral-args", write: each("%s", "", "[TOOL_CALLS]%s[CALL_ID]a1B2c3D4e[ARGS]%s", asJSON)},
	{dialect: "lfm2", write: each("<|tool_call_start|>[%s]<|tool_call_end|>", ", ", "%s(%s)", keywords(jsonSyntax))},
	{dialect: "granite3", write: each("<|tool_call|>[%s]", ", ", named, asJSON)},
	{dialect: "granite-20b", write: each("%s", " ", "<function_call> "+named, asJSON)},
	{dialect: "phi4", write: each("functools[%s]", ", ", named, asJSON)},
	{dialect: "cohere", write: each("<|START_ACTION|>[\n%s\n]<|END_ACTION|>", ",\n",
		`{"tool_call_id": "0", "tool_name": "%s", "parameters": %s}`, asJSON)},
	{dialect: "command-r", write: each("Action: ```json\n[%s]\n```", ", ",
		`{"tool_name": "%s", "parameters": %s}`, asJSON)},
	{dialect: "react", write: each("%s", "\n", "Action: %s\nAction Input: %s", asJSON)},
	{dialect: "olmo3", write: each("<function_calls>%s</function_calls>", "\n", "%s(%s)", keywords(jsonSyntax))},
	{dialect: "functionary", write: each("%s", "", ">>>%s\n%s", asJSON)},
	{dialect: "nemotron", write: each("<TOOLCALL>[%s]</TOOLCALL>", ", ", named,
		func(o object) string { return quote(asJSON(o)) })},
	{dialect: "internlm", write: each("%s", "", "<|action_start|><|plugin|>\n"+named+"<|action_end|>", asJSON)},
	{dialect: "tool-calls", write: each("<tool_calls>\n%s\n</tool_calls>", "\n", named, asJSON)},
	{dialect: "apertus", write: each("<|tools_prefix|>[%s]<|tools_suffix|>", ", ", `{"%s": %s}`, asJSON)},
	{dialect: "longcat", write: each("%s", "", "<longcat_tool_call>"+named+"</longcat_tool_call>", asJSON)},
	{dialect: "gigachat", write: each("%s", "", "<|message_sep|>\n\nfunction call<|role_sep|>\n"+named, asJSON)},
	{dialect: "inkling", write: each("%s", "",
		`<|message_model|>%[1]s<|content_invoke_tool_json|>{"name": "%[1]s", "args": %[2]s}<|end_message|>`, asJSON)},
	{dialect: "solar", write: each("%s", "\n", "<|tool_call:start|>%s\n%s<|tool_call:end|>",
		tags("<|tool_arg:start|>%s<|tool_arg:value|>%s<|tool_arg:end|>\n", jsonSyntax))},
	{dialect: "xing", write: each("%s", "", "<tool_call>%s%s</tool_call>",
		tags("<param_key>%s</param_key><param_value>%s</param_value>", jsonSyntax))},
	{dialect: "gigachat3.1", write: each("%s", "", "<|function_call|>"+named, asJSON)},
	{dialect: "plamo", write: each("<|plamo:begin_tool_requests:plamo|>%s<|plamo:end_tool_requests:plamo|>", "",
		"<|plamo:begin_tool_request:plamo|><|plamo:begin_tool_name:plamo|>%s<|plamo:end_tool_name:plamo|>"+
			"<|plamo:begin_tool_arguments:plamo|><|plamo:constrain|>json<|plamo:msg|>%s<|plamo:end_tool_arguments:plamo|>"+
			"<|plamo:end_tool_request:plamo|>", asJSON)},
	{dialect: "solar-100b", write: each("<|tool_calls|>%s", "",
		"<|tool_call:begin|>k3v9x<|tool_call:name|>%s<|tool_call:args|>%s<|tool_call:end|>", asJSON)},
	{dialect: "home-assistant", write: each("```homeassistant\n%s\n```", "\n", `{"service": "%s", "arguments": %s}`, asJSON)},
	{dialect: "calling-tool", write: each("%s", "\n", "[Calling tool: %s(%s)]", asJSON)},
	// Respellings that no row lists.
	invokes("dsml", "｜｜DSML｜｜tool_calls", "｜｜DSML｜｜"),
	invokes("dsml", "|GCML|function_calls", "|GCML|"),
	invokes("invoke", "acme:function_calls", "acme:"),
	{dialect: "hermes", write: each("%s", "\n", "<acme_tool_call>"+named+"</acme_tool_call>", asJSON)},
	{dialect: "qwen-xml", cannot: []string{"</parameter>"},
		write: each("%s", "\n", "<acme:tool_call>\n"+function+"\n</acme:tool_call>", parameters)},
	{dialect: "glm", write: each("<tool_calls:7f3a>%s</tool_calls:7f3a>", "", "<tool_call:7f3a>%s%s</tool_call:7f3a>",
		tags("<arg_key:7f3a>%s</arg_key:7f3a><arg_value:7f3a>%s</arg_value:7f3a>", jsonSyntax))},
	{dialect: "deepseek-v3.1", write: each("<|tool▁calls▁begin|>%s<|tool▁calls▁end|>", "",
		"<|tool▁call▁begin|>%s<|tool▁sep|>%s<|tool▁call▁end|>", asJSON)},
	{dialect: "name-element", last: true, write: each("%s", "\n", "<%[1]s>%[2]s</%[1]s>", asJSON)},
	{dialect: "json", last: true, write: each("%s", "\n", named, asJSON)},
	{dialect: "json", last: true, write: each("[%s]", ", ", `{"type": "function", "function": `+named+"}", asJSON)},
	{dialect: "pythonic", last: true, write: each("[%s]", ", ", "%s(%s)", keywords(pythonSyntax))},
	{dialect: "pythonic", last: true, write: each("%s", "\n", "%s(%s)", asJSON)},
	{dialect: "name-braces", last: true, write: each("%s", "", "%s%s", asJSON)},
}
