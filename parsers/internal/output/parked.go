package output

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// parked is a piece of the answer that what follows will decide: its results count if no prose comes, and otherwise
// its text is prose. "Sure.\nstop()" is a call, and "Sure.\nstop()\nhalts it." is not.
type parked struct {
	fate        fate
	results     []echo.Result
	text        []byte
	at          int // where the text begins
	afterMarkup bool
}

// fate says what may yet become of something that is parked.
type fate uint8

const (
	callsUnlessProse fate = iota
	surelyCall            // its one result only waits its turn
	surelyProse           // it ends a line of prose
)

// Park sets what has been read aside, with the results that it gives if no prose follows.
func (q *Queue) Park(results []echo.Result) { q.park(callsUnlessProse, results) }

// ParkProse sets what has been read aside as prose. If it ends the answer, the sink is told which call it reads as.
func (q *Queue) ParkProse(call echo.Result) { q.park(surelyProse, []echo.Result{call}) }

func (q *Queue) park(fate fate, results []echo.Result) {
	q.Hold()
	text := slices.Concat(q.leadIn, q.c.Bytes(q.pending, q.c.Pos()))
	q.parked = append(q.parked, parked{
		fate: fate, results: results, text: text, at: q.c.Pos() - len(text),
		afterMarkup: q.flow == heldAfterMarkup && q.leadIn == nil,
	})
	q.pending, q.flow, q.leadIn = q.c.Pos(), held, nil
}

// ParkResult sets aside a result that counts if no prose follows, and whose markup is dropped in any case.
func (q *Queue) ParkResult(res echo.Result) {
	q.parked = append(q.parked, parked{results: []echo.Result{res}})
}

// HasParked reports whether anything is parked.
func (q *Queue) HasParked() bool { return len(q.parked) > 0 }

// Deliver passes on a result that is certain, after any that are parked.
func (q *Queue) Deliver(res echo.Result) {
	q.flush()
	q.leadIn = nil
	if len(q.parked) == 1 && q.parked[0].announces(res) {
		q.parked, q.flow = nil, heldAfterMarkup
	}
	if len(q.parked) > 0 {
		q.parked = append(q.parked, parked{fate: surelyCall, results: []echo.Result{res}})
	} else {
		q.sink.Result(res)
	}
}

// announces reports whether p is just the call that now comes marked, as in "stop()\n<tool_call>stop()</tool_call>".
func (p parked) announces(res echo.Result) bool {
	marked := res.Kind == body.Whole && !res.Unmarked
	if !marked || len(p.results) != 1 || p.results[0].Kind != body.Whole {
		return false
	}
	first := p.results[0]
	return first.Name == res.Name && first.Key() == res.Key()
}

// release sends what is parked as the prose that it has proved to be.
func (q *Queue) release() {
	for _, p := range q.takeParked() {
		if p.fate == surelyCall {
			q.sink.Result(p.results[0])
		} else {
			q.speak(p)
		}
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

// Settle passes on what is parked, as it has ended the answer. If the reply was cut off, nobody knows that.
func (q *Queue) Settle(cutOff bool) {
	for _, p := range q.takeParked() {
		if p.fate == surelyProse {
			q.sink.CallAsText(p.text, p.at, p.results[0])
			continue
		}
		for _, res := range p.results {
			if cutOff && p.fate == callsUnlessProse && res.Kind == body.Whole {
				res.Result = res.Break(literal.ErrOpen)
			}
			q.sink.Result(res)
		}
	}
}

// RestartAnswer acts on the news that the text so far was reasoning. What has been sent cannot be taken back, but a call
// that was still in doubt was a thought.
func (q *Queue) RestartAnswer() {
	q.parked = slices.DeleteFunc(q.parked, func(p parked) bool { return p.fate != surelyCall })
	q.release()
	q.answer.begun = false
}

func (q *Queue) takeParked() []parked {
	all := q.parked
	q.parked = nil
	return all
}
