package parsers

import (
	"errors"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// reply is what the two fields of a reply share. It turns their results into events, and settles what only the end of the
// model's turn can decide.
type reply struct {
	options Options
	tools   *toolset.Set
	markers *marker.Table
	emit    func(Event)
	content *field
	summary Summary
	turn    turnState

	repeats canonical.Pairs // lets a call that is written both marked and unmarked come once
	block   openBlock
	drafts  drafts

	reasoned  bool // it has had reasoning, so a closing tag without an opener is stray
	attempted bool // the answer has had a call, readable or not
}

// turnState says whether more can come of a reply.
type turnState uint8

const (
	turnOpen    turnState = iota
	turnOver              // all that the reply holds has been emitted
	turnOverrun           // and so has Invented
)

// report emits a result, unless it is a call that has already come in the other way, marked or unmarked.
func (r *reply) report(in Field, res echo.Result) {
	switch res.Kind {
	case body.EmptyList:
		r.summary.EmptyList = true
	case body.Broken:
		r.attempted = true
		r.drop(in, res.Result)
	case body.Whole:
		// A call that has only a closer may be an echo of one that had its opener too, as LFM writes.
		hasOpener := !res.Unmarked && res.Repairs&literal.MissingOpener == 0
		repeated := r.repeats.Repeats(res.Name, res.Arguments, !hasOpener)
		safe := r.options.isSafe(res)
		needsMarkers := r.options.MarkedOnly && !safe || r.options.isGuarded(res.Name)
		if safe {
			r.drafts.noteAnswered(res)
		}
		if firstIsIgnored := needsMarkers && hasOpener; !repeated || firstIsIgnored {
			r.attempted = true
			r.emit(Event{Kind: Called, Field: in, Call: newCall(res.Result, originOf(res.Result)), Offset: res.From})
		}
	}
}

// drop emits the fault of a broken result.
func (r *reply) drop(in Field, res body.Result) {
	fault := &Fault{Reason: reasonFor(res.Err), Dialect: res.Dialect, Tool: res.Name, Empty: res.Empty}
	r.emit(Event{Kind: Dropped, Field: in, Fault: fault, Offset: res.From})
}

// conclude emits what only the end of the model's turn can decide.
func (r *reply) conclude(end End) {
	if r.turn != turnOpen {
		return
	}
	r.turn = turnOver
	r.content.out.Settle(end == Cut)
	r.settleReasoning(end)
	r.drafts.clear()
	r.block.text = nil
}

// overrun emits, once, that the model goes on writing a turn that is not its own.
func (r *reply) overrun(in Field, at int) {
	if r.turn != turnOverrun {
		r.turn = turnOverrun
		r.emit(Event{Kind: Invented, Field: in, Offset: at})
	}
}

func newCall(res body.Result, origin Origin) *Call {
	return &Call{
		Name: res.Name, Arguments: res.Arguments, Dialect: res.Dialect, Origin: origin, Offered: res.Offered,
		Repairs: res.Repairs.Names(),
	}
}

func originOf(res body.Result) Origin {
	if res.Unmarked {
		return Unmarked
	}
	return Marked
}

func reasonFor(err error) Reason {
	switch {
	case errors.Is(err, literal.ErrOpen):
		return CutOff
	case errors.Is(err, literal.ErrDeep), errors.Is(err, body.ErrTooLong):
		return TooLarge
	case errors.Is(err, toolset.ErrDeclaration):
		return Declaration
	case errors.Is(err, echo.ErrCopy):
		return Echoed
	case errors.Is(err, errOverruled):
		return Overruled
	}
	return Unreadable
}
