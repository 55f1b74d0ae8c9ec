package turn

import (
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/reply"
)

// remedies write the request of each step that sends one, and say how its reply is to be read.
var remedies = map[step]func(*turn) (*chat.Request, reply.Conditions){
	first: func(t *turn) (*chat.Request, reply.Conditions) {
		if t.asksBack {
			return prompt.AskBack(t.request, t.openValue), reply.Conditions{}
		}
		return t.request, reply.Conditions{}
	},
	underSchema: func(t *turn) (*chat.Request, reply.Conditions) {
		// It gives one call, which has to be the first that was lost: the later ones may depend on it.
		tools := t.standing.Attempted
		if lost := t.standing.Lost; len(lost) > 0 {
			tools = lost[:1]
		}
		r, decline := prompt.Constrain(t.request.AllowingOnly(tools))
		return r, reply.Conditions{Forced: true, Decline: decline, BrokenConfidence: t.standing.BrokenConfidence}
	},
	rawText: func(t *turn) (*chat.Request, reply.Conditions) {
		// A broken get_weather must not become run_command.
		return t.request.AllowingOnly(t.standing.Attempted), reply.Conditions{Unparsed: true}
	},
	withoutTools: func(t *turn) (*chat.Request, reply.Conditions) {
		return prompt.WithoutTools(t.request), reply.Conditions{}
	},
	followUp: func(t *turn) (*chat.Request, reply.Conditions) {
		r, noCall := prompt.FollowUp(t.request, examples.Signatures(t.ctx, t.request), t.forcible)
		return r, reply.Conditions{Forced: true, FollowUp: true, NoCall: noCall}
	},
}
