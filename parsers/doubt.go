package parsers

import (
	"errors"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
	"github.com/toolhoist/toolhoist/parsers/internal/prose"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// A marked call that stands as an example would is in doubt. The text before it says which text after it would show that
// it is one, and the call is parked until that has come.

// raiseDoubt notes the doubt on the calls that end at this closer. Calls that follow one another share that of the first.
func (s markedCalls) raiseDoubt(closer string) {
	switch {
	case s.doubt != 0 && s.out.Parked() > mostInDoubt:
		s.out.Settle(false)
		s.doubt = 0
	case s.doubt != 0:
		s.out.Expedite(calls(s).isSafe)
	case s.thinking(), closer == body.CodeFence, s.out.Start() < s.section.meantTo:
	default:
		s.doubt = doubtAt(&s.at)
	}
}

// doubtAt returns the doubt on a marked call by the text before it. There is none at the start of the answer, on the line
// under a finished sentence, or directly behind one, which is where models put the calls that they mean.
func doubtAt(at *prose.Position) output.Doubt {
	const unfinished = output.RestOnNextLine | output.NextParagraph
	if at.BeginsLine() && !at.BelowText() {
		return 0
	}
	leadIn := at.LeadIn()
	switch {
	case at.WithinSentence() && at.BelowText():
		return output.RestOfSentence | output.MoreProse
	case at.WithinSentence():
		return output.RestOfSentence | unfinished
	case at.UnderHeading(), at.InIntroducedParagraph(), at.BeginsLine() && leadIn == prose.Question:
		return output.MoreProse
	case at.BeginsLine() && leadIn == prose.Colon:
		return unfinished
	case at.BeginsLine() && leadIn == prose.Open:
		return output.RestOnNextLine
	case at.AfterWord():
		return output.Predicate
	}
	return 0
}

// inMidSentence reports whether the calls stand within a sentence, which quotes a safe call like any other.
func (a *attempt) inMidSentence() bool { return a.doubt&output.RestOfSentence != 0 }

// isInDoubt reports whether a result has to wait for the text after it.
func (a *attempt) isInDoubt(res echo.Result) bool {
	if a.doubt == 0 || a.count > mostInDoubt || errors.Is(res.Err, body.ErrTooLong) {
		return false
	}
	// Small models recite their prompt, where the declarations stand under a colon just as an example would.
	return a.inMidSentence() || !a.isSafe(res) && !errors.Is(res.Err, toolset.ErrDeclaration)
}

// isBrokenExample reports whether a call in doubt that could not be read is prose. It is if it has a placeholder and names
// no tool, or if the search for its end has found none, and run on to that of a sentence. A string that was left open in a
// call of an offered tool may end so too, and is no prose.
func (a *attempt) isBrokenExample(err error) bool {
	c := &a.c
	someDelivered, leftOpen := a.count > len(a.waiting), a.last.Offered && errors.Is(err, literal.ErrOpen)
	if someDelivered || leftOpen || !c.MayRewind() {
		return false
	}
	ranToEnd := c.Peek() == cursor.EOF && c.Stopped() || dialect.Markers.Peek(c).SurelyEndsTurn()
	text := c.Bytes(a.out.Start(), c.Pos())
	return ranToEnd && prose.EndingOf(text) == prose.Stop || !a.last.Offered && body.Placeholder.Match(text)
}

// parkInDoubt sets the calls aside until the text after them shows whether they are an example.
func (a *attempt) parkInDoubt() {
	switch {
	case echo.Any(a.waiting, echo.MaybeCopy):
		a.park(output.AnyProse, a.waiting)
	case a.mayBeFirstStep() && a.c.WithLimit(body.MaxCall, a.stepsFollow):
		a.out.Settle(false)
		for _, res := range a.waiting {
			a.deliver(res)
		}
		a.dropMarkup()
		a.doubt = 0
	default:
		a.park(a.doubt, a.waiting)
	}
	a.endCalls()
}

// mayBeFirstStep reports whether the calls have lines of their own, and the text after them would make them the answer's
// first example.
func (a *attempt) mayBeFirstStep() bool {
	c, end := &a.c, a.c.Pos()
	if a.inMidSentence() || a.last.Kind != body.Whole || a.out.HasShownCalls() {
		return false
	}
	return c.MayRewind() && c.Ahead(func() bool {
		return c.SkipSpace() != cursor.EOF && a.doubt.RaisedBy(c.Bytes(end, c.Pos()+1))
	})
}

// stepsFollow reports whether the rest of the reply is calls of other tools in the same dialect, each announced by a short
// line. The last of those counts, and so they all do:
//
//	First the weather:
//	<tool_call>…</tool_call>
//
//	Then the timer:
//	<tool_call>…</tool_call>
func (a *attempt) stepsFollow() bool {
	c, spot := &a.c, a.spot()
	defer c.MoveTo(c.Pos())
	for step := range mostInDoubt {
		if spot.OnlyEndFollows() {
			if step == 0 || !c.Stopped() {
				return false
			}
			a.section.meantTo = c.Pos()
			return true
		}
		if announced := spot.SkipAnnouncement(); !announced && step == 0 {
			return false
		}
		next := a.source().ReadMarked()
		if next == nil || !a.mayBeNextStep(next[0]) {
			return false
		}
	}
	return false
}

// mayBeNextStep tells a further step from another example, which shows the same tool again or another dialect.
func (a *attempt) mayBeNextStep(res body.Result) bool {
	return res.Kind == body.Whole && res.Dialect == a.last.Dialect && res.Name != a.last.Name
}
