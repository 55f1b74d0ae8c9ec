package cli

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runWithInput(input string, args ...string) (out, errs string, code int) {
	var stdout, stderr bytes.Buffer
	code = Main(context.Background(), args, &Streams{In: strings.NewReader(input), Out: &stdout, Err: &stderr})
	return stdout.String(), stderr.String(), code
}

func TestParse(t *testing.T) {
	const (
		tool = `{"type": "function", "function": {"name": "wait",` +
			` "parameters": {"properties": {"s": {"type": "number"}}}}}`
		list = "[" + tool + "]"
		call = `<tool_call>{'name': 'wait', 'arguments': {'s': '2'}}</tool_call>`
	)
	for name, c := range map[string]struct {
		input, tools string
		flags        []string
		want         string // in the output, or in the error if code is not 0
		code         int
	}{
		"readable": {input: "<think>Hm.</think>One\nmoment." + call + "<tool_call>{\n", tools: list, want: "" +
			"reasoning  Hm.\ncontent    One\n           moment.\ncall       wait {\"s\":2}\n" +
			"           hermes, marked, single_quotes, retyped\ndropped    cut_off hermes\nfinish     tool_calls\n"},
		"JSON": {input: "wait(2)", tools: list, flags: []string{"--json"}, want: `{"version":1,` +
			`"reasoning":"","content":"","tool_calls":[{"name":"wait","arguments":{"s":2}}],` +
			`"finish_reason":"tool_calls","toolhoist":{"recovered":` +
			`[{"name":"wait","dialect":"pythonic","origin":"unmarked","repairs":["positional"]}]}}` + "\n"},
		"unknown tools":     {input: call, want: `wait {"s":"2"}`},
		"no tools":          {input: call, tools: "[]", want: "content    <tool_call>"},
		"Anthropic's tools": {input: call, tools: strings.Replace(tool, "parameters", "input_schema", 1), want: `{"s":2}`},
		"MCP's tools": {input: call, flags: []string{"--strict"}, want: "dropped    misfit",
			tools: `{"jsonrpc": "2.0", "result": {"tools": [{"name": "wait", "inputSchema": {"required": ["ms"]}}]}}`},
		"one tool":         {input: "wait(2)", tools: tool, want: `wait {"s":2}`},
		"saved on Windows": {input: "\ufeffwait(2)\r\n", tools: "\ufeff[\r\n" + tool + "]", want: `{"s":2}`},
		"a request": {input: call, tools: `{"tool_choice": "none", "tools": ` + list + "}",
			want: "not_wanted"},
		"cut off": {input: "wait(2", tools: list, flags: []string{"--cut-off"}, want: "finish     length"},
		"strict":  {input: "wait(2)", tools: list, flags: []string{"--strict"}, want: "not_marked"},
		"a response": {input: `{"choices": [{"message": {"content": "wait(2)"}}]}`,
			tools: list, want: `{"s":2}`},
		"a broken stream": {input: `data: {"choices": [{"delta": {"content": "Hi"}}]}` + "\n\n", want: "Hi\nerror"},
		"a recording":     {input: `{"id": "a", "reply": "wait(2)", "tools": ` + list + "}\n", want: "a\ncall"},
		"with examples": {input: `{"id": "a", "reply": "CALL wait(s=2)", "asked_dialect": "call-line", "tools": ` + list + "}",
			want: `wait {"s":2}`},
		"control codes":      {input: "a\x1b[2Jb", want: `a\x1b[2Jb`},
		"a bad recording":    {input: `{"id": "a", "reply": ""}` + "\n{", want: "line 2", code: exitCannotRun},
		"no input":           {want: "empty", code: exitCannotRun},
		"tools not JSON":     {input: call, tools: "[\n{,}]", want: "line 2 is not valid JSON", code: exitCannotRun},
		"not tools":          {input: call, tools: `{"a": 1}`, want: "expected a list of tools", code: exitCannotRun},
		"a nameless tool":    {input: call, tools: `[{}]`, want: "tool 1 has no name", code: exitCannotRun},
		"strict, no --tools": {input: call, flags: []string{"--strict"}, want: "needs --tools", code: exitCannotRun},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"parse"}, c.flags...)
			if c.tools != "" {
				path := filepath.Join(t.TempDir(), "tools.json")
				if err := os.WriteFile(path, []byte(c.tools), 0o600); err != nil {
					t.Fatal(err)
				}
				args = append(args, "--tools", path)
			}
			out, errs, code := runWithInput(c.input, args...)
			if c.code != 0 {
				out = errs
			}
			if code != c.code || !strings.Contains(out, c.want) {
				t.Errorf("exit code %d, with\n%s%s\nwant %d, with\n%s", code, out, errs, c.code, c.want)
			}
		})
	}
}
