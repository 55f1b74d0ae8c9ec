package flat

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/schema"
)

func object(properties, required string) string {
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s]}`, properties, required)
}

var (
	point = object(`"x":{"type":"number"},"y":{"type":"number"}`, `"x"`)
	pose  = object(`"at":`+point+`,"facing":`+point, `"at"`)
	goal  = object(`"goal":`+pose+`,"speed":{}`, `"goal"`)
)

// apply flattens a request in which the model has made one call already.
func apply(t *testing.T, mode Mode, parameters, earlier string) *chat.Request {
	t.Helper()
	r, err := completions.ParseRequest(fmt.Appendf(nil, `{"tools":[{"type":"function","function":{"name":"go","parameters":%s}}],
		"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"go","arguments":%q}}]}]}`, parameters, earlier))
	if err == nil {
		r, err = mode.Apply(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCallsGoBothWays(t *testing.T) {
	for name, c := range map[string]struct {
		mode                            Mode
		parameters, shown, flat, nested string
	}{
		"lifted": {
			Lift, goal,
			`["x","y","facing","speed"]`, `{"x":1.50,"facing":{"x":2}}`, `{"goal":{"at":{"x":1.50},"facing":{"x":2}}}`,
		},
		"trimmed": {Trim, goal, `["x","y","speed"]`, `{"x":1,"speed":"<2>"}`, `{"goal":{"at":{"x":1}},"speed":"<2>"}`},
		"names that clash": {
			Lift, object(`"from":`+point+`,"to":`+point, `"from","to"`),
			`["from_x","from_y","to_x","to_y"]`, `{"from_x":1,"to_x":2}`, `{"from":{"x":1},"to":{"x":2}}`,
		},
		"an array": {
			Lift, object(`"via":{"type":"array","items":`+pose+`}`, ""),
			`["via"]`, `{"via":[{"x":1},{"x":2}]}`, `{"via":[{"at":{"x":1}},{"at":{"x":2}}]}`,
		},
		"an object that needs nothing": {
			Lift, object(`"a.b":`+object(`"0":{}`, ""), `"a.b"`), `["0"]`, `{}`, `{"a.b":{}}`,
		},
		"Pydantic's": {
			Trim, `{"type":"object","$defs":{"P":` + point + `},"required":["to"],` +
				`"properties":{"to":{"$ref":"#/$defs/P"},"via":{"anyOf":[{"$ref":"#/$defs/P"},{"type":"null"}]}}}`,
			`["x","y"]`, `{"x":1}`, `{"to":{"x":1}}`,
		},
	} {
		r := apply(t, c.mode, c.parameters, c.nested)
		shown := r.Tools[0].Parameters
		if got := gjson.GetBytes(shown, "properties.@keys").Raw; got != c.shown {
			t.Fatalf("%s: the model is shown %s", name, shown)
		}
		if got := r.Nest("go", c.flat); got != c.nested {
			t.Errorf("%s: the client gets %s, want %s", name, got, c.nested)
		}
		if got := gjson.Get(r.Messages, "0.tool_calls.0.function.arguments").Str; got != c.flat {
			t.Errorf("%s: the history has %s, want %s", name, got, c.flat)
		}
		for _, flat := range []string{c.flat, `{}`, `{"x":"far"}`, `{"y":1}`} {
			fitsFlat, fitsNested := schema.Check(
				shown,
				flat,
			) == nil, schema.Check(
				[]byte(c.parameters),
				r.Nest("go", flat),
			) == nil
			if fitsFlat != fitsNested {
				t.Errorf("%s: %s fits the flat tool: %v, and the client's: %v", name, flat, fitsFlat, fitsNested)
			}
		}
	}
}

func TestNoValueIsLostOrMadeUp(t *testing.T) {
	r := apply(t, Trim, goal, "{}")
	for flat, want := range map[string]string{
		`{"y":2,"yaw":3}`:               `{"goal":{"at":{"y":2}},"yaw":3}`,
		`{"goal":{"at":{"x":1}},"x":2}`: `{"goal":{"at":{"x":1}},"x":2}`,
		`{"x":1`:                        `{"x":1`,
	} {
		if got := r.Nest("go", flat); got != want {
			t.Errorf("%s: got %s, want %s", flat, got, want)
		}
	}
}

func TestWhatStaysAsItIs(t *testing.T) {
	for name, parameters := range map[string]string{
		"a flat tool":           point,
		"a rule on the object":  object(`"a":{"type":"object","properties":{"x":{}},"minProperties":1}`, `"a"`),
		"a tool within itself":  object(`"a":`+point+`,"next":{"$ref":"#"}`, `"a"`),
		"a reference to itself": object(`"a":`+point+`,"b":{"anyOf":[{"$ref":"#/properties/a"}]}`, `"a"`),
		"names that stay alike": object(`"a":`+point+`,"x":{},"a_x":{}`, `"a"`),
	} {
		if r := apply(t, Lift, parameters, "{}"); r.Nest != nil || Lift.Adds([]byte(parameters)) {
			t.Errorf("%s became %s", name, r.Tools[0].Parameters)
		}
	}
	if apply(t, "off", goal, "{}").Nest != nil || Trim.Adds([]byte(object(`"a":`+point, `"a"`))) {
		t.Error("a mode did more than it should")
	}
}
