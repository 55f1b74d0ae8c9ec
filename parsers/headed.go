package parsers

import "github.com/toolhoist/toolhoist/parsers/internal/cursor"

// headed is a name and then the arguments in braces.
type headed struct {
	before      []string // one of these may come before the name
	needsBefore bool     // and must
	between     []string // any of these may come between the name and the arguments
	id          string   // a marker between the two that an id follows
	afterID     string   // a marker that comes before the name, and after an id
	numbered    bool     // the name is written functions.NAME:N
	undelimited bool     // strings may have lost their delimiters: {location:Oslo}
	ownLine     bool     // the name touches the opener and ends its line
	nameAlone   bool     // a name with no braces is a call with no arguments
}

func (h headed) read(r *callReader) error {
	c := r.c
	if !h.ownLine {
		c.SkipSpace()
	}
	if h.afterID != "" {
		c.Span(tagBytes, longestName)
		if !c.TakeAfterSpace(h.afterID) {
			return errNoMatch
		}
	}
	led := c.TakeAny(h.before...) != ""
	if h.needsBefore && !led {
		return errNoMatch
	}
	if r.provenCall() {
		c.Skip(cursor.Blanks)
	}
	name, ok := r.name()
	if !ok || h.ownLine && !c.At("\n{", "\r\n{") {
		return errNoMatch
	}
	if h.numbered {
		name = withoutPrefix(name)
		numbered := c.Take(":") && c.Skip(nameBytes)
		if !numbered && !r.provenCall() {
			return errNoMatch
		}
	}
	mayBePython := led && h.undelimited && r.provenCall() // call:get_weather(location="Oslo")
	if mayBePython && c.Peek() == '(' {
		return r.parentheses(name)
	}
	h.skipBetween(c)
	return r.namedArguments(name, h.undelimited, h.nameAlone && r.provenCall())
}

func (h headed) skipBetween(c *cursor.Cursor) {
	for {
		if c.TakeAfterSpace(h.id) {
			c.Span(nameBytes, longestName)
		} else if !c.TakeAfterSpace(h.between...) {
			return
		}
	}
}
