package parsers

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// result is what one piece of markup gave.
type result struct {
	kind  resultKind
	call  *Call  // of a callResult
	fault *Fault // of a faultResult

	echo   echo
	marked bool // it was read after an opener
}

type resultKind uint8

const (
	callResult resultKind = iota + 1
	faultResult
	emptyListResult // as in [TOOL_CALLS][]: the model's way to say that no call is needed
)

func called(call *Call) result { return result{kind: callResult, call: call} }

func dropped(reason Reason, dialect, tool string) result {
	return result{kind: faultResult, fault: &Fault{Reason: reason, Dialect: dialect, Tool: tool}}
}

// fault returns what is reported of a whole call that is dropped all the same.
func (call *Call) fault(reason Reason) *Fault {
	f := &Fault{Reason: reason, Dialect: call.Dialect}
	if call.Offered {
		f.Tool = call.Name
	}
	return f
}

// parked is a piece of the answer that what follows will decide: its results count if no prose comes, and otherwise
// its text is prose. "Sure.\nstop()" is a call, and "Sure.\nstop()\nhalts it." is not.
type parked struct {
	results     []result
	text        []byte // nil if the one result is certain, and only waits its turn
	afterMarkup bool
	spelt       bool // it ends a line of prose, so it is prose whatever follows
}

func (p parked) undecided() bool { return p.text != nil }

// park sets what has been read aside.
func (fs *fieldScanner) park(results []result) {
	fs.hold()
	text := slices.Concat(fs.leadIn, fs.c.Bytes(fs.pending, fs.c.Pos()))
	afterMarkup := fs.flow == heldAfterMarkup && fs.leadIn == nil
	fs.parked = append(fs.parked, parked{results: results, text: text, afterMarkup: afterMarkup})
	fs.pending, fs.flow, fs.leadIn = fs.c.Pos(), held, nil
}

// deliver reports a result that is certain, after any that are parked.
func (fs *fieldScanner) deliver(res result) {
	if !fs.holding() {
		fs.flush(fs.start)
	}
	fs.leadIn = nil
	fs.s.attempted = fs.s.attempted || res.kind != emptyListResult
	if len(fs.parked) == 1 && fs.parked[0].announces(res) {
		fs.parked, fs.flow = nil, heldAfterMarkup
	}
	if len(fs.parked) > 0 {
		fs.parked = append(fs.parked, parked{results: []result{res}})
	} else {
		fs.s.report(res)
	}
}

// announces reports whether p is just the call that now comes marked, as in "stop()\n<tool_call>stop()</tool_call>".
func (p parked) announces(res result) bool {
	marked := res.kind == callResult && res.call.Origin == Marked
	if !marked || len(p.results) != 1 || p.results[0].kind != callResult {
		return false
	}
	first := p.results[0].call
	return first.Name == res.call.Name && callKey(first) == callKey(res.call)
}

// report emits a result, unless it is a call that has already come in the other way, marked or unmarked.
func (s *Scanner) report(res result) {
	switch res.kind {
	case emptyListResult:
		s.summary.EmptyList = true
	case faultResult:
		s.attempted = true
		s.emit(Event{Kind: Dropped, Fault: res.fault})
	case callResult:
		call := res.call
		// A call that has only a closer may be an echo of one that had its opener too, as LFM writes.
		hasOpener := call.Origin != Unmarked && !slices.Contains(call.Repairs, literal.MissingOpener.Names()[0])
		repeated := s.repeats.Repeats(call.Name, call.Arguments, !hasOpener)
		firstIsIgnored := s.options.MarkedOnly && hasOpener
		if !repeated || firstIsIgnored {
			s.attempted = true
			s.emit(Event{Kind: Called, Call: call})
		}
	}
}

// releaseParked emits what is parked as the prose that it has proved to be.
func (fs *fieldScanner) releaseParked() {
	for _, p := range fs.takeParked() {
		switch {
		case !p.undecided():
			fs.s.report(p.results[0])
		case len(p.text) == 0:
		case p.afterMarkup:
			fs.emit(p.text[fs.joinText(p.text):])
		default:
			fs.emit(p.text)
		}
		fs.s.reportEchoes(p.results)
	}
}

// settleParked reports what is parked, as it has ended the answer. If the reply was cut off, nobody knows that.
func (fs *fieldScanner) settleParked(end End) {
	for _, p := range fs.takeParked() {
		if p.spelt {
			fs.s.emit(Event{Kind: Prose, Field: fs.field, Text: p.text, Call: p.results[0].call})
			continue
		}
		for _, res := range p.results {
			if end == Cut && p.undecided() && res.kind == callResult {
				res = result{kind: faultResult, fault: res.call.fault(CutOff)}
			}
			fs.s.report(res)
		}
	}
}

func (fs *fieldScanner) takeParked() []parked {
	all := fs.parked
	fs.parked = nil
	return all
}

func callKey(call *Call) string { return canonical.Call(call.Name, call.Arguments) }

// distinct returns each of the calls once.
func distinct(calls []*Call) []*Call {
	if len(calls) == 1 {
		return calls
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(calls, func(call *Call) bool {
		key := callKey(call)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
