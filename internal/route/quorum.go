package route

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
	"github.com/toolhoist/toolhoist/internal/route/vote"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// Quorum asks its members at once and delivers the calls on which enough agree. Otherwise its fallback answers.
type Quorum struct {
	Members      []Member
	Need         int
	NameOnly     bool
	Timeout      time.Duration // for the members; none if zero
	Fallback     *Member
	Hedge        bool
	FallbackText turn.FallbackText // unless the turn's terms have one
	Log          zerolog.Logger
}

// answer is one member's whole reply.
type answer struct {
	member string
	ballot vote.Ballot
	reply  completions.Folded
	report *chat.Report
	finish chat.Event
	err    error
}

func (a *answer) add(e *chat.Event) error {
	if e.Kind == chat.Finish {
		a.finish = chat.Event{Kind: chat.Finish, Reason: e.Reason, LostCall: e.LostCall, Since: e.Since}
	}
	return a.reply.Add(e)
}

// Answer implements turn.Answerer.
func (q *Quorum) Answer(ctx context.Context, r *chat.Request, terms turn.Terms) (chat.Stream, error) {
	terms.FallbackText = terms.FallbackText.Or(q.FallbackText)
	if reason := q.reasonToSkip(r); reason != "" {
		return q.fallBack(q.startFallback(ctx, r, terms), r, reason)
	}
	if r.Choices > 1 {
		return nil, chat.BadRequest(`a quorum without a fallback gives one choice: leave out "n"`)
	}
	var early *fallbackRequest
	if q.Hedge && q.Fallback != nil {
		early = q.startFallback(ctx, r, terms)
	}
	outcome, answers := q.poll(ctx, r, terms)
	reason := map[vote.Outcome]string{vote.Agreed: "agreed", vote.AgreedNoCall: "no_call", vote.Split: "no_agreement"}[outcome]
	switch {
	case ctx.Err() != nil:
		early.abandon()
		return nil, ctx.Err()
	case outcome == vote.Agreed:
		early.abandon()
		return terms.FallbackText.AddTo(agreedReply(r, answers, &chat.Decision{DecidedBy: "quorum", Reason: reason}), r), nil
	case q.Fallback == nil && allFailed(answers):
		return nil, q.failure(answers)
	case q.Fallback == nil:
		return terms.FallbackText.AddTo(replyWithoutCall(r, answers, &chat.Decision{DecidedBy: "nobody", Reason: reason}), r), nil
	case early == nil:
		early = q.startFallback(ctx, r, terms)
	}
	return q.fallBack(early, r, reason)
}

// reasonToSkip says why a turn goes straight to the fallback, if it does.
func (q *Quorum) reasonToSkip(r *chat.Request) string {
	switch {
	case q.Fallback == nil:
	case r.LastRole() == "tool":
		return "tool_result"
	case !r.WantsCalls():
		return "no_tools"
	case r.Choices > 1:
		return "several_choices"
	}
	return ""
}

// poll gathers answers until the vote is decided, and cancels the members that are still at work.
func (q *Quorum) poll(ctx context.Context, r *chat.Request, terms turn.Terms) (vote.Outcome, []*answer) {
	terms.FallbackText = turn.FallbackText{Off: true} // it is the quorum that speaks
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if q.Timeout > 0 {
		defer time.AfterFunc(q.Timeout, cancel).Stop()
	}
	arrivals := make(chan *answer, len(q.Members))
	for _, member := range q.Members {
		go q.ask(ctx, member, r.WithOwnReport(), terms, arrivals)
	}
	tally := vote.NewTally(len(q.Members), q.Need)
	var answers []*answer
	for {
		select {
		case a := <-arrivals:
			answers = append(answers, a)
			outcome := tally.Cast(a.ballot)
			// Without a fallback, it takes one answer to tell a split vote from an outage.
			mayBeAnOutage := q.Fallback == nil && allFailed(answers) && len(answers) < len(q.Members)
			if outcome != vote.Open && !mayBeAnOutage {
				return outcome, answers
			}
		case <-ctx.Done():
			return vote.Split, answers
		}
	}
}

func allFailed(answers []*answer) bool {
	return !slices.ContainsFunc(answers, func(a *answer) bool { return a.err == nil })
}

// failure is the error of a vote in which nobody answered: the first member's, unless the time ran out.
func (q *Quorum) failure(answers []*answer) error {
	inTime := len(answers) == len(q.Members) &&
		!slices.ContainsFunc(answers, func(a *answer) bool { return errors.Is(a.err, context.Canceled) })
	if inTime {
		return answers[0].err
	}
	return chat.Errorf(http.StatusGatewayTimeout, "backend_timeout", "no member of the quorum answered within %v", q.Timeout)
}

func (q *Quorum) ask(ctx context.Context, member Member, r *chat.Request, terms turn.Terms, arrivals chan<- *answer) {
	a := &answer{member: member.Name, ballot: vote.Abstain, report: r.Report}
	defer func() { arrivals <- a }()
	err := guard.Run(&q.Log, func() error {
		stream, err := member.Answer(ctx, r, terms)
		if err != nil {
			return err
		}
		defer stream.Close()
		return stream.Play(a.add)
	})
	if err != nil {
		a.err = err
		if failure, ok := errors.AsType[*chat.Error](err); ok && ctx.Err() == nil {
			q.Log.Warn().
				Str("member", member.Name).
				Int("status", failure.Status).
				Str("error", failure.Code).
				Msg("a member abstains")
		}
		return
	}
	var calls []vote.Call
	for _, call := range a.reply.Choices[0].Calls {
		calls = append(calls, vote.Call{Name: call.Name, Arguments: call.Arguments})
	}
	a.ballot = vote.For(calls, q.NameOnly)
}

// agreedReply delivers the reply of the first member that cast the winning ballot, which is the one cast last.
func agreedReply(r *chat.Request, answers []*answer, decision *chat.Decision) chat.Events {
	var speaker *answer
	for _, a := range answers {
		if a.ballot == answers[len(answers)-1].ballot {
			decision.Models = append(decision.Models, a.member)
			speaker = cmp.Or(speaker, a)
		}
	}
	return replay(r, speaker, answers, decision)
}

// replyWithoutCall speaks the prose of a member that made no call. Another's would announce a call that is not made.
func replyWithoutCall(r *chat.Request, answers []*answer, decision *chat.Decision) chat.Events {
	for _, a := range answers {
		if a.ballot == vote.NoCall && chat.Visible(a.reply.Choices[0].Content) > 0 {
			return replay(r, a, answers, decision)
		}
	}
	silence := &answer{report: &chat.Report{}}
	lost := slices.ContainsFunc(answers, func(a *answer) bool {
		return a.err == nil && (a.ballot != vote.NoCall || a.finish.LostCall)
	})
	_ = silence.add(&chat.Event{Kind: chat.Finish, Reason: chat.Stop, LostCall: lost}) // never fails
	return replay(r, silence, answers, decision)
}

func replay(r *chat.Request, speaker *answer, answers []*answer, decision *chat.Decision) chat.Events {
	var spent chat.Tokens
	var usage string
	for _, a := range answers {
		spent = spent.Plus(cmp.Or(a.report.Usage, chat.TokensOf(a.reply.Usage)))
		if a != speaker {
			usage = completions.AddUsage(usage, a.reply.Usage)
		}
	}
	r.Report.Merge(speaker.report)
	r.Report.Quorum, r.Report.Usage = decision, spent
	head := chat.Head{ID: speaker.reply.Head.ID, Model: r.Model, Created: speaker.reply.Head.Created}
	events, said := chat.Events{{Kind: chat.Start, Head: &head}}, speaker.reply.Choices[0]
	if logprobs := said.Logprobs.Extra(); !logprobs.Empty() {
		events = append(events, &chat.Event{Kind: chat.Unknown, Extra: logprobs})
	}
	if len(said.Reasoning) > 0 {
		events = append(events, &chat.Event{Kind: chat.Thought, Text: said.Reasoning})
	}
	if len(said.Content) > 0 {
		events = append(events, &chat.Event{Kind: chat.Text, Text: said.Content, Since: speaker.finish.Since})
	}
	for _, call := range said.Calls {
		events = append(events, &chat.Event{Kind: chat.Call, Call: call, Since: speaker.finish.Since})
	}
	finish := &speaker.finish
	finish.Usage = completions.AddUsage(usage, speaker.reply.Usage)
	return append(events, finish)
}

// fallbackRequest is a request to the fallback that runs while the members vote. Its reply waits in the socket until played.
type fallbackRequest struct {
	chat.Stream
	report *chat.Report
	err    error
	done   chan struct{}
	cancel context.CancelFunc
}

func (q *Quorum) startFallback(ctx context.Context, r *chat.Request, terms turn.Terms) *fallbackRequest {
	r = r.WithOwnReport()
	s := &fallbackRequest{report: r.Report, done: make(chan struct{})}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer close(s.done)
		s.err = guard.Run(&q.Log, func() (err error) {
			s.Stream, err = q.Fallback.Answer(ctx, r, terms)
			return err
		})
	}()
	return s
}

func (q *Quorum) fallBack(s *fallbackRequest, r *chat.Request, reason string) (chat.Stream, error) {
	<-s.done
	r.Report.Quorum = &chat.Decision{DecidedBy: "fallback", Reason: reason, Models: []string{q.Fallback.Name}}
	if s.err != nil {
		s.cancel()
		return nil, s.err
	}
	return chat.Tap(s, func(e *chat.Event) {
		// The fallback keeps a report of its own, since it may have been started for nothing.
		if e.Kind == chat.Finish {
			r.Report.Merge(s.report)
		}
	}), nil
}

func (s *fallbackRequest) Close() {
	if s.err == nil {
		s.Stream.Close()
	}
	s.cancel()
}

// abandon cancels a fallback that was started and is not needed.
func (s *fallbackRequest) abandon() {
	if s != nil {
		s.cancel()
		go func() { <-s.done; s.Close() }()
	}
}
