package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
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
		`{"pattern":"^(?!x)"}`, `{"pattern":7}`, `{"minimum":"low"}`, `{"type":"dict"}`, `{"required":true}`, `7`,
		`{"$id":"inner","type":"string"}`, `{"$ref":"https://example.com/s.json"}`, `{"$dynamicRef":"#a"}`,
		`{"not":{"pattern":"(?=a)"}}`, `{"oneOf":[{"type":"string"},{"pattern":"(?=a)"}]}`,
		`{"if":{"pattern":"(?=a)"},"then":false,"else":false}`, `{"minimum":0,"exclusiveMinimum":true}`,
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
		if err := Check([]byte(c.schema), c.fitting); err != nil {
			t.Errorf("%s: %v", c.schema, err)
		}
		if Check([]byte(c.schema), c.other) == nil {
			t.Errorf("%s takes %s", c.schema, c.other)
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
		steps, err := check(parameters, arguments)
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
		steps, err := check(parameters, "1")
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
