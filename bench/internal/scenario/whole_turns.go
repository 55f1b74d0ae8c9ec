package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// maxReplies ends a turn in which the model goes on calling. Two calls, one after the other, and an answer take three.
const maxReplies = 3

// runWholeTurns holds a conversation as an agent does: after each thing that the user says, the model gets the results of
// its calls until it answers in words. All of that is one turn, and the score is the share of turns that are right.
func (c conversation) runWholeTurns(ctx context.Context, model task.Model) (task.Outcome, error) {
	history := c.opening()
	total := task.Outcome{RightTool: true, TurnCounts: task.TurnCounts{Turns: len(c.steps)}}
	for i, st := range c.steps {
		if st.user != "" {
			history = append(history, task.Message{Role: task.User, Content: st.user})
		}
		var replies []task.Reply
		var err error
		history, replies, err = c.takeTurn(ctx, model, st, history)
		if err != nil {
			return task.Outcome{}, err
		}
		outcome := c.gradeTurn(st, replies)
		total.Add(outcome.CallCounts)
		total.RightTool = total.RightTool && outcome.RightTool
		total.CountTurn(outcome, len(st.calls) > 0)
		if total.Cause == "" && outcome.Cause != "" {
			total.Cause, total.Detail = outcome.Cause, fmt.Sprintf("turn %d: %s", i+1, outcome.Detail)
		}
		if outcome.Cause == task.Failed {
			break
		}
	}
	total.Score = task.FullScore * float64(total.RightTurns) / float64(total.Turns)
	return total, nil
}

// takeTurn asks until a reply has no call, and returns the longer history and the replies.
func (c conversation) takeTurn(
	ctx context.Context, model task.Model, st step, history []task.Message,
) ([]task.Message, []task.Reply, error) {
	var replies []task.Reply
	for range maxReplies {
		reply, err := model.Ask(ctx, history, c.offered())
		if err != nil {
			return nil, nil, err
		}
		replies, history = append(replies, reply), append(history, reply.Message())
		if reply.Error != "" || len(reply.Calls) == 0 {
			return history, replies, nil
		}
		history = append(history, c.results(st, reply.Calls)...)
	}
	// Some templates refuse a user's turn straight after a result.
	return append(history, task.Message{Role: task.Assistant}), replies, nil
}

// gradeTurn grades a turn's replies as one.
func (s *surface) gradeTurn(st step, replies []task.Reply) task.Outcome {
	last := replies[len(replies)-1]
	whole := last
	whole.Calls, whole.Content = nil, ""
	for _, reply := range replies {
		whole.Calls = append(whole.Calls, reply.Calls...)
		whole.Content += reply.Content + "\n"
		whole.Markup, whole.Leaked = whole.Markup || reply.Markup, whole.Leaked || reply.Leaked
	}
	outcome := s.grade(st, whole)
	switch {
	case outcome.Cause != "":
		return outcome
	case last.Silent() && !st.speech.mayBeSilent:
		outcome.Cause, outcome.Detail = task.Silence, "said nothing after the result"
	case slices.ContainsFunc(replies, func(r task.Reply) bool { return s.answersEarly(st, r) }):
		outcome.Cause, outcome.Detail = task.WrongWords, "gave a figure before looking it up"
	}
	return outcome
}

// answersEarly reports whether a reply has a look-up and a figure that is not the user's, as in "I'm at 75%."
func (s *surface) answersEarly(st step, reply task.Reply) bool {
	looksUp := slices.ContainsFunc(reply.Calls, func(call task.Call) bool {
		called := s.tool(call.Name)
		return called != nil && called.query
	})
	figures := strings.FieldsFunc(reply.Content, func(c rune) bool { return !unicode.IsDigit(c) })
	return looksUp && slices.ContainsFunc(figures, func(figure string) bool { return !strings.Contains(st.user, figure) })
}
