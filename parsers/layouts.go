package parsers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// attributes is the layout whose opening tags hold the name and the keys: <call=NAME> or <call name="NAME">.
type attributes struct {
	before       []string // what may come before a call's tag
	call         pair
	arguments    []argumentTags // the first is the layout's own
	tagEnd       string         // what ends an opening tag
	printed      bool           // an argument is <parameter=KEY>, and Python prints its value on a line of its own
	mostlyInline bool           // but its template writes no newlines around one
	escaped      bool           // an attribute has entities for & and "
	ordinary     bool           // a call's tag is also ordinary XML, unless a call follows
}

// argumentTags are the tags around one argument.
type argumentTags struct {
	pair
	cdata bool // the value may be a CDATA section
}

// invoke returns the layout of <invoke name="NAME">, with a prefix in every tag.
func invoke(prefix string) attributes {
	return attributes{
		call:      pair{"<" + prefix + "invoke name=", "</" + prefix + "invoke>"},
		arguments: []argumentTags{{pair: pair{"<" + prefix + "parameter", "</" + prefix + "parameter>"}}},
		tagEnd:    ">",
	}
}

// function returns the layout of <function=NAME>, whose calls begin with open.
func function(open string) attributes {
	return attributes{
		call: pair{open, "</function>"},
		arguments: []argumentTags{
			{pair: pair{"<parameter", "</parameter>"}},
			{pair: pair{"<param", "</param>"}, cdata: true},
		},
		printed: true,
		tagEnd:  ">",
	}
}

// inline returns the layout with values that touch their tags, so that a newline at either end is a part of one.
func (a attributes) inline() attributes {
	a.printed = false
	return a
}

// seldomOnOwnLines returns the layout in which a value keeps its final newline, unless it begins with one too.
func (a attributes) seldomOnOwnLines() attributes {
	a.mostlyInline = true
	return a
}

// alsoXML returns the layout for tags that a document may hold as well, such as <function name="main">.
func (a attributes) alsoXML() attributes {
	a.ordinary = true
	return a
}

// after returns the layout with one of these allowed before a call's tag.
func (a attributes) after(before ...string) attributes {
	a.before = before
	return a
}

var (
	attributeBytes = cursor.LettersAnd("0123456789_-")
	keyStops       = cursor.NewSet("\"'<>\n")
)

func (a attributes) head(r *callReader) (string, bool) {
	c := r.c
	if c.TakeAny(a.before...) != "" {
		c.SkipSpace()
	}
	if c.TakeAny(a.call.open, gluedHead(a.call.open)) == "" {
		return "", false
	}
	name := a.attributeValue(c)
	if name != "" && c.Try(func() bool { return markers.Take(c, anywhere).is(messageHeader) }) {
		c.Take(`"`) // the name ran on as in a header: name="stop<|message|>"
	}
	if name != "" && c.At("\n", a.call.close) {
		return name, true // the tag was not shut
	}
	_, ok := a.rest(c)
	return name, ok && name != ""
}

func (a attributes) key(c *cursor.Cursor) (argumentTag, bool) {
	for _, tags := range a.arguments {
		if !c.Try(func() bool { return c.Take(tags.open) && c.At("=", " ", "name=") }) {
			continue
		}
		tag := argumentTag{argumentTags: tags, kind: literal.Raw}
		if a.printed {
			tag.kind, tag.mostlyInline = literal.Printed, a.mostlyInline
		}
		if c.Take("=") {
			tag.key = a.attributeValue(c)
		}
		more, ok := a.rest(c)
		tag.key = cmp.Or(tag.key, more["name"], more["key"])
		if more["string"] == "true" || more["type"] == "string" {
			tag.kind = literal.String
		}
		return tag, ok && tag.key != ""
	}
	return argumentTag{}, false
}

// rest reads the attributes that are left of an opening tag, and its end.
func (a attributes) rest(c *cursor.Cursor) (map[string]string, bool) {
	const most = 4
	var found map[string]string
	for range most {
		c.Span(cursor.Blanks, longestName)
		if c.TakeAny(a.tagEnd, "/"+a.tagEnd) != "" {
			return found, true
		}
		name := c.Span(attributeBytes, longestName)
		if !c.Take("=") {
			break
		}
		if found == nil {
			found = map[string]string{}
		}
		found[name] = a.attributeValue(c)
	}
	return nil, false
}

// gluedHead returns the start of a call's tag without the space before its attribute, which a tokenizer may lose.
func gluedHead(open string) string { return strings.Replace(open, " name=", "name=", 1) }

var attributeEscapes = strings.NewReplacer("&amp;", "&", "&quot;", `"`, "&lt;", "<", "&gt;", ">")

func (a attributes) attributeValue(c *cursor.Cursor) string {
	c.TakeAny(`"`, "'")
	value := shortText(c)
	c.TakeAny(`"`, "'")
	if a.escaped {
		return attributeEscapes.Replace(value)
	}
	return value
}

// shortText reads a name or a key that stands in a tag or between two.
func shortText(c *cursor.Cursor) string {
	start := c.Pos()
	for n := 0; n < 2*longestName && c.Peek() != cursor.EOF && !keyStops.Has(c.Peek()); n++ {
		c.Next()
	}
	return strings.TrimSpace(c.Text(start, c.Pos()))
}

func (a attributes) callClose() string { return a.call.close }

func (a attributes) bareHead() (string, trust) {
	if a.ordinary {
		return a.call.open, ambiguous
	}
	return a.call.open, certain
}

func (a attributes) argumentOpen() string {
	if a.printed {
		return a.arguments[0].open + "="
	}
	if !a.ordinary {
		return a.arguments[0].open + " "
	}
	return ""
}

func (a attributes) parts() []string { return []string{a.arguments[0].close} }

// pairs is the layout in which the name stands bare, and each key and each value between markers of its own.
type pairs struct {
	afterName    string // what must follow the name
	keys, values pair
	types        pair // around the value's type, which may stand between the two
	close        string
}

// argPairs returns the layout of <arg_key> and <arg_value>, with a suffix in every tag.
func argPairs(suffix string) pairs {
	tags := func(name string) pair { return pair{"<" + name + suffix + ">", "</" + name + suffix + ">"} }
	return pairs{keys: tags("arg_key"), types: tags("arg_type"), values: tags("arg_value"), close: tags("tool_call").close}
}

func (p pairs) separated(afterName string) pairs {
	p.afterName = afterName
	return p
}

func (p pairs) head(r *callReader) (string, bool) {
	name, ok := r.name()
	return name, ok && (p.afterName == "" || r.c.TakeAfterSpace(p.afterName))
}

func (p pairs) key(c *cursor.Cursor) (argumentTag, bool) {
	if !c.Take(p.keys.open) {
		return argumentTag{}, false
	}
	c.SkipSpace()
	key := shortText(c)
	closed := c.TakeAfterSpace(p.keys.close)
	kind := literal.Raw
	if c.TakeAfterSpace(p.types.open) {
		if shortText(c) == "string" {
			kind = literal.String
		}
		closed = c.TakeAfterSpace(p.types.close)
	}
	textFollows := func() bool { b := c.SkipSpace(); return b != '<' && b != cursor.EOF }
	opened := c.TakeAfterSpace(p.values.open) || closed && c.Ahead(textFollows)
	return argumentTag{argumentTags: argumentTags{pair: p.values}, key: key, kind: kind}, key != "" && opened
}

func (p pairs) callClose() string { return p.close }

func (pairs) bareHead() (string, trust) { return "", certain }

func (p pairs) argumentOpen() string { return p.keys.open }

func (p pairs) parts() []string {
	parts := []string{p.afterName, p.keys.close, p.values.close}
	return slices.DeleteFunc(parts, func(s string) bool { return s == "" })
}
