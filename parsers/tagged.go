package parsers

import (
	"bytes"
	"strings"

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
}

// argumentTag is what the start of an argument says.
type argumentTag struct {
	argumentTags
	key  string
	kind literal.Kind
}

func (t tagged) read(r *callReader) error {
	c := r.c
	c.SkipSpace()
	name, ok := t.head(r)
	if !ok {
		return errNoMatch
	}
	tool := r.tools.find(name)
	if r.argumentsFollow() && t.callClose() != r.dialect.close {
		return r.object(rawCall{name: name}, false)
	}
	call := taggedCall{callReader: r, layout: t.layout, tool: tool, seen: map[string]bool{}}
	call.rawCall = rawCall{name: name, arguments: literal.Value{Kind: literal.Object}}
	if err := call.readArguments(); err != nil {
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
	tool       *tool
	seen       map[string]bool
	endedAtKey bool // a value was ended at what looked like the next key
	last       bool // prose follows the value that has been read
	prefixed   bool // the element that is being read has a token before each tag
}

func (t *taggedCall) readArguments() error {
	c := t.c
	for {
		end := c.Pos()
		c.SkipSpace()
		var v literal.Value
		var err error
		if tag, ok := tryKey(t.layout, c); ok {
			if t.seen[tag.key] && t.endedAtKey {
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
		if t.arguments.Items = append(t.arguments.Items, v); t.last {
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
	if len(t.arguments.Items) == 0 && (head == "" || !t.provenCall() && t.tool == nil) {
		// A name alone says little, so it must stand between the markers just so.
		if head == "" && t.endsWithoutArguments(t.rawCall.name) || head != "" && t.closerFollows() && t.count > 0 {
			return nil
		}
		return errNoMatch
	}
	if c.Try(func() bool { c.SkipSpace(); c.TakeAny(tagPrefixes...); return c.Take(t.callClose()) }) {
		return nil
	}
	t.repairs |= literal.MissingCloser
	defer c.MoveTo(c.Pos())
	c.SkipSpace()
	watch := c.WatchEnd()
	m := peekMarker(c)
	switch {
	case m.is(callCloser), c.Ahead(t.closingTag) && !watch.Hit() && !m.is(callPart):
		return nil
	case watch.Hit() && (!c.Stopped() || c.Peek() != cursor.EOF && !c.At("</")):
		return literal.ErrOpen
	case !watch.Hit() && !m.endsTurn() && !m.is(callOpener):
		if len(t.arguments.Items) == 0 && !c.At("<") {
			return errNoMatch
		}
		return literal.ErrSyntax
	case !t.mayClose(t.tool, t.arguments):
		return literal.ErrOpen
	}
	return nil
}

func (t *taggedCall) closerFollows() bool {
	return t.c.Ahead(func() bool { return t.c.TakeAfterSpace(t.callClose()) })
}

// value reads raw text, which may hold any tag. It ends at an end tag that more of the call's markup follows. If that
// tag is missing, it ends at the next key or, when nothing better has come by the end, at the call's closer or
// at an end tag that ends a line.
func (t *taggedCall) value(tag argumentTag) (literal.Value, error) {
	c := t.c
	start := c.Pos()
	if text, ok := t.characterData(tag); ok {
		return literal.Value{Kind: literal.String, Key: tag.key, Text: text}, nil
	}
	block := c.At("\n", "\r\n")
	closer, resume, nested, suspect := -1, 0, 0, false
	for c.Until(tagStart) != cursor.EOF {
		end := c.Pos()
		switch {
		case c.Try(t.nestedHead):
			nested, suspect = nested+1, true
			continue
		case nested > 0:
			if c.Take(t.callClose()) {
				nested--
				continue
			}
		case c.Try(func() bool { return c.Take(tag.close) && c.Ahead(t.markupFollows) }):
			return t.text(tag, start, end), nil
		case !suspect && closer < 0 && t.nextKey(!block || c.Bytes(end-1, end)[0] == '\n'):
			t.endedAtKey = true
			return t.unclosedText(tag, start, end), nil
		case !suspect && closer < 0 && c.Ahead(t.closerEndsLine):
			closer, resume = end, end
		case !suspect && closer < 0 && (!block || c.Bytes(end-1, end)[0] == '\n') && c.Take(tag.close+"\n"):
			closer, resume = end, c.Pos()
			continue
		case t.Boundary() == literal.Other:
			suspect = true
		}
		c.Next()
	}
	if closer < 0 || !c.Stopped() || !c.MayRewind() {
		return literal.Value{}, literal.ErrOpen
	}
	c.MoveTo(resume)
	t.last = resume > closer
	return t.unclosedText(tag, start, closer), nil
}

// unclosedText returns a value that lacks its end tag, without any tag that was written for it.
func (t *taggedCall) unclosedText(tag argumentTag, start, end int) literal.Value {
	t.repairs |= literal.MissingCloser
	text := bytes.TrimRight(t.c.Bytes(start, end), " \r\n")
	for _, name := range []string{tag.key, "parameter", "param", "value", "arg_key"} {
		before, ok := bytes.CutSuffix(text, []byte("</"+name+">"))
		if ok && !bytes.Contains(before, []byte("<"+name)) {
			end = start + len(before)
		}
	}
	return t.text(tag, start, end)
}

// text returns a value without the newline at each end that a printed layout adds.
func (t *taggedCall) text(tag argumentTag, start, end int) literal.Value {
	text := t.c.Text(start, end)
	if tag.kind == literal.Printed {
		newline := "\n"
		if strings.HasPrefix(text, "\r\n") {
			newline = "\r\n"
		}
		text = strings.TrimSuffix(strings.TrimPrefix(text, newline), newline)
	}
	return literal.Value{Kind: tag.kind, Key: tag.key, Text: text}
}

var closingBracket = cursor.NewSet("]")

// characterData reads a value that is one CDATA section, in the layouts that have them.
func (t *taggedCall) characterData(tag argumentTag) (text string, ok bool) {
	c := t.c
	ok = tag.cdata && c.MayRewind() && c.Try(func() bool {
		if !c.TakeAfterSpace("<![CDATA[") {
			return false
		}
		for start := c.Pos(); c.Until(closingBracket) != cursor.EOF; c.Next() {
			end := c.Pos()
			if c.Try(func() bool { return c.Take("]]>") && c.TakeAfterSpace(tag.close) }) {
				text = strings.ReplaceAll(c.Text(start, end), "]]]]><![CDATA[>", "]]>")
				return true
			}
		}
		return false
	})
	return text, ok
}

// nestedHead reads the start of a call that a value quotes, or that follows a value with no end tag.
func (t *taggedCall) nestedHead() bool {
	c := t.c
	if head, _ := t.bareHead(); head == "" && !c.Take(t.dialect.open) {
		return false
	}
	c.SkipSpace()
	_, ok := t.head(t.callReader)
	return ok && c.Ahead(func() bool {
		c.SkipSpace()
		_, ok := tryKey(t.layout, c)
		return ok || c.At(t.callClose())
	})
}

// markupFollows reports whether what comes after an end tag shows it to be one.
func (t *taggedCall) markupFollows() bool {
	c := t.c
	c.SkipSpace()
	watch := c.WatchEnd()
	if _, ok := tryKey(t.layout, c); ok || watch.Hit() {
		return true
	}
	m := peekMarker(c)
	head, _ := t.bareHead()
	return c.At(t.callClose(), t.close, t.dialect.open, head) || watch.Hit() || m.surelyEndsTurn() ||
		c.Ahead(func() bool { return t.closingTag() && c.TakeAfterSpace(t.close, t.callClose()) })
}

// nextKey reports whether an argument begins here that the call still lacks.
func (t *taggedCall) nextKey(inPlace bool) bool {
	c := t.c
	defer c.MoveTo(c.Pos())
	tag, ok := t.key(c)
	schema := t.tool.schema()
	return ok && inPlace && !t.seen[tag.key] && (schema.Declares(tag.key) || len(schema.Keys()) == 0)
}

func (t *taggedCall) closerEndsLine() bool {
	c := t.c
	if c.TakeAny(t.callClose(), t.close) == "" {
		return false
	}
	c.Skip(cursor.Blanks)
	return c.Peek() == cursor.EOF || c.Peek() == '\n' || peekMarker(c) != nil
}
