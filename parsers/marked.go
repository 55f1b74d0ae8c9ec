package parsers

import (
	"errors"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// borrowed are the shapes that models put between markers that call for another.
var borrowed = []body{
	envelope{},
	pythonic{},
	headed{before: []string{"call:"}, between: []string{":"}, undelimited: true, nameAlone: true},
	headed{before: []string{"<name>"}, needsBefore: true, between: []string{"</name>", "<arguments>", "<parameters>"}},
}

// openCall reads what follows an opener, and reports whether that was markup.
func (l *lane) openCall(m *marker) bool {
	c := &l.c
	sure := m.opensCall()
	switch {
	case l.s.options.KeepCallMarkup:
		l.inKeptCall = sure && !l.thinking && !l.inSentence()
		return false
	case l.thinking && l.start < l.draftsEnd, (l.thinking || !sure) && !c.MayRewind():
		return false
	case l.afterCall && !sure && c.Try(l.resultResidue):
		l.endWithForeignTurn()
		return true
	}
	r := &reading{c: c, tools: l.s.options.Tools}
	if !l.thinking {
		r.deliver = l.deliver
	}
	bodyStart := c.Pos()
	mentioned, spaced := l.wordsFollow(), l.mark != 0 && c.At(" ")
	r.inSentence = mentioned && (spaced || l.prev == ' ' && !isStop(l.mark))
	if l.prev == ' ' && l.mark != 0 && l.isEmptyPair(m) {
		return false
	}
	err := r.enveloped(m, l.start)
	if errors.Is(err, errNoMatch) {
		cutOff := c.Dry && !c.Stopped()
		switch {
		case !sure && (!cutOff || !r.named), mentioned && (spaced || !cutOff):
			return false
		case sure && c.Ahead(func() bool { c.SkipSpace(); return peekMarker(c).is(callOpener) || l.frameFollows() }):
			l.keepCalls(r)
			return true
		case cutOff:
			err = literal.ErrOpen
		}
	}
	return l.endCalls(r, err, bodyStart)
}

// isEmptyPair reports whether an opener's own closer follows it at once, with more of the sentence after that.
func (l *lane) isEmptyPair(m *marker) bool {
	c := &l.c
	return c.Ahead(func() bool {
		c.TakeAny("...", "…", " ... ", " ")
		return c.Take(m.openings[0].close) && l.wordsFollow()
	})
}

// frameFollows reports whether a marker comes next that shows the opener to be that of a message with no call.
func (l *lane) frameFollows() bool {
	m := peekMarker(&l.c)
	return m.is(stray) || m.is(thinkOpener)
}

// enveloped reads the calls after an opener that began at start. If nothing matches, the cursor does not move.
func (r *reading) enveloped(m *marker, start int) error {
	c := r.c
	bodyStart := c.Pos()
	c.Limit(maxCall)
	c.Dry = false
	c.Escaped = c.Escaped || c.Ahead(func() bool { return c.TakeAfterSpace("{&quot;", "{&#") })
	try := func(o opening, b body) error {
		r.opening = o
		if o.inBody {
			c.MoveTo(start)
		}
		err := r.series(b)
		if errors.Is(err, errNoMatch) {
			c.MoveTo(bodyStart)
		}
		return err
	}
	for _, o := range m.openings {
		if err := try(o, o.dialect.body); !errors.Is(err, errNoMatch) {
			return err
		}
	}
	r.opening = m.openings[0]
	if r.trust == certain && !r.inBody {
		for _, b := range borrowed {
			if err := try(r.opening, b); !errors.Is(err, errNoMatch) {
				return err
			}
		}
	}
	return errNoMatch
}

// endCalls deals with the outcome of reading marked calls, and reports whether the text was markup.
func (l *lane) endCalls(r *reading, err error, bodyStart int) bool {
	c := &l.c
	if err != nil && l.thinking {
		// A half-drafted call must not swallow the answer, so it is read again as thought.
		if !errors.Is(err, errNoMatch) {
			l.draftsEnd = c.Pos()
		}
		return false
	}
	if err != nil {
		r.fail(err)
		if c.OverLimit() && r.count == 1 {
			c.MoveTo(bodyStart) // to learn whether the limit fell inside a string
		}
		c.Limit(0)
		l.cut()
		l.discarding = true
		r.skipBroken(!errors.Is(err, errNoMatch))
		l.discarding = false
	}
	c.Limit(0)
	r.skipTail()
	l.keepCalls(r)
	return true
}

// keepCalls removes the markup that has been read. In reasoning it waits, with its calls, for what follows.
func (l *lane) keepCalls(r *reading) {
	if !l.thinking {
		l.cut()
	} else {
		l.pause()
		for _, f := range r.findings {
			if f.call != nil {
				l.s.drafts, l.drafted = append(l.s.drafts, f.call), true
			}
		}
	}
	l.afterCall = true
	if r.count > 0 && r.dialect.resultFollows && l.c.TakeAfterSpace("[") {
		l.endWithForeignTurn()
	}
}

var brokenStops = cursor.NewSet("\"\\\n<[]`&\xe2")

// skipBroken moves to the end of a call that cannot be read: its closer, the next opener or the end of the turn.
// Markers inside its strings do not count. Where its strings cannot be told, as after a call's head was read, another
// dialect's opener counts only at the start of a line.
func (r *reading) skipBroken(committed bool) {
	c := r.c
	inString, lineStart := false, -1
	for b := c.Until(brokenStops); b != cursor.EOF; b = c.Until(brokenStops) {
		switch {
		case b == '\n' && r.trust == onlyOffered:
			return
		case b == '\n':
			inString, lineStart = false, c.Pos()+1
		case b == '"':
			inString = !inString
		case b == '\\' && inString:
			c.Next()
		case inString:
			if r.closesLine() {
				return
			}
		case r.skipRawValue():
			continue
		case c.At(r.close), r.fenced && c.At(codeFence), r.endsBroken(peekMarker(c), committed, c.Pos() == lineStart):
			return
		}
		c.Next()
	}
}

// closesLine reports whether the closer comes next and nothing of a string follows it.
func (r *reading) closesLine() bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	return c.Take(r.close) && (c.At("\n", "\r", r.dialect.open) || c.Peek() == cursor.EOF)
}

func (r *reading) endsBroken(m *marker, committed, beginsLine bool) bool {
	if m.opensCall() {
		inner := slices.ContainsFunc(m.openings, func(o opening) bool { return o.inBody })
		return !committed || beginsLine && !inner || m.text == r.dialect.open
	}
	return m.is(callCloser) || m.is(thinkCloser) || m.is(messageHeader) || m.endsTurn() && m.text != htmlEnd
}

var tagStart = cursor.NewSet("<")

// skipRawValue moves past a value in which nothing is escaped, if one begins here.
func (r *reading) skipRawValue() bool {
	c := r.c
	end := c.TakeAny(literal.Delimiters...)
	if end != "" && surplus.Has(c.Peek()) {
		return true // it closes a string
	}
	if end == "" && c.Take(r.valueTags.open) {
		end = r.valueTags.close
	}
	for end != "" && c.Until(tagStart) != cursor.EOF && !c.Take(end) {
		c.Next()
	}
	return end != ""
}

// skipTail moves past what is left of the markup after a call: surplus brackets and quotes, and closing tags.
func (r *reading) skipTail() {
	c := r.c
	for closed := false; ; {
		end := c.Pos()
		b := c.SkipSpace()
		switch m := peekMarker(c); {
		case !closed && c.Take(r.close):
			closed = true
			if r.close == codeFence {
				return
			}
		case m.is(callCloser), m.is(callPart):
			c.Take(m.text)
		case m == nil && (b == '}' || !closed && r.takeSurplus()), m == nil && b == '<' && c.Try(r.closingTag):
			c.Take("}")
		default:
			c.MoveTo(end)
			return
		}
	}
}

func (r *reading) takeSurplus() bool {
	c := r.c
	return c.Try(func() bool {
		b := c.Next()
		return surplus.Has(b) && (b != '"' && b != '\'' || !cursor.Alnums.Has(c.Peek()))
	})
}

var tagBytes = cursor.LettersAnd("0123456789_-.:")

// closingTag reads a closing tag of any name, or the start of one with which the text ends.
func (r *reading) closingTag() bool {
	c := r.c
	return c.Take("</") && c.Span(tagBytes, longestName) != "" && (c.Take(">") || c.Peek() == cursor.EOF)
}

// dropArguments drops the arguments of a call whose head is missing.
func (l *lane) dropArguments(m *marker) bool {
	if l.s.options.KeepCallMarkup || l.thinking || l.prev == ' ' && l.mark != 0 || l.mentions[m.tag] {
		return false
	}
	r := &reading{c: &l.c, opening: m.openings[0], deliver: l.deliver}
	return l.endCalls(r, errNoMatch, l.c.Pos())
}

// readOpenerless reads a call that lacks its opener, but has an offered tool's name and then a dialect's own marker.
func (l *lane) readOpenerless() bool {
	c, tools := &l.c, l.s.options.Tools
	if !c.Ahead(func() bool { return tools.skipName(c) && (c.SkipSpace() == '<' || c.Peek() == '[') }) {
		return false
	}
	for i := range dialects {
		d := &dialects[i]
		if !c.Ahead(func() bool { return tools.skipName(c) && c.TakeAfterSpace(d.afterName...) }) {
			continue
		}
		r := &reading{c: c, tools: tools, opening: opening{dialect: d, close: d.close}, deliver: l.deliver}
		err := d.body.read(r)
		if errors.Is(err, errNoMatch) && c.Dry {
			err = literal.ErrOpen
		}
		return !errors.Is(err, errNoMatch) && l.endCalls(r, err, l.start)
	}
	return false
}

// strayCallMarker removes a closer or an inner marker that belongs to no call.
func (l *lane) strayCallMarker(m *marker) bool {
	if l.s.options.KeepCallMarkup {
		l.inKeptCall = l.inKeptCall && m.kind != callCloser
		return false
	}
	if l.mentions[m.tag] && !l.afterCall || l.thinking && !l.afterCall {
		return false
	}
	l.remove()
	return true
}
