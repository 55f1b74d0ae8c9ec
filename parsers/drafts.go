package parsers

import (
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

// drafts is the calls that end the reasoning so far. They count only if the reply has no other:
//
//	<think><tool_call>…</tool_call></think>            delivered when the turn ends
//	<think><tool_call>…</tool_call> No, wait.</think>  text of the thought
type drafts struct {
	calls     []echo.Result
	field     Field // where they stand
	inContent bool  // the content has had one, even if the model wrote on
}

func (d *drafts) add(res echo.Result, in Field) {
	d.calls, d.field = append(d.calls, res), in
	d.inContent = d.inContent || in == Content
}

func (d *drafts) any() bool { return len(d.calls) > 0 }

// clear notes that the thought has gone on.
func (d *drafts) clear() { d.calls = nil }

// distinct returns each of the calls once.
func (d *drafts) distinct() []echo.Result {
	seen := map[string]bool{}
	return slices.DeleteFunc(d.calls, func(res echo.Result) bool {
		key := res.Key()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// settleReasoning emits what the reasoning holds for a reply whose answer has had no call.
func (r *reply) settleReasoning(end End) {
	d, out := &r.drafts, &r.content.out
	mayHaveProse := out.AnswerBegun() || r.block.isOpen() && out.Begun()
	if mayHaveProse && echo.Any(d.calls, echo.EarlierCopy) {
		out.ReportCopies(d.calls)
		d.clear()
	}
	switch {
	case d.any() && end == Cut:
		r.drop(d.field, d.calls[0].Break(literal.ErrOpen))
	case d.any():
		origin := InReasoning
		if r.block.isOpen() {
			origin = Marked
		}
		for _, res := range d.distinct() {
			r.emit(Event{Kind: Called, Field: d.field, Call: newCall(res.Result, origin), Offset: res.From})
		}
	case r.block.isOpen() && end == Stopped:
		r.rescanAsAnswer()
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
