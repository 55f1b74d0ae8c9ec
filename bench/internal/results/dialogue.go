package results

import (
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Dialogue holds one side's figures for conversations that are graded by whole turns.
type Dialogue struct {
	task.TurnCounts
	Conversations      int `json:"conversations"`
	RightConversations int `json:"right_conversations"`

	// Medians of the seconds from the user's words, over the turns that have a word or a call.
	ToWord float64 `json:"to_word_seconds,omitempty"`
	ToCall float64 `json:"to_call_seconds,omitempty"`
	// Cached is the percentage of prompt tokens that the server had cached, over all its requests from each conversation's
	// second turn on. It is zero if the server does not say.
	Cached float64 `json:"cached_prompt,omitempty"`
}

// dialogueOf is nil if no trial is such a conversation.
func dialogueOf(trials []Trial, pick Pick) *Dialogue {
	var d Dialogue
	var toWord, toCall []float64
	var prompt, cached int
	for _, trial := range trials {
		attempt := pick(trial)
		counts := attempt.TurnCounts
		if counts.Turns == 0 {
			continue
		}
		d.Turns, d.RightTurns = d.Turns+counts.Turns, d.RightTurns+counts.RightTurns
		d.NoCallTurns, d.NeedlessTurns = d.NoCallTurns+counts.NoCallTurns, d.NeedlessTurns+counts.NeedlessTurns
		d.Conversations++
		if counts.RightTurns == counts.Turns {
			d.RightConversations++
		}
		for i, exchanges := range byUserTurn(attempt.Turns) {
			toWord = appendWait(toWord, exchanges, func(r task.Reply) float64 { return r.FirstWord })
			toCall = appendWait(toCall, exchanges, func(r task.Reply) float64 { return r.FirstCall })
			if i == 0 {
				continue
			}
			for _, reply := range fromBackend(exchanges) {
				prompt, cached = prompt+reply.PromptTokens, cached+reply.CachedTokens
			}
		}
	}
	if d.Conversations == 0 {
		return nil
	}
	d.ToWord, d.ToCall = Quantile(toWord, 0.5), Quantile(toCall, 0.5)
	d.Cached = Round(100 * float64(cached) / float64(max(prompt, 1)))
	return &d
}

// byUserTurn groups a transcript by what the user said.
func byUserTurn(transcript []Turn) (turns [][]Turn) {
	isUsers := func(m task.Message) bool { return m.Role == task.User }
	for i, exchange := range transcript {
		if i == 0 || slices.ContainsFunc(exchange.Sent, isUsers) {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], exchange)
	}
	return turns
}

// appendWait adds the seconds until something first came in a turn, if it did. within is zero for a reply without it.
func appendWait(waits []float64, exchanges []Turn, within func(task.Reply) float64) []float64 {
	var before float64
	for _, exchange := range exchanges {
		if at := within(exchange.Reply); at > 0 {
			return append(waits, before+at)
		}
		before += exchange.Reply.Seconds
	}
	return waits
}

// fromBackend returns the backend's own replies, those to the proxy's further requests included.
func fromBackend(exchanges []Turn) (replies []task.Reply) {
	for _, exchange := range exchanges {
		if len(exchange.Upstream) == 0 {
			replies = append(replies, exchange.Reply)
		}
		replies = append(replies, exchange.Upstream...)
	}
	return replies
}
