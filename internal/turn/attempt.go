package turn

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/internal/send"
)

// attempt is one request that the backend has taken. As a chat.Stream it is the raw reply, which it shows to the observer
// and its clock on the way to its reader.
type attempt struct {
	chat.Stream
	ctx      context.Context
	request  *chat.Request
	reader   *reply.Reader
	observer AttemptObserver // nil if there is none
	clock    *clock          // nil if the attempt has no limit
	isFirst  bool            // its clock stops at the first token, and that of a further attempt at its answer
}

// begin sends the request of the current step.
func (t *turn) begin() (*attempt, error) {
	m := t.model
	r, asked := remedies[t.step](t)
	if asked.Forced { // what is dropped of its JSON is told only if the attempt is of use
		r = r.WithOwnReport()
	}
	a := &attempt{ctx: t.ctx, request: r, isFirst: t.step == first}
	switch {
	case !a.isFirst:
		asked.Answered = t.request.AnsweredCalls()
		late := chat.Errorf(http.StatusGatewayTimeout, "retry_timeout", "further requests took more than %v", m.RetryTimeout)
		a.ctx, a.clock = startClock(t.ctx, t.timeLeft(), late)
	case m.FirstToken > 0:
		silence := chat.Errorf(http.StatusGatewayTimeout, "backend_timeout", "the backend sent no token for %v", m.FirstToken)
		a.ctx, a.clock = startClock(t.ctx, m.FirstToken, silence)
	}
	if observer := t.terms.Observer; observer != nil {
		begun := Attempt{
			Model: m.Name, Address: m.Address, Purpose: string(t.step), Request: r, Policy: &m.Policy, Forced: asked.Forced,
		}
		if asked.FollowUp { // those who read a recording take the first attempt for what the client asked
			begun.Request = t.request
		}
		a.observer = observer.Begin(begun)
		r = a.observer.Outgoing(r)
	}

	outgoing, shown := r, t.session.Examples
	if asked.FollowUp { // its prompt has the tools already, and an example of its own
		outgoing, shown = new(*r), examples.OfFollowUp
		outgoing.Tools = nil
	}
	sent, err := t.session.Send(a.ctx, outgoing, send.Options{
		Forced: asked.Forced, Unparsed: asked.Unparsed, Logprobs: m.Policy.Measures(r), NoticeSwallowed: m.Retries > 0,
	})
	if err != nil {
		err = a.end(err)
		a.clock.release()
		return nil, err
	}
	if a.isFirst { // a reply that a quorum has hedged with may lie unread in its socket
		a.clock.pause()
	}
	asked.AskedDialect, asked.ThinkingOff, asked.Syntax, asked.Opening = sent.AskedDialect, sent.ThinkingOff, sent.Syntax, sent.Opening
	if shown != nil {
		asked.FromExample = func(arguments string) bool { return shown.Copied(t.request, arguments) }
	}
	if !asked.FollowUp { // of which nothing is spoken
		asked.OwnWords = prompt.Added(t.request, sent.Sent, shown.Shown())
	}
	a.Stream, asked.Distorted = sent.Stream, sent.Distorted
	if a.observer != nil {
		asked.OnDrop = a.observer.Drop
	}
	a.reader = reply.Read(a.ctx, a, r, &m.Policy, asked)
	return a, nil
}

// timeLeft is how long a further request may take to answer.
func (t *turn) timeLeft() time.Duration {
	m, deadline := t.model, t.terms.Budget.Deadline
	if t.last != "" {
		return time.Until(deadline)
	}
	// It comes before the client's own, so it must not hide a silent backend for long.
	return min(m.RetryTimeout, cmp.Or(m.FirstToken, m.RetryTimeout))
}

// play hands the reply, as it has been read, to take.
func (a *attempt) play(take chat.Emit) error {
	a.clock.resume()
	return a.cause(a.reader.Play(take))
}

// Play is for the reader.
func (a *attempt) Play(emit chat.Emit) error {
	return a.end(a.Stream.Play(func(e *chat.Event) error {
		if e.Kind == chat.Flush {
			return emit(e)
		}
		if a.isFirst && a.clock.running() && isToken(e) && !a.clock.stop() {
			return a.ctx.Err() // it came too late
		}
		if a.observer == nil {
			return emit(e)
		}
		if err := a.observer.Hear(e); err != nil {
			return err
		}
		isStart := e.Kind == chat.Start
		err := emit(e)
		if isStart {
			a.observer.ReadAs(a.reader.Options())
		}
		return err
	}))
}

// isToken reports whether a raw event shows that the model has begun, if only on a long call.
func isToken(e *chat.Event) bool {
	return len(e.Text) > 0 || e.Kind == chat.Fragment || e.Kind == chat.Finish || completions.Answers(e.Extra.Delta)
}

func (a *attempt) Close() {
	a.Stream.Close()
	a.clock.release()
	_ = a.end(context.Canceled)
}

// end tells the observer how the attempt ended, and returns that.
func (a *attempt) end(err error) error {
	err = a.cause(err)
	if a.observer != nil {
		a.observer.End(err)
	}
	return err
}

// cause gives the reason for a cancellation, such as a first token that did not come.
func (a *attempt) cause(err error) error {
	if err != nil && a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	return err
}
