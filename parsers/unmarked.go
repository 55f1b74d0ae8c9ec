package parsers

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
	"github.com/toolhoist/toolhoist/parsers/internal/prose"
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

// isPlainWord reports whether a result is a name alone that may as well be an answer, as "stop" is.
func (s unmarkedCalls) isPlainWord(res echo.Result) bool {
	return res.Dialect == dialect.Unmarked.Name.Name && toolset.IsPlainWord(res.Name) && !s.reply.options.isSafe(res)
}

// takeLine reads a line of calls, and reports whether it has dealt with it.
func (s unmarkedCalls) takeLine() bool {
	afterProse := s.out.AnswerBegun()
	line, results := s.readLine(body.LinePlace{First: !afterProse})
	closed := line.ClosedBy != ""
	midSentence := !s.at.BeginsLine() && !marker.IsStop(s.at.Prev())
	switch {
	case len(results) == 0, line.ProseAdjacent && !s.opensAnswer():
		return false
	case s.isPlainWord(results[0]):
		return s.takeAnnouncement(results[0])
	case midSentence && !closed:
		return s.takeTrailing(results)
	case !closed && slices.ContainsFunc(results, func(res echo.Result) bool { return isPattern(res, afterProse) }):
		s.out.NoteExample()
		return false
	case calls(s).keepCopies(results):
		return true
	}
	mustStandAlone := line.NameOnly || results[0].Kind == body.EmptyList
	switch {
	case mustStandAlone && !closed, echo.Any(results, echo.MaybeCopy):
		s.park(output.AnyProse, results)
	case closed:
		s.deliverLine(results)
	default:
		s.weigh(line, results)
	}
	return true
}

func (s unmarkedCalls) opensAnswer() bool {
	return s.at.BeginsLine() && !s.out.AnswerBegun() && s.out.Parked() == 0
}

// weigh tells calls from an example by the prose beside them. Those that open the answer are judged by the line after them,
// and others by the line before, and are then parked, as they count only if they end the answer. Safe ones always count.
func (s unmarkedCalls) weigh(line body.Line, results []echo.Result) {
	for len(results) > 0 && calls(s).isSafe(results[0]) {
		calls(s).deliver(results[0])
		results = results[1:]
	}
	opensAnswer := s.opensAnswer()
	switch {
	case len(results) == 0:
		s.deliverLine(nil)
	case opensAnswer && s.provesExample(line, results), !opensAnswer && s.isIntroduced():
		s.out.NoteExample()
		calls(s).deliverSafe(results)
		s.quote()
	case opensAnswer && !line.MayGoOn:
		s.deliverLine(results)
	default:
		s.park(output.AnyProse, calls(s).deliverSafe(results))
	}
}

// isIntroduced reports whether the text before a line of calls shows it to be an example: "I will not run this:".
func (s unmarkedCalls) isIntroduced() bool {
	at := &s.at
	return at.LeadIn().Introduces() || at.UnderHeading() || at.UnderCode() || at.UnderRecord()
}

// provesExample reports whether what follows the calls that open the answer shows them to be an example.
func (s unmarkedCalls) provesExample(line body.Line, results []echo.Result) bool {
	c := &s.c
	mustDecide := line.ProseAdjacent || c.OverLimit()
	if !mustDecide && c.Pos() > s.section.meantTo && c.WithLimit(body.MaxCall, s.commentFollows) {
		return true
	}
	return (*events)(s.field).Overruled(results)
}

// commentFollows looks past any more lines of calls, and reports whether the first line of prose comments on them.
func (s unmarkedCalls) commentFollows() bool {
	c := &s.c
	defer c.MoveTo(c.Pos())
	for range mostInDoubt {
		s.section.meantTo = c.Pos()
		indented := c.At("\n  ", "\r\n  ", "\n\t", "\r\n\t")
		if c.SkipSpace() == cursor.EOF || s.markupFollows() {
			return false
		}
		start := c.Pos()
		line := calls(s).source().ReadLine(dialect.Unmarked, body.LinePlace{First: true})
		if len(line.Results) == 0 {
			c.MoveTo(start)
			return indented || s.takeComment()
		}
		if line.ProseAdjacent {
			break
		}
	}
	s.section.meantTo = c.Pos()
	return false
}

func (s unmarkedCalls) markupFollows() bool {
	c := &s.c
	return c.Ahead(func() bool {
		m := s.reply.markers.Take(c, marker.OwnLine|marker.AfterCall)
		return m != nil && !m.IsAny(marker.PlainTag, marker.QuoteMark, marker.QuotingTag)
	})
}

var lineOrTag = cursor.NewSet("\n<")

// takeComment reads a line of prose, up to any token that ends the turn, and reports whether it comments on a call.
func (s unmarkedCalls) takeComment() bool {
	c, start := &s.c, s.c.Pos()
	for c.Until(lineOrTag) == '<' && !dialect.Markers.Peek(c).EndsTurn() {
		c.Next()
	}
	return prose.CommentsOnCall(c.Bytes(start, c.Pos()))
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

// takeAnnouncement sets aside a plain word that a marked call follows, so that it is not spoken if that is the same call.
func (s unmarkedCalls) takeAnnouncement(word echo.Result) bool {
	c := &s.c
	if !c.Ahead(func() bool { c.SkipSpace(); return dialect.Markers.Peek(c).OpensCall() }) {
		return false
	}
	s.hold()
	s.out.ParkProse(word)
	return true
}

func isPythonCall(res echo.Result) bool {
	return res.Kind == body.Whole && res.Dialect == dialect.Unmarked.Python.Name
}

// isPattern reports whether a result shows by its own text that it only stands for a call. It has an ellipsis for a value
// or, after prose, is a tool's declaration or has a bare word that may be a variable: run_command(cmd).
func isPattern(res echo.Result, afterProse bool) bool {
	hasEllipsis := strings.Contains(res.Arguments, `:"..."`) || strings.Contains(res.Arguments, `:"…"`)
	mayBeCode := isPythonCall(res) && res.Repairs&literal.BareWords != 0
	return hasEllipsis || afterProse && (mayBeCode || errors.Is(res.Err, toolset.ErrDeclaration))
}

// takeFence reads a code fence that opens the answer, and parks it if it holds nothing but calls.
func (s unmarkedCalls) takeFence() bool {
	c := &s.c
	sign := cursor.NewSet(c.Text(c.Pos(), c.Pos()+1))
	fence := c.Span(sign, toolset.LongestName)
	if !callLanguages.MatchString(s.takeLanguage()) {
		return false
	}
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
		s.park(output.AnyProse, results)
	}
	return true
}

var languageBytes = cursor.LettersAnd("0123456789_-./+#")

// takeLanguage reads the language that a fence names, if it names one.
func (s unmarkedCalls) takeLanguage() (language string) {
	c := &s.c
	named := c.Try(func() bool {
		c.Skip(cursor.Blanks)
		language = c.Span(languageBytes, toolset.LongestName)
		return language != "" && c.At("\n", "\r", " ", "[", `{"`)
	})
	if !named {
		return ""
	}
	return strings.ToLower(language)
}

// callLanguages matches what a fence around calls may name: nothing, JSON, Python, XML, or that it holds calls.
var callLanguages = regexp.MustCompile(`^(json[l5c]?|py(thon3?)?|xml|)$|tool|function|call`)

// readInFence reads marked or unmarked calls, if there are any.
func (s unmarkedCalls) readInFence() []echo.Result {
	c := &s.c
	if namesTool := c.Ahead(func() bool { return s.reply.tools.SkipName(c) }); !namesTool {
		if marked := calls(s).source().ReadMarked(); marked != nil {
			return calls(s).judge().All(c, marked)
		}
	}
	line, results := s.readLine(body.LinePlace{First: true, Fenced: true})
	if line.ProseAdjacent || slices.ContainsFunc(results, s.isPlainWord) {
		return nil
	}
	return results
}
