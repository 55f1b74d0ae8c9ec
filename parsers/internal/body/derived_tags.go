package body

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// readTags reads the arguments of a derived call that each have markers of their own. It leaves the cursor at the end of
// the last value.
func (d *derivedCall) readTags() error {
	c := d.c
	w := toolset.RawCall{Name: d.name, Arguments: literal.Value{Kind: literal.Object}}
	tool, seen := d.tools.Find(d.name), map[string]bool{}
	tags, ok := d.takeKey(d.AfterName)
	if !ok {
		return d.readBare(w)
	}
	d.inArguments = true
	for ok {
		key := d.key
		v, err := d.readValue(tags, tool.Schema().Member(key))
		switch {
		case err != nil:
			return err
		case seen[key]:
			return literal.ErrSyntax // one of the two is a part of a value
		}
		v.Key, seen[key] = key, true
		w.Arguments.Items = append(w.Arguments.Items, v)
		tags, ok = d.takeKey(d.NextKey)
	}
	watch := c.WatchEnd()
	switch {
	case c.Ahead(d.takeEnd):
	case !watch.Hit() && !d.turnEnds():
		return literal.ErrSyntax
	case !c.Stopped() && watch.Hit(), !toolset.HasRequired(tool.Schema(), w.Arguments):
		return literal.ErrOpen
	}
	d.found(w)
	return nil
}

// readBare reads the end of a call that has no arguments.
func (d *derivedCall) readBare(w toolset.RawCall) error {
	d.ends = &d.Bare
	unmarkedEnd := strings.TrimSpace(string(d.Bare.Tail)) == "" && d.turnEnds() && d.c.Stopped()
	if !d.c.Ahead(d.takeEnd) && !unmarkedEnd {
		return ErrNoMatch
	}
	d.found(w)
	return nil
}

// takeEnd moves past what shows that no argument follows: the call's own closer, or else the next call or the tail.
func (d *derivedCall) takeEnd() bool {
	beforeKey := d.NextKey
	if d.ends == &d.Bare {
		beforeKey = d.AfterName
	}
	closer := d.ends.Shared
	isOwn := !strings.HasPrefix(string(beforeKey), strings.TrimRight(string(closer), " \n"))
	return isOwn && d.takeMarkup(closer) || d.c.Try(d.takeBetween) || d.takeMarkup(d.ends.Tail)
}

// takeKey moves past what stands before a key, the key, and what opens its value. It returns the tags of that value.
func (d *derivedCall) takeKey(before template.Pattern) (tags template.ValueTags, ok bool) {
	c, previous := d.c, d.key
	ok = c.Try(func() bool {
		if !d.take(before) {
			return false
		}
		c.SkipSpace()
		for _, tags = range []template.ValueTags{d.Text, d.Other} {
			if d.Escaped {
				tags = d.Other // the quotes are the value's own
			}
			if c.Try(func() bool { return d.readKey(tags.Open) }) {
				return true
			}
		}
		return false
	})
	if !ok {
		d.key = previous
	}
	return tags, ok
}

var keyBytes = cursor.LettersAnd("0123456789_-.$")

// readKey reads a key up to the pattern that opens its value, and that.
func (d *derivedCall) readKey(open template.Pattern) bool {
	c, start := d.c, d.c.Pos()
	for c.Pos()-start < longestName && keyBytes.Has(c.Next()) {
		d.key = c.Text(start, c.Pos())
		if strings.TrimSpace(string(open)) == "" && c.Take(string(open)) {
			return true
		}
		// A word is a part of the key until a space has come.
		glued := cursor.Spaces[open[0]] && keyBytes.Has(c.Peek())
		if !glued && d.takeMarkup(open) {
			c.Take(string(open[len(strings.TrimRight(string(open), " \t\r\n")):]))
			return true
		}
	}
	return false
}

// readValue reads a value and what closes it.
func (d *derivedCall) readValue(tags template.ValueTags, schema literal.Schema) (literal.Value, error) {
	if d.Escaped {
		d.c.SkipSpace()
		return d.readJSONValue(tags, schema)
	}
	v := literal.Value{Kind: literal.Printed}
	if tags == d.Text && d.Text != d.Other {
		v.Kind = literal.String
	}
	start := d.c.Pos()
	end, err := d.findValueEnd(tags)
	v.Text = d.c.Text(start, end)
	return v, err
}

// readJSONValue reads a value that is escaped. A marker may touch a number, so only what has quotes or brackets is left
// to the reader of values.
func (d *derivedCall) readJSONValue(tags template.ValueTags, schema literal.Schema) (v literal.Value, err error) {
	if d.c.At(`"`, "'", "{", "[") {
		v, err = d.values().Value(schema)
		d.take(tags.Close)
		return v, err
	}
	start := d.c.Pos()
	end, err := d.findValueEnd(tags)
	return literal.Value{Kind: literal.Printed, Text: d.c.Text(start, end)}, err
}

// findValueEnd moves to the markup after raw text: the next key or the end of the call. Arguments that the text itself
// holds are balanced, and a part of it. It returns where the text ends, without the white space that the template adds.
func (d *derivedCall) findValueEnd(tags template.ValueTags) (int, error) {
	c, start, key := d.c, d.c.Pos(), d.key
	defer func() { d.key = key }()
	nextKey := func() bool { _, ok := d.takeKey(d.NextKey); return ok }
	afterValue := template.Pattern(string(tags.Close) + strings.TrimSuffix(string(d.NextKey), string(d.KeyOpen)))
	afterValue = template.Pattern(strings.TrimRight(string(afterValue), " \t\r\n,"))
	followers := []template.Pattern{tags.Close + d.NextKey, tags.Close + d.Between, tags.Close + d.Tail}
	stops := firstBytes(append(followers, d.KeyOpen))
	for depth := 0; c.Until(stops) != cursor.EOF; {
		end := c.Pos()
		d.key = key
		var follower template.Pattern
		switch {
		case depth > 0 && d.takeMarkup(afterValue):
			depth--
			continue
		case depth > 0:
		case c.Try(func() bool { return d.take(tags.Close) && c.Ahead(nextKey) }):
			follower = followers[0]
		case c.Try(func() bool { d.key = key; return d.take(tags.Close) && c.Ahead(d.takeEnd) }):
			follower = followers[2]
		case c.Try(func() bool { return d.takeMarkup(afterValue) && d.turnEnds() }):
			follower = afterValue
			c.MoveTo(end)
			d.take(tags.Close)
		}
		if follower != "" {
			padding := string(follower[:len(follower)-len(strings.TrimLeft(string(follower), " \t\r\n"))])
			return start + len(strings.TrimSuffix(string(c.Bytes(start, end)), padding)), nil
		}
		if afterValue != "" && c.Try(d.takeInnerKey) {
			depth++
		} else {
			c.Next()
		}
	}
	return start, literal.ErrOpen
}

// takeInnerKey moves past the start of an argument within a value.
func (d *derivedCall) takeInnerKey() bool {
	if strings.TrimSpace(string(d.KeyOpen)) == "" {
		return false
	}
	_, ok := d.takeKey(d.KeyOpen)
	return ok
}

// firstBytes returns the bytes with which the patterns begin, white space aside unless that is all of one.
func firstBytes(patterns []template.Pattern) *cursor.Set {
	var set cursor.Set
	for _, p := range patterns {
		text := strings.TrimSpace(string(p))
		switch {
		case text != "":
			set[text[0]] = true
		case p != "":
			set[p[0]] = true
		}
	}
	return &set
}
