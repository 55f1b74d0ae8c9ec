package parsers

import (
	"bytes"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// unmarkedCalls reads the calls that no marker announces: JSON, name(args), an element or a name alone. They count only
// for offered tools, on lines of their own, where they open or end the answer.
type unmarkedCalls struct{ *field }

// mayBegin reports whether an unmarked call could begin with the byte b at the cursor, which it may move.
func (s unmarkedCalls) mayBegin(b byte) bool {
	c, at, tools := &s.c, &s.at, s.reply.tools
	if !s.allowed() || at.InCodeOrJSON() {
		return false
	}
	beginsLine := at.BeginsLine()
	switch {
	case at.Indented() && s.out.AnswerBegun():
		return false
	case b == '`' || b == '~':
		return beginsLine && !s.out.AnswerBegun() && atFence(c)
	case at.BetweenSentences() && cursor.Letters[b]:
		return tools.SkipName(c) && c.At("(")
	case !beginsLine && !marker.IsStop(at.Prev()):
		// In mid-line, only JSON that a closer follows is a call: Sure {"name": "stop"}</tool_call>.
		return b == '{' && c.At(`{"name"`, `{'name'`, `{"function"`)
	case b == '{' || b == '[':
		return true
	case b == '<':
		return beginsLine && s.mayBeginElement()
	}
	return s.mayBeginWithName(beginsLine)
}

func (s unmarkedCalls) allowed() bool {
	o := &s.reply.options
	wanted := !o.NoUnmarked && !o.KeepCallMarkup && !s.reply.tools.Empty()
	return wanted && !s.thinking() && !s.section.toUser
}

func atFence(c *cursor.Cursor) bool { return c.At(body.CodeFence, "~~~") }

func (s unmarkedCalls) mayBeginElement() bool {
	return s.c.Take("<") && s.reply.tools.SkipName(&s.c) && s.c.At(">", "/>", " ")
}

// mayBeginWithName reads an offered tool's name, and reports whether a call could go on from it. Directly after a
// sentence, "Okay.stop{}" could, but "Okay.stop()" could not.
func (s unmarkedCalls) mayBeginWithName(beginsLine bool) bool {
	c, tools := &s.c, s.reply.tools
	switch {
	case beginsLine && c.Take("print("):
		return tools.SkipName(c)
	case !tools.SkipName(c):
		return false
	case c.At("{", "<", "[") || c.Ahead(func() bool { return dialect.Unmarked.Braces.SkipID(c) }):
		return true
	}
	return beginsLine && (c.At("(", " {", "&", "  ", " \n", "\n", "\r") || c.Peek() == cursor.EOF)
}

// read reads the calls that may begin at the cursor, and reports whether it has taken them out of the prose.
func (s unmarkedCalls) read() bool {
	c := &s.c
	return !s.spot().CallIsQuoted() && c.MayRewind() && c.WithLimit(body.MaxCall, func() bool {
		if atFence(c) {
			return c.Try(s.takeFence)
		}
		return c.Try(markedCalls(s).readOpenerless) || c.Try(s.takeLine)
	})
}

// readLine reads a line of calls and judges them. Those that a closer follows become marked calls of its dialect:
// {"name": "stop"}</tool_call>.
func (s unmarkedCalls) readLine(at body.LinePlace) (body.Line, []echo.Result) {
	start, judge := s.c.Pos(), calls(s).judge()
	line := calls(s).source().ReadLine(dialect.Unmarked, at)
	s.at.QuoteTo(line.ReadTo)
	results := judge.All(&s.c, line.Results)
	if line.ClosedBy == "" {
		return line, results
	}
	withCloser := judge.Markup(&s.c, start, s.c.Pos())
	for i := range results {
		res := &results[i]
		res.Verdict = max(res.Verdict, withCloser)
		if res.Kind == body.Whole {
			res.Unmarked, res.Dialect, res.Repairs = false, line.ClosedBy, res.Repairs|literal.MissingOpener
		}
	}
	return line, results
}

// takeLine reads a line of calls. Those that open the answer are delivered at once. Others are parked, as in
// "Sure.\nstop()", where only what follows tells a call from an example.
func (s unmarkedCalls) takeLine() bool {
	afterProse := s.out.AnswerBegun()
	line, results := s.readLine(body.LinePlace{First: !afterProse})
	closed := line.ClosedBy != ""
	opensAnswer := s.at.BeginsLine() && !afterProse && !s.out.HasParked()
	midSentence := !s.at.BeginsLine() && !marker.IsStop(s.at.Prev())
	switch {
	case len(results) == 0, line.ProseAdjacent && !opensAnswer:
		return false
	case midSentence && !closed:
		return s.takeTrailing(results)
	case afterProse && !closed && slices.ContainsFunc(results, mayBeCode):
		return false
	case calls(s).keepCopies(results):
		return true
	}
	mustStandAlone := line.NameOnly || results[0].Kind == body.EmptyList
	undecided := mustStandAlone || !opensAnswer || line.MayGoOn
	if undecided && !closed || echo.Any(results, echo.EarlierCopy) {
		s.park(results)
	} else {
		s.deliverLine(results)
	}
	return true
}

func (s unmarkedCalls) deliverLine(results []echo.Result) {
	c := &s.c
	for _, res := range results {
		calls(s).deliver(res)
	}
	if c.OverLimit() { // JSON that is too long to hold
		c.ResetLimit(cursor.NoLimit)
		c.MoveTo(s.out.Start())
		s.dropMarkup()
		s.out.Discard(func() { body.SkipBalanced(c) })
	}
	s.dropMarkup()
	s.previous = someCall
}

// takeTrailing sets aside a call that ends a line of prose: "Of course! stop()". It is no call, but if it ends the answer,
// the receiver is told what it reads as, since the backend may have structured the same.
func (s unmarkedCalls) takeTrailing(results []echo.Result) bool {
	if len(results) != 1 || !isPythonCall(results[0]) || s.c.SkipSpace() != cursor.EOF {
		return false
	}
	s.hold()
	s.out.ParkProse(results[0])
	return true
}

func isPythonCall(res echo.Result) bool {
	return res.Kind == body.Whole && res.Dialect == dialect.Unmarked.Python.Name
}

// mayBeCode reports whether an unmarked call has a bare word for an argument, which may be a variable: run_command(cmd).
func mayBeCode(res echo.Result) bool { return isPythonCall(res) && res.Repairs&literal.BareWords != 0 }

// takeFence reads a code fence that opens the answer, and parks it if it holds nothing but calls.
func (s unmarkedCalls) takeFence() bool {
	c := &s.c
	sign := cursor.NewSet(c.Text(c.Pos(), c.Pos()+1))
	fence := c.Span(sign, toolset.LongestName)
	c.Try(func() bool {
		c.Skip(cursor.Blanks)
		return c.Skip(toolset.NameBytes) && c.At("\n", "\r", " ", "[", `{"`)
	})
	var results []echo.Result
	for c.SkipSpace() != cursor.EOF && !c.Take(fence) && !dialect.Markers.Peek(c).EndsTurn() {
		if c.Try(func() bool { return c.Skip(sign) && c.Peek() == cursor.EOF }) {
			break
		}
		start := c.Pos()
		more := s.readInFence()
		if len(more) == 0 || c.OverLimit() {
			return false
		}
		if more[len(more)-1].Kind == body.Broken && bytes.Contains(c.Bytes(start, c.Pos()), []byte("\n"+fence+"\n")) {
			return false // an unfinished example has run on into the prose
		}
		results = append(results, more...)
	}
	if len(results) == 0 {
		return false
	}
	if !calls(s).keepCopies(results) {
		s.park(results)
	}
	return true
}

// readInFence reads marked or unmarked calls, if there are any.
func (s unmarkedCalls) readInFence() []echo.Result {
	c := &s.c
	if namesTool := c.Ahead(func() bool { return s.reply.tools.SkipName(c) }); !namesTool {
		if marked := calls(s).source().ReadMarkedInFence(); marked != nil {
			return calls(s).judge().All(c, marked)
		}
	}
	line, results := s.readLine(body.LinePlace{First: true, Fenced: true})
	if line.ProseAdjacent {
		return nil
	}
	return results
}
