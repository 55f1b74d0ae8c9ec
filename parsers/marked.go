package parsers

import (
	"errors"
	"strings"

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
	r, echoes := fs.newReader()
	bodyStart, around := c.Pos(), fs.aroundOpener()
	r.inSentence = around.likeAWord()
	if fs.afterWord() && fs.isEmptyPair(m) {
		return false
	}
	err := r.readAfterOpener(m, fs.start)
	switch {
	case echoes.ordinary, err != nil && r.count == 0 && r.inOrdinaryXML() && r.attemptedTool() == "":
		return false
	case err != nil && around.midSentence && r.onlyWordsFollow(bodyStart):
		return false
	case errors.Is(err, errNoMatch):
		return fs.endUnmatched(echoes, around, bodyStart)
	}
	return fs.endCalls(echoes, err, bodyStart)
}

// newReader returns a reader of marked calls. In the answer it delivers each at once, and in reasoning it gathers them.
func (fs *fieldScanner) newReader() (*callReader, *echoWatch) {
	r := &callReader{c: &fs.c, tools: fs.s.options.Tools}
	if fs.thinking {
		return r, fs.watchEchoes(r, fs.start, (*echoWatch).gather)
	}
	return r, fs.watchEchoes(r, fs.start, (*echoWatch).deliverOwn)
}

// endUnmatched deals with an opener after which no body begins, and reports whether it is markup all the same.
func (fs *fieldScanner) endUnmatched(echoes *echoWatch, around surroundings, bodyStart int) bool {
	r := echoes.r
	cutOff := r.cutOff()
	how, err := notACall, errNoMatch
	if cutOff {
		how, err = cutInHead, literal.ErrOpen
	}
	switch {
	case !fs.thinking && fs.c.Try(r.skipWordsInSection):
		fs.keepLeadIn()
		fs.keepCalls(r)
		return true
	case !r.committed(how), around.onlyMention(cutOff), fs.isTalkedAbout(r, around):
		return false
	case r.provenCall() && fs.c.Ahead(fs.sectionFollows):
		fs.keepLeadIn()
		fs.keepCalls(r)
		return true
	}
	return fs.endCalls(echoes, err, bodyStart)
}

// sectionFollows reports whether the next marker shows that the opener began no call of its own, but a section of
// calls, as in <tool_calls><tool_call>, or a message with none, as in <|message_model|><|content_text|>.
func (fs *fieldScanner) sectionFollows() bool {
	fs.c.SkipSpace()
	return peekMarker(&fs.c).isAny(callOpener, stray, thinkOpener, thoughtMessage, answerOpener)
}

// skipWordsInSection moves past a few words between the token that opens a section and its first call:
// <|tool_calls_section_begin|> here it is <|tool_call_begin|>functions.stop:0.
func (r *callReader) skipWordsInSection() bool {
	c := r.c
	isSection := r.provenCall() && r.close != r.dialect.close && strings.ContainsAny(r.close, "|｜")
	if !isSection || strings.TrimSpace(c.Span(sectionWords, 2*longestName)) == "" {
		return false
	}
	return c.Ahead(func() bool { return c.Take(r.dialect.open) && c.SkipSpace() != cursor.EOF && r.tools.skipName(c) })
}

var sectionWords = cursor.LettersAnd("0123456789 .,:;!?'_-()\r\n")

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
		err := try(o, o.dialect.body)
		if !errors.Is(err, errNoMatch) {
			return err
		}
	}
	r.opening = m.openings[0]
	if r.provenCall() && !r.inBody {
		for _, b := range fallbackBodies {
			err := try(r.opening, b)
			if !errors.Is(err, errNoMatch) {
				return err
			}
		}
	}
	return errNoMatch
}

// endCalls deals with the outcome of reading marked calls, and reports whether the text was markup.
func (fs *fieldScanner) endCalls(echoes *echoWatch, err error, bodyStart int) bool {
	c, r := &fs.c, echoes.r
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
		if len(echoes.copies) == 0 {
			fs.dropMarkup()
			fs.discarding = true
		}
		r.skipBroken(!errors.Is(err, errNoMatch))
		fs.discarding = false
	}
	c.ResetLimit(cursor.NoLimit)
	if err == nil && r.codeFollows() {
		r.fail(errNoMatch)
		r.skipBroken(true)
	}
	r.skipTail()
	switch {
	case fs.thinking && hasEcho(r.results, sureEcho):
		fs.quote()
		fs.s.reportEchoes(r.results)
	case !fs.keepEchoes(echoes.copies):
		fs.keepCalls(r)
	}
	return true
}

// keepCalls removes the markup that has been read. In reasoning it waits, with its calls, for what follows.
func (fs *fieldScanner) keepCalls(r *callReader) {
	if !fs.thinking {
		fs.dropMarkup()
	} else {
		fs.hold()
		fs.leadIn = nil
		for _, res := range r.results {
			if res.kind == callResult {
				fs.s.provisional.addDraft(res, fs.field)
			}
		}
	}
	fs.afterCall = true
	if r.count > 0 && r.dialect.resultFollows && fs.c.TakeAfterSpace("[") {
		fs.endWithForeignTurn()
	}
}

// dropArguments drops the arguments of a call whose head is missing: <parameter=location>Oslo</parameter>.
func (fs *fieldScanner) dropArguments(m *marker) bool {
	mentioned := fs.afterWord() || fs.mentions[m.tag]
	if fs.s.options.KeepCallMarkup || fs.thinking || mentioned {
		return false
	}
	r, echoes := fs.newReader()
	r.opening = m.openings[0]
	return fs.endCalls(echoes, errNoMatch, fs.c.Pos())
}

// readOpenerless reads a call that lacks its opener, but has an offered tool's name and then a dialect's own marker:
// get_weather<arg_key>location</arg_key>.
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
		r, echoes := fs.newReader()
		r.opening, r.attempt = opening{dialect: d, close: d.close}, attempt
		err := d.body.read(r)
		if errors.Is(err, errNoMatch) && attempt.Hit() {
			err = literal.ErrOpen
		}
		return !errors.Is(err, errNoMatch) && fs.endCalls(echoes, err, fs.start)
	}
	return false
}

// strayCallMarker removes a closer or an inner marker that belongs to no call.
func (fs *fieldScanner) strayCallMarker(m *marker) bool {
	if fs.s.options.KeepCallMarkup {
		fs.inKeptCall = fs.inKeptCall && m.kind != callCloser
		return false
	}
	if !fs.afterCall && (fs.mentions[m.tag] || fs.thinking || fs.afterWord() && fs.closerIsAWord()) {
		return false
	}
	fs.dropMarker()
	return true
}
