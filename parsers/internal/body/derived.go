package body

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Derived is calls as a template writes them, from the opener on.
type Derived struct {
	*template.Calls
	Head template.Pattern // what stands before the first call
}

// derivedCall is one call of a Derived body that is being read.
type derivedCall struct {
	*Reader
	*template.Calls
	name, key string
	ends      *template.Ends // what may follow the call
}

func (b *Derived) read(r *Reader) error {
	d := &derivedCall{Reader: r, Calls: b.Calls}
	if !d.take(b.Head) {
		return ErrNoMatch
	}
	for first := true; ; first = false {
		r.inArguments, d.ends = false, &b.Ends
		err := d.readCall()
		switch {
		case errors.Is(err, ErrNoMatch) && !first:
			return r.mismatch(brokenList)
		case err != nil:
			return err
		case !r.c.Try(d.takeBetween):
			d.takeTail()
			return nil
		}
	}
}

// readCall reads a call and delivers it if the template's closer follows. Without one, words such as "run stop() now" are
// prose, and after a real marker the call is read again with the usual search for what is left of it.
func (d *derivedCall) readCall() error {
	c, start := d.c, d.c.Pos()
	deliver, count, from := d.deliver, d.count, d.from
	var results []Result
	d.deliver, d.embedded = func(res Result) { results = append(results, res) }, true
	err := d.readBody()
	d.deliver, d.count, d.from, d.embedded = deliver, count, from, false
	mayBeProse := d.needsOfferedTool() && !d.CutOff() && count == 0
	failed := err != nil || len(results) > 0 && results[0].Kind == Broken
	hasJSON := d.Shape == template.JSONValue || d.Shape == template.NameJSON
	switch {
	case failed && mayBeProse && !hasJSON:
		return ErrNoMatch
	case err != nil:
		return err
	case c.Ahead(d.closerFollows):
		for _, res := range results {
			d.add(res)
		}
		return nil
	case mayBeProse:
		return ErrNoMatch
	}
	c.MoveTo(start)
	return d.readBody()
}

func (d *derivedCall) readBody() error {
	c := d.c
	c.SkipSpace()
	if d.Shape == template.JSONValue {
		return d.readObject()
	}
	if !d.readName() {
		return ErrNoMatch
	}
	switch d.Shape {
	case template.Python:
		if c.Peek() == '(' {
			return d.parentheses(d.name)
		}
	case template.NameJSON:
		if d.take(d.AfterName) && (c.SkipSpace() == '{' || c.At(`"{`)) {
			return d.object(toolset.RawCall{Name: d.name}, false)
		}
	case template.Attributes, template.TagPairs, template.JSONValue:
		return d.readTags()
	}
	return ErrNoMatch
}

var plainNameBytes = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")

// readName reads a tool's name, which a marker may touch: get_time→{}.
func (d *derivedCall) readName() bool {
	c, start := d.c, d.c.Pos()
	isWhole := func() bool { return !plainNameBytes.Has(c.Peek()) || c.At(FirstWord(d.AfterName)) }
	offered := c.Try(func() bool { return d.tools.SkipName(c) && isWhole() })
	if !offered && !d.needsOfferedTool() {
		c.Span(plainNameBytes, longestName)
	}
	d.name = c.Text(start, c.Pos())
	d.named, d.lastName = d.named || offered, d.name
	return d.name != ""
}

// readObject reads a call that is one JSON value. Under the usual keys, it may have all the usual faults.
func (d *derivedCall) readObject() error {
	if d.c.Peek() != '{' {
		return ErrNoMatch
	}
	start, values := d.c.Pos(), d.values()
	nameKey, argumentsKey := d.NamePath[len(d.NamePath)-1], d.ArgumentsPath[len(d.ArgumentsPath)-1]
	usual := len(d.NamePath) == 1 && slices.Contains(nameKeys, nameKey) && slices.Contains(toolset.ArgumentKeys, argumentsKey)
	if usual {
		return Envelope{}.call(d.Reader, values)
	}
	v, err := values.Value(nil)
	name, arguments := valueAt(v, d.NamePath), valueAt(v, d.ArgumentsPath)
	tool := d.tools.Find(name.Text)
	strays := func(m literal.Value) bool {
		return tool.Schema().Declares(m.Key) && m.Key != nameKey && m.Key != argumentsKey
	}
	switch {
	case err != nil && d.needsOfferedTool() && !d.CutOff():
		return ErrNoMatch
	case err != nil:
		return err
	case !name.IsScalar():
		d.c.MoveTo(start)
		return Envelope{}.call(d.Reader, d.values())
	case tool == nil && d.needsOfferedTool():
		return ErrNoMatch
	}
	d.name, d.lastName, d.inArguments = name.Text, name.Text, true
	switch {
	case slices.ContainsFunc(v.Items, strays):
		return literal.ErrSyntax // a brace closed the arguments too soon
	case values.Unclosed && !d.mayClose(tool, arguments):
		return literal.ErrOpen
	}
	return d.finish(toolset.RawCall{Name: name.Text, Arguments: arguments, Repairs: values.Repairs}, '}')
}

func valueAt(v literal.Value, path []string) literal.Value {
	for _, key := range path {
		v = v.Get(key)
	}
	return v
}

// takeBetween moves to the next call, if one follows.
func (d *derivedCall) takeBetween() bool {
	c, name := d.c, d.name
	defer func() { d.name = name }()
	if d.ends.Between == "" && d.Shape != template.JSONValue || !d.take(d.ends.Between) {
		return false
	}
	// Where only a space or a comma stands between calls, prose could follow as well.
	bare := strings.Trim(string(d.ends.Between), " \t\r\n,;") == ""
	return c.Ahead(func() bool {
		if c.SkipSpace(); d.Shape == template.JSONValue {
			return c.Peek() == '{'
		}
		return d.readName() && (!bare || c.At("(", FirstWord(d.AfterName)) || c.SkipSpace() == '{')
	})
}

// closerFollows reports whether the call's end comes next, or as much of it as the text has left.
func (d *derivedCall) closerFollows() bool {
	c := d.c
	watch, closer := c.WatchEnd(), d.ends.Shared
	if strings.TrimSpace(string(closer)) != "" {
		return d.take(closer) || watch.Hit() || d.turnEnds()
	}
	if strings.TrimSpace(string(d.ends.Tail)) == "" && d.needsOfferedTool() {
		if c.Skip(cursor.Blanks); c.Peek() == '\n' {
			return true
		}
	}
	return c.Try(d.takeBetween) || d.takeMarkup(d.ends.Tail) || d.turnEnds() || watch.Hit()
}

func (d *derivedCall) turnEnds() bool {
	return d.c.Ahead(func() bool { return d.c.SkipSpace() == cursor.EOF || d.peekMarker().SurelyEndsTurn() })
}

// takeTail moves past as many of the tokens after the last call as the model has written.
func (d *derivedCall) takeTail() {
	c := d.c
	if d.take(d.ends.Tail) {
		return
	}
	for _, token := range d.ends.TailTokens {
		watch := c.WatchEnd()
		if !d.takeMarkup(token) && watch.Hit() {
			c.MoveTo(c.Pos() + len(c.Rest()))
		}
	}
}

// takeMarkup is take for a pattern that must be more than white space.
func (d *derivedCall) takeMarkup(p template.Pattern) bool {
	return strings.TrimSpace(string(p)) != "" && d.take(p)
}

var (
	spacedSigns = cursor.NewSet("{}[],:<")
	idBytes     = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
)

// take moves past a pattern, or not at all. White space may differ, and so may numbers, which count the calls. It leaves
// the white space after the pattern.
func (d *derivedCall) take(p template.Pattern) bool {
	c, text := d.c, strings.TrimSpace(string(p))
	return c.Try(func() bool {
		for i := range len(text) {
			if maySpaceBefore(text, i) {
				c.SkipSpace()
			}
			if !d.takeSymbol(text, i) {
				return false
			}
		}
		return true
	})
}

// maySpaceBefore reports whether a model may put white space before a byte of a pattern.
func maySpaceBefore(text string, i int) bool {
	if i == 0 || cursor.Spaces[text[i]] || spacedSigns[text[i]] {
		return true
	}
	return spacedSigns[text[i-1]] && text[i-1] != '<'
}

func (d *derivedCall) takeSymbol(text string, i int) bool {
	c, b := d.c, text[i]
	switch {
	case b == template.AnyID, b == template.AnyType:
		return c.Span(idBytes, longestName) != ""
	case b == template.TheName:
		return c.Take(d.name) || d.name == "" && c.Span(plainNameBytes, longestName) != ""
	case b == template.TheKey:
		return c.Take(d.key)
	case cursor.Digits[b]:
		return i > 0 && cursor.Digits[text[i-1]] || c.Span(cursor.Digits, longestName) != ""
	}
	return cursor.Spaces[b] || c.Next() == int(b)
}

// FirstWord returns the marker with which a pattern begins: all up to a space, a variable or the start of a value.
func FirstWord(p template.Pattern) string {
	text := strings.TrimSpace(string(p))
	end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if end >= 0 {
		text = text[:end]
	}
	before, _, _ := strings.Cut(text, "{")
	return cmp.Or(strings.TrimRight(before, `["`), text)
}
