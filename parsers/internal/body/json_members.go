package body

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// members reads an object into o, key by key, so as to give up on ordinary JSON at the first key that shows it.
func (e Envelope) members(r *Reader, values *literal.Reader, o *callObject) error {
	c := r.c
	doubled := c.At("{{")
	if doubled {
		c.Next()
		o.Repairs |= literal.DoubledBraces
	}
	if err := values.Enter('}'); err != nil {
		return err
	}
	defer values.Leave()
	unproven := r.needsOfferedTool() && r.count == 0 && o.Name == ""
	if unproven && !c.Ahead(r.callKeyFollows) {
		return ErrNoMatch
	}
	for first := true; ; first = false {
		if o.whole() && !c.Ahead(func() bool { return r.objectGoesOn(values) }) {
			o.Repairs |= literal.MissingCloser
			return r.afterArguments()
		}
		more, err := values.More(first)
		if err == nil && more {
			err = e.member(r, values, o)
		}
		if err != nil || !more {
			if doubled && err == nil {
				c.Take("}")
			}
			return err
		}
	}
}

func (r *Reader) callKeyFollows() bool {
	c := r.c
	c.SkipSpace()
	c.TakeAny(`"`, "'")
	return slices.ContainsFunc(callKeys, func(key string) bool {
		return c.Ahead(func() bool { return c.Take(key) && !nameBytes.Has(c.Peek()) })
	}) || r.tools.SkipName(c)
}

// objectGoesOn reports whether another member or the object's end comes next.
func (r *Reader) objectGoesOn(values *literal.Reader) bool {
	c := r.c
	err := values.SkipComments()
	comma := c.Take(",")
	if cmp.Or(err, values.SkipComments()) != nil {
		return false
	}
	b := c.Peek()
	objectEnds := b == cursor.EOF || b == '}' || b == ']'
	if objectEnds || !comma && r.Boundary() == literal.Closer {
		return true
	}
	if !comma {
		return b == '"' && values.KeyFollows()
	}
	watch := c.WatchEnd()
	return values.KeyFollows() || watch.Hit()
}

var startsAnew = cursor.NewSet("\n{<[`")

// afterArguments judges what follows whole arguments where a brace should. Anything but more markup or a new
// sentence is the rest of a string which was taken to end too soon, as in "arguments": {"code": "x = {"} + y"}}.
func (r *Reader) afterArguments() error {
	c := r.c
	defer c.MoveTo(c.Pos())
	if c.At(`")`, `')`) {
		return literal.ErrSyntax
	}
	c.Skip(surplus)
	c.Skip(cursor.Blanks)
	b := c.Peek()
	if b == cursor.EOF || startsAnew.Has(b) || cursor.Upper.Has(b) {
		return nil
	}
	return literal.ErrSyntax
}

// member reads one key and its value into o.
func (e Envelope) member(r *Reader, values *literal.Reader, o *callObject) error {
	key, colon, err := values.Key()
	if err != nil {
		return err
	}
	if !colon && !slices.Contains(callKeys, key) {
		return r.nameWithoutKey(o, key)
	}
	next := r.c.SkipSpace()
	// A tool's own argument may be called "input" or "type".
	own := r.tools.Find(o.Name).Schema().Declares(key) && !o.hasArguments()
	wraps := o.Name == "" && slices.Contains(wrapperKeys, key)
	switch {
	case wraps && next == '{':
		o.Repairs |= literal.Wrapper
		return e.members(r, values, o)
	case wraps && next == '[':
		defer func(outer bool) { r.embedded = outer }(r.embedded)
		o.delegated, r.embedded = true, true
		return e.list(r, values)
	case o.Name == "" && (slices.Contains(nameKeys, key) || key == e.NameKey && key != ""):
		return r.readName(values, o)
	case !o.hasArguments() && holdsArguments(key, next, own):
		return r.readArguments(values, o, key)
	case !own && r.showsOrdinaryJSON(o, key):
		return ErrNoMatch
	case o.hasArguments() && (key == o.Arguments.Key || key == "name" && o.Name != ""):
		return r.readRepeatedMember(values, o, key)
	}
	o.inOwnMember = r.tools.Find(o.Name).Schema().Declares(key)
	err = r.readOtherMember(values, o, key, own)
	o.inOwnMember = o.inOwnMember && err != nil
	return err
}

// readRepeatedMember reads the name or the arguments a second time, when they must be the same.
func (r *Reader) readRepeatedMember(values *literal.Reader, o *callObject, key string) error {
	v, err := values.Value(nil)
	if err != nil || v.Text != o.Arguments.Text && (key != "name" || v.Text != o.Name) {
		return literal.ErrSyntax
	}
	return nil
}

// holdsArguments reports whether the value that begins with next is all the arguments. If the tool has one of its own
// called key, that takes an object under one of the two usual keys.
func holdsArguments(key string, next int, own bool) bool {
	if own {
		return next == '{' && (key == "arguments" || key == "parameters")
	}
	return slices.Contains(toolset.ArgumentKeys, key)
}

// showsOrdinaryJSON reports whether a key has no place in a call that is still unproven: the age of {"id": 7, "age": 3}.
func (r *Reader) showsOrdinaryJSON(o *callObject, key string) bool {
	if !r.needsOfferedTool() || o.whole() || slices.Contains(callKeys, key) {
		return false
	}
	return o.Name != "" || r.tools.Find(key) == nil
}

// readOtherMember reads a value that is neither the name nor the arguments, and notes what it says of the object.
func (r *Reader) readOtherMember(values *literal.Reader, o *callObject, key string, own bool) error {
	v, err := values.Value(r.tools.Find(o.Name).Schema().Member(key))
	v.Key = key
	o.StrayMembers = o.StrayMembers || o.hasArguments() && o.inOwnMember && slices.Contains(callKeys, key)
	switch {
	case err != nil:
		return err
	case key == "description" && (!own || len(o.others) == 0):
		o.Described = true
	case own || !slices.Contains(callKeys, key):
		o.others = append(o.others, v)
	case !slices.Contains(weakNameKeys, key):
		o.hasMetadata = true
	case slices.Contains(callTypes, v.Text):
	case r.tools.Find(v.Text) != nil || key == "action" && r.provenCall():
		o.weakName = v.Text
	case r.needsOfferedTool() && !o.whole():
		return ErrNoMatch
	}
	return nil
}

// nameWithoutKey reads {NAME} and {"function=NAME", ...}.
func (r *Reader) nameWithoutKey(o *callObject, word string) error {
	name, keyed := strings.CutPrefix(word, "function=")
	offered := r.tools.Find(name) != nil
	named := keyed && offered
	if r.provenCall() {
		named = keyed || offered
	}
	if o.Name != "" || !named {
		return literal.ErrSyntax
	}
	o.Name, r.lastName = name, name
	o.Repairs |= literal.MissingDelimiter
	return nil
}

func (r *Reader) readName(values *literal.Reader, o *callObject) error {
	c := r.c
	// A later call of an unmarked list is read whatever its name, to be dropped and not spoken.
	strict := r.needsOfferedTool() && (r.count == 0 || !r.unmarked)
	if strict && !c.Ahead(func() bool { c.TakeAny(`"`, "'"); return r.tools.SkipName(c) || r.CutOff() }) {
		return ErrNoMatch
	}
	r.named = true
	v, err := values.Value(nil)
	isName := v.IsScalar() && !v.IsNull() && len(v.Text) <= longestName
	switch {
	case err != nil:
		return err
	case !isName, strict && r.tools.Find(v.Text) == nil:
		r.named = false
		return r.mismatch(notACall)
	}
	o.Name, r.lastName = v.Text, v.Text
	r.inArguments = r.inArguments || o.whole()
	return nil
}

func (r *Reader) readArguments(values *literal.Reader, o *callObject, key string) error {
	c := r.c
	r.inArguments = r.inArguments || o.Name != ""
	tool := r.tools.Find(o.Name)
	if tool != nil && !tool.NeedsArguments() && c.At(`{"}}`, "{\"}\n") {
		c.Take(`{"}`) // a key was begun where there is none to write
		o.Arguments, o.Repairs = literal.Value{Kind: literal.Object, Key: key}, o.Repairs|literal.SurplusCloser
		return nil
	}
	// An object in quotes whose own quotes are not escaped: "arguments": "{"a": 1}".
	quoted := c.At(`"{"`) && !c.At(`"{",`, `"{"}`) && c.Take(`"`)
	v, err := values.Value(tool.Schema())
	if err != nil {
		return err
	}
	if quoted {
		c.Take(`"`)
		o.Repairs |= literal.EncodedTwice
	}
	v.Key = key
	o.Arguments, o.unclosed = v, values.Unclosed
	return nil
}
