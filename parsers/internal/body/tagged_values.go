package body

import (
	"bytes"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// value reads raw text, which may hold any tag. It ends at an end tag that closes none of the value's own tags and that
// more of the call's markup follows, so the first </parameter> in "a</parameter>b</parameter></function>" is text. If no
// such tag has come by the end, the value ends at the first place where it may have been meant to.
func (t *taggedCall) value(tag argumentTag) (literal.Value, error) {
	c := t.c
	start := c.Pos()
	if tag.empty {
		return literal.Value{Kind: t.tool.Schema().Member(tag.key).EmptyKind(), Key: tag.key}, nil
	}
	if text, ok := t.characterData(tag); ok {
		return literal.Value{Kind: literal.String, Key: tag.key, Text: text, Guessed: strings.Contains(text, "<![CDATA[")}, nil
	}
	onOwnLines := c.At("\n", "\r\n")
	var fallback valueEnd
	quotedCalls, openTags, holdsMarkup, holdsEndTag := 0, 0, false, false
	for c.Until(tagStart) != cursor.EOF {
		end := c.Pos()
		switch {
		case c.Try(t.nestedHead):
			quotedCalls, holdsMarkup = quotedCalls+1, true
			continue
		case quotedCalls > 0:
			if c.Take(t.CallClose()) {
				quotedCalls--
				continue
			}
		case c.Take(tag.Close):
			mayEnd := c.Ahead(t.markupFollows)
			switch {
			case mayEnd && (openTags == 0 || holdsEndTag):
				v := t.text(tag, start, end)
				v.Guessed = holdsEndTag
				return v, nil
			case openTags == 0 && c.Ahead(func() bool { return c.TakeAfterSpace(tag.Open, t.ArgumentOpen()) }):
				return literal.Value{}, literal.ErrSyntax // the next key cannot be read
			case fallback.kind != noEnd:
			case mayEnd:
				fallback = valueEnd{atEndTag, end, c.Pos()}
			case !holdsMarkup && openTags == 0 && t.wellPlaced(end, onOwnLines) && c.Take("\n"):
				fallback = valueEnd{beforeProse, end, c.Pos()}
			}
			holdsEndTag, openTags = holdsEndTag || openTags == 0, max(openTags-1, 0)
			continue
		case fallback.kind == noEnd && !holdsMarkup && t.mayLackEndTag(onOwnLines):
			fallback = valueEnd{withoutEndTag, end, end}
		case t.Boundary() == literal.Other:
			holdsMarkup = true
		}
		if quotedCalls == 0 && c.Ahead(func() bool { return opensLike(c, tag) }) {
			openTags++
		}
		c.Next()
	}
	return t.valueUpTo(tag, start, fallback)
}

// mayLackEndTag reports whether what comes next is what would follow the end tag of a value.
func (t *taggedCall) mayLackEndTag(onOwnLines bool) bool {
	return t.nextKey() && t.wellPlaced(t.c.Pos(), onOwnLines) || t.c.Ahead(t.closerEndsLine)
}

// wellPlaced reports whether a tag at this position stands as the value's first tag does.
func (t *taggedCall) wellPlaced(at int, onOwnLines bool) bool {
	return !onOwnLines || t.c.Bytes(at-1, at)[0] == '\n'
}

// opensLike reads a tag that the same end tag would close, which <parameter name="a"/> is not.
func opensLike(c *cursor.Cursor, tag argumentTag) bool {
	if !c.Take(tag.Open) {
		return false
	}
	if strings.HasSuffix(tag.Open, ">") {
		return true
	}
	if !c.At(" ", "=", ">", "\n") {
		return false
	}
	for n := 0; n < 8*longestName && c.Peek() != cursor.EOF && !c.At("/>", tag.Close); n++ {
		if c.Next() == '>' {
			return true
		}
	}
	return false
}

// valueEnd is a place where a value may have been meant to end.
type valueEnd struct {
	kind        endKind
	end, resume int // where its text ends, and where reading goes on
}

type endKind uint8

const (
	noEnd         endKind = iota
	withoutEndTag         // at the next key or the call's closer
	atEndTag              // at an end tag that was taken to close a tag within the value
	beforeProse           // at an end tag that ends a line, with no more markup after it
)

// valueUpTo goes back to the best end of a value that has run to the end of the text.
func (t *taggedCall) valueUpTo(tag argumentTag, start int, at valueEnd) (literal.Value, error) {
	c := t.c
	if at.kind == noEnd || !c.Stopped() || !c.MayRewind() {
		return literal.Value{}, literal.ErrOpen
	}
	c.MoveTo(at.resume)
	t.endGuessed, t.proseFollows = true, at.kind == beforeProse
	if at.kind != atEndTag {
		t.Repairs |= literal.MissingCloser
	}
	if at.kind == withoutEndTag {
		return t.unclosedText(tag, start, at.end)
	}
	return t.text(tag, start, at.end), nil
}

// unclosedText returns a value that lacks its end tag, without any tag that was written for it: Oslo</location>. Any
// other tag that closes nothing may as well be a part of the value.
func (t *taggedCall) unclosedText(tag argumentTag, start, end int) (literal.Value, error) {
	text := bytes.TrimRight(t.c.Bytes(start, end), " \r\n")
	before, last, found := cutLast(string(text), "</")
	name, whole := strings.CutSuffix(last, ">")
	closesNothing := found && !strings.ContainsAny(last, " \n") && !strings.Contains(before, "<"+name)
	switch {
	case closesNothing && whole && slices.Contains([]string{tag.key, "parameter", "param", "value", "arg_key"}, name):
		end = start + len(before)
	case closesNothing, literal.HoldsPartOf(string(text[max(0, len(text)-2*len(tag.Close)):]), tag.Close):
		return literal.Value{}, literal.ErrSyntax
	}
	v := t.text(tag, start, end)
	v.Guessed = true
	return v, nil
}

func cutLast(s, separator string) (before, after string, found bool) {
	i := strings.LastIndex(s, separator)
	if i < 0 {
		return s, "", false
	}
	return s[:i], s[i+len(separator):], true
}

// text returns a value without the newline at each end that a printed layout adds.
func (t *taggedCall) text(tag argumentTag, start, end int) literal.Value {
	text := t.c.Text(start, end)
	if tag.kind == literal.Printed {
		newline := "\n"
		if strings.HasPrefix(text, "\r\n") {
			newline = "\r\n"
		}
		inner, onOwnLine := strings.CutPrefix(text, newline)
		if onOwnLine || !tag.mostlyInline {
			text = strings.TrimSuffix(inner, newline)
		}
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
			if c.Try(func() bool { return c.Take("]]>") && c.TakeAfterSpace(tag.Close) }) {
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
	head, _ := t.BareHead()
	if head == "" && !c.Take(t.format.Open) {
		return false
	}
	c.SkipSpace()
	_, ok := t.head(t.Reader)
	return ok && c.Ahead(func() bool {
		c.SkipSpace()
		_, ok := tryKey(t.Layout, c)
		return ok || c.At(t.CallClose())
	})
}

// markupFollows reports whether what comes after an end tag shows it to be one.
func (t *taggedCall) markupFollows() bool {
	c := t.c
	c.SkipSpace()
	watch := c.WatchEnd()
	if _, ok := tryKey(t.Layout, c); ok || watch.Hit() {
		return true
	}
	m := t.peekMarker()
	head, _ := t.BareHead()
	callEnds := c.At(t.CallClose(), t.close, t.format.Open, head) || watch.Hit() || m.SurelyEndsTurn()
	return callEnds || c.Ahead(func() bool { return t.closingTag() && c.TakeAfterSpace(t.close, t.CallClose()) })
}

// nextKey reports whether an argument begins here that the call still lacks.
func (t *taggedCall) nextKey() bool {
	c := t.c
	defer c.MoveTo(c.Pos())
	tag, ok := t.key(c)
	schema := t.tool.Schema()
	return ok && !t.seen[tag.key] && (schema.Declares(tag.key) || len(schema.Keys()) == 0)
}

func (t *taggedCall) closerEndsLine() bool {
	c := t.c
	if c.TakeAny(t.CallClose(), t.close) == "" {
		return false
	}
	c.Skip(cursor.Blanks)
	return c.Peek() == cursor.EOF || c.Peek() == '\n' || t.peekMarker() != nil
}
