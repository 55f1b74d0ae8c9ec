package reply

import (
	"cmp"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply/confidence"
)

// tokenBytes is about what a token takes while it is kept.
const tokenBytes = 16

// meter gathers the logprobs of one choice, and measures its calls in the order in which they were written.
type meter struct {
	tokens       *confidence.Reply
	said         strings.Builder // since the last call
	keepLogprobs bool            // the client asked for them too

	brokenTool, beforeBroken string // of a reply whose first call could not be read
}

func newMeter(r *chat.Request) *meter {
	return &meter{tokens: confidence.NewReply(nil, lastAsked(r)), keepLogprobs: completions.WantsLogprobs(r)}
}

// lastAsked returns the user's last message. A tool's result is none, so text that was planted there vouches for no call.
func lastAsked(r *chat.Request) (asked string) {
	for role, text := range r.GivenTexts {
		if role == "user" {
			asked = text
		}
	}
	return asked
}

// takeLogprobs reads those of an event, removes them unless the client is to get them, and returns the bytes that it keeps.
func (m *meter) takeLogprobs(e *chat.Event) (size int) {
	if len(e.Extra.Choice) == 0 {
		return 0
	}
	tokens := completions.AppendTokens(nil, &e.Extra)
	m.tokens.Add(tokens)
	if !m.keepLogprobs {
		e.Extra = completions.WithoutLogprobs(&e.Extra)
	}
	return len(tokens) * tokenBytes
}

func (m *meter) takeSaid() string {
	said := m.said.String()
	m.said.Reset()
	return said
}

// measure reports false if the tokens do not spell the call.
func (m *meter) measure(call waitingCall, asked *Conditions) (probability float64, ok bool) {
	probability, ok = m.tokens.Measure(confidence.Call{
		Name: call.Name, Arguments: call.Arguments, Before: call.before, Forced: asked.Forced, OfFollowUp: asked.FollowUp,
	})
	return probability * cmp.Or(asked.BrokenConfidence, 1), ok
}

// measureBroken returns the confidence of a call that could not be read, as far as its name, or zero if there is none.
func (m *meter) measureBroken() float64 {
	if m.brokenTool == "" {
		return 0
	}
	probability, _ := m.tokens.Measure(confidence.Call{Name: m.brokenTool, Before: m.beforeBroken})
	return probability
}
