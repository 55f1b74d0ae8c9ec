package body

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Layout is a tagged body: a name, and then each argument as raw text between tags.
type Layout interface {
	Body
	// head reads the name.
	head(r *Reader) (string, bool)
	// key reads up to the start of a value.
	key(c *cursor.Cursor) (argumentTag, bool)
	// CallClose returns what follows the last argument.
	CallClose() string
	// BareHead returns what begins a call whose envelope is missing, if anything does, and how much it proves.
	BareHead() (string, marker.Trust)
	// ArgumentOpen returns what begins an argument and nothing else, or "".
	ArgumentOpen() string
	// Parts returns the markers that must not be spoken when they stray out of a call.
	Parts() []string
	// respelled returns the layout with another spelling of the envelope's closer and of the tags within.
	respelled(outer, inner func(string) string) Layout
}

// argumentTag is what the start of an argument says.
type argumentTag struct {
	ArgumentTags
	key          string
	kind         literal.Kind
	empty        bool // the tag closes itself
	mostlyInline bool // a newline at the end is layout only if there is one at the start
}

func (a Attributes) read(r *Reader) error { return readTagged(a, r) }

func (p Pairs) read(r *Reader) error { return readTagged(p, r) }

func readTagged(l Layout, r *Reader) error {
	c := r.c
	c.SkipSpace()
	name, ok := l.head(r)
	if !ok {
		return ErrNoMatch
	}
	tool := r.tools.Find(name)
	r.lastName = name
	if r.argumentsFollow() && l.CallClose() != r.format.Close {
		return r.object(toolset.RawCall{Name: name}, false)
	}
	call := taggedCall{Reader: r, Layout: l, tool: tool, seen: map[string]bool{}}
	call.RawCall = toolset.RawCall{Name: name, Arguments: literal.Value{Kind: literal.Object}}
	if err := call.readArguments(); err != nil {
		return err
	}
	if err := call.checkRest(); err != nil {
		return err
	}
	r.found(call.RawCall)
	return nil
}

// taggedCall is a tagged call that is being read.
type taggedCall struct {
	*Reader
	Layout
	toolset.RawCall
	tool         *toolset.Tool
	seen         map[string]bool
	firstItems   map[string]int // for each list whose first item has come under its key, where that is among the arguments
	endGuessed   bool           // a value was ended at a guess, so a later key may be a part of it
	proseFollows bool           // prose follows the value that has been read
	prefixed     bool           // the element that is being read has a token before each tag
}

func (t *taggedCall) readArguments() error {
	c := t.c
	for {
		end := c.Pos()
		c.SkipSpace()
		var v literal.Value
		var err error
		if tag, ok := tryKey(t.Layout, c); ok {
			foreign := len(t.tool.Schema().Keys()) > 0 && !t.tool.Schema().Declares(tag.key)
			if t.endGuessed && (t.seen[tag.key] || foreign) {
				return literal.ErrSyntax
			}
			t.inArguments, t.valueTags, t.seen[tag.key] = true, tag.Pair, true
			v, err = t.value(tag)
		} else if tag, ok := t.elementFollows(); ok {
			t.inArguments = true
			v, err = t.element(tag, t.tool.Schema().Member(tag.name), 1)
		} else if c.Take(t.valueTags.Close) {
			t.Repairs |= literal.SurplusCloser
			continue
		} else {
			c.MoveTo(end)
			return t.end()
		}
		if err != nil {
			return err
		}
		t.addArgument(v)
		if t.proseFollows {
			return nil
		}
	}
}

// addArgument adds a value to the call. A key that comes again adds an item, where the schema has a list.
func (t *taggedCall) addArgument(v literal.Value) {
	schema := t.tool.Schema().Member(v.Key)
	if inner, ok := inValueTags(v); ok && !schema.AllowsString() {
		v.Text = inner
		t.Repairs |= literal.Wrapper
	}
	if schema.OnlyArray() && !isList(v) {
		if i, repeated := t.firstItems[v.Key]; repeated {
			addItem(&t.Arguments.Items[i], v)
			t.Repairs |= literal.RepeatedKey
			return
		}
		if t.firstItems == nil {
			t.firstItems = map[string]int{}
		}
		t.firstItems[v.Key] = len(t.Arguments.Items)
	}
	t.Arguments.Items = append(t.Arguments.Items, v)
}

// addItem adds an item to a list, or makes one of it and the first.
func addItem(list *literal.Value, item literal.Value) {
	if list.Kind != literal.Array {
		*list = literal.Value{Kind: literal.Array, Key: list.Key, Items: []literal.Value{*list}}
	}
	list.Items = append(list.Items, item)
}

func isList(v literal.Value) bool {
	return v.Kind == literal.Array || strings.HasPrefix(strings.TrimSpace(v.Text), "[")
}

// inValueTags returns the text of a value that is one element: <value>4</value>.
func inValueTags(v literal.Value) (string, bool) {
	inner, opened := strings.CutPrefix(strings.TrimSpace(v.Text), "<value>")
	inner, closed := strings.CutSuffix(inner, "</value>")
	return inner, opened && closed && !strings.Contains(inner, "<value>")
}

func tryKey(l Layout, c *cursor.Cursor) (argumentTag, bool) {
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
	head, _ := t.BareHead()
	unproven := head == "" || !t.provenCall() && t.tool == nil
	if len(t.Arguments.Items) == 0 && unproven {
		// A name alone says little, so it must stand between the markers just so: <tool_call>stop</tool_call>.
		if head == "" && t.endsWithoutArguments(t.Name) {
			return nil
		}
		if head != "" && t.closerFollows() && t.count > 0 {
			return nil
		}
		return ErrNoMatch
	}
	if c.Try(func() bool { c.SkipSpace(); t.markers.TakeTagPrefix(c); return c.Take(t.CallClose()) }) {
		return nil
	}
	t.Repairs |= literal.MissingCloser
	return t.endWithoutCloser()
}

// endWithoutCloser judges what stands where the call's closer should, and does not move. Another closer will do, as in
// <function=stop></tool_call>, and so will the end of the turn if the arguments look finished.
func (t *taggedCall) endWithoutCloser() error {
	c := t.c
	defer c.MoveTo(c.Pos())
	c.SkipSpace()
	watch := c.WatchEnd()
	m := t.peekMarker()
	if m.Is(marker.CallCloser) || c.Ahead(t.closingTag) && !watch.Hit() && !m.Is(marker.CallPart) {
		return nil
	}
	c.Ahead(func() bool { _, isKey := tryKey(t.Layout, c); return isKey || t.openingTag().name != "" })
	textEnds := watch.Hit()
	textFollows := !textEnds && !m.EndsTurn() && !m.Is(marker.CallOpener)
	inOpeningTag := textEnds && c.Peek() != cursor.EOF && !c.At("</")
	switch {
	case textEnds && !c.Stopped(), inOpeningTag:
		return literal.ErrOpen
	case textFollows && len(t.Arguments.Items) == 0 && !c.At("<"):
		t.attempt = watch // this text refutes the call, however far the search for an argument has looked
		return ErrNoMatch
	case textFollows, c.Ahead(t.keyAsHead):
		return literal.ErrSyntax
	case !t.mayClose(t.tool, t.Arguments):
		return literal.ErrOpen
	}
	return nil
}

// keyAsHead reports whether an argument comes next that is written with the call's tag: <invoke name="location">.
func (t *taggedCall) keyAsHead() bool {
	if head, _ := t.BareHead(); head == "" {
		return false
	}
	name, ok := t.head(t.Reader)
	return ok && t.tools.Find(name) == nil && t.tool.Schema().Declares(name)
}

func (t *taggedCall) closerFollows() bool {
	return t.c.Ahead(func() bool { return t.c.TakeAfterSpace(t.CallClose()) })
}
