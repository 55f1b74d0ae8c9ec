package body

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// Attributes is the layout whose opening tags hold the name and the keys: <call=NAME> or <call name="NAME">.
type Attributes struct {
	before       []string // what may come before a call's tag
	Call         Pair
	Arguments    []ArgumentTags // the first is the layout's own
	TagEnd       string         // what ends an opening tag
	printed      bool           // an argument is <parameter=KEY>, and Python prints its value on a line of its own
	mostlyInline bool           // but its template writes no newlines around one
	Escaped      bool           // an attribute has entities for & and "
	ordinary     bool           // a call's tag is also ordinary XML, unless a call follows
}

// ArgumentTags are the tags around one argument.
type ArgumentTags struct {
	Pair
	cdata bool // the value may be a CDATA section
}

// Invoke returns the layout of <invoke name="NAME">, with a prefix in every tag.
func Invoke(prefix string) Attributes {
	return Attributes{
		Call:      Pair{"<" + prefix + "invoke name=", "</" + prefix + "invoke>"},
		Arguments: []ArgumentTags{{Pair: Pair{"<" + prefix + "parameter", "</" + prefix + "parameter>"}}},
		TagEnd:    ">",
	}
}

// Function returns the layout of <function=NAME>, whose calls begin with open.
func Function(open string) Attributes {
	return Attributes{
		Call: Pair{open, "</function>"},
		Arguments: []ArgumentTags{
			{Pair: Pair{"<parameter", "</parameter>"}},
			{Pair: Pair{"<param", "</param>"}, cdata: true},
		},
		printed: true,
		TagEnd:  ">",
	}
}

// Inline returns the layout with values that touch their tags, so that a newline at either end is a part of one.
func (a Attributes) Inline() Attributes {
	a.printed = false
	return a
}

// SeldomOnOwnLines returns the layout in which a value keeps its final newline, unless it begins with one too.
func (a Attributes) SeldomOnOwnLines() Attributes {
	a.mostlyInline = true
	return a
}

// AlsoXML returns the layout for tags that a document may hold as well, such as <function name="main">.
func (a Attributes) AlsoXML() Attributes {
	a.ordinary = true
	return a
}

// After returns the layout with one of these allowed before a call's tag.
func (a Attributes) After(before ...string) Attributes {
	a.before = before
	return a
}

var (
	attributeBytes = cursor.LettersAnd("0123456789_-")
	keyStops       = cursor.NewSet("\"'<>\n")
)

func (a Attributes) head(r *Reader) (string, bool) {
	c := r.c
	if c.TakeAny(a.before...) != "" {
		c.SkipSpace()
	}
	if c.TakeAny(a.Call.Open, GluedHead(a.Call.Open)) == "" {
		return "", false
	}
	name := a.attributeValue(c)
	if name != "" && c.Try(func() bool { return r.markers.Take(c, marker.Anywhere).Is(marker.MessageHeader) }) {
		c.Take(`"`) // the name ran on as in a header: name="stop<|message|>"
	}
	if name != "" && c.At("\n", a.Call.Close) {
		return name, true // the tag was not shut
	}
	_, ok := a.rest(c)
	return name, ok && name != ""
}

func (a Attributes) key(c *cursor.Cursor) (argumentTag, bool) {
	for _, tags := range a.Arguments {
		if !c.Try(func() bool { return c.Take(tags.Open) && c.At("=", " ", "name=") }) {
			continue
		}
		tag := argumentTag{ArgumentTags: tags, kind: literal.Raw}
		if a.printed {
			tag.kind, tag.mostlyInline = literal.Printed, a.mostlyInline
		}
		if c.Take("=") {
			tag.key = a.attributeValue(c)
		}
		more, ok := a.rest(c)
		tag.empty = ok && bytes.HasSuffix(c.Bytes(c.Pos()-len("/>"), c.Pos()), []byte("/>"))
		tag.key = cmp.Or(tag.key, more["name"], more["key"])
		if more["string"] == "true" || more["type"] == "string" {
			tag.kind = literal.String
		}
		return tag, ok && tag.key != ""
	}
	return argumentTag{}, false
}

// rest reads the attributes that are left of an opening tag, and its end.
func (a Attributes) rest(c *cursor.Cursor) (map[string]string, bool) {
	const most = 4
	var found map[string]string
	for range most {
		c.Span(cursor.Blanks, longestName)
		if c.TakeAny(a.TagEnd, "/"+a.TagEnd) != "" {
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

// GluedHead returns the start of a call's tag without the space before its attribute, which a tokenizer may lose.
func GluedHead(open string) string { return strings.Replace(open, " name=", "name=", 1) }

var attributeEscapes = strings.NewReplacer("&amp;", "&", "&quot;", `"`, "&lt;", "<", "&gt;", ">")

func (a Attributes) attributeValue(c *cursor.Cursor) string {
	c.TakeAny(`"`, "'")
	value := shortText(c)
	if bare, ok := strings.CutSuffix(value, "/"); ok && c.At(">") && c.Bytes(c.Pos()-1, c.Pos())[0] == '/' {
		value = bare // the tag closes itself
		c.MoveTo(c.Pos() - 1)
	}
	c.TakeAny(`"`, "'")
	if a.Escaped {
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

// CallClose implements [Layout].
func (a Attributes) CallClose() string { return a.Call.Close }

// BareHead implements [Layout].
func (a Attributes) BareHead() (string, marker.Trust) {
	if a.ordinary {
		return a.Call.Open, marker.Ambiguous
	}
	return a.Call.Open, marker.Certain
}

// ArgumentOpen implements [Layout].
func (a Attributes) ArgumentOpen() string {
	if a.printed {
		return a.Arguments[0].Open + "="
	}
	if !a.ordinary {
		return a.Arguments[0].Open + " "
	}
	return ""
}

// Parts implements [Layout].
func (a Attributes) Parts() []string { return []string{a.Arguments[0].Close} }

// Pairs is the layout in which the name stands bare, and each key and each value between markers of its own.
type Pairs struct {
	afterName    string // what must follow the name
	Keys, Values Pair
	types        Pair // around the value's type, which may stand between the two
	Close        string
}

// ArgPairs returns the layout of <arg_key> and <arg_value>, with a suffix in every tag.
func ArgPairs(suffix string) Pairs {
	tags := func(name string) Pair { return Pair{"<" + name + suffix + ">", "</" + name + suffix + ">"} }
	return Pairs{Keys: tags("arg_key"), types: tags("arg_type"), Values: tags("arg_value"), Close: tags("tool_call").Close}
}

// Separated returns the layout with a marker that must follow the name.
func (p Pairs) Separated(afterName string) Pairs {
	p.afterName = afterName
	return p
}

func (p Pairs) head(r *Reader) (string, bool) {
	name, ok := r.name()
	return name, ok && (p.afterName == "" || r.c.TakeAfterSpace(p.afterName))
}

func (p Pairs) key(c *cursor.Cursor) (argumentTag, bool) {
	if !c.Take(p.Keys.Open) {
		return argumentTag{}, false
	}
	c.SkipSpace()
	key := shortText(c)
	closed := c.TakeAfterSpace(p.Keys.Close)
	kind := literal.Raw
	if c.TakeAfterSpace(p.types.Open) {
		if shortText(c) == "string" {
			kind = literal.String
		}
		closed = c.TakeAfterSpace(p.types.Close)
	}
	textFollows := func() bool { b := c.SkipSpace(); return b != '<' && b != cursor.EOF }
	opened := c.TakeAfterSpace(p.Values.Open) || closed && c.Ahead(textFollows)
	return argumentTag{ArgumentTags: ArgumentTags{Pair: p.Values}, key: key, kind: kind}, key != "" && opened
}

// CallClose implements [Layout].
func (p Pairs) CallClose() string { return p.Close }

// BareHead implements [Layout].
func (Pairs) BareHead() (string, marker.Trust) { return "", marker.Certain }

// ArgumentOpen implements [Layout].
func (p Pairs) ArgumentOpen() string { return p.Keys.Open }

// Parts implements [Layout].
func (p Pairs) Parts() []string {
	parts := []string{p.afterName, p.Keys.Close, p.Values.Close}
	return slices.DeleteFunc(parts, func(s string) bool { return s == "" })
}
