package route

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// The reasons for passing over a backend without asking it.
const (
	skipped = "skipped" // it counts as dead
	full    = "full"
)

// Model asks one model under the name that its backends know. When a replica hands the turn over, the next one answers, and
// after the last the fallback.
type Model struct {
	Replicas []*Replica // at least one, all with the same settings
	Alias    string     // the name on the backends; the client's if empty
	Fallback *Member    // nil unless the replicas have HasFallback
}

// Answer implements turn.Answerer.
func (m *Model) Answer(ctx context.Context, r *chat.Request, terms turn.Terms) (chat.Stream, error) {
	own, first := r, m.Replicas[0]
	if m.Alias != "" {
		own = r.ForModel(m.Alias)
	}
	if m.Fallback == nil && len(m.Replicas) == 1 {
		return first.Answer(ctx, own, terms)
	}
	terms.FallbackText = terms.FallbackText.Or(first.FallbackText)
	f := &failover{model: m, ctx: ctx, request: r, own: own, terms: terms, untried: ranked(m.Replicas, r, terms.Caller)}
	if m.Fallback != nil && !slices.ContainsFunc(m.Replicas, (*Replica).isAlive) {
		err := f.askFallback(skipped)
		if turn.FailureReason(err) == "" {
			return f.result(err)
		}
		f.fallbackErr = err // with nobody else left, the backends are worth a try: one may be back
	}
	return f.result(f.askReplica())
}

// failover is a reply that another replica or the fallback may yet replace.
type failover struct {
	chat.Stream
	model        *Model
	ctx          context.Context
	request, own *chat.Request // as the client named the model, and as the backend does
	terms        turn.Terms

	replica     *Replica   // where the turn is open; nil once it has ended there
	untried     []*Replica // the preferred one first
	hasReplica  bool       // one of those takes the turn if this one fails
	fallbackErr error      // if the fallback has been asked already
}

func (f *failover) result(err error) (chat.Stream, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *failover) askReplica() error {
	at := enter(f.untried)
	if preferred := f.untried[0]; at > 0 && len(f.untried) == len(f.model.Replicas) {
		reason := skipped
		if preferred.isAlive() {
			reason = full
		}
		f.note(f.name(), reason)
	}
	f.replica = f.untried[at]
	f.untried = slices.Delete(f.untried, at, at+1)
	isLastResort := f.model.Fallback == nil || f.fallbackErr != nil // so even the dead are worth a try
	f.hasReplica = slices.ContainsFunc(f.untried, func(r *Replica) bool { return isLastResort || r.isAlive() })

	terms := f.terms
	terms.HasReplica = f.hasReplica
	stream, err := f.replica.Answer(f.ctx, f.own, terms)
	if err != nil {
		return f.moveOn(err)
	}
	f.Stream = stream
	return nil
}

func (f *failover) Play(emit chat.Emit) error {
	for started := false; ; {
		err := f.Stream.Play(func(e *chat.Event) error {
			if e.Kind == chat.Finish { // the conversation's next turn may come before this one is closed
				f.leave()
			}
			if e.Kind == chat.Start && started {
				return nil
			}
			return emit(e)
		})
		handOver, ok := errors.AsType[*turn.HandOver](err)
		if !ok {
			return f.moveOn(err)
		}
		started = started || handOver.Started
		f.Stream.Close()
		f.Stream = chat.Events{}
		if err := f.moveOn(err); err != nil {
			return err
		}
	}
}

func (f *failover) Close() {
	f.Stream.Close()
	f.leave()
}

func (f *failover) leave() {
	if f.replica != nil {
		f.replica.leave()
		f.replica = nil
	}
}

// moveOn takes the error that ended the turn on a replica. After a HandOver it asks the next, and any other it returns.
func (f *failover) moveOn(err error) error {
	reason := turn.FailureReason(err)
	handOver, isHandOver := errors.AsType[*turn.HandOver](err)
	if isHandOver {
		reason, f.terms.Budget = handOver.Reason, handOver.Budget
	}
	if f.replica != nil && slices.Contains([]string{turn.Down, turn.Silent, turn.Failed}, reason) {
		f.replica.Health.Suspect(f.own, f.replica.FirstToken)
	}
	f.leave()
	switch {
	case !isHandOver:
		return err
	case f.hasReplica && reason != turn.Unsure: // the same model would be no surer elsewhere
		f.note(f.name(), reason)
		return f.askReplica()
	case f.fallbackErr != nil:
		return f.fallbackErr
	}
	return f.askFallback(reason)
}

func (f *failover) askFallback(reason string) error {
	f.note(f.model.Fallback.Name, reason)
	stream, err := f.model.Fallback.Answer(f.ctx, f.request, f.terms)
	if err == nil {
		f.Stream = stream
	}
	return err
}

// name is the model's, in the configuration if it has one there.
func (f *failover) name() string { return cmp.Or(f.model.Replicas[0].Name, f.request.ShortModel()) }

func (f *failover) note(to, reason string) {
	report := f.request.Report
	report.Failovers = append(report.Failovers, chat.Failover{From: f.name(), To: to, Reason: reason})
}
