package parsers

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// maxCall is how long a call may be, in bytes.
const maxCall = 16 << 20

var (
	errNoMatch     = errors.New("the text is not of this shape")
	errDeclaration = errors.New("the text declares a tool")
)

// rawCall is a call as the model wrote it.
type rawCall struct {
	name         string
	arguments    literal.Value
	described    bool // it came with a description, as a declaration does
	strayMembers bool // keys stand beside its arguments, of which a brace too many would show them to be a part
	repairs      literal.Repairs
}

func reasonFor(err error) Reason {
	switch {
	case errors.Is(err, literal.ErrOpen):
		return CutOff
	case errors.Is(err, literal.ErrDeep):
		return TooLarge
	case errors.Is(err, errDeclaration):
		return Declaration
	}
	return Unreadable
}

// build resolves a call's name, takes its arguments out of whatever surrounds them, and types them.
func (t *Toolset) build(w rawCall) (*Call, error) {
	call := &Call{Name: withoutMarker(w.name)}
	tool := t.find(w.name)
	if tool != nil {
		call.Name, call.Offered = tool.name, true
	}
	if call.Name == "" {
		return nil, literal.ErrSyntax
	}
	if call.Name != w.name {
		w.repairs |= literal.Renamed
	}
	if err := w.unwrap(t, tool); err != nil {
		return nil, err
	}
	if w.isDeclaration(tool) {
		return nil, errDeclaration
	}
	if w.isAmbiguous(tool) {
		return nil, literal.ErrSyntax
	}
	arguments, repairs, err := literal.Encode(w.arguments, tool.schema())
	call.Name = strings.ToValidUTF8(call.Name, "\uFFFD")
	call.Arguments, call.Repairs = arguments, (w.repairs | repairs).Names()
	return call, err
}

// isAmbiguous reports whether the text has a second reading, or has a part that this reading leaves out.
func (w *rawCall) isAmbiguous(tool *tool) bool {
	closedEarly := w.strayMembers && w.repairs&literal.SurplusCloser != 0
	return closedEarly || holdsArgumentMarkup(w.name) || literal.Ambiguous(w.arguments, tool.schema(), w.repairs)
}

// holdsArgumentMarkup reports whether a server has taken arguments for a part of the name: stop<arg_key>at</arg_key>.
func holdsArgumentMarkup(name string) bool {
	if !strings.ContainsAny(name, "<[") {
		return false
	}
	for c := cursor.Over(name); c.Peek() != cursor.EOF; c.Next() {
		if peekMarker(c).is(argumentOpener) || c.At("{") && !c.At("{}") {
			return true
		}
	}
	return false
}

// unwrap leaves the arguments as an object that holds only the values.
func (w *rawCall) unwrap(tools *Toolset, tool *tool) error {
	const mostLayers = 6
	for range mostLayers {
		v := w.arguments
		var err error
		switch {
		case v.Kind == literal.Absent, v.IsNull(), v.IsScalar() && strings.TrimSpace(v.Text) == "":
			w.arguments = literal.Value{Kind: literal.Object}
		case v.Kind == literal.Word:
			return literal.ErrSyntax
		case v.IsScalar():
			var repairs literal.Repairs
			w.arguments, repairs, err = literal.Parse(v.Text)
			if errors.Is(err, literal.ErrOpen) {
				err = literal.ErrSyntax // the string itself was closed
			}
			w.repairs |= repairs | literal.EncodedTwice
		case v.Kind == literal.Array:
			err = w.bind(tool)
		case w.isSchemaFrame(tool):
			w.arguments = v.Get("properties")
			if w.arguments.IsScalar() && !strings.HasPrefix(w.arguments.Text, "{") {
				w.arguments = literal.Value{}
			}
			w.repairs |= literal.SchemaEcho
		default:
			inner, wrapped := wrappedArguments(v, tools, tool)
			if !wrapped {
				return nil
			}
			w.arguments = inner
			w.repairs |= literal.Wrapper
		}
		if err != nil {
			return err
		}
	}
	return literal.ErrSyntax
}

var frameKeys = []string{
	"type", "properties", "required", "additionalProperties", "title", "description", "$schema", "$defs", "definitions",
}

// isSchemaFrame reports whether the arguments are the top of the tool's schema, with any values under "properties":
// {"type": "object", "properties": {"location": "Oslo"}}.
func (w *rawCall) isSchemaFrame(tool *tool) bool {
	v, schema := w.arguments, tool.schema()
	properties, typed := v.Get("properties"), v.Get("type").Text == "object"
	declares := len(properties.Items) > 0 && !slices.ContainsFunc(properties.Items, literal.Value.HoldsValue)
	foreign := slices.ContainsFunc(v.Items, func(m literal.Value) bool { return !slices.Contains(frameKeys, m.Key) })
	// A tool's own arguments may have the names of keywords.
	own := slices.ContainsFunc(v.Items, func(m literal.Value) bool { return m.Key != "type" && schema.Declares(m.Key) })
	switch {
	case foreign, schema == nil && !w.described && !declares:
		return false
	case typed && properties.Kind != literal.Absent:
		return !own || declares && (w.described || !schema.Declares("properties"))
	}
	onlyType := typed && !schema.Declares("type")
	onlyProperties := properties.Kind != literal.Absent && !v.Has("type")
	return !own && (onlyType || onlyProperties)
}

// wrappedArguments looks for a whole call, or only its arguments key, where the arguments should be:
// get_weather{"arguments": {"location": "Oslo"}}.
func wrappedArguments(v literal.Value, tools *Toolset, tool *tool) (inner literal.Value, wrapped bool) {
	schema := tool.schema()
	if len(schema.Keys()) == 0 && !v.Has("name") || tool == nil {
		return inner, false
	}
	for _, member := range v.Items {
		switch {
		case member.Key == "name" && tools.find(member.Text) == tool:
		case slices.Contains(argumentKeys, member.Key) && !schema.Declares(member.Key) && holdsObject(member, schema):
			inner, wrapped = member, true
		default:
			return inner, false
		}
	}
	return inner, wrapped
}

// holdsObject reports whether a value is an object, or the text of one with the tool's own keys.
func holdsObject(v literal.Value, schema literal.Schema) bool {
	if !v.IsScalar() {
		return v.Kind == literal.Object
	}
	inner, _, err := literal.Parse(v.Text)
	return err == nil && inner.Kind == literal.Object && declaresAll(schema, inner)
}

// isDeclaration reports whether the call holds no values, but a description or the schemas of its arguments:
// get_weather{"location": {"type": "string"}}.
func (w *rawCall) isDeclaration(tool *tool) bool {
	schema, echoed := tool.schema(), w.described || w.repairs&literal.SchemaEcho != 0
	for _, member := range w.arguments.Items {
		typeName := w.described && member.IsScalar() && literal.IsTypeName(member.Text)
		misplaced := member.IsSchema() && !schema.Member(member.Key).AllowsObject()
		declares := typeName || misplaced || echoed && !member.HoldsValue()
		if !declares {
			return false
		}
	}
	return w.described || len(w.arguments.Items) > 0
}

// bind gives positional arguments their names, in the order of the schema.
func (w *rawCall) bind(tool *tool) error {
	schema, items := tool.schema(), w.arguments.Items
	keys := schema.Keys()
	if len(items) == 1 && items[0].Key == "" && holdsAllArguments(items[0], schema) {
		w.arguments = items[0]
		return nil
	}
	w.arguments = literal.Value{Kind: literal.Object, Items: items}
	named := false // a value without a name after one with a name may as well be its second half, as in x=1,5
	for i := range items {
		item := &items[i]
		if item.Key != "" {
			named = true
			continue
		}
		if named || item.Kind == literal.Run || i >= len(keys) || w.arguments.Has(keys[i]) {
			return literal.ErrSyntax
		}
		if item.Kind == literal.Word && item.Text == keys[i] {
			return errDeclaration
		}
		item.Key = keys[i]
		w.repairs |= literal.Positional
	}
	return nil
}

// holdsAllArguments reports whether the only positional argument is the object of all arguments, as in name({...}).
func holdsAllArguments(v literal.Value, schema literal.Schema) bool {
	keys := schema.Keys()
	if v.Kind == literal.String && strings.HasPrefix(v.Text, "{") {
		v, _, _ = literal.Parse(v.Text)
		if len(v.Items) == 0 && len(keys) > 0 || !declaresAll(schema, v) {
			return false
		}
	}
	fitsFirst := len(keys) > 0 && schema.Member(keys[0]).AllowsObject()
	return v.Kind == literal.Object && (!fitsFirst || declaresAll(schema, v))
}

func declaresAll(schema literal.Schema, v literal.Value) bool {
	return !slices.ContainsFunc(v.Items, func(member literal.Value) bool { return !schema.Declares(member.Key) })
}

func hasRequired(schema literal.Schema, v literal.Value) bool {
	return !slices.ContainsFunc(schema.Required(), func(key string) bool { return !v.Has(key) })
}
