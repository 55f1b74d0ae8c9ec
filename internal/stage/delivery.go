package stage

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/parsers"
)

// releaseStructured offers the structured calls that are certain, or with all set every one that is left.
func (c *choice) releaseStructured(all bool, end parsers.End) {
	for s := c.structured.next(all); s != nil && !c.loop.ranAway; s = c.structured.next(all) {
		if c.outcome.FirstID == "" {
			c.outcome.FirstID, c.outcome.FirstExtra = s.id, s.extra
		}
		call, fault := c.readStructured(s, end)
		if fault != nil {
			c.fault(fault)
			continue
		}
		call.ID, call.Extra = s.id, s.extra
		c.offer(call)
	}
}

func (c *choice) readStructured(s *slot, end parsers.End) (*chat.ToolCall, *parsers.Fault) {
	isLast := s == c.structured.slots[len(c.structured.slots)-1]
	mayLackMore := end == parsers.Cut && (isLast || !c.reply.head.Whole && s.opaque == nil)
	switch {
	case s.opaque != nil && s.opaque.size > maxArguments:
		return nil, &parsers.Fault{Reason: parsers.TooLarge}
	case mayLackMore && (s.opaque != nil || c.structured.mayBePlaceholder(s)):
		return nil, &parsers.Fault{Reason: parsers.CutOff}
	case s.opaque != nil:
		body := s.opaque.json()
		call := parsers.Call{Name: gjson.Get(body, "name").Str, Arguments: body, Origin: parsers.Structured}
		return &chat.ToolCall{Call: call, Type: s.opaque.kind}, nil
	}
	call, fault := c.reply.options.Tools.Mend(s.name, s.arguments.text(end == parsers.Stopped), end)
	if fault != nil {
		return nil, fault
	}
	return &chat.ToolCall{Call: *call}, nil
}

// comesStructured reports whether the backend has structured a call that the end of the prose spells.
func (c *choice) comesStructured(spelt *parsers.Call) bool {
	key := canonical.Call(spelt.Name, spelt.Arguments)
	return slices.ContainsFunc(c.structured.slots, func(s *slot) bool {
		call, _ := c.readStructured(s, parsers.Stopped)
		return call != nil && canonical.Call(call.Name, call.Arguments) == key
	})
}

// offer delivers a call, unless it has come the other way already, the request rules it out, or it may be part of a loop.
func (c *choice) offer(call *chat.ToolCall) {
	if call.Type != "" { // the backend's own affair
		c.deliver(call)
		return
	}
	isStructured := call.Origin == parsers.Structured
	if c.pairs.Match(call.Name, call.Arguments, isStructured) {
		return
	}
	planted := isStructured && c.reply.options.Planted(&call.Call, false)
	if planted && c.reply.options.Planted(&call.Call, !c.spoke) {
		c.drop(parsers.Echoed, "")
		return
	}
	tool, offered := c.reply.request.Tool(call.Name)
	call.Misfit = offered && schema.Check(tool.Parameters, call.Arguments) != nil
	reason := c.objection(call)
	if reason == chat.Misfit {
		c.noteAttempt(call.Name)
	}
	if reason != "" {
		c.refused = true
		c.drop(reason, call.Dialect)
		return
	}
	c.pairs.Add(call.Name, call.Arguments, isStructured)
	if !c.loop.hold(call, planted) {
		c.deliver(call)
	}
}

func (c *choice) objection(call *chat.ToolCall) parsers.Reason {
	r, strict := c.reply.request, c.reply.strict
	loose := call.Origin == parsers.InReasoning || call.Origin == parsers.Unmarked && !r.Constrained
	switch {
	case !r.WantsCalls():
		return chat.NotWanted
	case !r.ToolChoice.Allows(call.Name):
		return chat.NotChosen
	case r.SingleCall && c.calls > 0:
		return chat.NotFirst
	case strict && loose:
		return chat.NotMarked
	case strict && !call.Offered:
		return chat.NotOffered
	case call.Misfit && (strict || slices.Contains(r.StrictTools, call.Name)):
		return chat.Misfit
	}
	return ""
}

func (c *choice) deliver(call *chat.ToolCall) {
	c.calls++
	call.ID = c.reply.idFor(call)
	e := c.reply.next(chat.Call, c.index)
	e.Call = call
	c.reply.send(e)
}

// releaseWaiting settles the calls that waited for the end. Of a loop, each distinct call is delivered once.
func (c *choice) releaseWaiting(end parsers.End) {
	isLoop := c.loop.ranAway || c.cutOff || end == parsers.Cut
	for _, call := range c.loop.waiting {
		switch {
		case call.needsSilence && c.spoke:
			c.drop(parsers.Echoed, call.Dialect)
		case isLoop && call.isRepeat:
			c.drop(chat.Loop, call.Dialect)
		case c.reply.request.SingleCall && c.calls > 0: // the first was waiting too when this one was offered
			c.drop(chat.NotFirst, call.Dialect)
		default:
			c.deliver(call.ToolCall)
		}
	}
}

func (c *choice) fault(f *parsers.Fault) {
	c.drop(f.Reason, f.Dialect)
	c.cutOff = c.cutOff || f.Reason == parsers.CutOff
	switch f.Reason {
	case parsers.Unreadable, parsers.CutOff, parsers.Declaration:
		c.noteAttempt(f.Tool)
	case parsers.TooLarge, parsers.Draft:
		c.refused = true
	}
}

// noteAttempt notes the tool of a call that went wrong. name is empty if the markup named none.
func (c *choice) noteAttempt(name string) {
	c.outcome.BrokenCall = true
	if name != "" && !slices.Contains(c.outcome.Attempted, name) {
		c.outcome.Attempted = append(c.outcome.Attempted, name)
	}
}

func (c *choice) drop(reason parsers.Reason, dialect string) {
	if c.reply.err == nil {
		c.reply.request.Report.Drop(c.index, reason, dialect)
	}
	if !c.outcome.DroppedFor(reason) {
		c.outcome.Dropped = append(c.outcome.Dropped, reason)
	}
}
