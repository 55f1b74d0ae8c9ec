// Package turn is the loop over the attempts that one model makes at one request. A turn has one count of further requests,
// one deadline for them, and one record of what has gone out. After each attempt, next says what happens.
package turn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/flat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/internal/send"
	"github.com/toolhoist/toolhoist/parsers"
)

// Model is one model with its settings. It is an Answerer, is safe for concurrent use, and must not be copied.
type Model struct {
	Name    string // in the configuration; empty for a single backend
	Address string // its backend's host and port
	Sender  *send.Sender
	Policy  reply.Policy
	// Flatten changes the tools for the whole turn: every attempt is asked and judged by the flat ones.
	Flatten flat.Mode

	// Retries is the most further requests that a turn sends, and RetryTimeout how long they may take together to answer.
	Retries      int
	RetryTimeout time.Duration
	// FirstToken is how long the backend may take to begin; no limit if zero.
	FirstToken time.Duration
	// FollowUp, if not nil, asks which call the user's words need.
	FollowUp *FollowUp
	// HasFallback lets a turn end with a *HandOver, which the caller must then act on.
	HasFallback  bool
	FallbackText FallbackText // unless the turn's terms have one
	Log          zerolog.Logger

	warned atomic.Int64 // when the lack of logprobs was last logged, in Unix seconds
}

// Answer implements Answerer. While the backend refuses outright, the status is still open, so the loop begins here.
func (m *Model) Answer(ctx context.Context, r *chat.Request, terms Terms) (chat.Stream, error) {
	r, err := m.Flatten.Apply(r)
	if err != nil {
		return nil, err
	}
	terms.FallbackText = terms.FallbackText.Or(m.FallbackText)
	t := &turn{model: m, ctx: ctx, request: r, terms: terms, session: m.Sender.Begin(ctx, r), step: first}
	t.forcible, t.out.holdsHead = m.FollowUp.tools(r, m.Policy.Guarded), m.HasFallback || terms.HasReplica
	if len(t.forcible) > 0 {
		if calls := t.followUp(); calls != nil {
			return calls, nil
		}
	}
	t.ask()
	if t.attempt == nil {
		return nil, t.conclude()
	}
	t.header = t.attempt.Header()
	return t, nil
}

// turn is one model's work on one request. It is the chat.Stream that the client gets.
type turn struct {
	model    *Model
	ctx      context.Context
	request  *chat.Request
	terms    Terms
	session  send.Session
	forcible []parsers.Tool // what a follow-up may call
	header   chat.Header

	step, last step     // what to do next, and the latest that sent a request
	attempt    *attempt // the one that the backend has taken; nil between attempts
	out        output

	// What a follow-up that gave no call has left behind.
	asksBack   bool   // it came near a call, so the model is told to ask
	openValue  string // the argument that it lacked
	beforehand chat.Tokens

	// The result that stands. Its last events are held while a further request may replace them.
	standing        outcome
	finish, trailer *chat.Event
	usage           string      // see completions.AddUsage
	spent           chat.Tokens // by all attempts, once there has been a further one
}

func (t *turn) Header() chat.Header { return t.header }

func (t *turn) Close() {
	if t.attempt != nil {
		t.attempt.Close()
		t.attempt = nil
	}
}

func (t *turn) Play(emit chat.Emit) error {
	t.out.emit = emit
	for t.attempt != nil {
		if t.last == first {
			t.playFirst()
		} else {
			t.playFurther()
		}
		if t.step == end {
			break // the caller closes the attempt, once the client has the end of the reply
		}
		t.Close()
		if t.out.send(&chat.Event{Kind: chat.Flush}) == nil {
			t.ask()
		}
	}
	return t.conclude()
}

// ask takes steps until the backend has taken a request, or none is left to send.
func (t *turn) ask() {
	for t.attempt == nil && remedies[t.step] != nil {
		t.spend()
		var err error
		t.attempt, err = t.begin()
		if err == nil {
			return
		}
		if t.last == first {
			t.standing = outcome{from: first, failure: err}
		}
		t.decide()
	}
}

// spend counts the request that is about to be sent.
func (t *turn) spend() {
	t.last = t.step
	if t.step == first {
		return
	}
	t.request.Report.Retries++
	budget := &t.terms.Budget
	budget.Spent++
	if budget.Deadline.IsZero() {
		budget.Deadline = time.Now().Add(t.model.RetryTimeout)
	}
}

func (t *turn) decide() {
	r, budget, said := t.request, t.terms.Budget, t.out.choice(0)
	t.step = next(state{
		retries: t.model.Retries, hasFallback: t.model.HasFallback, hasReplica: t.terms.HasReplica,
		hasTools: len(r.Tools) > 0, wantsCalls: r.WantsCalls(), demandsCall: r.ToolChoice.Required,
		tokenLimit: r.TokenLimit, severalChoices: r.Choices > 1,
		spent: budget.Spent, late: budget.Spent > 0 && !time.Now().Before(budget.Deadline),
		begun: t.out.begun, spoke: said.spoke, called: said.called,
	}, t.standing)
	if t.ctx.Err() != nil || t.out.err != nil { // the client has left
		t.step = end
	}
}

// playFirst passes the first reply on as it comes. Only its end is held, and only if something is to follow.
func (t *turn) playFirst() {
	err := t.attempt.play(t.takeFirst)
	if t.beforehand.Total > 0 && t.usage != "" {
		t.spent = t.beforehand.Plus(chat.TokensOf(t.usage))
	}
	if err == nil || t.finish != nil {
		return
	}
	t.standing = outcome{from: first, failure: err, Outcome: t.attempt.reader.Outcome(0)}
	t.standing.Unreadable = false // the break cut the call short, not the model
	t.decide()
}

func (t *turn) takeFirst(e *chat.Event) error {
	switch {
	case e.Kind == chat.Finish:
		t.standing = t.outcomeOf(e)
		t.decide()
		if t.step == end && t.beforehand.Total == 0 { // or the report has to wait for the usage
			return t.out.finish(e, t.request, t.terms.FallbackText)
		}
		t.finish, t.usage = e.Clone(), e.Usage
		return nil
	case e.Kind == chat.Trailer && t.finish != nil:
		t.trailer, t.usage = e.Clone(), cmp.Or(e.Usage, t.usage)
		return nil
	}
	return t.out.send(e)
}

// outcomeOf reads the Finish of the current attempt.
func (t *turn) outcomeOf(finish *chat.Event) outcome {
	o := outcome{
		Outcome:   t.attempt.reader.Outcome(finish.Choice),
		from:      t.last,
		finish:    finish.Reason,
		swallowed: finish.Swallowed,
	}
	if o.DroppedFor(chat.NoLogprobs) {
		t.model.warnOfLogprobs(t.request)
	}
	// Whatever it was that the model wrote, silence must not be all that comes of it.
	said := t.out.choice(finish.Choice)
	isSilent := !said.spoke && !said.called && !o.Declined
	finish.LostCall = finish.LostCall || isSilent && len(o.Dropped) > 0
	return o
}

func (m *Model) warnOfLogprobs(r *chat.Request) {
	now, last := time.Now().Unix(), m.warned.Load()
	if now-last >= 60 && m.warned.CompareAndSwap(last, now) {
		m.Log.Warn().Str("model", r.ShortModel()).Msg("withholding calls: the backend sends no logprobs for their tokens, " +
			"and min_confidence needs them; use a backend that does, or leave the setting out")
	}
}

// playFurther passes on what a further attempt adds to the reply, and makes its result stand if it is an answer.
func (t *turn) playFurther() {
	a := &addition{turn: t, muted: t.out.choice(0).spoke}
	err := t.attempt.play(a.take)
	// An attempt that is not streamed has a usage even if the client's stream has none.
	if t.request.IncludeUsage || !t.request.Stream || t.usage != "" {
		t.spent = cmp.Or(t.spent, chat.TokensOf(t.usage)).Plus(chat.TokensOf(a.usage))
		t.usage = completions.AddUsage(t.usage, a.usage)
	}
	switch {
	case a.finish != nil:
		t.weigh(a)
	case a.answered: // and then it broke
		t.standing, t.finish = outcome{from: t.last, failure: err}, nil
	}
	t.decide()
}

// weigh takes a further attempt that has finished.
func (t *turn) weigh(a *addition) {
	o := t.outcomeOf(a.finish)
	settles := a.answered || o.Declined || o.Withheld() || o.isFinal()
	if report := t.attempt.request.Report; report != t.request.Report && (settles || o.DroppedFor(chat.Repeated)) {
		t.request.Report.Merge(report)
	}
	switch {
	case settles:
		wasLost := t.finish != nil && t.finish.LostCall
		othersLost := t.out.choice(0).called && len(t.standing.Lost) > 1
		a.finish.LostCall = a.finish.LostCall || wasLost && !a.answered || othersLost
		t.standing, t.finish = o, a.finish
	case o.DroppedFor(chat.Repeated):
		t.standing.repeated = true
	case o.Unreadable && t.last == rawText && !o.wouldRecur(state{}): // the text shows what the server's parser failed on
		t.standing.Unreadable = true
		if len(t.standing.Attempted) == 0 {
			t.standing.Attempted, t.standing.Lost, t.standing.BrokenConfidence = slices.Clone(
				o.Attempted,
			), o.Lost, o.BrokenConfidence
		}
		if t.finish != nil {
			t.finish.LostCall = true
		}
	}
}

// conclude ends the turn with whichever result stands.
func (t *turn) conclude() error {
	switch {
	case t.out.err != nil:
		return t.out.err
	case t.step == handOver:
		reason := cmp.Or(FailureReason(t.standing.failure), Unsure)
		return &HandOver{Reason: reason, Started: t.out.begun, Budget: t.terms.Budget}
	case t.finish == nil: // it has gone out, or there is none
		return t.standing.failure
	case t.ctx.Err() != nil:
		return t.ctx.Err()
	}
	t.request.Report.Usage = t.spent
	if t.trailer == nil {
		t.finish.Usage = t.usage
		return t.out.finish(t.finish, t.request, t.terms.FallbackText)
	}
	t.finish.Usage, t.trailer.Usage = "", t.usage
	_ = t.out.finish(t.finish, t.request, t.terms.FallbackText) // its error is kept
	return t.out.send(t.trailer)
}
