package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

func TestCheck(t *testing.T) {
	const needsInteger = `"type":"object","properties":{"n":{"type":"integer"}}`
	for parameters, refuses := range map[string]bool{
		`{` + needsInteger + `}`: true,
		`{"$schema":"http://json-schema.org/draft-04/schema#",` + needsInteger + `}`:                   true,
		`{"$ref":"#/$defs/a","$defs":{"a":{` + needsInteger + `}}}`:                                    true,
		`{"properties":{"child":{"$ref":"#"},"n":{"type":"integer"}}}`:                                 true,
		`{"$ref":"#",` + needsInteger + `}`:                                                            true, // the reference alone would never end
		`{"$ref":"#/$defs/a","$defs":{"a":{"anyOf":[{"$ref":"#/$defs/b"}]},"b":{"$ref":"#/$defs/a"}}}`: false,
		`{"$ref":"file:///schema.json"}`:                                                               false,
		`{"type":7}`:                                                                                   false,
		``:                                                                                             false,
	} {
		if err := Check([]byte(parameters), `{"n":"x"}`); (err != nil) != refuses {
			t.Errorf("%s: got %v", parameters, err)
		}
		if err := Check([]byte(parameters), `{"n":1}`); err != nil {
			t.Errorf("%s refuses arguments that fit: %v", parameters, err)
		}
	}
}

func TestAnUnreadKeywordSwitchesOffNoOther(t *testing.T) {
	for _, other := range []string{
		`{"pattern":"("}`, `{"pattern":7}`, `{"minimum":"low"}`, `{"type":"dict"}`, `{"required":true}`, `7`,
		`{"$id":"inner","type":"string"}`, `{"$ref":"https://example.com/s.json"}`, `{"$dynamicRef":"#a"}`,
		`{"not":{"pattern":"[a"}}`, `{"oneOf":[{"type":"string"},{"pattern":"[a"}]}`,
		`{"if":{"pattern":"[a"},"then":false,"else":false}`, `{"minimum":0,"exclusiveMinimum":true}`,
	} {
		parameters := []byte(`{"properties":{"note":` + other + `,"speed":{"maximum":1}}}`)
		if err := Check(parameters, `{"note":"a","speed":1}`); err != nil {
			t.Errorf("%s: %v", other, err)
		}
		const want = `speed: 99 does not fit "maximum": 1`
		if err := Check(parameters, `{"note":"a","speed":99}`); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", other, err, want)
		}
	}
}

func TestOtherDraftsAndSpellings(t *testing.T) {
	for _, c := range []struct{ schema, fitting, other string }{
		{`{"minimum":0,"exclusiveMinimum":true}`, `0.1`, `0`},
		{`{"maximum":1,"exclusiveMaximum":false}`, `1`, `2`},
		{`{"multipleOf":0.1}`, `0.3`, `0.35`},
		{`{"pattern":"^[\\u00e0-\\u00ff]\\u{1F600}\\\\u$"}`, `"é😀\\u"`, `"e😀\\u"`},
		{`{"type":"STRING","nullable":true}`, `null`, `1`},
		{`{"items":[{"type":"integer"}],"additionalItems":false}`, `[1.0]`, `[1,2]`},
		{`{"dependencies":{"a":["b"],"c":{"maxProperties":1}}}`, `{"a":1,"b":2}`, `{"c":1,"b":2}`},
		{`{"items":{"$id":"in","$ref":"#/$defs/n","$defs":{"n":{"type":"null"}}},"$defs":{"n":{"type":"string"}}}`, `[null]`, `[""]`},
		{`{"items":{"$id":"in","$ref":"#/$defs/n"},"$defs":{"n":{"type":"string"}}}`, `[""]`, `[null]`},
		{`{"items":{"$ref":"urn:n#/anyOf/1"},"$defs":{"n":{"$id":"urn:n","anyOf":[true,{"const":1}]}}}`, `[1e0]`, `[2]`},
		{`{"items":{"$ref":"#n"},"$defs":{"a/b":{"$anchor":"n","const":1}}}`, `[1]`, `[2]`},
		{`{"$ref":"#/$defs/a~1b%20","$defs":{"a/b ":{"const":1}}}`, `1`, `2`},
		{`{"allOf":[{"properties":{"a":true}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":1,"b":2}`},
	} {
		expectVerdicts(t, Check, c.schema, c.fitting, c.other)
	}
}

func TestReferencesAndWhatIsUnevaluated(t *testing.T) {
	const list = `{"$id":"list","items":{"$dynamicRef":"#item"},"$defs":{"any":{"$dynamicAnchor":"item"}}}`
	for _, c := range []struct{ schema, fitting, other string }{
		{`{"$id":"https://a.example/x/root","$ref":"../y/n#n","$defs":{"enum":{"$id":"/y/n","$anchor":"n","const":1}}}`, `1`, `2`},
		{`{"$ref":"#n","$defs":{"a":{"$anchor":"n","const":1},"b":{"$id":"b","$anchor":"n","const":2}}}`, `1`, `2`},
		{`{"$ref":"n","$defs":{"a":{"$id":"n","const":1},"b":{"const":{"$id":"n","const":2}}}}`, `1`, `2`},
		{`{"$ref":"list","$defs":{"list":` + list + `,"pose":{"$dynamicAnchor":"item","type":"number"}}}`, `[1]`, `["1"]`},
		{`{"prefixItems":[true],"contains":{"const":7},"unevaluatedItems":false}`, `[1,7]`, `[1,7,2]`},
		{`{"anyOf":[true,{"properties":{"a":{"const":1}}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":2}`},
		{`{"properties":{"a":{"pattern":"("}},"unevaluatedProperties":false}`, `{"a":""}`, `{"a":"","b":1}`},
		{`{"$ref":"https://a.example/s","unevaluatedProperties":false,"maxProperties":1}`, `{"a":1}`, `{"a":1,"b":1}`},
		{`{"multipleOf":0.5}`, `1.5e308`, `0.2`},
	} {
		expectVerdicts(t, Check, c.schema, c.fitting, c.other)
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, fitting, other string }{
		{`^(?!/)(?!.*\.\.).+$`, "maps/a", "maps/../a"},
		{`^(.)\1$`, "aa", "ab"},
		{`^\w+$`, "Zoë", "Zoë B"},
		{`^[a-z]+$`, "stop", "stop\n"},
		{`^\p{Letter}$`, "é", "1"},
		{`^(?P<joint>[\w-.]+)\_[[:digit:]]$`, "arm-left_1", "arm-left_a"},
	} {
		quote := func(text string) string { return string(gjson.AppendJSONString(nil, text)) }
		expectVerdicts(t, Check, `{"pattern":`+quote(c.pattern)+`}`, quote(c.fitting), quote(c.other))
	}
	if err := Check([]byte(`{"pattern":"^(a|a?)+\\1$"}`), `"`+strings.Repeat("a", 200)+`!"`); !errors.Is(err, ErrTooComplex) {
		t.Errorf("a pattern that backtracks for ever: got %v", err)
	}
}

func TestNullForAPropertyThatMayBeLeftOut(t *testing.T) {
	const speed = `"properties":{"to":{"type":["string","null"]},"speed":{"type":"number"}}`
	for _, c := range []struct{ schema, fitting, other string }{
		{`{` + speed + `}`, `{"speed":null}`, `{"speed":null,"to":1}`},
		{`{` + speed + `,"required":["to"]}`, `{"to":null,"speed":null}`, `{"speed":null}`},
		{`{` + speed + `,"additionalProperties":false}`, `{"speed":null}`, `{"other":null}`},
		{`{` + speed + `,"anyOf":[{"required":["speed"]},{"required":["to"]}]}`, `{"to":"a","speed":null}`, `{"speed":null}`},
		{`{` + speed + `,"minProperties":1}`, `{"to":"a","speed":null}`, `{"speed":null}`},
		{`{"items":{"anyOf":[{"type":"object",` + speed + `},{"type":"string"}]}}`, `[{"speed":null}]`, `[null]`},
	} {
		expectVerdicts(t, CheckLeniently, c.schema, c.fitting, c.other)
		if Check([]byte(c.schema), c.fitting) == nil {
			t.Errorf("%s takes %s exactly", c.schema, c.fitting)
		}
	}
}

func TestASchemaIsCompiledOnceAndFewAreKept(t *testing.T) {
	first := compiled([]byte(`{"const":"once"}`))
	if compiled([]byte(`{"const":"once"}`)) != first {
		t.Error("it was compiled again")
	}
	for i := range 20 {
		compiled(fmt.Appendf(nil, `{"title":"%0100000d"}`, i))
	}
	if cache.size > maxCached || len(cache.schemas) > 11 {
		t.Errorf("%d schemas are kept, of %d bytes", len(cache.schemas), cache.size)
	}
}

func expectVerdicts(t *testing.T, check func([]byte, string) error, schema, fitting, other string) {
	t.Helper()
	if err := check([]byte(schema), fitting); err != nil {
		t.Errorf("%s: %v", schema, err)
	}
	if check([]byte(schema), other) == nil {
		t.Errorf("%s takes %s", schema, other)
	}
}

func BenchmarkCheck(b *testing.B) {
	parameters := []byte(`{"type":"object","properties":{"room":{"enum":["hall","lab","dock"]},"speed":{"type":"number",` +
		`"maximum":1},"map":{"type":"string","pattern":"^[a-z_]+$"}},"required":["room"],"additionalProperties":false}`)
	for b.Loop() {
		if err := Check(parameters, `{"room":"lab","speed":0.4,"map":"ground_floor"}`); err != nil {
			b.Fatal(err)
		}
	}
}

// Each of four operators has the same operands, and the key that tells them apart comes last.
func TestRecursiveAlternativesTakeLinearWork(t *testing.T) {
	var operators []string
	for _, op := range []string{"add", "sub", "mul", "div"} {
		const operands = `"a":{"$ref":"#"},"b":{"$ref":"#"}`
		operators = append(operators, `{"type":"object","properties":{`+operands+`,"op":{"const":"`+op+`"}}}`)
	}
	parameters := []byte(`{"anyOf":[{"type":"number"},` + strings.Join(operators, ",") + `]}`)
	for leaf, refused := range map[string]bool{"1": false, `"x"`: true} {
		arguments := strings.Repeat(`{"a":`, 100) + leaf + strings.Repeat(`,"b":2,"op":"div"}`, 100)
		steps, err := compiled(parameters).check(arguments, nil)
		if (err != nil) != refused || errors.Is(err, ErrTooComplex) || steps > 40*len(arguments) {
			t.Errorf("with %s innermost: %d steps for %d bytes, error %v", leaf, steps, len(arguments), err)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	// Each definition doubles the ways through, or only lengthens the one way.
	for _, form := range []string{`"%d":{"anyOf":[{"$ref":"#/$defs/%[2]d"},{"$ref":"#/$defs/%[2]d"}]},`, `"%d":{"$ref":"#/$defs/%d"},`} {
		var definitions strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&definitions, form, i, i+1)
		}
		parameters := []byte(`{"$ref":"#/$defs/0","$defs":{` + definitions.String() + `"3000":false}}`)
		steps, err := compiled(parameters).check("1", nil)
		if !errors.Is(err, ErrTooComplex) || steps > 2*(baseSteps+stepsPerByte*len(parameters)) {
			t.Errorf("%s: %d steps, error %v", form, steps, err)
		}
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomValue(r *rand.Rand, depth int) string {
	var items []string
	switch kind := r.IntN(4); {
	case depth == 0 || kind < 2:
		return pick(r, "null", "true", "0", "1", "2.5", "4", `""`, `"a"`, `"éb"`)
	case kind == 2:
		for range r.IntN(4) {
			items = append(items, randomValue(r, depth-1))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	for _, key := range r.Perm(3)[:r.IntN(4)] {
		items = append(items, fmt.Sprintf(`"%c": %s`, 'a'+key, randomValue(r, depth-1)))
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// randomSchema fills in forms in which S is a schema, V a value, N a number and T a type.
func randomSchema(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "true", "true", "false", `{"type":"number"}`, `{"type":"string"}`)
	}
	forms := []string{
		`"type":T`, `"const":V`, `"enum":[V,V]`, `"allOf":[S,S]`, `"anyOf":[S,S]`, `"oneOf":[S,S]`, `"not":S`,
		`"if":S,"then":S,"else":S`, `"minimum":N`, `"maximum":N`, `"exclusiveMinimum":N`, `"exclusiveMaximum":N`,
		`"multipleOf":2`,
		`"minLength":N`, `"maxLength":N`, `"pattern":"^a"`, `"minItems":N`, `"maxItems":N`, `"uniqueItems":true`, `"items":S`,
		`"prefixItems":[S]`, `"contains":S,"maxContains":N`, `"minProperties":N`, `"maxProperties":N`, `"required":["a"]`,
		`"properties":{"a":S,"b":{"$ref":"#"}}`, `"patternProperties":{"^c":S}`, `"additionalProperties":S`,
		`"propertyNames":{"pattern":"[ab]"}`, `"dependentRequired":{"a":["b"]}`, `"dependentSchemas":{"b":S}`,
		`"unevaluatedItems":S`, `"unevaluatedProperties":S`,
	}
	var keywords []string
	for _, i := range r.Perm(len(forms))[:1+r.IntN(4)] {
		name, argument, _ := strings.Cut(forms[i], ":")
		keyword := name + ": "
		for _, c := range strings.Split(argument, "") {
			switch c {
			case "S":
				c = randomSchema(r, depth-1)
			case "V":
				c = randomValue(r, 1)
			case "N":
				c = pick(r, "1", "2")
			case "T":
				c = pick(r, `"object"`, `"array"`, `"integer"`, `["string","null"]`, `"boolean"`)
			}
			keyword += c
		}
		keywords = append(keywords, keyword)
	}
	return "{" + strings.Join(keywords, ", ") + "}"
}

func TestAgreesWithAGeneralValidator(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		source := randomSchema(r, 3)
		var general jsonschema.Schema
		if err := json.Unmarshal([]byte(source), &general); err != nil {
			t.Fatal(source, err)
		}
		resolved, err := general.Resolve(nil)
		if err != nil {
			t.Fatal(source, err)
		}
		for range 10 {
			text := randomValue(r, 3)
			var value any
			_ = json.Unmarshal([]byte(text), &value)
			if got, want := Check([]byte(source), text), resolved.Validate(value); (got == nil) != (want == nil) {
				t.Fatalf("%s under %s: got %v, want %v", text, source, got, want)
			}
		}
	}
}
