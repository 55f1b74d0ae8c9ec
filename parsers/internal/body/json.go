package body

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Envelope is JSON that names the tool itself: an object or a list of them.
type Envelope struct {
	Lead      string // a word that may come first
	AfterName string // a marker that may come first, after a name that the JSON repeats
	NameKey   string // one more key that may hold the name
	NameAsKey bool   // the only key of an object is a name even if no such tool was offered
}

var (
	nameKeys     = []string{"name", "tool_name", "function", "tool", "function_name", "recipient_name", "toolName"}
	weakNameKeys = []string{"type", "action"} // these name a tool only beside its arguments
	wrapperKeys  = []string{"function", "tool_call", "function_call", "functionCall", "tool", "tool_calls", "tool_uses"}
	metadataKeys = []string{"id", "tool_call_id", "call_id", "index", "strict", "required", "description"}
	callKeys     = slices.Concat(nameKeys, weakNameKeys, toolset.ArgumentKeys, wrapperKeys, metadataKeys)
	// outcomeKeys are those of a record of a call that has been made.
	outcomeKeys = []string{"result", "output", "response", "status", "error", "timestamp"}
	// callTypes are what a "type" says of a call.
	callTypes = []string{"function", "function_call", "tool_use", "tool_call", "tool"}
)

func (e Envelope) read(r *Reader) error {
	c := r.c
	c.Take(e.Lead)
	if e.AfterName != "" {
		c.Try(func() bool { c.Span(nameBytes, longestName); return c.Take(e.AfterName) })
	}
	return r.inFence(func() error {
		switch c.SkipSpace() {
		case '{':
			return e.call(r, r.values())
		case '[':
			return e.list(r, r.values())
		}
		return ErrNoMatch
	})
}

func (e Envelope) list(r *Reader, values *literal.Reader) error {
	c := r.c
	if err := values.Enter(']'); err != nil {
		return err
	}
	defer values.Leave()
	mayBeEmpty := r.count == 0 && (r.provenCall() || r.unmarked)
	if c.SkipSpace() == ']' && mayBeEmpty {
		c.Next()
		r.add(Result{Kind: EmptyList})
		return nil
	}
	for first := true; c.SkipSpace() == '{' || !first; first = false {
		end := c.Pos()
		more, err := values.More(first)
		switch {
		case err != nil || !more:
			return err
		case c.Peek() != '{' && !strings.Contains(c.Text(end, c.Pos()), ",") && !r.unmarked:
			return nil // only the bracket is missing
		case c.Peek() != '{':
			return r.mismatch(brokenList)
		}
		values.Repairs = 0
		err = e.call(r, values)
		switch {
		case errors.Is(err, ErrNoMatch) && first:
			return r.mismatch(notACall)
		case errors.Is(err, ErrNoMatch):
			return r.mismatch(brokenList)
		case err != nil:
			return err
		}
	}
	return ErrNoMatch
}

// callObject is what has been read of one object.
type callObject struct {
	toolset.RawCall
	weakName    string
	others      []literal.Value // members that may be arguments written beside the name
	unclosed    bool            // the arguments lack their closing brackets
	hasMetadata bool            // it has an id or the like, as a record may
	inOwnMember bool            // an argument of the tool is being read beside the others
	delegated   bool            // the calls were in a list within it
}

func (o *callObject) hasArguments() bool { return o.Arguments.Kind != literal.Absent }

func (o *callObject) whole() bool { return o.Name != "" && o.hasArguments() }

func (e Envelope) call(r *Reader, values *literal.Reader) error {
	var o callObject
	err := e.members(r, values, &o)
	o.Repairs |= values.Repairs
	if values.Unclosed {
		o.Repairs |= literal.MissingCloser
	}
	// In {"name": "stop", "arguments": {} only the last brace is missing.
	endsAfterArguments := errors.Is(err, literal.ErrOpen) && o.whole() && !r.c.OverLimit() && !o.inOwnMember
	ordinaryJSON := o.Name == "" && !o.delegated && !r.provenCall()
	switch {
	case endsAfterArguments && !o.mayDeclare():
	case err != nil && ordinaryJSON:
		return ErrNoMatch
	case err != nil, o.delegated:
		return err
	}
	if err := e.complete(r, &o, values.Unclosed); err != nil {
		return err
	}
	schema := r.tools.Find(o.Name).Schema()
	if r.unmarked && r.count == 0 && o.hasOutcome(schema) {
		return ErrNoMatch
	}
	if err := o.takeOthers(schema); err != nil {
		return err
	}
	return r.finish(o.RawCall, '}')
}

// hasOutcome reports whether the object is an entry of a log: {"name": "stop", "arguments": {}, "result": "ok"}.
func (o *callObject) hasOutcome(schema literal.Schema) bool {
	return slices.ContainsFunc(
		o.others,
		func(v literal.Value) bool { return slices.Contains(outcomeKeys, v.Key) && !schema.Declares(v.Key) },
	)
}

// takeOthers moves into the arguments those of the tool that stand beside them, so that none is lost:
// {"name": "get_weather", "arguments": {"location": "Oslo"}, "unit": "celsius"}.
func (o *callObject) takeOthers(schema literal.Schema) error {
	if o.Arguments.Key == "" {
		return nil // they are the arguments
	}
	for _, other := range o.others {
		switch {
		case other.Key == o.Arguments.Key:
		case !schema.Declares(other.Key):
			o.StrayMembers = true
		case o.Arguments.Kind != literal.Object:
			return literal.ErrSyntax
		default:
			o.Arguments.Items = append(o.Arguments.Items, other)
			o.Repairs |= literal.Wrapper
		}
	}
	return nil
}

// mayDeclare reports whether a description, had the object gone on, would have shown it to be a declaration, as after
// {"name": "stop", "parameters": {}.
func (o *callObject) mayDeclare() bool {
	v := o.Arguments
	likeASchema := len(v.Items) == 0 || v.Has("properties") || v.Get("type").Text == "object"
	return v.Key == "parameters" && likeASchema
}

// complete finds the name and arguments of an object that has them in no usual place.
func (e Envelope) complete(r *Reader, o *callObject, unclosed bool) error {
	if o.Name == "" {
		e.inferName(r, o)
	}
	switch {
	case o.Name == "" && unclosed && r.provenCall():
		return literal.ErrOpen
	case o.Name == "":
		return r.mismatch(notACall)
	}
	tool := r.tools.Find(o.Name)
	if !o.hasArguments() {
		if !r.gatherArguments(o, tool.Schema(), unclosed) {
			return r.mismatch(notACall)
		}
		if !unclosed && !r.provenCall() && o.isRecord(tool) {
			return ErrNoMatch
		}
	}
	if o.unclosed && (r.unmarked || !r.mayClose(tool, o.Arguments)) {
		return literal.ErrOpen
	}
	return nil
}

// inferName reads {"action": "stop", "args": {}} and {"get_weather": {"location": "Oslo"}}.
func (e Envelope) inferName(r *Reader, o *callObject) {
	if o.hasArguments() {
		o.Name = o.weakName
		return
	}
	if len(o.others) != 1 || o.others[0].Kind != literal.Object {
		return
	}
	keyed := o.others[0]
	tool := r.tools.Find(keyed.Key)
	fits := toolset.DeclaresAll(tool.Schema(), keyed) && toolset.HasRequired(tool.Schema(), keyed)
	if e.NameAsKey || tool != nil && (r.provenCall() || fits) {
		o.Name, o.Arguments = keyed.Key, keyed
	}
}

// gatherArguments takes the members beside the name as the arguments: {"name": "get_weather", "location": "Oslo"}.
// An object under a key that the tool lacks may be the arguments themselves, and is if nothing else can be.
func (r *Reader) gatherArguments(o *callObject, schema literal.Schema, unclosed bool) bool {
	o.Arguments, o.unclosed = literal.Value{Kind: literal.Object, Items: o.others}, unclosed
	for _, other := range o.others {
		mayBeAll := other.Kind == literal.Object || strings.HasPrefix(other.Text, "{")
		if mayBeAll && len(schema.Keys()) > 0 && !schema.Declares(other.Key) {
			if len(o.others) > 1 || !toolset.DeclaresAll(schema, other) || !r.provenCall() {
				return false
			}
			o.Arguments = other
			o.Arguments.Key = ""
		}
	}
	if len(o.others) > 0 {
		o.Repairs |= literal.Wrapper
	} else if !o.Described && !unclosed {
		r.nameOnly = true
	}
	return true
}

// isRecord reports whether an object with no key for its arguments is data: {"id": 7, "name": "stop"}.
func (o *callObject) isRecord(tool *toolset.Tool) bool {
	return tool == nil || !o.Described && (o.hasMetadata || !toolset.HasRequired(tool.Schema(), o.Arguments))
}
