package parsers

import (
	"bytes"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// value reads raw text, which may hold any tag. It ends at an end tag that more of the call's markup follows, so the
// first </parameter> in "a</parameter>b</parameter></function>" is text. If that tag is missing, it ends at the next key
// or, when nothing better has come by the end, at the call's closer or at an end tag that ends a line.
func (t *taggedCall) value(tag argumentTag) (literal.Value, error) {
	c := t.c
	start := c.Pos()
	if text, ok := t.characterData(tag); ok {
		return literal.Value{Kind: literal.String, Key: tag.key, Text: text}, nil
	}
	onOwnLines := c.At("\n", "\r\n")
	var fallback valueEnd
	quotedCalls, holdsMarkup := 0, false
	for c.Until(tagStart) != cursor.EOF {
		end := c.Pos()
		mayGuess := !holdsMarkup && !fallback.found
		wellPlaced := !onOwnLines || c.Bytes(end-1, end)[0] == '\n'
		switch {
		case c.Try(t.nestedHead):
			quotedCalls, holdsMarkup = quotedCalls+1, true
			continue
		case quotedCalls > 0:
			if c.Take(t.callClose()) {
				quotedCalls--
				continue
			}
		case c.Try(func() bool { return c.Take(tag.close) && c.Ahead(t.markupFollows) }):
			return t.text(tag, start, end), nil
		case mayGuess && t.nextKey() && wellPlaced:
			t.endedAtKey = true
			return t.unclosedText(tag, start, end), nil
		case mayGuess && c.Ahead(t.closerEndsLine):
			fallback = valueEnd{found: true, end: end, resume: end}
		case mayGuess && wellPlaced && c.Take(tag.close+"\n"):
			fallback = valueEnd{found: true, end: end, resume: c.Pos()}
			continue
		case t.Boundary() == literal.Other:
			holdsMarkup = true
		}
		c.Next()
	}
	return t.valueUpTo(tag, start, fallback)
}

// valueEnd is a place where a value may have been meant to end.
type valueEnd struct {
	found       bool
	end, resume int // where its text ends, and where reading goes on
}

// valueUpTo goes back to the best end of a value that has run to the end of the text.
func (t *taggedCall) valueUpTo(tag argumentTag, start int, at valueEnd) (literal.Value, error) {
	c := t.c
	if !at.found || !c.Stopped() || !c.MayRewind() {
		return literal.Value{}, literal.ErrOpen
	}
	c.MoveTo(at.resume)
	t.proseFollows = at.resume > at.end
	return t.unclosedText(tag, start, at.end), nil
}

// unclosedText returns a value that lacks its end tag, without any tag that was written for it: Oslo</location>.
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
	head, _ := t.bareHead()
	if head == "" && !c.Take(t.dialect.open) {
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
	callEnds := c.At(t.callClose(), t.close, t.dialect.open, head) || watch.Hit() || m.surelyEndsTurn()
	return callEnds || c.Ahead(func() bool { return t.closingTag() && c.TakeAfterSpace(t.close, t.callClose()) })
}

// nextKey reports whether an argument begins here that the call still lacks.
func (t *taggedCall) nextKey() bool {
	c := t.c
	defer c.MoveTo(c.Pos())
	tag, ok := t.key(c)
	schema := t.tool.schema()
	return ok && !t.seen[tag.key] && (schema.Declares(tag.key) || len(schema.Keys()) == 0)
}

func (t *taggedCall) closerEndsLine() bool {
	c := t.c
	if c.TakeAny(t.callClose(), t.close) == "" {
		return false
	}
	c.Skip(cursor.Blanks)
	return c.Peek() == cursor.EOF || c.Peek() == '\n' || peekMarker(c) != nil
}
