package parsers

import (
	"errors"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/prose"
)

// markedCalls reads the calls that a dialect's markers announce.
type markedCalls struct{ *field }

// attempt is one reading of marked calls. In the answer it delivers each of the model's own at once. Copies wait, as markup
// that holds nothing else is prose. So does all that stands in reasoning, or where it may be an example.
type attempt struct {
	calls
	*body.Reader
	waiting []echo.Result
	last    echo.Result
	count   int
	hasOwn  bool // a result was no copy
}

// begin returns an attempt at the markup that is being read. inSentence says that its opener is set off like a word.
func (s markedCalls) begin(inSentence bool) *attempt {
	a := &attempt{calls: calls(s)}
	a.Reader = a.source().NewReader(s.out.Start(), inSentence, a.receive)
	return a
}

// open reads what follows an opener.
func (s markedCalls) open(m *marker.Marker) bool {
	c, spot := &s.c, s.spot()
	sure := m.OpensCall()
	inBrokenDraft := s.thinking() && spot.Start < s.section.brokenDraftEnd
	mayProveText := s.thinking() || !sure
	switch {
	case s.reply.options.KeepCallMarkup:
		if sure && !s.thinking() && !spot.InSentence() {
			s.region = inKeptCall
		}
		return false
	case inBrokenDraft, mayProveText && !c.MayRewind():
		return false
	case spot.AfterCall && !sure && messages(s).takeResultHeader():
		return turns(s).endWithForeign()
	}
	around := spot.AroundOpener()
	if spot.AfterWord() && spot.IsEmptyPair(m) {
		return false
	}
	s.raiseDoubt(m.Openings[0].Close)
	a := s.begin(around.LikeAWord())
	err := a.ReadAfter(m)
	switch {
	case a.IsOrdinaryXML(err), err != nil && around.MidSentence && a.OnlyWordsFollow():
		return false
	case errors.Is(err, body.ErrNoMatch):
		return a.endUnmatched(around)
	}
	return a.end(err)
}

// dropArguments drops the arguments of a call whose head is missing: <parameter=location>Oslo</parameter>.
func (s markedCalls) dropArguments(m *marker.Marker) bool {
	mentioned := s.at.AfterWord() || s.at.WasMentioned(m)
	if s.reply.options.KeepCallMarkup || s.thinking() || mentioned {
		return false
	}
	a := s.begin(false)
	return a.end(a.ReadHeadless(m))
}

// readOpenerless reads a call that lacks its opener, but has an offered tool's name and then a dialect's own marker:
// get_weather<arg_key>location</arg_key>.
func (s markedCalls) readOpenerless() bool {
	watch := s.c.WatchEnd()
	format := s.formatAfterName()
	if format == nil {
		return false
	}
	a := s.begin(false)
	err := a.ReadOpenerless(format, watch)
	return !errors.Is(err, body.ErrNoMatch) && a.end(err)
}

// formatAfterName returns the format whose marker follows the tool's name at the cursor, or nil.
func (s markedCalls) formatAfterName() *body.Format {
	c := &s.c
	defer c.MoveTo(c.Pos())
	if s.reply.tools.SkipName(c) && (c.SkipSpace() == '<' || c.Peek() == '[') {
		return dialect.AfterName(c)
	}
	return nil
}

// dropStray removes a closer or an inner marker that belongs to no call.
func (s markedCalls) dropStray(m *marker.Marker) bool {
	if s.reply.options.KeepCallMarkup {
		if s.region == inKeptCall && m.Is(marker.CallCloser) {
			s.region = inAnswer
		}
		return false
	}
	spot := s.spot()
	isAWord := func() bool { return spot.WasMentioned(m) || spot.AfterWord() && spot.CloserIsAWord() }
	if !spot.AfterCall && (s.thinking() || isAWord()) {
		return false
	}
	s.dropMarker()
	return true
}

func (a *attempt) receive(res body.Result) {
	var previous *echo.Result
	if a.count > 0 {
		previous = &a.last
	}
	a.last = a.judge().Next(&a.c, previous, res)
	a.count++
	a.hasOwn = a.hasOwn || a.last.Verdict == echo.Own
	if a.thinking() || !a.hasOwn || a.isInDoubt(a.last) {
		a.waiting = append(a.waiting, a.last)
		return
	}
	if overtakes := a.doubt != 0 && a.isSafe(a.last) && a.count <= mostInDoubt; !overtakes {
		for _, res := range a.waiting {
			a.pass(res)
		}
		a.waiting = nil
	}
	a.pass(a.last)
}

// pass passes on one result of markup that holds a call of the model's own.
func (a *attempt) pass(res echo.Result) {
	switch res.Verdict {
	case echo.Own:
		a.deliver(res)
	case echo.MaybeCopy:
		a.out.ParkResult(res)
	case echo.Copy:
		a.deliver(res.Refused())
	}
}

// endUnmatched deals with an opener after which no body begins, and reports whether it is markup all the same.
func (a *attempt) endUnmatched(around prose.Surroundings) bool {
	cutOff, provesMarkup := a.CutOff(), a.ProvesMarkup()
	switch {
	case !a.thinking() && a.c.Try(a.SkipWordsInSection):
	case a.inMidSentence() && !cutOff && a.spot().EndsItem(a.Closer()):
		return false
	case !provesMarkup, around.OnlyMention(cutOff), a.spot().IsTalkedAbout(a.Closer(), around):
		return false
	case a.OpensSection():
	case cutOff:
		return a.end(literal.ErrOpen)
	default:
		return a.end(body.ErrNoMatch)
	}
	a.keepLeadIn()
	a.removeMarkup()
	return true
}

// end deals with the outcome of the reading, and reports whether the text was markup.
func (a *attempt) end(err error) bool {
	if err != nil && a.thinking() {
		// A half-drafted call must not swallow the answer, so it is read again as thought.
		if !errors.Is(err, body.ErrNoMatch) {
			a.section.brokenDraftEnd = a.c.Pos()
		}
		return false
	}
	if err != nil {
		a.Fail(err)
		if len(a.waiting) > 0 {
			a.SkipBroken(err)
			if a.doubt.Serious() && a.isBrokenExample(err) {
				return false
			}
		} else {
			a.dropMarkup()
			a.out.Discard(func() { a.SkipBroken(err) })
		}
	}
	a.Finish(err)
	switch {
	case a.thinking() && echo.Any(a.waiting, echo.Copy):
		a.quoteCopies(a.waiting)
	case a.thinking(), len(a.waiting) == 0:
		a.removeMarkup()
	case !a.keepCopies(a.waiting):
		a.parkInDoubt()
	}
	return true
}

// removeMarkup removes what has been read. In reasoning it waits, with its calls, for what follows.
func (a *attempt) removeMarkup() {
	if a.thinking() {
		a.hold()
		a.out.DropLeadIn()
		for _, res := range a.waiting {
			if res.Kind == body.Whole {
				a.reply.drafts.add(res, a.id)
			}
		}
	} else {
		a.dropMarkup()
	}
	a.endCalls()
}

// endCalls notes that calls have ended at the cursor, and ends the reply if an invented result follows.
func (a *attempt) endCalls() {
	a.previous = someCall
	a.out.Advance()
	if a.TakeResultOpener() {
		turns(a.calls).endWithForeign()
	}
}
