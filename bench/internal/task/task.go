// Package task is what a kind of suite has to provide to the runner, and what the runner gives it in return.
package task

import (
	"context"
	"io"
)

// Suite is a loaded set of tasks.
type Suite struct {
	Name        string
	Temperature float64
	MaxTokens   int
	// Voice says that replies are spoken, so that reports hold them against the live-voice bar.
	Voice bool
	// MinScore is the proxied score that a run must reach, unless the command line sets another gate.
	MinScore float64
	// GroupsApart says that a mean over the groups means nothing, so that reports show none.
	GroupsApart bool
	Tasks       []Task
}

// Info describes a task to the reader of a report.
type Info struct {
	ID        string `json:"id"` // unique in its suite
	Group     string `json:"group"`
	Prompt    string `json:"prompt"`
	Expected  string `json:"expected"`   // in words, or as a call
	NeedsCall bool   `json:"needs_call"` // counts towards the call rate
	MustPass  bool   `json:"must_pass,omitempty"`

	// Half is where tune and the choice of a quorum must put the task. If it is empty, they choose.
	Half Half `json:"-"`
	// Shape is the same for tasks that expect the same tools in the same turns.
	Shape string `json:"-"`
	// NoCallStep says that one of a conversation's turns needs no call, although another may.
	NoCallStep bool `json:"-"`
}

// HasNoCallTurn reports whether the user says something in the task that needs no call.
func (i Info) HasNoCallTurn() bool { return !i.NeedsCall || i.NoCallStep }

// Half is one of the two parts of a suite on which settings are compared.
type Half string

// Settings are chosen on one half, and reported on the other.
const (
	Picking Half = "picking"
	HeldOut Half = "held_out"
)

// Task is one graded conversation.
type Task struct {
	Info
	// OneReply promises that Run asks once. Such a task is also graded on the raw reply passed through the parser alone.
	OneReply bool
	// Run holds the conversation and grades it. It is called afresh for each side, repeat and replay, and must send the
	// same messages whenever it gets the same replies. Its only errors are those of Ask.
	Run func(ctx context.Context, model Model) (Outcome, error)
}

// Opening is the system prompt, if any, and the tools of a task's first request.
type Opening struct {
	Persona string
	Tools   []Tool
}

// Opening asks no model.
func (t Task) Opening() (opening Opening) {
	listen := ModelFunc(func(_ context.Context, messages []Message, offered []Tool) (Reply, error) {
		if messages[0].Role == System {
			opening.Persona = messages[0].Content
		}
		opening.Tools = offered
		return Reply{}, io.EOF
	})
	_, _ = t.Run(context.Background(), listen) // ends at its first request, with the error above
	return opening
}

// Model is one side of the comparison. The runner keeps the transcript, the times and the tokens of what is asked.
type Model interface {
	// Ask sends the whole conversation so far. A reply that failed has Error set and is a result to be graded; an error
	// means that the run cannot go on, and is to be returned as it is.
	Ask(ctx context.Context, messages []Message, tools []Tool) (Reply, error)
}

// ModelFunc makes a function a Model.
type ModelFunc func(ctx context.Context, messages []Message, tools []Tool) (Reply, error)

// Ask calls f.
func (f ModelFunc) Ask(ctx context.Context, messages []Message, tools []Tool) (Reply, error) {
	return f(ctx, messages, tools)
}

// Script returns a model that gives these replies in turn, and failed ones after them.
func Script(replies ...Reply) Model {
	return ModelFunc(func(context.Context, []Message, []Tool) (Reply, error) {
		if len(replies) == 0 {
			return Reply{Error: "the script has no further reply"}, nil
		}
		next := replies[0]
		replies = replies[1:]
		return next, nil
	})
}

// FullScore is the score of a task done right.
const FullScore = 100

// Outcome is a task's grade on one side.
type Outcome struct {
	Score     float64 `json:"score"`      // from 0 to FullScore
	RightTool bool    `json:"right_tool"` // the choice of tool, or of none, was right, whatever the arguments
	Cause     Cause   `json:"cause,omitempty"`
	Detail    string  `json:"detail,omitempty"` // one line for people
	CallCounts
	TurnCounts
}

// CallCounts counts the calls that a client got, whatever the scoring makes of them.
type CallCounts struct {
	Calls    int `json:"calls"`
	Wrong    int `json:"wrong_calls"`    // of another tool, with wrong arguments, one too many, or needless
	Needless int `json:"needless_calls"` // those of the wrong ones that came where no call was expected
}

// Add adds other's counts.
func (c *CallCounts) Add(other CallCounts) {
	c.Calls, c.Wrong, c.Needless = c.Calls+other.Calls, c.Wrong+other.Wrong, c.Needless+other.Needless
}

// Cause is the one reason for a score below FullScore, in snake_case. A kind of suite may add its own; any but Leaked,
// Swallowed, SpokenMarkup, Failed and CutOff is blamed on the model.
type Cause string

// The causes that suites share.
const (
	Leaked            Cause = "leaked"
	Swallowed         Cause = "swallowed"
	Failed            Cause = "error"
	CutOff            Cause = "cut_off"
	Malformed         Cause = "malformed"
	SchemaEchoed      Cause = "schema_echoed"
	NoCall            Cause = "no_call"
	SpuriousCall      Cause = "spurious_call"
	WrongTool         Cause = "wrong_tool"
	Alias             Cause = "alias"
	WrongArgument     Cause = "wrong_argument"
	ArgumentTruncated Cause = "argument_truncated"
	Withheld          Cause = "withheld"
	ExtraCall         Cause = "extra_call"
	MissingCall       Cause = "missing_call"
	WrongOrder        Cause = "wrong_order"
	Misfit            Cause = "misfit"
	SpokenMarkup      Cause = "spoken_markup"
	Silence           Cause = "silence"
	WrongWords        Cause = "wrong_words"
)
