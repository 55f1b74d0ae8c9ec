package stage

import (
	"bytes"
	"time"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// choice hoists one of a reply's choices.
type choice struct {
	reply   *hoisted
	index   int
	scanner *parsers.Scanner
	// An unstreamed reply is parsed in one go, which lets a closing tag without an opener be understood.
	wholeReasoning, wholeContent string

	field      chat.ReasoningField
	separated  bool // the backend sent reasoning in a field of its own
	unspoken   int  // bytes of content, space aside, that have not come out as prose
	structured assembler
	pairs      canonical.Pairs // of calls that came both in the text and in tool_calls
	calls      int             // delivered
	outcome    chat.Outcome

	cutOff, invented, settled, finished bool
}

func (c *choice) take(e *chat.Event) {
	if c.finished {
		return
	}
	c.outcome.BackendBytes += len(e.Text)
	switch e.Kind {
	case chat.Thought:
		c.field, c.separated = e.Field, true
		c.write(parsers.Reasoning, e.Text, &c.wholeReasoning)
	case chat.Text:
		c.unspoken += visible(e.Text)
		c.write(parsers.Content, e.Text, &c.wholeContent)
	case chat.Fragment:
		c.structured.add(e.Fragment, c.reply.request)
		// A call that the scanner still holds was written earlier, and has to go out first.
		if c.unspoken == 0 && !c.reply.head.Whole {
			c.releaseStructured(false, parsers.Stopped)
		}
	case chat.Finish:
		c.finish(e)
	}
}

func (c *choice) write(field parsers.Field, text []byte, whole *string) {
	if c.reply.head.Whole {
		*whole += string(text)
		return
	}
	if c.scanner == nil {
		c.scanner = parsers.NewScanner(c.reply.options, c.scanned)
	}
	c.scanner.Write(field, text)
}

func (c *choice) scanned(e parsers.Event) {
	switch e.Kind {
	case parsers.Prose:
		c.unspoken -= visible(e.Text)
		c.sendText(chat.Text, e.Text, 0)
	case parsers.Thought:
		field := chat.InReasoningContent
		if e.Field == parsers.Reasoning {
			field = c.field
		} else {
			c.unspoken -= visible(e.Text)
			c.reply.heard = time.Time{} // thinking is the model's delay, not the proxy's
		}
		c.sendText(chat.Thought, e.Text, field)
	case parsers.Called:
		if e.Call.Origin != parsers.InReasoning || !c.structured.used() {
			c.offer(&chat.ToolCall{Call: *e.Call})
		}
	case parsers.Dropped:
		c.fault(e.Fault)
	case parsers.Invented:
		c.invented = true
		c.drop(chat.InventedTurns, "")
	}
}

func (c *choice) sendText(kind chat.Kind, text []byte, field chat.ReasoningField) {
	e := c.reply.next(kind, c.index)
	e.Text, e.Field = text, field
	c.reply.send(e)
}

func (c *choice) fault(f *parsers.Fault) {
	c.cutOff = c.cutOff || f.Reason == parsers.CutOff
	c.drop(f.Reason, f.Dialect)
}

func (c *choice) drop(reason parsers.Reason, dialect string) {
	if c.reply.err == nil {
		c.reply.request.Report.Drop(c.index, reason, dialect)
	}
	if !c.outcome.DroppedFor(reason) {
		c.outcome.Dropped = append(c.outcome.Dropped, reason)
	}
}

func (c *choice) releaseStructured(all bool, end parsers.End) {
	for slot := c.structured.next(all); slot != nil; slot = c.structured.next(all) {
		if call, fault := c.reply.options.Tools.Mend(slot.name, string(bytes.TrimSpace(slot.arguments)), end); call != nil {
			c.offer(&chat.ToolCall{Call: *call, ID: slot.id, Extra: slot.extra})
		} else {
			c.fault(fault)
		}
	}
}

// offer delivers a call, unless it is a repeat or the request rules it out.
func (c *choice) offer(call *chat.ToolCall) {
	isStructured := call.Origin == parsers.Structured
	if c.pairs.Match(call.Name, call.Arguments, isStructured) {
		return
	}
	if reason := c.objection(call); reason != "" {
		c.drop(reason, call.Dialect)
		return
	}
	c.pairs.Add(call.Name, call.Arguments, isStructured)
	c.calls++
	call.ID = c.reply.uniqueID(call.ID)
	e := c.reply.next(chat.Call, c.index)
	e.Call = call
	c.reply.send(e)
}

func (c *choice) objection(call *chat.ToolCall) parsers.Reason {
	r := c.reply.request
	loose := call.Origin == parsers.InReasoning || call.Origin == parsers.Unmarked && !r.Constrained
	switch {
	case !r.WantsCalls():
		return chat.NotWanted
	case r.ToolChoice.Name != "" && call.Name != r.ToolChoice.Name:
		return chat.NotChosen
	case r.SingleCall && c.calls > 0:
		return chat.NotFirst
	case !c.reply.strict:
	case loose:
		return chat.NotMarked
	case !call.Offered:
		return chat.NotOffered
	case !fits(r, call):
		return chat.Misfit
	}
	return ""
}

// settle lets out whatever was waiting for the end of the reply.
func (c *choice) settle(end parsers.End) {
	if c.settled {
		return
	}
	c.settled = true
	var summary parsers.Summary
	switch {
	case c.scanner != nil:
		summary = c.scanner.Close(end)
	case c.wholeContent != "" || c.wholeReasoning != "":
		summary = parsers.Parse(c.reply.options, c.wholeReasoning, c.wholeContent, end, c.scanned)
	default:
		c.separated = true // without text there is nothing to learn
	}
	if !c.invented {
		c.releaseStructured(true, end)
	}
	c.outcome.Declined = summary.EmptyList
	if opening := c.reply.opening; opening != nil && !c.separated {
		if summary.Preopened || end == parsers.Stopped && c.calls == 0 {
			opening.Seen(summary.Preopened)
		}
	}
}

// finishAs ends a choice for which the backend gave no reason.
func (c *choice) finishAs(reason string) {
	c.finish(&chat.Event{Kind: chat.Finish, Choice: c.index, Reason: reason})
}

func (c *choice) finish(finish *chat.Event) {
	if c.finished {
		return
	}
	end := endOf(finish.Reason)
	c.settle(end)
	switch {
	case c.calls > 0:
		finish.Reason = chat.ToolCalls
		c.outcome.CutOff = !c.invented && (c.cutOff || end == parsers.Cut)
	case c.invented:
		finish.Reason = chat.Stop
	case finish.Reason == chat.ToolCalls && c.cutOff:
		finish.Reason = chat.Length
	case finish.Reason == chat.ToolCalls:
		finish.Reason = chat.Stop
	}
	finish.Outcome, finish.Heard = &c.outcome, c.reply.heard
	c.finished = true
	c.reply.finished++
	c.reply.send(finish)
}

// endOf takes any reason that it does not know for a cut, since only a model that stopped has its brackets closed.
func endOf(reason string) parsers.End {
	switch reason {
	case chat.Stop, chat.ToolCalls, "function_call", "eos", "eos_token", "stop_sequence", "end_turn":
		return parsers.Stopped
	}
	return parsers.Cut
}
