package output

import (
	"bytes"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// parked is a piece of the answer that what follows will decide: either its results count, or its text is prose.
// "Sure.\nstop()" is a call, and "Sure.\nstop()\nhalts it." is not.
type parked struct {
	doubt       Doubt
	results     []echo.Result
	text        []byte
	at          int // where the text begins
	afterMarkup bool
}

// Doubt says what would show parked calls to be prose. It is a set, and without any the calls only wait their turn.
type Doubt uint8

// The doubts.
const (
	// AnyProse is that of calls which count only if they end the answer. If it is cut off, nobody knows that they do.
	AnyProse Doubt = 1 << iota
	// RestOfSentence is that of calls in mid-sentence: You would write <tool_call>…</tool_call> to halt.
	RestOfSentence
	// Predicate is that of calls which may begin a sentence: No. <tool_call>…</tool_call> deletes it.
	Predicate
	// RestOnNextLine is that of calls under an unfinished line: text that begins as no sentence does.
	RestOnNextLine
	// MoreProse is that of calls in an introduced paragraph. It is AnyProse, except that a cut leaves them calls.
	MoreProse
	// NextParagraph is that of other calls after a colon or in mid-sentence: prose that comes after a blank line.
	NextParagraph

	noCall // the text ends a line of prose, and is prose whatever follows
)

var (
	goesOnSentence = cursor.LettersAnd(".,;:!?)*(-]<")
	beginsNoWord   = cursor.NewSet(`.,;)]}"'<[{`)
	beginsItem     = cursor.NewSet("-*+0123456789")
)

// Serious reports whether the calls stand as an example would, and not just where a sentence could go on after them.
func (d Doubt) Serious() bool { return d&^(Predicate|RestOnNextLine) != 0 }

// RaisedBy reports whether the doubt holds, given the white space after the calls and the first byte of text. Without
// those, any doubt does.
func (d Doubt) RaisedBy(next []byte) bool {
	if d&(AnyProse|MoreProse|noCall) != 0 || next == nil {
		return d != 0
	}
	newlines, b := bytes.Count(next, []byte("\n")), next[len(next)-1]
	runsOn := newlines == 0 && goesOnSentence[b] && !cursor.Upper[b]
	listGoesOn := newlines == 1 && beginsItem[b]
	switch {
	case d&RestOfSentence != 0 && (runsOn || listGoesOn):
		return true
	case d&RestOnNextLine != 0 && (cursor.Lower[b] || beginsNoWord[b]):
		return true
	case d&Predicate != 0 && newlines == 0 && cursor.Lower[b]:
		return true
	}
	return d&NextParagraph != 0 && newlines > 1
}

// Park sets what has been read aside, with the results that it gives unless the doubt holds.
func (q *Queue) Park(doubt Doubt, results []echo.Result) {
	q.Hold()
	text := slices.Concat(q.leadIn, q.c.Bytes(q.pending, q.c.Pos()))
	q.parked = append(q.parked, parked{
		doubt: doubt, results: results, text: text, at: q.c.Pos() - len(text),
		afterMarkup: q.flow == heldAfterMarkup && q.leadIn == nil,
	})
	q.pending, q.flow, q.leadIn = q.c.Pos(), held, nil
}

// ParkProse sets what has been read aside as prose. If it ends the answer, the sink is told which call it reads as.
func (q *Queue) ParkProse(call echo.Result) { q.Park(noCall, []echo.Result{call}) }

// ParkResult sets aside a result that counts if no prose follows, and whose markup is dropped in any case.
func (q *Queue) ParkResult(res echo.Result) {
	q.parked = append(q.parked, parked{doubt: AnyProse, results: []echo.Result{res}})
}

// Parked returns how many pieces are parked.
func (q *Queue) Parked() int { return len(q.parked) }

// Deliver passes on a result that is certain, after any that are parked unless it is urgent.
func (q *Queue) Deliver(res echo.Result, urgent bool) {
	q.flush()
	q.leadIn = nil
	if len(q.parked) == 1 && q.parked[0].announces(res) {
		q.parked, q.flow = nil, heldAfterMarkup
	}
	if len(q.parked) > 0 && !urgent {
		q.parked = append(q.parked, parked{results: []echo.Result{res}})
	} else {
		q.sink.Result(res)
	}
}

// announces reports whether p is just the call that now comes marked, as in "stop()\n<tool_call>stop()</tool_call>".
func (p parked) announces(res echo.Result) bool {
	marked := res.Kind == body.Whole && !res.Unmarked
	mustEndAnswer := p.doubt&(AnyProse|noCall) != 0
	if !marked || !mustEndAnswer || len(p.results) != 1 {
		return false
	}
	first := p.results[0]
	return first.Kind == body.Whole && first.Name == res.Name && first.Key() == res.Key()
}

// release decides what is parked, now that text follows. next is as for [Doubt.RaisedBy].
func (q *Queue) release(next []byte) {
	afterCalls := false
	for _, p := range q.takeParked() {
		if p.doubt.RaisedBy(next) || q.followsExample(p) {
			p.afterMarkup = p.afterMarkup || afterCalls
			q.speak(p)
			afterCalls = afterCalls && len(p.text) == 0
		} else {
			q.pass(p.results)
			afterCalls = true
		}
	}
	if afterCalls {
		q.flow = heldAfterMarkup
	}
}

// examples is the most that the answer has shown of calls. After one example, a like call that is in doubt is another.
type examples uint8

const (
	noExamples examples = iota
	unmarkedExamples
	markedExamples
)

func (p parked) asExample() examples {
	if p.results[0].Unmarked {
		return unmarkedExamples
	}
	return markedExamples
}

// NoteExample notes that the answer has shown an unmarked call, which was never parked.
func (q *Queue) NoteExample() { q.examples = max(q.examples, unmarkedExamples) }

// HasShownCalls reports whether the answer has shown a marked call as an example.
func (q *Queue) HasShownCalls() bool { return q.examples == markedExamples }

func (q *Queue) followsExample(p parked) bool {
	return p.doubt&^Predicate != 0 && q.examples >= p.asExample()
}

func (q *Queue) pass(results []echo.Result) {
	for _, res := range results {
		q.sink.Result(res)
	}
}

// Expedite passes on the last piece that was parked, if all its results are urgent.
func (q *Queue) Expedite(urgent func(echo.Result) bool) {
	n := len(q.parked) - 1
	if n < 0 || q.parked[n].doubt&(AnyProse|noCall) != 0 {
		return
	}
	if results := q.parked[n].results; !slices.ContainsFunc(results, func(res echo.Result) bool { return !urgent(res) }) {
		q.parked, q.flow = q.parked[:n], heldAfterMarkup
		q.pass(results)
	}
}

func (q *Queue) speak(p parked) {
	if len(p.text) > 0 {
		skipped := 0
		if p.afterMarkup {
			skipped = q.join(p.text, p.at)
		}
		q.send(p.text[skipped:], p.at+skipped)
	}
	if p.doubt != noCall && echo.Any(p.results, echo.Own) {
		q.examples = max(q.examples, p.asExample())
	}
	q.ReportCopies(p.results)
}

// ReportCopies reports the copies among results whose text stays in the reply.
func (q *Queue) ReportCopies(results []echo.Result) {
	for _, res := range results {
		if res.Verdict != echo.Own {
			q.sink.Quoted(res)
		}
	}
}

// Settle passes on what is parked, as no prose follows it.
func (q *Queue) Settle(cutOff bool) {
	all := q.takeParked()
	for i, p := range all {
		isLast := i == len(all)-1
		proseMightHaveCome := cutOff && (p.doubt&AnyProse != 0 || p.doubt&RestOfSentence != 0 && isLast)
		switch {
		case p.doubt == noCall:
			q.sink.CallAsText(p.text, p.at, p.results[0])
		case q.followsExample(p), q.sink.Overruled(p.results):
			q.speak(p)
			if isLast {
				q.FlushTo(q.start)
			}
		case proseMightHaveCome:
			for _, res := range p.results {
				if res.Kind == body.Whole {
					res.Result = res.Break(literal.ErrOpen)
				}
				q.sink.Result(res)
			}
		default:
			q.pass(p.results)
		}
	}
}

// RestartAnswer acts on the news that the text so far was reasoning. What has been sent cannot be taken back, but a call
// that was still in serious doubt was a thought.
func (q *Queue) RestartAnswer() {
	for _, p := range q.takeParked() {
		if !p.doubt.Serious() {
			q.pass(p.results)
		}
	}
	q.answer.begun, q.examples = false, noExamples
}

func (q *Queue) takeParked() []parked {
	all := q.parked
	q.parked = nil
	return all
}
