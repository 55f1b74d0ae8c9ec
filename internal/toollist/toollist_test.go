package toollist

import (
	"strings"
	"testing"
)

func TestEveryAPIsListReadsTheSame(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer"},"a":{}}}`
	tool := func(key string) string { return `{"name":"dim","description":"Dim.","` + key + `":` + schema + "}" }
	want := `{"function":` + tool("parameters") + `,"type":"function"}`
	mcp := `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + tool("inputSchema") + `]}}`
	for name, text := range map[string]string{
		"Chat Completions":     "[" + want + "]",
		"one tool":             want,
		"Responses":            `{"input":"Hi","tools":[{"type":"web_search"},{"type":"function",` + tool("parameters")[1:] + "]}",
		"functions":            `{"functions":[` + tool("parameters") + "]}",
		"Anthropic":            "[" + tool("input_schema") + `,{"type":"bash_20250124","name":"bash"}]`,
		"MCP":                  `{"tools":[` + tool("inputSchema") + `]}`,
		"JSON-RPC":             mcp,
		"an MCP session":       `{"jsonrpc":"2.0","id":0,"result":{"capabilities":{"tools":{}}}}` + "\n" + mcp,
		"MCP over HTTP":        "event: message\r\nid: 7\r\ndata: " + mcp + "\r\n\r\n",
		"a stream's comment":   ": ping\n\n:\nevent: message\ndata: " + mcp + "\n\n",
		"lines that end in CR": ": ping\r\rdata: " + mcp + "\r\r",
		"a fence":              "```json\n[" + want + "]\n```\n",
		"a fence in prose":     "Here they are:\r\n\r\n```\r\n[" + want + "]\r\n```\r\nAnything else?",
		"keys in other case":   `{"Tools":[` + strings.Replace(tool("InputSchema"), "name", "Name", 1) + `]}`,
	} {
		list, err := Read([]byte(text))
		if !Resembles([]byte(text)) {
			t.Errorf("%s is not taken for a list", name)
		}
		if err != nil || len(list.Tools) != 1 || string(list.Declarations()[0]) != want {
			t.Errorf("%s: got %s, %v", name, list.Declarations(), err)
		}
	}
}

func TestMembersOfANamespaceAreNamedAsTheModelSeesThem(t *testing.T) {
	const crm = `{"type":"namespace","name":"crm","tools":[{"type":"function","name":"find"},{"type":"web_search"}]}`
	for _, text := range []string{crm, "[" + crm + "]", `{"input":"Hi","tools":[` + crm + "]}"} {
		list, err := Read([]byte(text))
		if err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "crm__find" || len(list.Hosted) != 1 {
			t.Errorf("%s: got %+v, %v", text, list, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "expected a list of tools",
		"[\n{},\n{,}]":                  "line 3 is not valid JSON",
		"Tools:\n```json\n[,]\n```":     "line 3 is not valid JSON",
		"[\n{}":                         "line 2 is not valid JSON",
		`[{"name":"a"},{"title":"b"}]`:  "tool 2 has no name",
		`[{"name":"a","parameters":1}]`: "tool 1 (a) has parameters that are no JSON schema",
		"[{\"name\":\"caf\xe9\"}]":      "it is not UTF-8",

		`[{"name":"a","schema":{"properties":{}}}]`:      `tool 1 (a) has its schema under "schema"`,
		`{"jsonrpc":"2.0","error":{"message":"log in"}}`: `it is the MCP server's error, not its tools: "log in"`,
	} {
		if _, err := Read([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
