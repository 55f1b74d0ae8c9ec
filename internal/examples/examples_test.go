package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

const booking = `[{"type":"function","function":{"name":"book","description":"Book a table.\nAsk first.","parameters":{
	"type":"object","required":["guest","area","seats"],"$defs":{"Guest":{"type":"object","required":["name"],
	"properties":{"name":{"type":"string"},"allergies":{"type":"array","items":{"type":"string"}}}}},
	"properties":{"note":{"anyOf":[{"type":"string"},{"type":"null"}],"description":"For the cook"},
	"guest":{"$ref":"#/$defs/Guest"},"area":{"enum":["bar","garden"]},"seats":{"type":"integer","minimum":1,"maximum":8},
	"smoking":{"type":"boolean","default":false}}}}}]`

func request(tools, said string) *chat.Request {
	return &chat.Request{Body: []byte(`{"messages":[{"role":"user","content":` + chat.Quote(said) + `}],"tools":` + tools + `}`)}
}

// callsOf leaves out the results.
func callsOf(set *Set) (calls []prompt.Example) {
	for _, e := range set.Turns {
		if e.Tool != "" {
			calls = append(calls, prompt.Example{User: e.User, Tool: e.Tool, Arguments: e.Arguments})
		}
	}
	return calls
}

func TestExamplesShowResultsAndWhatIsNoCommand(t *testing.T) {
	const tools = `[{"name":"charge"},{"name":"beep"},{"name":"halt"},{"name":"wave"},{"name":"go","description":"Überquere.",
		"parameters":{"properties":{"to":{"enum":["hall"]}}}}]`
	var shown []string
	for _, e := range new(Source).For(t.Context(), request(tools, "")).Turns {
		shown = append(shown, strings.Join([]string{e.User, e.Tool, e.Result, e.Reply}, "|"))
	}
	for _, want := range []string{
		`charge.|charge|{"value":73}|It is 73.`, `halt.|halt|{"ok":true}|Done.`,
		`wave.|wave|{"error":"it is jammed"}|Sorry, it is jammed.`, "Don't überquere: hall.|||Okay, I won't.",
	} {
		if !slices.Contains(shown, want) {
			t.Errorf("%s is not among %q", want, shown)
		}
	}
}

func open(t *testing.T, suite string) (*Source, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.yaml")
	if err := os.WriteFile(path, []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func TestEnumsNestedAndOptionalArgumentsKeepTheirMeaning(t *testing.T) {
	set := new(Source).For(t.Context(), request(booking, ""))
	signature := `book(note?: string | null /* For the cook */, guest: {name: string, allergies?: list[string]}, ` +
		`area: "bar" | "garden", seats: integer, smoking?: boolean = false) - Book a table. Ask first.`
	if !strings.Contains(set.Instruction, signature) {
		t.Errorf("got %s", set.Instruction)
	}
	want := []prompt.Example{{
		User: "Book a table: guest cobalt, area garden, seats 4.", Tool: "book",
		Arguments: `{"guest": {"name": "cobalt"}, "area": "garden", "seats": 4}`,
	}}
	if diff := cmp.Diff(want, callsOf(set)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, rule := range []string{
		`"guest=" ("{" "\"name\"" colon (string) (comma r`,
		`"area=" ("\"bar\"" | "\"garden\"") comma "seats=" (integer) (comma r`,
	} {
		if !strings.Contains(set.Grammar, rule) {
			t.Errorf("the grammar lacks %s:\n%s", rule, set.Grammar)
		}
	}
}

func TestTheParserReadsEveryExampleBack(t *testing.T) {
	odd := `[{"name":"Mail.send-it","parameters":{"type":"object","required":["to whom","größe"],` +
		`"properties":{"to whom":{"enum":["a \"b\" (c), d=e\n"]},"größe":{"type":"array","items":{"type":"boolean"}}}}},` +
		`{"name":"set","parameters":{"type":"object","required":["$x.y-z"],"properties":{"$x.y-z":{"const":null}}}},{"name":"stop"}]`
	for _, list := range []string{booking, odd} {
		r := request(list, "Hi")
		r.Messages = r.Get("messages").Raw
		var offered []parsers.Tool
		for _, tool := range readTools(t.Context(), list) {
			offered = append(offered, parsers.Tool{Name: tool.name, Parameters: []byte(tool.parameters.Raw)})
		}
		set := new(Source).For(t.Context(), r)
		var got, want []string
		for _, example := range callsOf(set) {
			want = append(want, example.Tool+gjson.Get(example.Arguments, "@ugly").Raw)
		}
		options := parsers.Options{Tools: parsers.NewToolset(offered), AskedDialect: prompt.ExampleDialect}
		for _, turn := range prompt.WithExamples(r, set.Instruction, set.Turns).Get(`messages.#(role=="assistant")#.content`).Array() {
			parsers.Parse(options, "", turn.Str, parsers.Stopped, func(e parsers.Event) {
				if e.Kind == parsers.Called {
					got = append(got, e.Call.Name+e.Call.Arguments)
				}
			})
		}
		if diff := cmp.Diff(want, got); diff != "" || len(want) != len(offered) {
			t.Errorf("%d examples (-want +got):\n%s", len(want), diff)
		}
	}
}

func TestExamplesAreCappedAndAlwaysFit(t *testing.T) {
	tools := []string{
		`{"name":"pin","parameters":{"type":"object","required":["pin"],"properties":{"pin":{"type":"string","pattern":"^[0-9]+$"}}}}`,
		`{"name":"tree","parameters":{"type":"object","properties":{"a":{"$ref":"#"},"b":{"$ref":"#/properties/b"}}}}`,
	}
	for i := range 100 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d"}`, i))
	}
	set := new(Source).For(t.Context(), request("["+strings.Join(tools, ",")+"]", ""))
	calls := callsOf(set)
	if len(calls) > maxCalls || len(calls) < maxCalls-2 || calls[0].Tool == "pin" ||
		!strings.Contains(set.Instruction, "tool_99()") {
		t.Errorf("got %v after %s", calls, set.Instruction)
	}
}

func TestASuiteGivesItsOwnWords(t *testing.T) {
	source, err := open(t, "\ufeff"+strings.ReplaceAll(`
Surfaces:
  - scenarios:
      - {user: Two for Ann, tool: Book, arguments: {note: Vegan, seats: 2, area: bar, guest: {name: 007}}}
      - {user: Book something, tool: book, contains: {note: [x]}}
      - {user: Of another agent, tool: fly}
      - steps: [{user: Nice place, tool: none}, {user: Book it, tool: book}]
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	set := source.For(t.Context(), request(booking, ""))
	want := []prompt.Example{
		{User: "Two for Ann", Tool: "book", Arguments: `{"guest": {"name": "007"}, "area": "bar", "seats": 2, "note": "Vegan"}`},
	}
	if diff := cmp.Diff(want, callsOf(set)); diff != "" || !strings.Contains(fmt.Sprint(set.Turns), "Nice place") {
		t.Errorf("(-want +got):\n%s%v", diff, set.Turns)
	}
}

func TestABadSuiteIsNamed(t *testing.T) {
	for suite, want := range map[string]string{
		"":                                      "empty",
		"name: x":                               "no surfaces",
		"surfaces:\n- scenarios:\n  - user: Hi": "line 3",
	} {
		if _, err := open(t, suite); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", suite, err, want)
		}
	}
}

func TestCopied(t *testing.T) {
	const tools = `[{"name":"go","parameters":{"type":"object","properties":` +
		`{"to":{"type":"string"},"by":{"type":"number"},"pace":{"enum":["slow"]}}}}]`
	source, err := open(t, `surfaces: [{scenarios: [{user: x, tool: go, arguments: {to: living_room, by: 41, pace: slow}},
  {user: y, tool: go, arguments: {to: 厨房, by: 0.5}}]}]`)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		said, arguments string
		want            bool
	}{
		{"Go there.", `{"to":"living_room"}`, true},
		{"Go there.", `{"to":["the Living Room, please"]}`, true},
		{"Go to the living room.", `{"to":"living_room"}`, false},
		{"Go there.", `{"to":"hall","pace":"slow"}`, false},
		{"Go on.", `{"by":41.0}`, true},
		{"Go 141 metres.", `{"by":"41"}`, true},
		{"Go 41m.", `{"by":41}`, false},
		{"Go forty-one metres.", `{"by":41}`, false},
		{"Go half a metre.", `{"by":0.5}`, false},
		{"请去厨房吧", `{"to":"厨房"}`, false},
		{"请去那里吧", `{"to":"厨房"}`, true},
	} {
		r := request(tools, test.said)
		if got := source.For(t.Context(), r).Copied(r, test.arguments); got != test.want {
			t.Errorf("%s after %q: got %v", test.arguments, test.said, got)
		}
	}
}
