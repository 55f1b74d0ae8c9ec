package parsers

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// envelope is JSON that names the tool itself: an object or a list of them.
type envelope struct {
	lead      string // a word that may come first
	afterName string // a marker that may come first, after a name that the JSON repeats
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
	if c.SkipSpace() == ']' && r.count == 0 && (r.provenCall() || r.origin == Unmarked) {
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

// parts is what has been read of one object.
type parts struct {
	rawCall
	weakName  string
	others    []literal.Value // members that may be arguments written beside the name
	unclosed  bool            // the arguments lack their closing brackets
	numbered  bool            // it has an id or the like, as a record may
	delegated bool            // the calls were in a list within it
}

func (p *parts) whole() bool { return p.name != "" && p.arguments.Kind != literal.Absent }

func (e envelope) call(r *callReader, values *literal.Reader) error {
	var p parts
	err := e.members(r, values, &p)
	p.repairs |= values.Repairs
	switch {
	case errors.Is(err, literal.ErrOpen) && p.whole() && !p.mayDeclare() && !r.c.OverLimit():
	case err != nil && p.name == "" && !p.delegated && !r.provenCall():
		return errNoMatch
	case err != nil, p.delegated:
		return err
	}
	if err := e.complete(r, &p, values.Unclosed); err != nil {
		return err
	}
	r.found(p.rawCall)
	return nil
}

// mayDeclare reports whether a description, had the object gone on, would have shown it to be a declaration.
func (p *parts) mayDeclare() bool {
	v := p.arguments
	return v.Key == "parameters" && (len(v.Items) == 0 || v.Has("properties") || v.Get("type").Text == "object")
}

// complete finds the name and arguments of an object that has them in no usual place.
func (e envelope) complete(r *callReader, p *parts, unclosed bool) error {
	if p.name == "" && p.arguments.Kind != literal.Absent {
		p.name = p.weakName
	}
	if p.name == "" && len(p.others) == 1 && p.others[0].Kind == literal.Object && p.arguments.Kind == literal.Absent {
		keyed := p.others[0]
		tool := r.tools.find(keyed.Key)
		fits := declaresAll(tool.schema(), keyed) && hasRequired(tool.schema(), keyed)
		if e.nameAsKey || tool != nil && (r.provenCall() || fits) {
			p.name, p.arguments = keyed.Key, keyed
		}
	}
	if p.name == "" && unclosed && r.provenCall() {
		return literal.ErrOpen
	} else if p.name == "" {
		return r.mismatch(notACall)
	}
	tool := r.tools.find(p.name)
	if p.arguments.Kind == literal.Absent {
		p.arguments, p.unclosed = literal.Value{Kind: literal.Object, Items: p.others}, unclosed
		if len(p.others) > 0 {
			p.repairs |= literal.Wrapper
		}
		record := !r.provenCall() && !p.described && (p.numbered || !hasRequired(tool.schema(), p.arguments))
		r.nameOnly = r.nameOnly || len(p.others) == 0 && !p.described && !unclosed
		if !unclosed && (record || !r.provenCall() && tool == nil) {
			return errNoMatch
		}
	}
	if p.unclosed && (r.origin == Unmarked || !r.mayClose(tool, p.arguments)) {
		return literal.ErrOpen
	}
	return nil
}

// members reads an object into p, key by key, so as to give up on ordinary JSON at the first key that shows it.
func (e envelope) members(r *callReader, values *literal.Reader, p *parts) error {
	c := r.c
	doubled := c.At("{{")
	if doubled {
		c.Next()
		p.repairs |= literal.DoubledBraces
	}
	if err := values.Enter('}'); err != nil {
		return err
	}
	defer values.Leave()
	if r.needsOfferedTool() && r.count == 0 && p.name == "" && !c.Ahead(r.callKeyFollows) {
		return errNoMatch
	}
	for first := true; ; first = false {
		if p.whole() && !c.Ahead(func() bool { return r.objectGoesOn(values) }) {
			p.repairs |= literal.MissingCloser
			return r.afterArguments()
		}
		more, err := values.More(first)
		if err == nil && more {
			err = e.member(r, values, p)
		}
		if err != nil || !more {
			if doubled && err == nil {
				c.Take("}")
			}
			return err
		}
	}
}

func (r *callReader) callKeyFollows() bool {
	c := r.c
	c.SkipSpace()
	c.TakeAny(`"`, "'")
	return slices.ContainsFunc(callKeys, func(key string) bool {
		return c.Ahead(func() bool { return c.Take(key) && !nameBytes.Has(c.Peek()) })
	}) || r.tools.skipName(c)
}

// objectGoesOn reports whether another member or the object's end comes next.
func (r *callReader) objectGoesOn(values *literal.Reader) bool {
	c := r.c
	comma := c.TakeAfterSpace(",")
	b := c.SkipSpace()
	if b == cursor.EOF || b == '}' || b == ']' || !comma && r.Boundary() == literal.Closer {
		return true
	}
	watch := c.WatchEnd()
	return (comma || b == '"') && (values.KeyFollows() || watch.Hit() && comma)
}

// afterArguments judges what follows whole arguments where a brace should. Anything but more markup or a new
// sentence is the rest of a string which was taken to end too soon.
func (r *callReader) afterArguments() error {
	c := r.c
	defer c.MoveTo(c.Pos())
	if c.At(`")`, `')`) {
		return literal.ErrSyntax
	}
	c.Skip(surplus)
	c.Skip(cursor.Blanks)
	if b := c.Peek(); b == cursor.EOF || b == '\n' || b == '{' || b == '<' || b == '[' || b == '`' || capitals.Has(b) {
		return nil
	}
	return literal.ErrSyntax
}

func (e envelope) member(r *callReader, values *literal.Reader, p *parts) error {
	c := r.c
	key, colon, err := values.Key()
	if err != nil {
		return err
	}
	if !colon && !slices.Contains(callKeys, key) {
		return r.nameWithoutKey(p, key)
	}
	next, schema := c.SkipSpace(), r.tools.find(p.name).schema()
	own := schema.Declares(key) && p.arguments.Kind == literal.Absent
	switch {
	case p.name == "" && next == '{' && slices.Contains(wrapperKeys, key):
		p.repairs |= literal.Wrapper
		return e.members(r, values, p)
	case p.name == "" && next == '[' && slices.Contains(wrapperKeys, key):
		p.delegated = true
		return e.list(r, values)
	case p.name == "" && slices.Contains(nameKeys, key):
		return r.readName(values, p)
	case p.arguments.Kind == literal.Absent && slices.Contains(argumentKeys, key) &&
		(!own || next == '{' && (key == "arguments" || key == "parameters")):
		return r.readArguments(values, p, key)
	case r.needsOfferedTool() && !p.whole() && !own && !slices.Contains(callKeys, key) &&
		(p.name != "" || r.tools.find(key) == nil):
		return errNoMatch
	}
	v, err := values.Value(schema.Member(key))
	v.Key = key
	switch {
	case err != nil:
		return err
	case key == "description" && (!own || len(p.others) == 0):
		p.described = true
	case own || !slices.Contains(callKeys, key):
		p.others = append(p.others, v)
	case !slices.Contains(weakNameKeys, key):
		p.numbered = true
	case slices.Contains(callTypes, v.Text):
	case r.tools.find(v.Text) != nil || key == "action" && r.provenCall():
		p.weakName = v.Text
	case r.needsOfferedTool() && !p.whole():
		return errNoMatch
	}
	return nil
}

// nameWithoutKey reads {NAME} and {"function=NAME", ...}.
func (r *callReader) nameWithoutKey(p *parts, word string) error {
	name, keyed := strings.CutPrefix(word, "function=")
	offered := r.tools.find(name) != nil
	if named := keyed && offered || r.provenCall() && (keyed || offered); p.name != "" || !named {
		return literal.ErrSyntax
	}
	p.name = name
	p.repairs |= literal.MissingDelimiter
	return nil
}

func (r *callReader) readName(values *literal.Reader, p *parts) error {
	c := r.c
	// A later call of an unmarked list is read whatever its name, to be dropped and not spoken.
	strict := r.needsOfferedTool() && (r.count == 0 || r.origin == Marked)
	if strict && !c.Ahead(func() bool { c.TakeAny(`"`, "'"); return r.tools.skipName(c) || r.cutOff() }) {
		return errNoMatch
	}
	r.named = true
	v, err := values.Value(nil)
	switch {
	case err != nil:
		return err
	case !v.IsScalar() || v.IsNull() || len(v.Text) > longestName || strict && r.tools.find(v.Text) == nil:
		r.named = false
		return r.mismatch(notACall)
	}
	p.name = v.Text
	r.inArguments = r.inArguments || p.whole()
	return nil
}

func (r *callReader) readArguments(values *literal.Reader, p *parts, key string) error {
	c := r.c
	r.inArguments = r.inArguments || p.name != ""
	if tool := r.tools.find(p.name); tool != nil && !tool.needsArguments() && c.At(`{"}}`, "{\"}\n") {
		c.Take(`{"}`) // a key was begun where there is none to write
		p.arguments, p.repairs = literal.Value{Kind: literal.Object, Key: key}, p.repairs|literal.SurplusCloser
		return nil
	}
	// An object in quotes whose own quotes are not escaped.
	quoted := c.At(`"{"`) && !c.At(`"{",`, `"{"}`) && c.Take(`"`)
	v, err := values.Value(r.tools.find(p.name).schema())
	if err != nil {
		return err
	}
	if quoted {
		c.Take(`"`)
		p.repairs |= literal.EncodedTwice
	}
	v.Key = key
	p.arguments, p.unclosed = v, values.Unclosed
	return nil
}
