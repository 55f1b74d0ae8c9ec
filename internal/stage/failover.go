package stage

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// ErrUnsure hands a reply over to the model's fallback. A stage below Failover returns it from Complete or Play, and only
// if CanHandOver.
var ErrUnsure = errors.New("the model is unsure")

// CanHandOver reports whether the model that is answering under ctx has a fallback, and has sent the client no prose and no
// call. Reasoning does not count: nobody hears it or acts on it.
func CanHandOver(ctx context.Context) bool {
	s, ok := ctx.Value(failoverKey{}).(*watched)
	return ok && s.Fallback != nil && !s.answered
}

type failoverKey struct{}

// Failover lets another model answer when this one fails before any output has gone out.
type Failover struct {
	Name     string
	Fallback *Member // if nil, silence is an error
	// FirstToken is how long the backend may take to begin; no limit if zero. It needs HearFirstToken below Hoist.
	FirstToken time.Duration
	// Cooldown is how long a dead backend is skipped.
	Cooldown time.Duration
	Health   *Breaker // the backend's, which outlives a reload
	Log      zerolog.Logger
}

// The reasons for failing over.
const (
	reasonDown        = "down"
	reasonSilent      = "silent"
	reasonRateLimited = "rate_limited"
	reasonError       = "error"
	reasonUnsure      = "unsure"
	reasonSkipped     = "skipped"
)

// Complete implements Stage.
func (f *Failover) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	var fallbackErr error
	if f.Fallback != nil && !f.Health.allow(f.Cooldown) {
		stream, err := f.askFallback(ctx, r, reasonSkipped)
		if failoverReason(err) == "" {
			return stream, err
		}
		fallbackErr = err // with nobody else left, the backend is worth a try: it may be back
	}
	s := &watched{Failover: f, ctx: ctx, request: r, patience: f.FirstToken}
	s.own, s.cancel = context.WithCancelCause(context.WithValue(ctx, failoverKey{}, s))
	s.startClock()
	stream, err := next.Complete(s.own, r)
	s.stopClock()
	if err == nil {
		s.Stream = stream
		return s, nil
	}
	reason, err := s.failed(err)
	s.cancel(nil)
	switch {
	case reason == "":
		return nil, err
	case fallbackErr != nil:
		return nil, fallbackErr
	}
	return f.askFallback(ctx, r, reason)
}

func (f *Failover) askFallback(ctx context.Context, r *chat.Request, reason string) (chat.Stream, error) {
	r.Report.Failovers = append(r.Report.Failovers, chat.Failover{From: f.Name, To: f.Fallback.Name, Reason: reason})
	return f.Fallback.Complete(ctx, r)
}

// failoverReason is empty for an error that another model would not mend, such as a bad request or the client's leaving.
func failoverReason(err error) string {
	failure, ok := errors.AsType[*chat.Error](err)
	switch {
	case errors.Is(err, ErrUnsure):
		return reasonUnsure
	case !ok, failure.Code == chat.CodeOverloaded:
		return ""
	case failure.Code == chat.CodeUnreachable:
		return reasonDown
	case failure.Status == http.StatusGatewayTimeout:
		return reasonSilent
	case failure.Status == http.StatusTooManyRequests:
		return reasonRateLimited
	case failure.Status >= http.StatusInternalServerError:
		return reasonError
	}
	return ""
}

// watched is a reply that the fallback may yet replace.
type watched struct {
	chat.Stream
	*Failover
	ctx     context.Context // the client's
	own     context.Context // of this model's attempt
	cancel  context.CancelCauseFunc
	request *chat.Request

	patience time.Duration // what is left of FirstToken; zero once the token has come
	clock    *time.Timer
	since    time.Time

	emit     chat.Emit
	held     chat.Events // what came before the first output, such as the reply's head
	begun    bool        // output has gone out
	answered bool        // and it was more than reasoning
}

// startClock counts only while the backend is waited for. A hedged reply may lie unread in its socket for longer.
func (s *watched) startClock() {
	if s.patience > 0 {
		s.since, s.clock = time.Now(), time.AfterFunc(s.patience, s.giveUp)
	}
}

func (s *watched) stopClock() {
	if s.clock == nil {
		return
	}
	if !s.clock.Stop() {
		s.giveUp() // the timer's own call may not have run yet
	}
	s.clock, s.patience = nil, max(s.patience-time.Since(s.since), time.Millisecond)
}

func (s *watched) giveUp() {
	s.cancel(chat.Errorf(http.StatusGatewayTimeout, "backend_timeout", "the backend sent no token for %v", s.FirstToken))
}

// failed takes note of the model's error. It returns why the fallback is to answer, if it is, and the error to go by.
func (s *watched) failed(err error) (string, error) {
	if s.ctx.Err() != nil {
		return "", err
	}
	if s.own.Err() != nil {
		err = context.Cause(s.own)
	}
	if s.Fallback == nil {
		return "", err
	}
	reason := failoverReason(err)
	if s.Health.note(reason, s.Cooldown) {
		s.Log.Warn().Str("reason", reason).Str("fallback", s.Fallback.Name).Msg("skipping the backend until it answers again")
	}
	if s.answered || s.begun && reason != reasonUnsure {
		return "", err
	}
	return reason, err
}

func (s *watched) Close() {
	s.Stream.Close()
	s.cancel(nil)
}

func (s *watched) Play(emit chat.Emit) error {
	s.emit = emit
	s.startClock()
	err := s.Stream.Play(s.take)
	s.stopClock()
	if err == nil {
		return s.held.Play(emit)
	}
	reason, err := s.failed(err)
	if reason == "" {
		return err
	}
	s.Close()
	s.Stream = chat.Events{}
	stream, err := s.askFallback(s.ctx, s.request, reason)
	if err != nil {
		return err
	}
	s.Stream = stream
	return stream.Play(func(e *chat.Event) error {
		if e.Kind == chat.Start && s.begun {
			return nil
		}
		return emit(e)
	})
}

// maxHeld ends the holding for a backend that sends nothing but white space or unknown fields.
const maxHeld = 256

func (s *watched) take(e *chat.Event) error {
	if s.answered {
		return s.emit(e)
	}
	if !s.begun && s.own.Err() != nil {
		return s.own.Err() // the token came too late, and the rest of its reply is cancelled
	}
	s.answered = isAnswer(e)
	switch {
	case s.begun, e.Kind == chat.Flush:
		return s.emit(e)
	case !s.answered && e.Kind != chat.Thought && len(s.held) < maxHeld:
		s.held = append(s.held, e.Clone())
		return nil
	}
	if s.Health.recovered() {
		s.Log.Info().Msg("the backend answers again")
	}
	held := s.held
	s.begun, s.held = true, nil
	if err := held.Play(s.emit); err != nil {
		return err
	}
	return s.emit(e)
}

func isAnswer(e *chat.Event) bool {
	spoken := e.Kind == chat.Text && visible(e.Text) > 0
	return spoken || e.Kind == chat.Call || e.Kind == chat.Finish || completions.Answers(e.Extra.Delta)
}

// HearFirstToken tells Failover that the backend has begun. It belongs below Hoist: above it, a model that is writing a
// long call looks silent.
type HearFirstToken struct{}

// Complete implements Stage.
func (HearFirstToken) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	s, ok := ctx.Value(failoverKey{}).(*watched)
	if err != nil || !ok {
		return stream, err
	}
	return tapped{stream, func(e *chat.Event) {
		if s.patience > 0 && (len(e.Text) > 0 || e.Kind == chat.Fragment || isAnswer(e)) {
			s.stopClock()
			s.patience = 0
		}
	}}, nil
}
