package toolset

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// ErrDeclaration means that what looked like a call only declares a tool.
var ErrDeclaration = errors.New("the text declares a tool")

// ArgumentKeys are the keys under which models put all the arguments of a call.
var ArgumentKeys = []string{
	"arguments", "parameters", "args", "params", "input", "action_input", "tool_input", "tool_args",
	"tool_arguments", "function_args", "kwargs", "input_schema",
}

// Call is a call with its name resolved and its arguments typed.
type Call struct {
	Name      string
	Arguments string // one valid JSON object
	Offered   bool   // Name is one of the offered tools
	Repairs   literal.Repairs
}

// Key returns a text that is the same for equal calls, however their JSON is laid out.
func (c Call) Key() string { return canonical.Call(c.Name, c.Arguments) }

// RawCall is a call as the model wrote it.
type RawCall struct {
	Name         string
	Arguments    literal.Value
	Described    bool // it came with a description, as a declaration does
	StrayMembers bool // keys stand beside its arguments, of which a brace too many would show them to be a part
	Repairs      literal.Repairs
}

// Build resolves a call's name, takes its arguments out of whatever surrounds them, and types them.
func (t *Set) Build(w RawCall) (Call, error) {
	call := Call{Name: withoutMarker(w.Name)}
	tool := t.Find(w.Name)
	if tool != nil {
		call.Name, call.Offered = tool.Name, true
	}
	if call.Name == "" {
		return Call{}, literal.ErrSyntax
	}
	if call.Name != w.Name {
		w.Repairs |= literal.Renamed
	}
	if err := w.unwrap(t, tool); err != nil {
		return Call{}, err
	}
	if w.isDeclaration(tool) {
		return Call{}, ErrDeclaration
	}
	if w.isAmbiguous(tool) {
		return Call{}, literal.ErrSyntax
	}
	arguments, repairs, err := literal.Encode(w.Arguments, tool.Schema())
	call.Name = strings.ToValidUTF8(call.Name, "\uFFFD")
	call.Arguments, call.Repairs = arguments, w.Repairs|repairs
	return call, err
}

// isAmbiguous reports whether the text has a second reading, or has a part that this reading leaves out.
func (w *RawCall) isAmbiguous(tool *Tool) bool {
	closedEarly := w.StrayMembers && w.Repairs&literal.SurplusCloser != 0
	return closedEarly || literal.Ambiguous(w.Arguments, tool.Schema(), w.Repairs)
}

// unwrap leaves the arguments as an object that holds only the values.
func (w *RawCall) unwrap(tools *Set, tool *Tool) error {
	const mostLayers = 6
	for range mostLayers {
		v := w.Arguments
		var err error
		switch {
		case v.Kind == literal.Absent, v.IsNull(), v.IsScalar() && strings.TrimSpace(v.Text) == "":
			w.Arguments = literal.Value{Kind: literal.Object}
		case v.Kind == literal.Word:
			return literal.ErrSyntax
		case v.IsScalar():
			var repairs literal.Repairs
			w.Arguments, repairs, err = literal.Parse(v.Text)
			if errors.Is(err, literal.ErrOpen) {
				err = literal.ErrSyntax // the string itself was closed
			}
			w.Repairs |= repairs | literal.EncodedTwice
		case v.Kind == literal.Array:
			err = w.Bind(tool)
		case !w.Described && tool.Schema().TakesOthers() && HasRequired(tool.Schema(), v):
			return nil // whatever its keys are, they may be the arguments
		case w.isSchemaFrame(tool):
			w.Arguments = v.Get("properties")
			if w.Arguments.IsScalar() && !strings.HasPrefix(w.Arguments.Text, "{") {
				w.Arguments = literal.Value{}
			}
			w.Repairs |= literal.SchemaEcho
		default:
			inner, wrapped := wrappedArguments(v, tools, tool)
			if !wrapped {
				return nil
			}
			w.Arguments = inner
			w.Repairs |= literal.Wrapper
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
func (w *RawCall) isSchemaFrame(tool *Tool) bool {
	v, schema := w.Arguments, tool.Schema()
	properties, typed := v.Get("properties"), v.Get("type").Text == "object"
	declares := len(properties.Items) > 0 && !slices.ContainsFunc(properties.Items, literal.Value.HoldsValue)
	foreign := slices.ContainsFunc(v.Items, func(m literal.Value) bool { return !slices.Contains(frameKeys, m.Key) })
	// A tool's own arguments may have the names of keywords.
	own := slices.ContainsFunc(v.Items, func(m literal.Value) bool { return m.Key != "type" && schema.Declares(m.Key) })
	switch {
	case foreign, schema == nil && !w.Described && !declares:
		return false
	case typed && properties.Kind != literal.Absent:
		return !own || declares && (w.Described || !schema.Declares("properties"))
	}
	onlyType := typed && !schema.Declares("type")
	onlyProperties := properties.Kind != literal.Absent && !v.Has("type")
	return !own && (onlyType || onlyProperties)
}

// wrappedArguments looks for a whole call, or only its arguments key, where the arguments should be:
// get_weather{"arguments": {"location": "Oslo"}}.
func wrappedArguments(v literal.Value, tools *Set, tool *Tool) (inner literal.Value, wrapped bool) {
	schema := tool.Schema()
	if len(schema.Keys()) == 0 && !v.Has("name") || tool == nil {
		return inner, false
	}
	for _, member := range v.Items {
		switch {
		case member.Key == "name" && tools.Find(member.Text) == tool:
		case slices.Contains(ArgumentKeys, member.Key) && !schema.Declares(member.Key) && holdsObject(member, schema):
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
	return err == nil && inner.Kind == literal.Object && DeclaresAll(schema, inner)
}

// isDeclaration reports whether the call holds no values, but a description or the schemas of its arguments:
// get_weather{"location": {"type": "string"}}.
func (w *RawCall) isDeclaration(tool *Tool) bool {
	schema, echoed := tool.Schema(), w.Described || w.Repairs&literal.SchemaEcho != 0
	for _, member := range w.Arguments.Items {
		typeName := w.Described && member.IsScalar() && literal.IsTypeName(member.Text)
		misplaced := member.IsSchema() && !schema.Member(member.Key).AllowsObject()
		declares := typeName || misplaced || echoed && !member.HoldsValue()
		if !declares {
			return false
		}
	}
	return w.Described || len(w.Arguments.Items) > 0
}

// Bind gives positional arguments their names, in the order of the schema.
func (w *RawCall) Bind(tool *Tool) error {
	schema, items := tool.Schema(), w.Arguments.Items
	keys := schema.Keys()
	if len(items) == 1 && items[0].Key == "" && holdsAllArguments(items[0], schema) {
		w.Arguments = items[0]
		return nil
	}
	w.Arguments = literal.Value{Kind: literal.Object, Items: items}
	named := false // a value without a name after one with a name may as well be its second half, as in x=1,5
	for i := range items {
		item := &items[i]
		if item.Key != "" {
			named = true
			continue
		}
		if named || item.Kind == literal.Run || i >= len(keys) || w.Arguments.Has(keys[i]) {
			return literal.ErrSyntax
		}
		if item.Kind == literal.Word && item.Text == keys[i] {
			return ErrDeclaration
		}
		item.Key = keys[i]
		w.Repairs |= literal.Positional
	}
	return nil
}

// holdsAllArguments reports whether the only positional argument is the object of all arguments, as in name({...}).
func holdsAllArguments(v literal.Value, schema literal.Schema) bool {
	keys := schema.Keys()
	if v.Kind == literal.String && strings.HasPrefix(v.Text, "{") {
		v, _, _ = literal.Parse(v.Text)
		if len(v.Items) == 0 && len(keys) > 0 || !DeclaresAll(schema, v) {
			return false
		}
	}
	fitsFirst := len(keys) > 0 && schema.Member(keys[0]).AllowsObject()
	return v.Kind == literal.Object && (!fitsFirst || DeclaresAll(schema, v))
}

// DeclaresAll reports whether a schema names every member of an object.
func DeclaresAll(schema literal.Schema, v literal.Value) bool {
	return !slices.ContainsFunc(v.Items, func(member literal.Value) bool { return !schema.Declares(member.Key) })
}

// HasRequired reports whether an object has every member that a schema requires.
func HasRequired(schema literal.Schema, v literal.Value) bool {
	return !slices.ContainsFunc(schema.Required(), func(key string) bool { return !v.Has(key) })
}
