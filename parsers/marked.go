package parsers

import (
	"errors"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// openCall reads what follows an opener, and reports whether that was markup.
func (fs *fieldScanner) openCall(m *marker) bool {
	c := &fs.c
	sure := m.opensCall()
	inBrokenDraft := fs.thinking && fs.start < fs.brokenDraftEnd
	mayProveText := fs.thinking || !sure
	switch {
	case fs.s.options.KeepCallMarkup:
		fs.inKeptCall = sure && !fs.thinking && !fs.inSentence()
		return false
	case inBrokenDraft, mayProveText && !c.MayRewind():
		return false
	case fs.afterCall && !sure && c.Try(fs.takeResultHeader):
		fs.endWithForeignTurn()
		return true
	}
	r, bodyStart, around := fs.newReader(), c.Pos(), fs.aroundOpener()
	r.inSentence = around.likeAWord()
	if fs.afterWord() && fs.isEmptyPair(m) {
		return false
	}
	err := r.readAfterOpener(m, fs.start)
	if errors.Is(err, errNoMatch) {
		return fs.endUnmatched(r, around, bodyStart)
	}
	return fs.endCalls(r, err, bodyStart)
}

// newReader returns a reader of marked calls. In the answer it delivers each at once, and in reasoning it gathers them.
func (fs *fieldScanner) newReader() *callReader {
	r := &callReader{c: &fs.c, tools: fs.s.options.Tools}
	if !fs.thinking {
		r.deliver = fs.deliver
	}
	return r
}

// endUnmatched deals with an opener after which no body begins, and reports whether it is markup all the same.
func (fs *fieldScanner) endUnmatched(r *callReader, around surroundings, bodyStart int) bool {
	cutOff := r.cutOff()
	how, err := notACall, errNoMatch
	if cutOff {
		how, err = cutInHead, literal.ErrOpen
	}
	switch {
	case !r.committed(how), around.onlyMention(cutOff):
		return false
	case r.provenCall() && fs.c.Ahead(fs.sectionFollows):
		fs.keepCalls(r)
		return true
	}
	return fs.endCalls(r, err, bodyStart)
}

// sectionFollows reports whether the next marker shows that the opener began no call of its own, but a section of
// calls, as in <tool_calls><tool_call>, or a message with none, as in <|message_model|><|content_text|>.
func (fs *fieldScanner) sectionFollows() bool {
	fs.c.SkipSpace()
	m := peekMarker(&fs.c)
	return m.is(callOpener) || m.is(stray) || m.is(thinkOpener)
}

// readAfterOpener reads the calls after an opener that began at start. If nothing matches, the cursor does not move.
func (r *callReader) readAfterOpener(m *marker, start int) error {
	c := r.c
	bodyStart := c.Pos()
	c.ResetLimit(maxCall)
	r.attempt = c.WatchEnd()
	if !c.Escaped() && c.Ahead(func() bool { return c.TakeAfterSpace("{&quot;", "{&#") }) {
		c.BeginEscapes()
	}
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
	if r.provenCall() && !r.inBody {
		for _, b := range fallbackBodies {
			if err := try(r.opening, b); !errors.Is(err, errNoMatch) {
				return err
			}
		}
	}
	return errNoMatch
}

// endCalls deals with the outcome of reading marked calls, and reports whether the text was markup.
func (fs *fieldScanner) endCalls(r *callReader, err error, bodyStart int) bool {
	c := &fs.c
	if err != nil && fs.thinking {
		// A half-drafted call must not swallow the answer, so it is read again as thought.
		if !errors.Is(err, errNoMatch) {
			fs.brokenDraftEnd = c.Pos()
		}
		return false
	}
	if err != nil {
		r.fail(err)
		if c.OverLimit() && r.count == 1 {
			c.MoveTo(bodyStart) // to learn whether the limit fell inside a string
		}
		c.ResetLimit(cursor.NoLimit)
		fs.dropMarkup()
		fs.discarding = true
		r.skipBroken(!errors.Is(err, errNoMatch))
		fs.discarding = false
	}
	c.ResetLimit(cursor.NoLimit)
	r.skipTail()
	fs.keepCalls(r)
	return true
}

// keepCalls removes the markup that has been read. In reasoning it waits, with its calls, for what follows.
func (fs *fieldScanner) keepCalls(r *callReader) {
	if !fs.thinking {
		fs.dropMarkup()
	} else {
		fs.hold()
		for _, res := range r.results {
			if res.kind == callResult {
				fs.s.provisional.addDraft(res.call, fs.field)
			}
		}
	}
	fs.afterCall = true
	if r.count > 0 && r.dialect.resultFollows && fs.c.TakeAfterSpace("[") {
		fs.endWithForeignTurn()
	}
}

var brokenStops = cursor.NewSet("\"\\\n<[]`&\xe2")

// skipBroken moves to the end of a call that cannot be read: its closer, the next opener or the end of the turn.
// Markers inside its strings do not count. Where its strings cannot be told, as after a call's head was read, another
// dialect's opener counts only at the start of a line.
func (r *callReader) skipBroken(headRead bool) {
	c := r.c
	inString, lineStart := false, -1
	for b := c.Until(brokenStops); b != cursor.EOF; b = c.Until(brokenStops) {
		switch {
		case b == '\n' && r.needsOfferedTool():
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
		case c.At(r.close), r.fenced && c.At(codeFence), r.endsBroken(peekMarker(c), headRead, c.Pos() == lineStart):
			return
		}
		c.Next()
	}
}

// closesLine reports whether the closer comes next and nothing of a string follows it.
func (r *callReader) closesLine() bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	return c.Take(r.close) && (c.At("\n", "\r", r.dialect.open) || c.Peek() == cursor.EOF)
}

func (r *callReader) endsBroken(m *marker, headRead, beginsLine bool) bool {
	if m.opensCall() {
		inner := slices.ContainsFunc(m.openings, func(o opening) bool { return o.inBody })
		return !headRead || beginsLine && !inner || m.text == r.dialect.open
	}
	return m.is(callCloser) || m.is(thinkCloser) || m.is(messageHeader) || m.surelyEndsTurn()
}

var tagStart = cursor.NewSet("<")

// skipRawValue moves past a value in which nothing is escaped, if one begins here.
func (r *callReader) skipRawValue() bool {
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
func (r *callReader) skipTail() {
	c := r.c
	for closed := false; ; {
		end := c.Pos()
		b := c.SkipSpace()
		switch m := peekMarker(c); {
		case !closed && c.Take(r.close):
			closed = true
			if r.closedByFence() {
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

func (r *callReader) takeSurplus() bool {
	c := r.c
	return c.Try(func() bool {
		b := c.Next()
		return surplus.Has(b) && (b != '"' && b != '\'' || !cursor.Alnums.Has(c.Peek()))
	})
}

var tagBytes = cursor.LettersAnd("0123456789_-.:")

// closingTag reads a closing tag of any name, or the start of one with which the text ends.
func (r *callReader) closingTag() bool {
	c := r.c
	return c.Take("</") && c.Span(tagBytes, longestName) != "" && (c.Take(">") || c.Peek() == cursor.EOF)
}

// dropArguments drops the arguments of a call whose head is missing.
func (fs *fieldScanner) dropArguments(m *marker) bool {
	if fs.s.options.KeepCallMarkup || fs.thinking || fs.prev == ' ' && fs.lastNonBlank != 0 || fs.mentions[m.tag] {
		return false
	}
	r := &callReader{c: &fs.c, opening: m.openings[0], deliver: fs.deliver}
	return fs.endCalls(r, errNoMatch, fs.c.Pos())
}

// readOpenerless reads a call that lacks its opener, but has an offered tool's name and then a dialect's own marker.
func (fs *fieldScanner) readOpenerless() bool {
	c, tools := &fs.c, fs.s.options.Tools
	attempt := c.WatchEnd()
	if !c.Ahead(func() bool { return tools.skipName(c) && (c.SkipSpace() == '<' || c.Peek() == '[') }) {
		return false
	}
	for i := range dialects {
		d := &dialects[i]
		if !c.Ahead(func() bool { return tools.skipName(c) && c.TakeAfterSpace(d.afterName...) }) {
			continue
		}
		r := &callReader{c: c, tools: tools, opening: opening{dialect: d, close: d.close}, attempt: attempt}
		r.deliver = fs.deliver
		err := d.body.read(r)
		if errors.Is(err, errNoMatch) && attempt.Hit() {
			err = literal.ErrOpen
		}
		return !errors.Is(err, errNoMatch) && fs.endCalls(r, err, fs.start)
	}
	return false
}

// strayCallMarker removes a closer or an inner marker that belongs to no call.
func (fs *fieldScanner) strayCallMarker(m *marker) bool {
	if fs.s.options.KeepCallMarkup {
		fs.inKeptCall = fs.inKeptCall && m.kind != callCloser
		return false
	}
	if fs.mentions[m.tag] && !fs.afterCall || fs.thinking && !fs.afterCall {
		return false
	}
	fs.dropMarker()
	return true
}
