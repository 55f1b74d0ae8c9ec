package literal

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// constants maps each spelling of a constant to JSON's.
var constants = map[string]string{
	"true": "true", "false": "false", "null": "null", "True": "true", "False": "false", "None": "null",
}

// pythonSyntax is how well-formed Python differs from JSON.
const pythonSyntax = SingleQuotes | PythonLiterals

// Encode writes a value as compact JSON, with the types that the schema declares wherever the text allows them. Its
// only error is [ErrDeep].
func Encode(v Value, s Schema) (string, Repairs, error) {
	e := encoder{out: make([]byte, 0, 64)}
	e.value(v, s, 0)
	return string(e.out), e.repairs, e.err
}

type encoder struct {
	out     []byte
	repairs Repairs
	err     error
}

func (e *encoder) value(v Value, s Schema, depth int) {
	allowed := s.types()
	switch {
	case v.IsScalar():
		e.scalar(v, s, depth)
	case depth >= MaxDepth:
		e.err = ErrDeep
	case depth > 0 && v.Kind == Object && !s.AllowsObject() && v.Has("value") && isSchema(v):
		e.repairs |= SchemaEcho
		e.value(v.Get("value"), s, depth+1)
	case depth > 0 && allowed&stringType != 0 && allowed&typeOf(v) == 0:
		e.containerAsString(v)
	case v.Kind == Array:
		e.out = append(e.out, '[')
		for i, item := range v.Elements() {
			e.comma(i)
			e.value(item, s.Item(i), depth+1)
		}
		e.out = append(e.out, ']')
	default:
		e.object(v, s.narrow(v), depth)
	}
}

func (e *encoder) comma(i int) {
	if i > 0 {
		e.out = append(e.out, ',')
	}
}

// object writes a key that is repeated once, with its last value, which is how JSON is commonly read.
func (e *encoder) object(v Value, s Schema, depth int) {
	last := make(map[string]int, len(v.Items))
	for i, member := range v.Items {
		last[member.Key] = i
	}
	e.out = append(e.out, '{')
	for n, member := range v.Items {
		i, ok := last[member.Key]
		if !ok {
			e.repairs |= RepeatedKey
			continue
		}
		delete(last, member.Key)
		e.comma(n)
		e.string(member.Key)
		e.out = append(e.out, ':')
		e.value(v.Items[i], s.Member(member.Key), depth+1)
	}
	e.out = append(e.out, '}')
}

func (e *encoder) containerAsString(v Value) {
	e.repairs |= Retyped
	text := v.Text
	if text == "" || strings.Contains(text, Delimiters[0]) || strings.Contains(text, Delimiters[1]) {
		var err error
		text, _, err = Encode(v, nil)
		if err != nil {
			e.err = err
		}
	}
	e.string(text)
}

func (e *encoder) scalar(v Value, s Schema, depth int) {
	allowed, text := s.types(), strings.TrimSpace(v.Text)
	switch {
	case v.IsNull():
		e.out = append(e.out, "null"...)
	case v.Kind == String && (allowed == 0 || allowed&stringType != 0):
		e.string(v.Text)
	case allowed == 0:
		e.untyped(v, text, depth)
	case e.declared(text, s, depth):
		if v.Kind == String {
			e.repairs |= Retyped
		}
	case allowed&stringType == 0 && v.Kind != String:
		e.untyped(v, text, depth)
	default:
		if v.Kind == Word && typeOf(v) != stringType {
			e.repairs |= Retyped
		}
		e.string(v.Text)
	}
}

// declared writes text as one of the declared types other than string, if it reads as one.
func (e *encoder) declared(text string, s Schema, depth int) bool {
	allowed := s.types()
	orString := allowed&stringType != 0
	constant := constants[text]
	if !orString && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")) {
		constant = strings.ToLower(text)
	}
	if constant != "" {
		return allowed&typeOf(Value{Kind: Word, Text: constant}) != 0 && e.write(constant)
	}
	if allowed&numberType != 0 && (isNumber(text) || !orString && isNumber(tidyNumber(text))) {
		return e.write(tidyNumber(text))
	}
	if allowed&(arrayType|objectType) == 0 || strings.IndexAny(text, "[{(") != 0 {
		return false
	}
	inner, repairs, err := Parse(text)
	if errors.Is(err, ErrDeep) {
		e.err = err
	}
	if err != nil || allowed&typeOf(inner) == 0 || orString && repairs&^pythonSyntax != 0 {
		return false
	}
	e.repairs |= repairs
	e.value(inner, s, depth)
	return true
}

// untyped writes text as JSON if it reads as JSON, or as Python where that is what was written, and else as a string.
func (e *encoder) untyped(v Value, text string, depth int) {
	python := v.Kind != Raw
	switch {
	case isNumber(text):
		e.write(text)
	case constants[text] == text && text != "", python && constants[text] != "":
		e.write(constants[text])
	case v.Kind == Word && strings.HasPrefix(strings.TrimPrefix(text, "-"), ".") && isNumber(tidyNumber(text)):
		e.write(tidyNumber(text))
	case strings.IndexAny(text, `[{"`) == 0:
		inner, repairs, err := Parse(text)
		if errors.Is(err, ErrDeep) {
			e.err = err
		}
		if err == nil && (json.Valid([]byte(text)) || python && repairs != 0 && repairs&^pythonSyntax == 0) {
			e.value(inner, nil, depth)
			return
		}
		fallthrough
	default:
		e.string(v.Text)
	}
}

func (e *encoder) write(text string) bool {
	e.out = append(e.out, text...)
	return true
}

// string escapes no more than JSON demands, so that clients and models see the text as it was written.
func (e *encoder) string(s string) {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	out, from := slices.Grow(e.out, len(s)+len(s)/8+2), 0
	out = append(out, '"')
	for i := range len(s) {
		b := s[i]
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		out, from = append(out, s[from:i]...), i+1
		short := strings.IndexByte("\"\\\n\r\t", b)
		if short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[b>>4], hex[b&0xF])
		}
	}
	e.out = append(append(out, s[from:]...), '"')
}

// typeOf returns the type that a value has when no schema says otherwise.
func typeOf(v Value) types {
	switch {
	case v.Kind == Absent:
		return 0
	case v.Kind == Array:
		return arrayType
	case v.Kind == Object:
		return objectType
	case v.IsNull():
		return nullType
	case v.Kind == Word && constants[v.Text] != "":
		return booleanType
	case v.Kind == Word && isNumber(v.Text):
		return numberType
	}
	return stringType
}

// isNumber reports whether text is a number in JSON's syntax.
func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || cursor.Digits[text[0]]) && cursor.Digits[text[len(text)-1]] &&
		json.Valid([]byte(text))
}

// tidyNumber rewrites +5, 05, .5 and 5. in JSON's syntax, and leaves what is already in it.
func tidyNumber(text string) string {
	if isNumber(text) || !strings.ContainsAny(text, "0123456789") {
		return text
	}
	sign := ""
	if text[0] == '-' || text[0] == '+' {
		sign, text = strings.TrimPrefix(text[:1], "+"), text[1:]
	}
	if text[0] != '.' && !cursor.Digits[text[0]] {
		return ""
	}
	text = strings.TrimLeft(strings.TrimSuffix(text, "."), "0")
	if text == "" || !cursor.Digits[text[0]] {
		text = "0" + text
	}
	return sign + text
}

// isSchema reports whether an object is the schema of an argument, perhaps with the argument's value added.
func isSchema(v Value) bool {
	for _, member := range v.Items {
		if !schemaKeywords[member.Key] {
			return false
		}
	}
	return IsTypeName(v.Get("type").Text) || v.Has("anyOf") || v.Has("$ref") || v.Has("description") && v.Has("value")
}

// IsSchema reports whether v only describes a value and holds none.
func (v Value) IsSchema() bool { return v.Kind == Object && !v.Has("value") && isSchema(v) }

// HoldsValue reports whether v, which stands where a schema has the schema of an argument, is a value instead.
func (v Value) HoldsValue() bool {
	if v.Kind != Object || v.Has("value") {
		return true
	}
	kind, combines := v.Get("type"), slices.ContainsFunc([]string{"anyOf", "oneOf", "allOf", "$ref"}, v.Has)
	if IsTypeName(kind.Text) || kind.Kind == Array || combines {
		return false
	}
	return slices.ContainsFunc(v.Items, func(m Value) bool { return !schemaKeywords[m.Key] })
}

var schemaKeywords = map[string]bool{
	"type": true, "description": true, "title": true, "enum": true, "default": true, "format": true, "value": true,
	"items": true, "properties": true, "required": true, "additionalProperties": true, "anyOf": true, "$ref": true,
	"minimum": true, "maximum": true, "minLength": true, "maxLength": true, "pattern": true, "nullable": true,
}
