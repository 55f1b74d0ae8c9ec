package parsers

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// mayBeginUnmarked reports whether an unmarked call could begin with the byte b at the cursor, which it may move.
func (fs *fieldScanner) mayBeginUnmarked(b byte) bool {
	c, o := &fs.c, &fs.s.options
	if fs.inCodeOrJSON() || fs.thinking || fs.messages.toUser || !o.allowUnmarked() {
		return false
	}
	beginsLine := fs.lastNonBlank == 0
	switch {
	case beginsLine && fs.answer.begun && fs.indent >= codeIndent:
		return false // an indented block of code
	case b == '`' || b == '~':
		return beginsLine && !fs.answer.begun && c.At(codeFence, "~~~")
	case fs.betweenSentences() && cursor.Letters[b]:
		return o.Tools.skipName(c) && c.At("(")
	case !beginsLine && !isStop(fs.prev):
		// In mid-line, only JSON that a closer follows is a call: Sure {"name": "stop"}</tool_call>.
		return b == '{' && c.At(`{"name"`, `{'name'`, `{"function"`)
	case b == '{' || b == '[':
		return true
	case b == '<':
		return beginsLine && c.Take("<") && o.Tools.skipName(c) && c.At(">", "/>", " ")
	}
	return fs.mayBeginWithName(beginsLine)
}

func (o *Options) allowUnmarked() bool { return !o.NoUnmarked && !o.KeepCallMarkup && !o.Tools.empty() }

// mayBeginWithName reads an offered tool's name, and reports whether a call could go on from it. Directly after a
// sentence, "Okay.stop{}" could, but "Okay.stop()" could not.
func (fs *fieldScanner) mayBeginWithName(beginsLine bool) bool {
	c, tools := &fs.c, fs.s.options.Tools
	switch {
	case beginsLine && c.Take("print("):
		return tools.skipName(c)
	case !tools.skipName(c):
		return false
	case c.At("{", "<", "[") || c.Ahead(func() bool { return bareBraces.skipID(c) }):
		return true
	}
	return beginsLine && (c.At("(", " {", "&", "  ", " \n", "\n", "\r") || c.Peek() == cursor.EOF)
}

// skipID moves past the id between a name and its braces, as in stopa1B2c3D4e{}. One of only small letters is a word.
func (d *dialect) skipID(c *cursor.Cursor) bool {
	onlySmall := true
	for range d.idLength {
		b := c.Next()
		if b >= utf8.RuneSelf || !cursor.Alnums.Has(b) {
			return false
		}
		onlySmall = onlySmall && lowerCase.Has(b)
	}
	return !onlySmall && c.At(`{"`, "{}")
}

// unmarkedCalls is the unmarked calls that stand together on a line.
type unmarkedCalls struct {
	*callReader
	start         int
	closedBy      string // the dialect whose closer follows, so that only the opener is missing
	endsText      bool   // the calls reach the end of the text, so more of their line may have been lost
	proseAdjacent bool   // prose follows a list at once, as where a closer was stripped: [stop()]Done.
}

// readUnmarked reads the calls that may begin at the cursor, and reports whether it has taken them out of the prose.
func (fs *fieldScanner) readUnmarked() bool {
	c := &fs.c
	quoted := fs.start < fs.quotedEnd || fs.inQuotation(nil)
	return !quoted && c.MayRewind() && c.WithLimit(maxCall, func() bool {
		if c.At(codeFence, "~~~") {
			return c.Try(fs.readFence)
		}
		return c.Try(fs.readOpenerless) || c.Try(fs.takeLine)
	})
}

// takeLine reads a line of unmarked calls. Those that open the answer are delivered at once. Others are parked, as
// in "You could write:\nstop()", where only what follows tells a call from an example.
func (fs *fieldScanner) takeLine() bool {
	c := &fs.c
	beginsLine := fs.lastNonBlank == 0
	calls, ok := fs.readLine(!fs.answer.begun, false)
	opensAnswer := beginsLine && !fs.answer.begun && len(fs.parked) == 0
	midSentence := !beginsLine && !isStop(fs.prev)
	switch {
	case !ok, calls.proseAdjacent && !opensAnswer:
		return false
	case midSentence && calls.closedBy == "":
		return fs.parkSpelt(calls)
	case fs.answer.begun && calls.closedBy == "" && slices.ContainsFunc(calls.results, result.mayBeCode):
		return false
	}
	emptyList := calls.results[0].kind == emptyListResult
	closed := calls.closedBy != "" && !emptyList
	if closed {
		fs.markAsClosed(&calls)
	}
	if fs.keepEchoes(calls.results) {
		return true
	}
	// Had the reply gone on, `stop()` might have become `stop() halts the robot`.
	mayHaveGoneOn := !calls.bracketed && calls.endsText && !c.Stopped()
	undecided := calls.nameOnly || emptyList || !opensAnswer || mayHaveGoneOn
	if undecided && !closed || hasEcho(calls.results, earlierEcho) {
		fs.park(calls.results)
		return true
	}
	for _, res := range calls.results {
		fs.deliver(res)
	}
	if c.OverLimit() {
		fs.skipOversized(calls.callReader)
	}
	fs.dropMarkup()
	fs.afterCall = true
	return true
}

// parkSpelt sets aside a call that ends a line of prose: "Of course! stop()". It is no call, but if it ends the answer,
// the receiver is told what it spells, since the backend may have structured the same.
func (fs *fieldScanner) parkSpelt(calls unmarkedCalls) bool {
	if len(calls.results) != 1 || calls.results[0].kind != callResult || calls.dialect != &barePython {
		return false
	}
	endsAnswer := fs.c.Try(func() bool { return fs.c.SkipSpace() == cursor.EOF })
	if endsAnswer {
		fs.park(calls.results)
		fs.parked[len(fs.parked)-1].spelt = true
	}
	return endsAnswer
}

// mayBeCode reports whether an unmarked call has a bare word for an argument, which may be a variable: run_command(cmd).
func (res result) mayBeCode() bool {
	return res.kind == callResult && res.call.Dialect == barePython.name &&
		slices.Contains(res.call.Repairs, literal.BareWords.Names()[0])
}

// skipOversized moves past JSON that is too long to hold.
func (fs *fieldScanner) skipOversized(r *callReader) {
	fs.c.ResetLimit(cursor.NoLimit)
	fs.c.MoveTo(fs.start)
	fs.dropMarkup()
	fs.discarding = true
	r.skipBalanced()
	fs.discarding = false
}

// markAsClosed makes the calls marked ones of the dialect whose closer follows: {"name": "stop"}</tool_call>.
func (fs *fieldScanner) markAsClosed(u *unmarkedCalls) {
	for _, res := range u.results {
		if res.kind == callResult {
			res.call.Origin, res.call.Dialect = Marked, u.closedBy
			res.call.Repairs = append(res.call.Repairs, literal.MissingOpener.Names()...)
		}
	}
	u.skipTail()
	if fs.s.options.History != nil && !fs.c.OverLimit() {
		withCloser := fs.echoOf(result{marked: true}, fs.c.Text(u.start, fs.c.Pos()))
		for i := range u.results {
			u.results[i].echo = max(u.results[i].echo, withCloser)
		}
	}
}

// readLine reads calls up to the end of their line. A name alone and an empty list count only if first is set.
func (fs *fieldScanner) readLine(first, fenced bool) (unmarkedCalls, bool) {
	c := &fs.c
	u := unmarkedCalls{callReader: &callReader{c: c, tools: fs.s.options.Tools, origin: Unmarked, fenced: fenced}}
	u.start, u.trust, u.bracketed = c.Pos(), onlyOffered, c.At("{", "[")
	echoes := fs.watchEchoes(u.callReader, u.start, (*echoWatch).gather)
	for {
		start, list := c.Pos(), c.At("[")
		echoes.from = start
		u.attempt, u.inArguments, u.named = c.WatchEnd(), false, false
		if err := u.statement(first && u.count == 0); err != nil {
			return u, u.dropFailed(err, start)
		}
		fs.quotedEnd = c.Pos() // if this proves to be prose, its strings still hold no markers
		mustStandAlone := u.nameOnly || u.results[0].kind == emptyListResult
		if mustStandAlone && !first {
			return u, false
		}
		listOfCalls := list && !u.nameOnly && u.results[0].kind == callResult
		if listOfCalls && cursor.Letters.Has(c.Peek()) {
			u.proseAdjacent, u.endsText = true, u.attempt.Hit()
			return u, true
		}
		if u.ends() {
			return u, true
		}
		if mustStandAlone {
			return u, false
		}
		c.Skip(cursor.Blanks)
	}
}

func (u *unmarkedCalls) statement(nameAlone bool) error {
	c := u.c
	start, count := c.Pos(), u.count
	for _, d := range []*dialect{&bareJSON, &barePython, &bareElement} {
		u.dialect = d
		err := d.body.read(u.callReader)
		if !errors.Is(err, errNoMatch) || u.count > count || u.inArguments {
			return err
		}
		if u.cutOff() && u.committed(cutInHead) {
			return literal.ErrOpen
		}
		c.MoveTo(start)
	}
	return u.afterName(nameAlone)
}

// afterName reads a name with braces after it, or with nothing.
func (u *unmarkedCalls) afterName(nameAlone bool) error {
	c := u.c
	name, ok := u.name()
	if !ok {
		return errNoMatch
	}
	u.dialect = &bareBraces
	if c.Try(func() bool { return bareBraces.skipID(c) }) || c.At("{", " {") || c.Ahead(u.argumentsBelow) {
		return u.object(rawCall{name: name}, true)
	}
	// A name alone must be exact and whole: "Stop" is an answer, and a "stop" that is cut off might have gone on.
	tool := u.tools.find(name)
	isCall := nameAlone && tool.name == name && !tool.needsArguments()
	if !isCall || c.Peek() == cursor.EOF && !c.Stopped() {
		return errNoMatch
	}
	u.dialect, u.nameOnly = &bareName, true
	u.found(rawCall{name: name})
	return nil
}

// argumentsBelow reports whether the next line is a JSON object that is no call of its own.
func (u *unmarkedCalls) argumentsBelow() bool {
	c := u.c
	return c.TakeAny("\n", "\r\n") != "" && c.Take("{") && c.TakeAfterSpace(`"`, "}") &&
		!c.Ahead(func() bool { return c.TakeAny(`name": "`, `name":"`) != "" && u.tools.skipName(c) })
}

// ends moves past what is surplus after a call, and reports whether the line ends there.
func (u *unmarkedCalls) ends() bool {
	c := u.c
	if !u.nameOnly {
		c.Repeat(func() bool { c.Skip(cursor.Blanks); return peekMarker(c) == nil && u.takeSurplus() })
	}
	if u.dialect == &barePython && c.Try(func() bool { c.Skip(cursor.Blanks); return c.Take("# ") }) {
		c.Until(cursor.Newline)
	}
	defer c.MoveTo(c.Pos())
	c.Skip(cursor.Blanks)
	u.endsText = c.Peek() == cursor.EOF
	lineEnds := u.endsText || c.Peek() == '\n'
	var m *marker
	half := c.WithEscapes(c.SkipSpace() == '&', func() bool {
		return c.HitsEnd(func() { m = peekMarker(c) }) && c.At("<")
	})
	if m.is(callCloser) {
		u.closedBy = m.closes
	}
	markupFollows := half || u.closedBy != "" || m.endsTurn() ||
		m.isAny(callOpener, thinkCloser, stray, answerFrame, messageHeader)
	return lineEnds || markupFollows || u.fenced && c.At(codeFence)
}

// dropFailed decides whether text that failed to be a call is dropped as one, and moves past it if so.
func (u *unmarkedCalls) dropFailed(err error, start int) bool {
	u.endsText = u.attempt.Hit()
	var drop bool
	switch {
	case errors.Is(err, errNoMatch):
	case u.c.OverLimit():
		drop = u.committed(tooLong)
	case errors.Is(err, literal.ErrOpen):
		drop = u.committed(unclosed) && u.skipUnclosed(start)
	default:
		drop = u.restSkipped && u.dialect != &barePython && u.ends() || u.committed(malformed) && u.skipMalformed(start)
	}
	if drop {
		u.fail(err)
	}
	return drop
}

// skipUnclosed moves past a call that never closes, unless it is a bracket in prose: "stop(or not\nas you like."
func (u *unmarkedCalls) skipUnclosed(start int) bool {
	c := u.c
	if !u.bracketed && u.dialect != &bareElement && !u.cutOff() && bytes.ContainsRune(c.Bytes(start, c.Pos()), '\n') {
		return false
	}
	if u.attempt.Hit() && !c.Ahead(func() bool { c.SkipSpace(); return peekMarker(c) != nil }) {
		c.MoveTo(c.Pos() + len(c.Rest()))
	}
	return true
}

// skipMalformed moves past the brackets that open at start, and reports whether their line ends with them.
func (u *unmarkedCalls) skipMalformed(start int) bool {
	u.c.MoveTo(start)
	u.skipBalanced()
	return u.ends()
}
