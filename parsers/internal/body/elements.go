package body

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// takePrefixed moves past a tag prefix and then text, or not at all.
func (t *taggedCall) takePrefixed(text string) bool {
	c := t.c
	return c.Try(func() bool { return t.markers.TakeTagPrefix(c) && c.Take(text) })
}

// elementFollows reads an opening tag whose name is an argument's key, as in <location>Paris</location>.
func (t *taggedCall) elementFollows() (tag elementTag, ok bool) {
	c := t.c
	ok = c.Try(func() bool {
		t.prefixed = t.markers.TakeTagPrefix(c)
		known := t.peekMarker() != nil
		tag = t.openingTag()
		head, _ := t.BareHead()
		if tag.name == "" || head == "" {
			return false
		}
		return t.prefixed || t.tool.Schema().Declares(tag.name) || !known && t.provenCall()
	})
	return tag, ok
}

// elementTag is the opening tag of an element.
type elementTag struct {
	name  string
	empty bool // it closes itself
}

// openingTag reads a tag without attributes. It has no name if none comes next.
func (t *taggedCall) openingTag() (tag elementTag) {
	c := t.c
	found := c.Try(func() bool {
		c.SkipSpace()
		t.markers.TakeTagPrefix(c)
		if !c.Take("<") {
			return false
		}
		tag.name = c.Span(tagBytes, longestName)
		tag.empty = tag.name != "" && c.TakeAny("/>", " />") != ""
		return tag.empty || tag.name != "" && c.Take(">")
	})
	if !found {
		return elementTag{}
	}
	return tag
}

// element reads the rest of an element: text, or more elements, which make a list if all are called item.
func (t *taggedCall) element(tag elementTag, schema literal.Schema, depth int) (literal.Value, error) {
	c, name := t.c, tag.name
	if tag.empty {
		return literal.Value{Kind: schema.EmptyKind(), Key: name}, nil
	}
	closer := "</" + name + ">"
	v := literal.Value{Kind: literal.Object, Key: name}
	if depth > literal.MaxDepth {
		return v, literal.ErrDeep
	}
	for !schema.OnlyString() || c.Ahead(func() bool { return t.takePrefixed("<") }) {
		child := t.openingTag()
		if child.name == "" {
			break
		}
		childSchema := schema.Member(child.name)
		if child.name == "item" && childSchema == nil {
			childSchema = schema.Item(len(v.Items))
		}
		item, err := t.element(child, childSchema, depth+1)
		if err != nil {
			return v, err
		}
		v.Items = append(v.Items, item)
	}
	if len(v.Items) == 0 {
		return t.elementText(name, closer, schema)
	}
	keyed := slices.ContainsFunc(v.Items, func(v literal.Value) bool { return v.Key != "item" })
	if !keyed && !schema.Declares("item") {
		v.Kind = literal.Array
	}
	watch := c.WatchEnd()
	if c.Try(func() bool { c.SkipSpace(); return t.takePrefixed(closer) || c.Take(closer) }) {
		return v, nil
	}
	if watch.Hit() {
		return v, literal.ErrOpen
	}
	return v, literal.ErrSyntax
}

func (t *taggedCall) elementText(name, closer string, schema literal.Schema) (literal.Value, error) {
	c := t.c
	stops := t.markers.TagStarts()
	for start := c.Pos(); c.Until(&stops) != cursor.EOF; c.Next() {
		end := c.Pos()
		// Where every tag has the token before it, a tag without it is text.
		if t.takePrefixed(closer) || !t.prefixed && c.Take(closer) {
			v := literal.Value{Kind: literal.Raw, Key: name, Text: c.Text(start, end)}
			if !t.prefixed {
				v.Text = withoutLayout(v.Text)
			}
			if v.Text == "" {
				v.Kind = schema.EmptyKind()
			}
			return v, nil
		}
	}
	return literal.Value{}, literal.ErrOpen
}

// withoutLayout removes the line break at each end of a value that stands on lines of its own.
func withoutLayout(text string) string {
	for _, newline := range []string{"\r\n", "\n"} {
		inner, begins := strings.CutPrefix(text, newline)
		if inner, ends := strings.CutSuffix(inner, newline); begins && ends {
			return inner
		}
	}
	return text
}
