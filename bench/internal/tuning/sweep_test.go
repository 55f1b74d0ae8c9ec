package tuning

import (
	"testing"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func TestAWrongCallCancelsTurnsAndNotTheConversation(t *testing.T) {
	c := &Choice{WrongCost: 2}
	for turns, want := range map[int]float64{0: -200, 5: 40} {
		outcome := task.Outcome{Score: 80, CallCounts: task.CallCounts{Wrong: 1}, TurnCounts: task.TurnCounts{Turns: turns}}
		if got := c.merit(answer{Outcome: outcome}); got != want {
			t.Errorf("with %d whole turns the merit is %v, not %v", turns, got, want)
		}
	}
}
