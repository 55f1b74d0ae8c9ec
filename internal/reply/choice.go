package reply

import (
	"time"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// choice reads one of a reply's choices: its text here, and its calls in delivery.go.
type choice struct {
	reply   *Reader
	index   int
	scanner *parsers.Scanner
	// An unstreamed reply is parsed in one go, which lets a closing tag without an opener be understood.
	wholeReasoning, wholeContent string

	field          chat.ReasoningField
	separated      bool // the backend sent reasoning in a field of its own
	unspoken       int  // bytes of content, space aside, that have not come out as prose
	structured     assembler
	pairs          canonical.Pairs // of calls that came both in the text and in tool_calls
	structuredKeys map[string]bool // see comesStructured; nil since the last fragment
	queue          queue
	meter          *meter   // nil unless calls are measured
	recital        *recital // nil unless the proxy added to the prompt
	calls          int      // delivered
	outcome        Outcome

	possibleAnswer []byte // the reasoning field, while thinking is switched off and no prose has come

	withheld parsers.Reason // why a call was, and so why the later ones are
	refused  bool           // a call that could be read was dropped
	dropped  bool           // and the request itself had not ruled it out
	skipped  bool           // a call was dropped for following a lost one

	spoke, cutOff, invented, settled, finished bool
}

func (c *choice) take(e *chat.Event) {
	if c.finished {
		return
	}
	switch e.Kind {
	case chat.Thought:
		c.field, c.separated = e.Field, true
		c.write(parsers.Reasoning, e.Text, &c.wholeReasoning)
	case chat.Text:
		c.unspoken += chat.Visible(e.Text)
		c.write(parsers.Content, e.Text, &c.wholeContent)
	case chat.Fragment:
		c.structured.add(e.Fragment)
		c.structuredKeys = nil
		// A call that the scanner still holds was written earlier, and has to go out first.
		if c.unspoken == 0 && !c.reply.head.Whole {
			c.releaseStructured(false, parsers.Stopped)
		}
	case chat.Finish:
		if c.meter != nil {
			c.reply.retain(c.meter.takeLogprobs(e))
		}
		c.finish(e)
	}
}

func (c *choice) write(field parsers.Field, text []byte, whole *string) {
	if c.reply.head.Whole {
		*whole += string(text)
		return
	}
	if c.scanner == nil {
		c.scanner = parsers.NewScanner(c.options(), c.scanned)
	}
	c.scanner.Write(field, text)
}

func (c *choice) options() parsers.Options {
	options := c.reply.options
	options.Overruled = c.overrules
	return options
}

func (c *choice) scanned(e parsers.Event) {
	if c.abandoned() { // a stream is cancelled here, and an unstreamed reply has to give the same
		return
	}
	switch e.Kind {
	case parsers.Prose:
		if e.Call != nil && c.comesStructured(e.Call) {
			return
		}
		c.takeProse(e.Text)
	case parsers.Thought:
		field := chat.InReasoningContent
		if e.Field == parsers.Reasoning {
			field = c.field
			if c.reply.asked.ThinkingOff && !c.spoke {
				c.reply.retain(len(e.Text))
				c.possibleAnswer = append(c.possibleAnswer, e.Text...)
			}
		} else {
			c.unspoken -= chat.Visible(e.Text)
			c.reply.since = time.Time{} // thinking is the model's delay, not the proxy's
		}
		c.noteWritten(e.Text)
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

// takeProse speaks what the scanner found to be prose, but for the proxy's own words.
func (c *choice) takeProse(text []byte) {
	c.unspoken -= chat.Visible(text)
	c.noteWritten(text)
	if c.reply.asked.Forced { // what is left of JSON that was no call
		c.noteProse(text)
		return
	}
	c.speakFiltered(text)
}

func (c *choice) speakFiltered(text []byte) {
	if c.recital == nil {
		c.speak(text)
		return
	}
	c.speak(c.recital.filter(text))
	if c.recital.invented && !c.invented {
		c.invented = true
		c.drop(chat.InventedTurns, "")
	}
}

// endProse speaks what was held as a possible recital, before a call or the end of the reply.
func (c *choice) endProse() {
	if c.recital == nil {
		return
	}
	c.speak(c.recital.flush())
	if c.recital.recited && !c.outcome.DroppedFor(chat.Recited) {
		c.drop(chat.Recited, "")
	}
}

func (c *choice) speak(text []byte) {
	if len(text) > 0 {
		c.noteProse(text)
		c.sendText(chat.Text, text, 0)
	}
}

func (c *choice) noteProse(text []byte) {
	words := chat.Visible(text)
	c.spoke = c.spoke || words > 0
	// Markup that names no tool, and that the model talks on after, was talk too: `Write <tool_call>{…}</tool_call> first.`
	if words > 0 && len(c.outcome.Attempted) == 0 {
		c.outcome.Unreadable = false
	}
}

// noteWritten tells the meter of text that stands before the next call.
func (c *choice) noteWritten(text []byte) {
	if c.meter != nil {
		c.reply.retain(len(text))
		c.meter.said.Write(text)
	}
}

func (c *choice) sendText(kind chat.Kind, text []byte, field chat.ReasoningField) {
	e := c.reply.next(kind, c.index)
	e.Text, e.Field = text, field
	c.reply.send(e)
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
		summary = parsers.Parse(c.options(), c.wholeReasoning, c.wholeContent, end, c.scanned)
	default:
		c.separated = true // without text there is nothing to learn
	}
	c.endProse()
	if !c.invented {
		c.releaseStructured(true, end)
	}
	c.releaseWaiting(c.queue.isLoop(c.cutOff || end == parsers.Cut))
	if c.meter != nil {
		c.outcome.BrokenConfidence = c.meter.measureBroken()
	}
	c.outcome.Declined = c.outcome.Declined || summary.EmptyList
	if end == parsers.Stopped && c.isOnlyReasoning() && !c.reply.asked.Forced {
		c.speakFiltered(c.possibleAnswer)
		c.endProse()
	}
	showsOpening := summary.Preopened || end == parsers.Stopped && c.calls == 0
	if opening := c.reply.asked.Opening; opening != nil && !c.separated && showsOpening {
		opening.Observe(c.reply.request, summary.Preopened)
	}
}

// isOnlyReasoning reports whether a reply with thinking switched off is nothing but a reasoning field. Then the server's
// parser has taken the answer for an open block.
func (c *choice) isOnlyReasoning() bool {
	triedACall := c.calls > 0 || len(c.outcome.Dropped) > 0 || c.outcome.Declined
	return chat.Visible(c.possibleAnswer) > 0 && !c.spoke && !triedACall
}

// abandoned reports whether the rest of the reply is of no use.
func (c *choice) abandoned() bool { return c.invented || c.queue.ranAway }

// finishAs ends a choice for which the backend gave no reason.
func (c *choice) finishAs(reason string) {
	c.finish(&chat.Event{Kind: chat.Finish, Choice: c.index, Reason: reason})
}

func (c *choice) finish(finish *chat.Event) {
	if c.finished {
		return
	}
	end := EndOf(finish.Reason)
	if finish.Swallowed {
		c.refused = true
		c.drop(chat.Swallowed, "")
	}
	c.settle(end)
	switch {
	case c.calls > 0:
		finish.Reason = chat.ToolCalls
		if !c.abandoned() && (c.cutOff || end == parsers.Cut) {
			c.reply.request.Report.CutOff = true
		}
	case c.invented, c.withheld != "":
		finish.Reason = chat.Stop
	case finish.Reason == chat.ToolCalls && c.cutOff:
		finish.Reason = chat.Length
	case finish.Reason == chat.ToolCalls:
		finish.Reason = chat.Stop
	}
	finish.LostCall, finish.Since = c.lostCall(), c.reply.since
	c.finished = true
	c.reply.finished++
	c.reply.send(finish)
}

// lostCall reports whether the model made a call that the client does not get.
func (c *choice) lostCall() bool {
	noneCame := c.calls == 0 && (c.refused || c.outcome.Unreadable)
	return noneCame || c.dropped || len(c.outcome.Lost) > 0
}

// EndOf takes any reason that it does not know for a cut, since only a model that stopped has its brackets closed.
func EndOf(reason string) parsers.End {
	switch reason {
	case chat.Stop, chat.ToolCalls, "function_call", "eos", "eos_token", "stop_sequence", "end_turn":
		return parsers.Stopped
	}
	return parsers.Cut
}
