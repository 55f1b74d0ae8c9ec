package route

import (
	"context"
	"errors"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// skipped is the reason for a failover from a backend that counts as dead, and was not asked.
const skipped = "skipped"

// Model asks one model under the name that its backend knows, and lets its fallback answer when it hands the turn over.
type Model struct {
	Own      *turn.Model
	Alias    string  // the name on the backend; the client's if empty
	Fallback *Member // nil unless Own has HasFallback
	Health   *Health // the backend's; only needed with a fallback
}

// Answer implements turn.Answerer.
func (m *Model) Answer(ctx context.Context, r *chat.Request, terms turn.Terms) (chat.Stream, error) {
	own := r
	if m.Alias != "" {
		own = r.ForModel(m.Alias)
	}
	if m.Fallback == nil {
		return m.Own.Answer(ctx, own, terms)
	}
	terms.FallbackText = terms.FallbackText.Or(m.Own.FallbackText)
	f := &failover{model: m, ctx: ctx, request: r, own: own, terms: terms}
	if m.Health.Dead() {
		stream, err := f.askFallback(skipped)
		if turn.FailureReason(err) == "" {
			return stream, err
		}
		f.fallbackErr = err // with nobody else left, the backend is worth a try: it may be back
	}
	stream, err := m.Own.Answer(ctx, own, terms)
	if handOver, ok := errors.AsType[*turn.HandOver](err); ok {
		return f.take(handOver)
	}
	if err != nil {
		return nil, err
	}
	f.Stream = stream
	return f, nil
}

// failover is a reply that the fallback may yet replace.
type failover struct {
	chat.Stream
	model        *Model
	ctx          context.Context
	request, own *chat.Request // as the client named the model, and as the backend does
	terms        turn.Terms
	fallbackErr  error // if the fallback has been asked already
}

func (f *failover) Play(emit chat.Emit) error {
	err := f.Stream.Play(emit)
	handOver, ok := errors.AsType[*turn.HandOver](err)
	if !ok {
		return err
	}
	f.Close()
	f.Stream = chat.Events{}
	stream, err := f.take(handOver)
	if err != nil {
		return err
	}
	f.Stream = stream
	return stream.Play(func(e *chat.Event) error {
		if e.Kind == chat.Start && handOver.Started {
			return nil
		}
		return emit(e)
	})
}

func (f *failover) take(handOver *turn.HandOver) (chat.Stream, error) {
	switch handOver.Reason {
	case turn.Down, turn.Silent, turn.Failed:
		f.model.Health.Suspect(f.own, f.model.Own.FirstToken)
	}
	if f.fallbackErr != nil {
		return nil, f.fallbackErr
	}
	f.terms.Budget = handOver.Budget
	return f.askFallback(handOver.Reason)
}

func (f *failover) askFallback(reason string) (chat.Stream, error) {
	report, to := f.request.Report, f.model.Fallback
	report.Failovers = append(report.Failovers, chat.Failover{From: f.model.Own.Name, To: to.Name, Reason: reason})
	return to.Answer(f.ctx, f.request, f.terms)
}
