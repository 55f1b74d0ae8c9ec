package literal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

var mended = map[string]string{
	`{"b": 1.50, "a": [-0, 1e5, 9007199254740993]}`: `{"b":1.50,"a":[-0,1e5,9007199254740993]}`,
	`{'a': True, 'b': None, 'c': (1, 2,),}`:         `{"a":true,"b":null,"c":[1,2]}`,
	`{a: New York, b: 007, c: .5}`:                  `{"a":"New York","b":"007","c":0.5}`,
	`{"a": 1 "b": "x" "c": 2}`:                      `{"a":1,"b":"x","c":2}`,
	`{"a": "x, "b": 2}`:                             `{"a":"x","b":2}`,
	`{"a": [1, 2}`:                                  `{"a":[1,2]}`,
	`{{"a": {{"b": 1}}}}`:                           `{"a":{"b":1}}`,
	`{"a": "say "hi", twice", "b": 'it's'}`:         `{"a":"say \"hi\", twice","b":"it's"}`,
	"{\"a\": 1, // one\n \"b\": 2 # two\n}":         `{"a":1,"b":2}`,
	`["\d+ \ud83d\ude00 \u00e9 \/", r'\n', '\x41']`: `["\\d+ 😀 é /","\\n","A"]`,
	`{"a": 1, "b": 2, "a": 3}`:                      `{"a":3,"b":2}`,
	`{a:<|"|>x\n"<|"|>}`:                            `{"a":"x\\n\""}`,
	`["""a"b""", ""]`:                               `["a\"b",""]`,
}

func TestMending(t *testing.T) {
	for text, want := range mended {
		v, _, err := literal.Parse(text)
		if got, _, _ := literal.Encode(v, nil); err != nil || got != want {
			t.Errorf("%s gives %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestWhatIsNotMended(t *testing.T) {
	for text, want := range map[string]error{
		`{"a": "x`: literal.ErrOpen, `{"a": 1`: literal.ErrOpen, `{"a":`: literal.ErrOpen, `{"a": [`: literal.ErrOpen,
		`{"a": }`: literal.ErrSyntax, `{"a": ...}`: literal.ErrSyntax, `{"a": <city>}`: literal.ErrSyntax,
		`{"a": f(1)}`: literal.ErrSyntax, `{"a": "x " + "y"}`: literal.ErrSyntax, `{just words}`: literal.ErrSyntax,
		`{"a": "x" y, "b": 1}`: literal.ErrSyntax,
	} {
		if _, _, err := literal.Parse(text); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", text, err, want)
		}
	}
}

func TestTyping(t *testing.T) {
	const tree = `{"$ref": "#/$defs/a~1b",
		"$defs": {"a/b": {"properties": {"n": {"type": "number"}, "next": {"$ref": "#"}}}}}`
	const union = `{"oneOf": [{"properties": {"kind": {"const": "a"}, "v": {"type": "string"}}},
		{"properties": {"kind": {"const": "b"}, "v": {"type": "integer"}}}]}`
	for _, c := range []struct {
		schema     string
		kind       literal.Kind
		text, want string
	}{
		{`{"type": "number"}`, literal.String, " +0.30 ", "0.30"},
		{`{"type": "integer"}`, literal.Raw, "007", "7"},
		{`{"type": "number"}`, literal.String, "30 cm", `"30 cm"`},
		{`{"type": "number"}`, literal.String, "", `""`},
		{`{"type": "number"}`, literal.String, "NaN", `"NaN"`},
		{`{"type": "boolean"}`, literal.String, "TRUE", "true"},
		{`{"type": "boolean"}`, literal.String, "yes", `"yes"`},
		{`{"type": "string"}`, literal.Raw, "null", `"null"`},
		{`{"type": "string"}`, literal.Word, "null", "null"},
		{`{"type": "string"}`, literal.Word, "1.10", `"1.10"`},
		{`{"type": "string"}`, literal.Raw, `"quoted"`, `"\"quoted\""`},
		{`{"type": ["string", "null"]}`, literal.Printed, "None", "null"},
		{`{"type": ["string", "null"]}`, literal.String, "None", `"None"`},
		{`{"type": ["string", "integer"]}`, literal.String, "5", `"5"`},
		{`{"type": ["string", "integer"]}`, literal.Raw, "05", `"05"`},
		{`{"enum": [1, 2]}`, literal.String, "2", "2"},
		{`{"enum": ["1", "2"]}`, literal.Raw, "2", `"2"`},
		{`{"allOf": [{"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "number"}}]}`,
			literal.Printed, "[1, '2']", `["1",2]`},
		{`{"type": "array"}`, literal.String, "a, b", `"a, b"`},
		{`{"type": "object", "additionalProperties": {"type": "boolean"}}`, literal.String, `{"a": "true"}`,
			`{"a":true}`},
		{tree, literal.Raw, `{"next": {"next": {"n": "1"}}}`, `{"next":{"next":{"n":1}}}`},
		{union, literal.Raw, `{"kind": "b", "v": "1"}`, `{"kind":"b","v":1}`},
		{`{"$ref": "#"}`, literal.Raw, "1", "1"},
		{`not a schema`, literal.Raw, "True", `"True"`},
		{``, literal.Printed, "['a', True]", `["a",true]`},
		{``, literal.Printed, "[draft] notes", `"[draft] notes"`},
		{``, literal.Raw, "[draft]", `"[draft]"`},
	} {
		got, _, err := literal.Encode(literal.Value{Kind: c.kind, Text: c.text}, literal.Compile(c.schema))
		if err != nil || got != c.want {
			t.Errorf("%q as %s gives %s (%v), want %s", c.text, c.schema, got, err, c.want)
		}
	}
}

func decode(text string) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// FuzzReader holds that valid JSON is read as encoding/json reads it, and that whatever is read is written as JSON.
func FuzzReader(f *testing.F) {
	for text, want := range mended {
		f.Add(text)
		f.Add(want)
	}
	f.Add(`(a="x", b=dict(c=[1]), **{"d": 2})`)
	schema := literal.Compile(`{"properties": {"a": {"type": "string"}, "b": {"type": ["number", "array"]},
		"c": {"$ref": "#"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		r := literal.Reader{Cursor: cursor.Over(text), Undelimited: true}
		read := r.Value
		if len(text) > 0 && text[0] == '(' {
			read = r.Arguments
		}
		if v, err := read(schema); err == nil {
			if typed, _, err := literal.Encode(v, schema); err == nil && (!json.Valid([]byte(typed)) ||
				!utf8.ValidString(typed)) {
				t.Fatalf("it is written as %q", typed)
			}
		}
		text = "[" + text + "]"
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		v, repairs, err := literal.Parse(text)
		var written string
		if err == nil {
			written, _, err = literal.Encode(v, nil)
		}
		if errors.Is(err, literal.ErrDeep) {
			return
		}
		want, _ := decode(text)
		if got, _ := decode(written); err != nil || repairs != 0 || !reflect.DeepEqual(got, want) {
			t.Fatalf("it gives %s, the repairs %v and the error %v", written, repairs.Names(), err)
		}
	})
}
