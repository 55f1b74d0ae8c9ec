package parsers

import (
	"errors"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// openBlock is reasoning that the prompt or an ordinary phrase opened. Its text is kept, in case no closer comes:
//
//	It is sunny.</think>Yes.   reasoning, then the answer
//	It is sunny.               the answer, found by scanning the text again
type openBlock struct {
	state blockState
	text  []byte // all that has been fed of the block
	start int    // the position of text[0] in the content
}

type blockState uint8

const (
	noBlock      blockState = iota
	awaitsCloser            // the content is in such a block
	provedAnswer            // none came, and the text has been emitted again as the answer
	rescanning              // this scanner is the one that reads such a text again, so no phrase opens a block
)

// begin opens a block at a position in the content, from which text has already been fed.
func (b *openBlock) begin(start int, text []byte) { *b = openBlock{awaitsCloser, text, start} }

func (b *openBlock) isOpen() bool { return b.state == awaitsCloser }

// keep adds the next piece of the content to the block, if it is open.
func (b *openBlock) keep(piece []byte) {
	if b.isOpen() {
		b.text = append(b.text, piece...)
	}
}

// awaitsText reports whether the prompt has opened a block of which nothing has come.
func (b *openBlock) awaitsText() bool { return b.isOpen() && len(b.text) == 0 }

// endAt forgets the text from a position on, which is no longer the model's own turn.
func (b *openBlock) endAt(pos int) { b.text = b.text[:min(len(b.text), pos-b.start)] }

// close notes that the block was reasoning after all.
func (b *openBlock) close() {
	if b.isOpen() {
		*b = openBlock{}
	}
}

// drafts is the calls that end the reasoning so far. They count only if the answer is empty:
//
//	<think><tool_call>…</tool_call></think>            delivered when the turn ends
//	<think><tool_call>…</tool_call></think>I won't.    overruled
//	<think><tool_call>…</tool_call> No, wait.</think>  text of the thought
type drafts struct {
	calls     []echo.Result
	field     Field           // where they stand
	inContent bool            // the content has had one, even if the model wrote on
	answered  map[string]bool // the calls of safe tools that the answer has made since
}

var errOverruled = errors.New("the answer did not make the call")

func (d *drafts) add(res echo.Result, in Field) {
	d.calls, d.field = append(d.calls, res), in
	d.inContent = d.inContent || in == Content
}

func (d *drafts) any() bool { return len(d.calls) > 0 }

// clear notes that the thought has gone on.
func (d *drafts) clear() { d.calls = nil }

// noteAnswered notes a call of the answer, so that the same one is not delivered again from the reasoning.
func (d *drafts) noteAnswered(res echo.Result) {
	if !d.any() {
		return
	}
	if d.answered == nil {
		d.answered = map[string]bool{}
	}
	d.answered[res.Key()] = true
}

// distinct returns each of the calls once, and none that the answer has made.
func (d *drafts) distinct() []echo.Result {
	seen := map[string]bool{}
	return slices.DeleteFunc(d.calls, func(res echo.Result) bool {
		key := res.Key()
		repeated := seen[key] || d.answered[key]
		seen[key] = true
		return repeated
	})
}

// settleReasoning emits what the reasoning holds, now that the answer is known.
func (r *reply) settleReasoning(end End) {
	d, out := &r.drafts, &r.content.out
	mayHaveProse := out.AnswerBegun() || r.block.isOpen() && out.Begun()
	if (mayHaveProse || r.attempted) && echo.Any(d.calls, echo.MaybeCopy) {
		out.ReportCopies(d.calls)
		d.clear()
	}
	switch {
	case d.any():
		r.settleDrafts(end)
	case r.block.isOpen() && end == Stopped && !r.attempted:
		r.rescanAsAnswer()
	}
}

// settleDrafts emits the calls that ended the reasoning. An answer is the model's decision, and overrules all but the safe.
func (r *reply) settleDrafts(end End) {
	d, origin := &r.drafts, InReasoning
	if r.block.isOpen() {
		origin = Marked // the calls have closed the block
	}
	declined := r.content.out.AnswerBegun() || r.summary.EmptyList
	for _, res := range d.distinct() {
		stands := !declined && !r.attempted || r.options.isSafe(res)
		switch {
		case stands && end == Cut:
			r.drop(d.field, res.Break(literal.ErrOpen))
		case stands:
			r.emit(Event{Kind: Called, Field: d.field, Call: newCall(res.Result, origin), Offset: res.From})
		case !r.attempted: // beside the answer's own calls, a draft is not worth a report
			r.drop(d.field, res.Break(errOverruled))
		}
	}
}

// rescanAsAnswer emits as the answer a block that was never closed. A marked call in it has text after it, so it may
// have been a draft.
func (r *reply) rescanAsAnswer() {
	options := r.options
	options.ThinkOpen = false
	again := NewScanner(options, func(e Event) {
		e.Offset += r.block.start
		switch {
		case e.Kind == Invented:
			r.overrun(e.Field, e.Offset)
		case e.Kind == Called && e.Call.Origin == Marked && r.drafts.inContent:
			fault := &Fault{Reason: Draft, Dialect: e.Call.Dialect, Tool: r.tools.OfferedName(e.Call.Name)}
			r.emit(Event{Kind: Dropped, Fault: fault, Offset: e.Offset})
		default:
			r.emit(e)
		}
	})
	again.reply.block.state = rescanning
	r.summary.EmptyList = again.whole("", r.block.text, Stopped).EmptyList
	r.block.state = provedAnswer
}
