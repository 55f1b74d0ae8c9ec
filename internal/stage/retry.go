package stage

import (
	"context"
	"errors"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Retry asks again, through the stage that remedyFor chooses, when a reply failed before any call went out. It never
// repeats prose, and if it gets nothing better, the first result stands.
type Retry struct {
	Times int
	// Limit is how long the retries of one request may take together, until one of them speaks.
	Limit time.Duration
}

// Complete implements Stage.
func (t *Retry) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if r.Choices > 1 || err != nil && !backend.ParserFailed(err) {
		return stream, err
	}
	s := &retried{Stream: stream, attempts: attempts{ctx: ctx, request: r, next: next, left: t.Times, limit: t.Limit}}
	if err == nil {
		return s, nil
	}
	// The status is still open, so the client should get the backend's own if no retry can even begin.
	s.begun = s.attempts.begin(RawText{})
	if s.begun == nil {
		return nil, err
	}
	s.Stream, s.held.failure = s.begun, err
	return s, nil
}

// delivered is what has gone to the client, and so cannot be taken back or said again.
type delivered struct{ started, spoke, called bool }

// ending is the end of a reply, held while a retry may replace it.
type ending struct {
	heldEnd
	misfit  *chat.Event // a call that does not fit its schema
	failure error
}

type retried struct {
	chat.Stream
	attempts attempts
	begun    *attempt // by Complete, if the first request failed outright

	emit   chat.Emit
	sent   delivered
	held   ending
	remedy Stage // nil while the reply stands
}

func (s *retried) Play(emit chat.Emit) error {
	s.emit = emit
	var err error
	if s.begun != nil {
		s.remedy = RawText{}
		err = s.playRetry(s.begun)
	} else {
		s.playFirst()
	}
	for err == nil && s.remedy != nil && s.attempts.remain() {
		err = s.retry()
	}
	if err != nil {
		return err
	}
	return s.conclude()
}

// playFirst passes on the first reply, and chooses a remedy if it needs one.
func (s *retried) playFirst() {
	s.held.failure = s.Stream.Play(s.takeFirst)
	somethingToGain := !s.sent.called && (!s.sent.spoke || s.attempts.request.WantsCalls())
	switch {
	case backend.ParserFailed(s.held.failure) && somethingToGain:
		s.remedy = RawText{}
		if broken, ok := errors.AsType[*brokenOff](s.held.failure); ok {
			s.attempts.allowOnly(broken.attempted...)
		}
	case s.held.failure != nil:
		s.remedy, s.held.finish = nil, nil
	}
	if s.remedy != nil {
		s.Close()
	}
}

func (s *retried) takeFirst(e *chat.Event) error {
	switch e.Kind {
	case chat.Start:
		s.sent.started = true
	case chat.Text:
		s.sent.spoke = s.sent.spoke || visible(e.Text) > 0
	case chat.Unknown:
		s.sent.spoke = s.sent.spoke || completions.Answers(e.Extra.Delta)
	case chat.Call:
		return s.takeFirstCall(e)
	case chat.Finish:
		return s.takeFirstFinish(e)
	}
	if s.held.hold(e, false) {
		return nil
	}
	return s.emit(e)
}

func (s *retried) takeFirstCall(e *chat.Event) error {
	isFirst := !s.sent.called && s.held.misfit == nil
	if isFirst && e.Call.Misfit {
		s.held.misfit = e.Clone()
		s.attempts.allowOnly(e.Call.Name)
		return nil
	}
	s.sent.called = true
	return s.emitAfterMisfit(e) // a retry gives one call, so it cannot stand in for several
}

func (s *retried) takeFirstFinish(e *chat.Event) error {
	s.remedy = remedyFor(s.attempts.request, e, s.sent, s.held.misfit != nil)
	if s.remedy == nil {
		return s.emitAfterMisfit(e)
	}
	s.held.hold(e, true)
	s.attempts.allowOnly(e.Outcome.Attempted...)
	return nil
}

// emitAfterMisfit emits an event, after the misfit if one is still held.
func (s *retried) emitAfterMisfit(e *chat.Event) error {
	if misfit := s.held.misfit; misfit != nil {
		s.held.misfit = nil
		if err := s.emit(misfit); err != nil {
			return err
		}
	}
	return s.emit(e)
}

func (s *retried) retry() error {
	if err := s.emit(&chat.Event{Kind: chat.Flush}); err != nil {
		return err
	}
	if a := s.attempts.begin(s.remedy); a != nil {
		return s.playRetry(a)
	}
	return nil
}

// playRetry runs an attempt and, if it gave an answer, makes that the result. It fails only if the reply cannot go on.
func (s *retried) playRetry(a *attempt) error {
	r := s.attempts.request
	if s.held.finish != nil {
		a.heard, a.first = s.held.finish.Heard, s.held.finish.Outcome
	}
	err := a.play(&s.sent, s.emit)
	s.held.addUsage(r, a.usage)
	switch {
	case err != nil, a.finish == nil:
		return err
	case a.answered, a.finish.Outcome.Declined:
		if s.held.misfit != nil {
			r.Report.Drop(0, chat.Misfit, s.held.misfit.Call.Dialect)
		}
		hadACall := s.held.misfit != nil || s.held.finish != nil && s.held.finish.Outcome.LostCall
		if hadACall && !a.answered { // the client has heard "Okay.", and not the words with which the model declined
			a.finish.Outcome.LostCall = true
		}
		s.held.misfit, s.held.finish, s.remedy = nil, a.finish, nil
	case remedyFor(r, a.finish, s.sent, false) == Constrain{}: // the raw text showed a broken call
		s.remedy = Constrain{}
		s.attempts.allowOnly(a.finish.Outcome.Attempted...)
	}
	return nil
}

// conclude ends the reply with whichever result stands.
func (s *retried) conclude() error {
	if s.held.finish == nil {
		return s.held.failure
	}
	return s.held.release(s.emitAfterMisfit)
}
