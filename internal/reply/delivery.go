package reply

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/parsers"
)

// releaseStructured offers the structured calls that are certain, or with all set every one that is left.
func (c *choice) releaseStructured(all bool, end parsers.End) {
	for s := c.structured.next(all); s != nil && !c.queue.ranAway; s = c.structured.next(all) {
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

// overrules reports whether the backend has structured calls, and this is none of them.
func (c *choice) overrules(written *parsers.Call) bool {
	return c.structured.used() && !c.comesStructured(written)
}

// comesStructured reports whether the backend has structured a call that equals one in the text.
func (c *choice) comesStructured(written *parsers.Call) bool {
	if c.structuredKeys == nil {
		c.structuredKeys = map[string]bool{}
		for _, s := range c.structured.slots {
			if call, _ := c.readStructured(s, parsers.Stopped); call != nil {
				c.structuredKeys[canonical.Call(call.Name, call.Arguments)] = true
			}
		}
	}
	return c.structuredKeys[canonical.Call(written.Name, written.Arguments)]
}

// offer takes a call that has been read. Unless it has come the other way already or is ruled out, it joins the queue.
func (c *choice) offer(call *chat.ToolCall) {
	c.endProse()
	if call.Type != "" { // the backend's own affair
		c.enqueue(waitingCall{ToolCall: call})
		return
	}
	isStructured := call.Origin == parsers.Structured
	if c.pairs.Match(call.Name, call.Arguments, isStructured) {
		return
	}
	planted := isStructured && c.reply.options.Planted(&call.Call, false)
	if planted && c.reply.options.Planted(&call.Call, !c.spoke) {
		c.dropCall(call, parsers.Echoed)
		return
	}
	tool, offered := c.reply.request.Tool(call.Name)
	if c.reply.asked.FollowUp {
		call.Arguments = prompt.WithoutOptionalNulls(tool, call.Arguments)
	}
	check := schema.CheckLeniently
	if slices.Contains(c.reply.request.StrictTools, call.Name) { // its client counts on an exact fit
		check = schema.Check
	}
	call.Misfit = offered && check(tool.Parameters, call.Arguments) != nil
	if c.reply.asked.Forced && !c.countsWhenForced(call, offered) {
		return
	}
	if reason := c.objection(call); reason != "" {
		c.refuse(call, reason)
		return
	}
	if !c.mayFollowLosses(call) {
		c.skipped = true
		c.dropCall(call, chat.AfterLost)
		return
	}
	c.pairs.Add(call.Name, call.Arguments, isStructured)
	c.enqueue(waitingCall{ToolCall: call, isRepeat: c.queue.count(call), needsSilence: planted})
}

// countsWhenForced picks the calls of a forced reply, since some servers ignore the schema. It speaks the words of a
// model that declines.
func (c *choice) countsWhenForced(call *chat.ToolCall, offered bool) bool {
	asked := &c.reply.asked
	switch {
	case c.refused, c.outcome.Declined:
		return false
	case asked.FollowUp:
		return c.countsInFollowUp(call, offered)
	case c.queue.first != nil:
		return false
	case asked.Decline != "" && call.Name == asked.Decline:
		c.takeDecline(gjson.Get(call.Arguments, prompt.DeclineArgument).Str)
		return false
	}
	return offered
}

// takeDecline speaks the words with which a retry declines to call. One that only copies the prompt has not answered.
func (c *choice) takeDecline(words string) {
	if strings.EqualFold(strings.Trim(words, " ."), prompt.DeclinePlaceholder) {
		c.drop(chat.Recited, "")
		return
	}
	c.outcome.Declined = true
	c.speakProseOf(words)
}

// countsInFollowUp takes the calls of a list up to the first entry that is none, or does not fit.
func (c *choice) countsInFollowUp(call *chat.ToolCall, offered bool) bool {
	switch {
	case slices.Contains(c.reply.asked.NoCall.Names(), call.Name):
		c.outcome.Declined = true
	case !offered, call.Misfit:
		tool, _ := c.reply.request.Tool(call.Name)
		c.refused, c.dropped, c.outcome.OpenValue = true, true, prompt.OpenValue(tool, call.Arguments)
	default:
		return true
	}
	return false
}

// speakProseOf sends what is prose in a text that has not been through the scanner.
func (c *choice) speakProseOf(text string) {
	parsers.Parse(parsers.Options{Tools: c.reply.request.Toolset}, "", text, parsers.Stopped, func(found parsers.Event) {
		if found.Kind == parsers.Prose {
			c.speakFiltered(found.Text)
		}
	})
}

// objection says why the request or the policy rules a call out, if either does.
func (c *choice) objection(call *chat.ToolCall) parsers.Reason {
	r, policy, asked := c.reply.request, c.reply.policy, &c.reply.asked
	strict := policy.Strict || policy.isGuarded(call.Name)
	unmarked := call.Origin == parsers.InReasoning || call.Origin == parsers.Unmarked && !asked.Forced
	switch {
	case !r.WantsCalls():
		return chat.NotWanted
	case !r.ToolChoice.Allows(call.Name):
		return chat.NotChosen
	case r.SingleCall && c.calls > 0:
		return chat.NotFirst
	case len(asked.Answered) > 0 && asked.Answered[canonical.Call(call.Name, call.Arguments)]:
		return chat.Repeated
	case strict && unmarked && !policy.isSafe(call.Name):
		return chat.NotMarked
	case strict && !call.Offered:
		return chat.NotOffered
	case call.Misfit && (strict || slices.Contains(r.StrictTools, call.Name)):
		return chat.Misfit
	}
	return ""
}

func (c *choice) refuse(call *chat.ToolCall, reason parsers.Reason) {
	c.refused = true
	c.dropCall(call, reason)
	if reason != chat.Misfit && reason != chat.NotMarked {
		return
	}
	// Without the proxy the agent would refuse a misfit and still run the later calls. Only a guarded tool stops those.
	c.dropped = true
	if c.reply.policy.isGuarded(call.Name) {
		c.noteLoss(call.Name)
	}
}

// mayFollowLosses keeps a reply's calls a sequence: the removal must not run when the backup before it was lost. Another
// call of the tool that was lost first is the model's second go at it, and makes that loss good.
func (c *choice) mayFollowLosses(call *chat.ToolCall) bool {
	lost := c.outcome.Lost
	if len(lost) > 0 && lost[0] == call.Name && c.withheld == "" {
		c.outcome.Lost = lost[1:]
		return true
	}
	isWhole := len(lost) == 0 && !c.skipped
	return isWhole || c.withheld != "" || c.reply.policy.isSafe(call.Name) // isMeant goes on withholding
}

// enqueue delivers a call at once if nothing makes it wait. A safe call waits for no other, so those before it are settled
// now: overtaking them would turn "move, then stop" into "stop, then move".
func (c *choice) enqueue(call waitingCall) {
	if c.meter != nil {
		call.before = c.meter.takeSaid()
	}
	mustWait := call.isRepeat || call.needsSilence
	if !c.reply.policy.isSafe(call.Name) {
		mustWait = mustWait || c.meter != nil || len(c.queue.waiting) > 0 || c.mayBeOverruled(call.ToolCall)
	}
	c.queue.waiting = append(c.queue.waiting, call)
	if !mustWait && !c.reply.asked.FollowUp {
		c.releaseWaiting(false)
	}
}

// mayBeOverruled reports whether a call was only shown if the backend structures another, which a stream sends last. The
// scanner asks too, but it cannot hold the prose after a call that opens the answer.
func (c *choice) mayBeOverruled(call *chat.ToolCall) bool {
	return call.Origin == parsers.Unmarked && !c.reply.asked.Forced && !c.reply.policy.isSafe(call.Name)
}

// releaseWaiting settles the calls in the queue, in order. Of a loop, each distinct call is delivered once.
func (c *choice) releaseWaiting(isLoop bool) {
	if isLoop {
		c.outcome.Lost = nil // the call that was cut off was one more round
	}
	for _, call := range c.queue.waiting {
		switch {
		case call.needsSilence && (c.spoke || !c.settled):
			c.dropCall(call.ToolCall, parsers.Echoed)
		case c.mayBeOverruled(call.ToolCall) && c.overrules(&call.Call):
			c.dropCall(call.ToolCall, parsers.Overruled)
		case isLoop && call.isRepeat:
			c.dropCall(call.ToolCall, chat.Loop)
		case c.reply.request.SingleCall && c.calls > 0: // the first was waiting too when this one was offered
			c.dropCall(call.ToolCall, chat.NotFirst)
		case c.isMeant(call):
			c.deliver(call.ToolCall)
		}
	}
	c.queue.waiting = nil
}

// isMeant withholds a call that the model was unsure of, or that has a value from an example. The later calls go too, since
// they were written on the strength of that one.
func (c *choice) isMeant(call waitingCall) bool {
	policy, asked := c.reply.policy, &c.reply.asked
	var probability float64
	var measured bool
	if c.meter != nil {
		probability, measured = c.meter.measure(call, asked)
	}
	var doubt parsers.Reason
	switch {
	case asked.wasWithheld != nil && asked.wasWithheld(call.ToolCall) != "":
		doubt = asked.wasWithheld(call.ToolCall)
	case asked.FromExample != nil && asked.FromExample(call.Arguments):
		doubt = chat.FromExample
	case policy.isSafe(call.Name) && !asked.FollowUp: // of a follow-up, confidence is the only sign that it is meant
	case c.withheld != "":
		doubt = c.withheld
	case c.meter == nil:
	case asked.Distorted != nil && asked.Distorted():
		doubt, measured = chat.FalseLogprobs, false
	case !measured:
		doubt = chat.NoLogprobs
	case probability < policy.MinConfidence:
		doubt = chat.Unsure
	}
	if measured {
		c.reply.request.Report.Measured(chat.Confidence{
			Choice: c.index, Name: call.Name, Probability: probability, Delivered: doubt == "", FollowUp: asked.FollowUp,
		})
	}
	if doubt != "" {
		c.withheld = doubt
		c.dropCall(call.ToolCall, doubt)
		c.noteLoss(call.Name)
	}
	return doubt == ""
}

func (c *choice) deliver(call *chat.ToolCall) {
	c.calls++
	call.ID = c.reply.idFor(call)
	if nest := c.reply.request.Nest; nest != nil && call.Type == "" {
		call.Written, call.Arguments = call.Arguments, nest(call.Name, call.Arguments)
	}
	if c.reply.err == nil {
		c.reply.request.Report.Deliver(c.index, call)
	}
	e := c.reply.next(chat.Call, c.index)
	e.Call = call
	c.reply.send(e)
}

// fault takes markup that gave no call.
func (c *choice) fault(f *parsers.Fault) {
	c.drop(f.Reason, f.Dialect)
	c.cutOff = c.cutOff || f.Reason == parsers.CutOff
	if f.Reason == parsers.Overruled { // the answer is the model's decision, so nothing was lost
		return
	}
	if f.Empty && c.spoke { // nothing shows which call was meant, or that any was
		c.refused = true
		return
	}
	if f.Tool != "" && !c.reply.request.ToolChoice.Allows(f.Tool) { // mending it would be of no use
		c.refused = true
		c.outcome.Dropped = appendOnce(c.outcome.Dropped, chat.NotChosen)
		return
	}
	switch f.Reason {
	case parsers.Unreadable, parsers.CutOff:
		c.noteAttempt(f.Tool)
		c.noteLoss(f.Tool)
	case parsers.Declaration:
		c.noteAttempt(f.Tool)
	case parsers.TooLarge:
		c.refused = true
		c.noteLoss(f.Tool)
	case parsers.Draft:
		c.refused = true
	}
}

// noteAttempt notes a call that could not be read. tool is empty if the markup named none.
func (c *choice) noteAttempt(tool string) {
	c.outcome.Unreadable = true
	if tool == "" {
		return
	}
	if c.meter != nil && len(c.outcome.Attempted) == 0 && len(c.queue.waiting) == 0 {
		c.meter.brokenTool, c.meter.beforeBroken = tool, c.meter.said.String()
	}
	c.outcome.Attempted = appendOnce(c.outcome.Attempted, tool)
}

// noteLoss notes the tool of a call that was meant and is dropped, if that is one of the request's.
func (c *choice) noteLoss(tool string) {
	if _, offered := c.reply.request.Tool(tool); offered {
		c.outcome.Lost = appendOnce(c.outcome.Lost, tool)
	} else {
		c.refused = c.refused || tool != ""
	}
}

// dropCall drops a call that was read whole.
func (c *choice) dropCall(call *chat.ToolCall, reason parsers.Reason) {
	c.drop(reason, call.Dialect)
	if tell := c.reply.asked.OnDrop; tell != nil && c.reply.err == nil {
		tell(c.index, call, reason)
	}
}

func (c *choice) drop(reason parsers.Reason, dialect string) {
	if c.reply.err == nil {
		c.reply.request.Report.Drop(c.index, reason, dialect)
	}
	c.outcome.Dropped = appendOnce(c.outcome.Dropped, reason)
}

func appendOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
