package task

// TurnCounts count the turns of a conversation that is graded by whole turns. They are zero for any other task.
type TurnCounts struct {
	Turns         int `json:"graded_turns,omitempty"`
	RightTurns    int `json:"right_turns,omitempty"`
	NoCallTurns   int `json:"no_call_turns,omitempty"`  // those that need no call
	NeedlessTurns int `json:"needless_turns,omitempty"` // those of them that got one
}

// CountTurn notes how one of the Turns went.
func (c *TurnCounts) CountTurn(turn Outcome, needsCall bool) {
	if turn.Cause == "" {
		c.RightTurns++
	}
	if !needsCall {
		c.NoCallTurns++
	}
	if turn.Needless > 0 {
		c.NeedlessTurns++
	}
}
