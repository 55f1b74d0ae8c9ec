package reply

import (
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// How often one call may come in a reply and still be meant, as in "take ten steps".
const (
	maxRepeats      = 32
	maxRepeatsIfCut = 3 // a model that is stuck runs into the token limit
)

// queue holds the calls that wait for the end of a reply, in order: for their confidence, or from the first that repeats an
// earlier one, until the end shows whether the model was stuck in a loop.
type queue struct {
	waiting []waitingCall

	first   *chat.ToolCall // most replies have one call, which needs no key
	times   map[string]int
	most    int  // the highest of times
	ranAway bool // it is a loop, however the reply ends
}

type waitingCall struct {
	*chat.ToolCall
	before       string // the prose and reasoning since the previous call, if calls are measured
	isRepeat     bool
	needsSilence bool // it counts only if the answer has no prose
}

// count notes a call, and reports whether an equal one came before.
func (q *queue) count(call *chat.ToolCall) (isRepeat bool) {
	if q.first == nil {
		q.first = call
		return false
	}
	if q.times == nil {
		q.times = map[string]int{canonical.Call(q.first.Name, q.first.Arguments): 1}
	}
	key := canonical.Call(call.Name, call.Arguments)
	q.times[key]++
	q.most = max(q.most, q.times[key])
	q.ranAway = q.most > maxRepeats
	return q.times[key] > 1
}

// isLoop answers for a reply that has ended.
func (q *queue) isLoop(cutOff bool) bool { return q.ranAway || cutOff && q.most > maxRepeatsIfCut }
