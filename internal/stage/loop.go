package stage

import (
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxRepeats is how often one call may come in a reply and still be meant, as in "take three steps".
const maxRepeats = 8

// loopGuard holds a reply's calls from the first that repeats an earlier one, until the end shows whether the model was
// stuck in a loop.
type loopGuard struct {
	first   *chat.ToolCall // most replies have one call, which needs no key
	times   map[string]int
	waiting []waitingCall
	ranAway bool // some call has come more than maxRepeats times
}

type waitingCall struct {
	*chat.ToolCall
	isRepeat     bool
	needsSilence bool // it counts only if the answer has no prose
}

// hold reports whether the call has to wait for the end of the reply. If so, it is now among those waiting.
func (g *loopGuard) hold(call *chat.ToolCall, needsSilence bool) bool {
	if g.first == nil {
		g.first = call
		return g.wait(waitingCall{call, false, needsSilence})
	}
	if g.times == nil {
		g.times = map[string]int{canonical.Call(g.first.Name, g.first.Arguments): 1}
	}
	key := canonical.Call(call.Name, call.Arguments)
	g.times[key]++
	g.ranAway = g.ranAway || g.times[key] > maxRepeats
	return g.wait(waitingCall{call, g.times[key] > 1, needsSilence})
}

func (g *loopGuard) wait(call waitingCall) bool {
	if !call.isRepeat && !call.needsSilence && len(g.waiting) == 0 {
		return false
	}
	g.waiting = append(g.waiting, call)
	return true
}
