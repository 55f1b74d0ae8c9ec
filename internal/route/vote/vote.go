// Package vote decides when enough models have asked for the same calls.
package vote

import (
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// Call is a tool's name and its arguments, a JSON object that is already typed.
type Call struct{ Name, Arguments string }

// Ballot is one member's vote. Equal ballots agree.
type Ballot string

// The ballots that name no call.
const (
	NoCall  Ballot = ""  // the member answered without a call
	Abstain Ballot = "-" // the member failed or was too slow
)

// For returns the ballot for a reply's calls, in their order. With nameOnly the arguments do not count.
func For(calls []Call, nameOnly bool) Ballot {
	var key strings.Builder
	for _, call := range calls {
		key.WriteString(strconv.Quote(call.Name))
		if !nameOnly {
			key.WriteString(canonical.JSON(call.Arguments))
		}
	}
	return Ballot(key.String())
}

// Outcome is the state of a vote.
type Outcome uint8

// The states of a vote.
const (
	Open         Outcome = iota // more ballots are needed
	Agreed                      // enough members agree on the ballot that was cast last
	AgreedNoCall                // enough members agree that no call is needed
	Split                       // no call can get enough votes any more
)

// Tally counts the ballots of one turn.
type Tally struct {
	need, waiting int
	leading       int // the most votes that any call has
	votes         map[Ballot]int
}

// NewTally starts a vote in which need of so many members must agree.
func NewTally(members, need int) *Tally {
	return &Tally{need: need, waiting: members, votes: make(map[Ballot]int, members)}
}

// Cast counts one member's ballot. The first outcome other than Open is final.
func (t *Tally) Cast(ballot Ballot) Outcome {
	t.waiting--
	t.votes[ballot]++
	enough := t.votes[ballot] >= t.need
	switch {
	case ballot == NoCall && enough:
		return AgreedNoCall
	case ballot != NoCall && ballot != Abstain:
		if enough {
			return Agreed
		}
		t.leading = max(t.leading, t.votes[ballot])
	}
	if t.leading+t.waiting < t.need {
		return Split
	}
	return Open
}
