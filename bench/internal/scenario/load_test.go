package scenario

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

const small = `surfaces:
  - name: lamp
    tools:
      - name: dim
        parameters:
          type: object
          properties:
            level: {type: integer, maximum: 9}
            colour: {$ref: "#/$defs/colour"}
          $defs: {colour: {enum: [red, blue]}}
    scenarios:
      - id: low
        user: Dim it.
        tool: dim
        arguments: {level: 2, colour: red}
`

func TestMistakesNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"tool: dim", "tool: dimm", `line 14: the surface "lamp" has no tool "dimm"; its tools are dim`},
		{"tool: dim", "tool: dim\n        aliases: [off]", `line 15: the surface "lamp" has no tool "off"`},
		{"        tool: dim\n", "", "line 12: tool is missing"},
		{"tool: dim", "tool: none", "line 12: no call is expected here"},
		{"level: 2", "lvl: 2", `line 15: dim has no parameter "lvl"; it has level, colour`},
		{"level: 2", "level: two", "line 15: the value of level does not fit dim"},
		{"level: 2", "level: 10", "line 15: the value of level does not fit dim"},
		{"level: 2", "level: 2, Level: 3", "line 15: the argument level is given twice"},
		{"colour: red", "colour: green", "line 15: the value of colour does not fit dim"},
		{"{level: 2, colour: red}", "[2]", "line 15: arguments is a set of parameters and values, not a list"},
		{"user: Dim it.", "usr: Dim it.", `line 13: unknown key "usr"`},
		{"user: Dim it.", `user: ""`, "line 12: user is missing"},
		{"user: Dim it.", "steps: [{user: Hi, tool: none}]", "line 14: in a scenario with steps, tool belongs to a step"},
		{"id: low", "id: low\n        tolerance: -1", "line 13: tolerance cannot be negative"},
		{"scenarios:", "scenarios:\n      - {id: low, user: Hi, tool: none}",
			`line 13: the id "lamp/low" is already used on line 12`},
		{"scenarios:", "scenarios:\n      - hello", `line 12: a scenario is a set of keys and values, not "hello"`},
		{"tools:", "tools:\n      - name: dim", `line 5: the tool "dim" is declared twice`},
		{"type: object", "type: array", "line 6: the parameters of dim must be a JSON schema"},
		{"maximum: 9", "maximum: many", "line 6: the parameters of dim are no JSON schema"},
		{"{type: integer, maximum: 9}", "&self {not: *self}", "line 8: an alias cannot stand inside its own anchor"},
		{"surfaces:", "version: 2\nsurfaces:", "line 1: this toolhoist reads version 1 of the format, not 2"},
		{"surfaces:", "scoring: kind\nsurfaces:", "line 1: scoring is strict, exact or rubric"},
		{"surfaces:", "temperature: warm\nsurfaces:", "line 1:"},
		{"colour: red}", "colour: red", "line 1"},
		{small, "", "the file is empty"},
	} {
		_, err := Load([]byte(strings.Replace(small, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.new, err, c.want)
		}
	}
}

// offered returns what the first task of a suite expects, and the tools that it offers.
func offered(t *testing.T, text string) (task.Info, []task.Tool) {
	t.Helper()
	suite, err := Load([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var offered []task.Tool
	listen := task.ModelFunc(func(_ context.Context, _ []task.Message, tools []task.Tool) (task.Reply, error) {
		offered = tools
		return task.Reply{}, nil
	})
	if _, err := suite.Tasks[0].Run(t.Context(), listen); err != nil {
		t.Fatal(err)
	}
	return suite.Tasks[0].Info, offered
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	wantInfo, wantTools := offered(t, small)
	if got := string(wantTools[0].Parameters); strings.Index(got, "level") > strings.Index(got, "colour") {
		t.Errorf("the parameters lost their order: %s", got)
	}
	asJSON, err := AsJSON([]byte(small))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":           strings.ReplaceAll(small, "\n", "\r\n"),
		"JSON":           string(asJSON),
		"JSON with tabs": strings.ReplaceAll(string(asJSON), "  ", "\t"),
		"other letter case": strings.NewReplacer("surfaces:", "Surfaces:", "user:", "USER:", "tool: dim", "Tool: Dim",
			"{level: 2", "{Level: 2").Replace(small),
		"a pasted declaration": strings.NewReplacer("- name: dim", "- type: function\n        function:\n         name: dim",
			"parameters:", " parameters:").Replace(small),
	} {
		info, tools := offered(t, text)
		if diff := cmp.Diff(wantInfo, info) + cmp.Diff(wantTools, tools); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
