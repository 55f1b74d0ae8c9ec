package parsers

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// tagged is a name and then each argument as raw text between tags.
type tagged struct{ layout }

// layout is how a tagged body writes its name and keys.
type layout interface {
	// head reads the name.
	head(r *callReader) (string, bool)
	// key reads up to the start of a value.
	key(c *cursor.Cursor) (argumentTag, bool)
	// callClose returns what follows the last argument.
	callClose() string
	// bareHead returns what begins a call whose envelope is missing, if anything does, and how much it proves.
	bareHead() (string, trust)
	// argumentOpen returns what begins an argument and nothing else, or "".
	argumentOpen() string
	// parts returns the markers that must not be spoken when they stray out of a call.
	parts() []string
	// respelled returns the layout with another spelling of the envelope's closer and of the tags within.
	respelled(outer, inner func(string) string) layout
}

// argumentTag is what the start of an argument says.
type argumentTag struct {
	argumentTags
	key          string
	kind         literal.Kind
	mostlyInline bool // a newline at the end is layout only if there is one at the start
}

func (t tagged) read(r *callReader) error {
	c := r.c
	c.SkipSpace()
	name, ok := t.head(r)
	if !ok {
		return errNoMatch
	}
	tool := r.tools.find(name)
	r.lastName = name
	if r.argumentsFollow() && t.callClose() != r.dialect.close {
		return r.object(rawCall{name: name}, false)
	}
	call := taggedCall{callReader: r, layout: t.layout, tool: tool, seen: map[string]bool{}}
	call.rawCall = rawCall{name: name, arguments: literal.Value{Kind: literal.Object}}
	if err := call.readArguments(); err != nil {
		return err
	}
	if err := call.checkRest(); err != nil {
		return err
	}
	r.found(call.rawCall)
	return nil
}

// taggedCall is a tagged call that is being read.
type taggedCall struct {
	*callReader
	layout
	rawCall
	tool         *tool
	seen         map[string]bool
	endGuessed   bool // a value was ended at a guess, so a later key may be a part of it
	proseFollows bool // prose follows the value that has been read
	prefixed     bool // the element that is being read has a token before each tag
}

func (t *taggedCall) readArguments() error {
	c := t.c
	for {
		end := c.Pos()
		c.SkipSpace()
		var v literal.Value
		var err error
		if tag, ok := tryKey(t.layout, c); ok {
			foreign := len(t.tool.schema().Keys()) > 0 && !t.tool.schema().Declares(tag.key)
			if t.endGuessed && (t.seen[tag.key] || foreign) {
				return literal.ErrSyntax
			}
			t.inArguments, t.valueTags, t.seen[tag.key] = true, tag.pair, true
			v, err = t.value(tag)
		} else if key, ok := t.elementFollows(); ok {
			t.inArguments = true
			v, err = t.element(key, t.tool.schema().Member(key), 1)
		} else if c.Take(t.valueTags.close) {
			t.repairs |= literal.SurplusCloser
			continue
		} else {
			c.MoveTo(end)
			return t.end()
		}
		if err != nil {
			return err
		}
		t.arguments.Items = append(t.arguments.Items, v)
		if t.proseFollows {
			return nil
		}
	}
}

func tryKey(l layout, c *cursor.Cursor) (argumentTag, bool) {
	start := c.Pos()
	tag, ok := l.key(c)
	if !ok {
		c.MoveTo(start)
	}
	return tag, ok
}

// end reads what follows the last argument.
func (t *taggedCall) end() error {
	c := t.c
	head, _ := t.bareHead()
	unproven := head == "" || !t.provenCall() && t.tool == nil
	if len(t.arguments.Items) == 0 && unproven {
		// A name alone says little, so it must stand between the markers just so: <tool_call>stop</tool_call>.
		if head == "" && t.endsWithoutArguments(t.rawCall.name) {
			return nil
		}
		if head != "" && t.closerFollows() && t.count > 0 {
			return nil
		}
		return errNoMatch
	}
	if c.Try(func() bool { c.SkipSpace(); c.TakeAny(tagPrefixes...); return c.Take(t.callClose()) }) {
		return nil
	}
	t.repairs |= literal.MissingCloser
	return t.endWithoutCloser()
}

// endWithoutCloser judges what stands where the call's closer should, and does not move. Another closer will do, as in
// <function=stop></tool_call>, and so will the end of the turn if the arguments look finished.
func (t *taggedCall) endWithoutCloser() error {
	c := t.c
	defer c.MoveTo(c.Pos())
	c.SkipSpace()
	watch := c.WatchEnd()
	m := peekMarker(c)
	if m.is(callCloser) || c.Ahead(t.closingTag) && !watch.Hit() && !m.is(callPart) {
		return nil
	}
	c.Ahead(func() bool { _, isKey := tryKey(t.layout, c); return isKey || t.openingTag() != "" })
	textEnds := watch.Hit()
	textFollows := !textEnds && !m.endsTurn() && !m.is(callOpener)
	inOpeningTag := textEnds && c.Peek() != cursor.EOF && !c.At("</")
	switch {
	case textEnds && !c.Stopped(), inOpeningTag:
		return literal.ErrOpen
	case textFollows && len(t.arguments.Items) == 0 && !c.At("<"):
		t.attempt = watch // this text refutes the call, however far the search for an argument has looked
		return errNoMatch
	case textFollows, c.Ahead(t.keyAsHead):
		return literal.ErrSyntax
	case !t.mayClose(t.tool, t.arguments):
		return literal.ErrOpen
	}
	return nil
}

// keyAsHead reports whether an argument comes next that is written with the call's tag: <invoke name="location">.
func (t *taggedCall) keyAsHead() bool {
	if head, _ := t.bareHead(); head == "" {
		return false
	}
	name, ok := t.head(t.callReader)
	return ok && t.tools.find(name) == nil && t.tool.schema().Declares(name)
}

func (t *taggedCall) closerFollows() bool {
	return t.c.Ahead(func() bool { return t.c.TakeAfterSpace(t.callClose()) })
}
