package body

import (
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
	if c.SkipSpace() == '{' && len(t.Arguments.Items) == 0 {
		values := t.values()
		arguments, err := values.Value(schema)
		if err != nil || values.Unclosed {
			return ErrNoMatch
		}
		t.Arguments, t.Repairs = arguments, values.Repairs
	}
	for !c.TakeAfterSpace("</" + t.RawCall.Name + ">") {
		watch := c.WatchEnd()
		key := t.openingTag()
		switch {
		case watch.Hit() && t.inArguments:
			return literal.ErrOpen
		case !schema.Declares(key):
			return ErrNoMatch
		}
		t.inArguments = true
		v, err := t.element(key, schema.Member(key), 1)
		if err != nil {
			return err
		}
		if v.Kind == literal.Raw {
			v = withoutLayout(v)
		}
		t.Arguments.Items = append(t.Arguments.Items, v)
	}
	return nil
}

// withoutLayout removes the newline at each end of a value that stands on lines of its own.
func withoutLayout(v literal.Value) literal.Value {
	if n := len(v.Text); n >= 2 && v.Text[0] == '\n' && v.Text[n-1] == '\n' {
		v.Text = v.Text[1 : n-1]
	}
	return v
}
