package parsers

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// envelope is JSON that names the tool itself: an object or a list of them.
type envelope struct {
	lead      string // a word that may come first
	afterName string // a marker that may come first, after a name that the JSON repeats
	nameKey   string // one more key that may hold the name
	nameAsKey bool   // the only key of an object is a name even if no such tool was offered
}

var (
	nameKeys     = []string{"name", "tool_name", "function", "tool", "function_name", "recipient_name", "toolName"}
	weakNameKeys = []string{"type", "action"} // these name a tool only beside its arguments
	argumentKeys = []string{
		"arguments", "parameters", "args", "params", "input", "action_input", "tool_input", "tool_args",
		"tool_arguments", "function_args", "kwargs", "input_schema",
	}
	wrapperKeys  = []string{"function", "tool_call", "function_call", "functionCall", "tool", "tool_calls", "tool_uses"}
	metadataKeys = []string{"id", "tool_call_id", "call_id", "index", "strict", "required", "description"}
	callKeys     = slices.Concat(nameKeys, weakNameKeys, argumentKeys, wrapperKeys, metadataKeys)
	// callTypes are what a "type" says of a call.
	callTypes = []string{"function", "function_call", "tool_use", "tool_call", "tool"}
)

func (e envelope) read(r *callReader) error {
	c := r.c
	c.Take(e.lead)
	if e.afterName != "" {
		c.Try(func() bool { c.Span(nameBytes, longestName); return c.Take(e.afterName) })
	}
	return r.inFence(func() error {
		switch c.SkipSpace() {
		case '{':
			return e.call(r, r.values())
		case '[':
			return e.list(r, r.values())
		}
		return errNoMatch
	})
}

func (e envelope) list(r *callReader, values *literal.Reader) error {
	c := r.c
	if err := values.Enter(']'); err != nil {
		return err
	}
	defer values.Leave()
	mayBeEmpty := r.count == 0 && (r.provenCall() || r.origin == Unmarked)
	if c.SkipSpace() == ']' && mayBeEmpty {
		c.Next()
		r.add(result{kind: emptyListResult})
		return nil
	}
	for first := true; c.SkipSpace() == '{' || !first; first = false {
		end := c.Pos()
		more, err := values.More(first)
		switch {
		case err != nil || !more:
			return err
		case c.Peek() != '{' && !strings.Contains(c.Text(end, c.Pos()), ",") && r.origin == Marked:
			return nil // only the bracket is missing
		case c.Peek() != '{':
			return r.mismatch(brokenList)
		}
		values.Repairs = 0
		err = e.call(r, values)
		switch {
		case errors.Is(err, errNoMatch) && first:
			return r.mismatch(notACall)
		case errors.Is(err, errNoMatch):
			return r.mismatch(brokenList)
		case err != nil:
			return err
		}
	}
	return errNoMatch
}

// callObject is what has been read of one object.
type callObject struct {
	rawCall
	weakName    string
	others      []literal.Value // members that may be arguments written beside the name
	unclosed    bool            // the arguments lack their closing brackets
	hasMetadata bool            // it has an id or the like, as a record may
	inOwnMember bool            // an argument of the tool is being read beside the others
	delegated   bool            // the calls were in a list within it
}

func (o *callObject) hasArguments() bool { return o.arguments.Kind != literal.Absent }

func (o *callObject) whole() bool { return o.name != "" && o.hasArguments() }

func (e envelope) call(r *callReader, values *literal.Reader) error {
	var o callObject
	err := e.members(r, values, &o)
	o.repairs |= values.Repairs
	if values.Unclosed {
		o.repairs |= literal.MissingCloser
	}
	// In {"name": "stop", "arguments": {} only the last brace is missing.
	endsAfterArguments := errors.Is(err, literal.ErrOpen) && o.whole() && !r.c.OverLimit() && !o.inOwnMember
	ordinaryJSON := o.name == "" && !o.delegated && !r.provenCall()
	switch {
	case endsAfterArguments && !o.mayDeclare():
	case err != nil && ordinaryJSON:
		return errNoMatch
	case err != nil, o.delegated:
		return err
	}
	if err := e.complete(r, &o, values.Unclosed); err != nil {
		return err
	}
	if err := o.takeOthers(r.tools.find(o.name).schema()); err != nil {
		return err
	}
	return r.finish(o.rawCall, '}')
}

// takeOthers moves into the arguments those of the tool that stand beside them, so that none is lost:
// {"name": "get_weather", "arguments": {"location": "Oslo"}, "unit": "celsius"}.
func (o *callObject) takeOthers(schema literal.Schema) error {
	if o.arguments.Key == "" {
		return nil // they are the arguments
	}
	for _, other := range o.others {
		switch {
		case other.Key == o.arguments.Key:
		case !schema.Declares(other.Key):
			o.strayMembers = true
		case o.arguments.Kind != literal.Object:
			return literal.ErrSyntax
		default:
			o.arguments.Items = append(o.arguments.Items, other)
			o.repairs |= literal.Wrapper
		}
	}
	return nil
}

// mayDeclare reports whether a description, had the object gone on, would have shown it to be a declaration, as after
// {"name": "stop", "parameters": {}.
func (o *callObject) mayDeclare() bool {
	v := o.arguments
	likeASchema := len(v.Items) == 0 || v.Has("properties") || v.Get("type").Text == "object"
	return v.Key == "parameters" && likeASchema
}

// complete finds the name and arguments of an object that has them in no usual place.
func (e envelope) complete(r *callReader, o *callObject, unclosed bool) error {
	if o.name == "" {
		e.inferName(r, o)
	}
	switch {
	case o.name == "" && unclosed && r.provenCall():
		return literal.ErrOpen
	case o.name == "":
		return r.mismatch(notACall)
	}
	tool := r.tools.find(o.name)
	if !o.hasArguments() {
		if !r.gatherArguments(o, tool.schema(), unclosed) {
			return r.mismatch(notACall)
		}
		if !unclosed && !r.provenCall() && o.isRecord(tool) {
			return errNoMatch
		}
	}
	if o.unclosed && (r.origin == Unmarked || !r.mayClose(tool, o.arguments)) {
		return literal.ErrOpen
	}
	return nil
}

// inferName reads {"action": "stop", "args": {}} and {"get_weather": {"location": "Oslo"}}.
func (e envelope) inferName(r *callReader, o *callObject) {
	if o.hasArguments() {
		o.name = o.weakName
		return
	}
	if len(o.others) != 1 || o.others[0].Kind != literal.Object {
		return
	}
	keyed := o.others[0]
	tool := r.tools.find(keyed.Key)
	fits := declaresAll(tool.schema(), keyed) && hasRequired(tool.schema(), keyed)
	if e.nameAsKey || tool != nil && (r.provenCall() || fits) {
		o.name, o.arguments = keyed.Key, keyed
	}
}

// gatherArguments takes the members beside the name as the arguments: {"name": "get_weather", "location": "Oslo"}.
// An object under a key that the tool lacks may be the arguments themselves, and is if nothing else can be.
func (r *callReader) gatherArguments(o *callObject, schema literal.Schema, unclosed bool) bool {
	o.arguments, o.unclosed = literal.Value{Kind: literal.Object, Items: o.others}, unclosed
	for _, other := range o.others {
		mayBeAll := other.Kind == literal.Object || strings.HasPrefix(other.Text, "{")
		if mayBeAll && len(schema.Keys()) > 0 && !schema.Declares(other.Key) {
			if len(o.others) > 1 || !declaresAll(schema, other) || !r.provenCall() {
				return false
			}
			o.arguments = other
			o.arguments.Key = ""
		}
	}
	if len(o.others) > 0 {
		o.repairs |= literal.Wrapper
	} else if !o.described && !unclosed {
		r.nameOnly = true
	}
	return true
}

// isRecord reports whether an object with no key for its arguments is data: {"id": 7, "name": "stop"}.
func (o *callObject) isRecord(tool *tool) bool {
	return tool == nil || !o.described && (o.hasMetadata || !hasRequired(tool.schema(), o.arguments))
}
