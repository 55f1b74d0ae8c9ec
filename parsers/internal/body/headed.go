package body

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Headed is a name and then the arguments in braces.
type Headed struct {
	Before      []string // one of these may come before the name
	NeedsBefore bool     // and must
	Between     []string // any of these may come between the name and the arguments
	ID          string   // a marker between the two that an id follows
	AfterID     string   // a marker that comes before the name, and after an id
	Numbered    bool     // the name is written functions.NAME:N
	Undelimited bool     // strings may have lost their delimiters: {location:Oslo}
	OwnLine     bool     // the name touches the opener and ends its line
	NameAlone   bool     // a name with no braces is a call with no arguments
}

func (h Headed) read(r *Reader) error {
	c := r.c
	if !h.OwnLine {
		c.SkipSpace()
	}
	if h.AfterID != "" {
		c.Span(tagBytes, longestName)
		if !c.TakeAfterSpace(h.AfterID) {
			return ErrNoMatch
		}
	}
	led := c.TakeAny(h.Before...) != ""
	if h.NeedsBefore && !led {
		return ErrNoMatch
	}
	if r.provenCall() {
		c.Skip(cursor.Blanks)
	}
	name, ok := r.name()
	if !ok || h.OwnLine && !c.At("\n{", "\r\n{") {
		return ErrNoMatch
	}
	if h.Numbered {
		name = toolset.WithoutPrefix(name)
		numbered := c.Take(":") && c.Skip(nameBytes)
		if !numbered && !r.provenCall() {
			return ErrNoMatch
		}
	}
	mayBePython := led && h.Undelimited && r.provenCall() // call:get_weather(location="Oslo")
	if mayBePython && c.Peek() == '(' {
		return r.parentheses(name)
	}
	h.skipBetween(c)
	return r.namedArguments(name, h.Undelimited, h.NameAlone && r.provenCall())
}

func (h Headed) skipBetween(c *cursor.Cursor) {
	for {
		if c.TakeAfterSpace(h.ID) {
			c.Span(nameBytes, longestName)
		} else if !c.TakeAfterSpace(h.Between...) {
			return
		}
	}
}
