package body

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// NamedElement is an element with an offered tool's name, whose children, attributes or JSON are the arguments:
// <get_weather><location>Oslo</location></get_weather>. Any other child or attribute shows it to be ordinary XML.
type NamedElement struct{}

func (NamedElement) read(r *Reader) error {
	c := r.c
	start := c.Pos() + len("<")
	if !c.Take("<") || !r.tools.SkipName(c) || !c.At(">", "/>", " ") {
		return ErrNoMatch
	}
	name := c.Text(start, c.Pos())
	tool := r.tools.Find(name)
	if tool == nil {
		return ErrNoMatch
	}
	t := taggedCall{Reader: r, tool: tool, RawCall: toolset.RawCall{Name: name, Arguments: literal.Value{Kind: literal.Object}}}
	r.lastName = name
	if !t.readAttributes() {
		return ErrNoMatch
	}
	if !c.Take("/>") {
		if err := t.readChildren(); err != nil {
			return err
		}
	}
	if !toolset.DeclaresAll(tool.Schema(), t.Arguments) || len(t.Arguments.Items) == 0 && tool.NeedsArguments() {
		return ErrNoMatch
	}
	r.found(t.RawCall)
	return nil
}

var attributeStops = cursor.NewSet("\"\n")

// readAttributes reads up to the end of the opening tag.
func (t *taggedCall) readAttributes() bool {
	c := t.c
	for c.Span(cursor.Blanks, longestName); !c.At(">", "/>"); c.Span(cursor.Blanks, longestName) {
		key := c.Span(tagBytes, longestName)
		if !t.tool.Schema().Declares(key) || !c.Take(`="`) {
			return false
		}
		start := c.Pos()
		c.Until(attributeStops)
		text := attributeEscapes.Replace(c.Text(start, c.Pos()))
		t.Arguments.Items = append(t.Arguments.Items, literal.Value{Kind: literal.Raw, Key: key, Text: text})
		if !c.Take(`"`) {
			return false
		}
	}
	return true
}

// readChildren reads from the end of the opening tag to that of the closing one.
func (t *taggedCall) readChildren() error {
	c, schema := t.c, t.tool.Schema()
	c.Take(">")
	if c.Try(t.takeSoleArgument) {
		return nil
	}
	if c.SkipSpace() == '{' && len(t.Arguments.Items) == 0 {
		values := t.values()
		arguments, err := values.Value(schema)
		if err != nil || values.Unclosed {
			return ErrNoMatch
		}
		t.Arguments, t.Repairs = arguments, values.Repairs
	}
	for !c.TakeAfterSpace("</" + t.Name + ">") {
		watch := c.WatchEnd()
		tag := t.openingTag()
		switch {
		case watch.Hit() && t.inArguments:
			return literal.ErrOpen
		case !schema.Declares(tag.name):
			return ErrNoMatch
		}
		t.inArguments = true
		v, err := t.element(tag, schema.Member(tag.name), 1)
		if err != nil {
			return err
		}
		t.addArgument(v)
	}
	return nil
}

var textStops = cursor.NewSet("<\n")

// takeSoleArgument reads a line of text that is all there is in the element, as the only argument that the tool requires.
// An element whose name is a plain word, such as <search>, may be HTML.
func (t *taggedCall) takeSoleArgument() bool {
	c, required := t.c, t.tool.Schema().Required()
	if len(required) != 1 || len(t.Arguments.Items) > 0 || toolset.IsPlainWord(t.tool.Name) {
		return false
	}
	c.SkipSpace()
	start := c.Pos()
	c.Until(textStops)
	text := strings.TrimSpace(c.Text(start, c.Pos()))
	if text == "" || text[0] == '{' || !c.TakeAfterSpace("</"+t.Name+">") {
		return false
	}
	t.addArgument(literal.Value{Kind: literal.Raw, Key: required[0], Text: text})
	t.Repairs |= literal.Positional
	return true
}
