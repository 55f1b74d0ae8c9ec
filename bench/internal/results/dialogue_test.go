package results

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func TestTheFiguresOfAConversation(t *testing.T) {
	user, result := []task.Message{{Role: task.User}}, []task.Message{{Role: task.ToolResult}}
	var trial Trial
	trial.Proxied.TurnCounts = task.TurnCounts{Turns: 2, RightTurns: 2, NoCallTurns: 1}
	trial.Proxied.Turns = []Turn{
		{Sent: user, Reply: task.Reply{Seconds: 2, FirstCall: 1.5, PromptTokens: 1000}},
		{Sent: result, Reply: task.Reply{Seconds: 2, FirstWord: 1, PromptTokens: 1000}},
		{
			Sent: user, Reply: task.Reply{Seconds: 5, FirstWord: 4},
			Upstream: []task.Reply{{PromptTokens: 100, CachedTokens: 100}, {PromptTokens: 100, CachedTokens: 50}},
		},
	}
	want := &Dialogue{
		TurnCounts: trial.Proxied.TurnCounts, Conversations: 1, RightConversations: 1, ToWord: 3, ToCall: 1.5, Cached: 75,
	}
	if diff := cmp.Diff(want, dialogueOf([]Trial{trial}, ProxiedSide)); diff != "" {
		t.Error(diff)
	}
	if got := dialogueOf([]Trial{trial}, RawSide); got != nil {
		t.Errorf("a side without turns has %+v", got)
	}
}
