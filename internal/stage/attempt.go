package stage

import (
	"cmp"
	"context"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// attempts sends the retries of one request, within their limits of number and time.
type attempts struct {
	ctx     context.Context
	request *chat.Request
	next    chat.Completer
	tools   []string // those that the model tried to call, if it named any

	left     int
	limit    time.Duration
	deadline time.Time // set by the first retry
}

// allowOnly keeps the retries to tools that the model tried to call: a broken get_weather must not become run_command.
func (t *attempts) allowOnly(tools ...string) { t.tools = append(t.tools, tools...) }

func (t *attempts) remain() bool {
	if t.deadline.IsZero() {
		t.deadline = time.Now().Add(t.limit)
	}
	return t.left > 0 && t.ctx.Err() == nil && time.Now().Before(t.deadline)
}

// begin asks through the remedy until the backend takes the request. It returns nil if it never does.
func (t *attempts) begin(remedy Stage) *attempt {
	for t.remain() {
		t.left--
		t.request.Report.Retries++
		ctx, cancel := context.WithCancel(t.ctx)
		timer := time.AfterFunc(time.Until(t.deadline), cancel)
		if stream, err := remedy.Complete(ctx, t.request.AllowingOnly(t.tools), t.next); err == nil {
			return &attempt{Stream: stream, cancel: cancel, timer: timer}
		}
		timer.Stop()
		cancel()
	}
	return nil
}

// attempt is one retry that the backend has taken.
type attempt struct {
	chat.Stream
	cancel context.CancelFunc
	timer  *time.Timer   // runs until the attempt answers
	heard  time.Time     // of the first reply, from which the client has been waiting
	first  *chat.Outcome // of that reply, if it finished

	answered bool
	finish   *chat.Event
	usage    string
	logprobs completions.GatheredLogprobs // wait until the attempt has answered, since it may not
}

func (a *attempt) Close() {
	a.Stream.Close()
	a.timer.Stop()
	a.cancel()
}

// play passes on what the attempt adds to what was sent, and keeps its finish. An attempt that breaks before it has
// answered is no error, since the first result still stands.
func (a *attempt) play(sent *delivered, emit chat.Emit) error {
	defer a.Close()
	var emitErr error
	muted := sent.spoke
	err := a.Play(func(e *chat.Event) error {
		if e.Kind == chat.Unknown {
			a.logprobs.Add(&e.Extra)
		}
		admitted := a.admit(e, sent, muted)
		if a.answered {
			emitErr = a.emitLogprobs(emit)
		}
		if admitted && emitErr == nil {
			emitErr = emit(e)
		}
		return emitErr
	})
	if a.answered && a.finish == nil {
		return err
	}
	return emitErr
}

func (a *attempt) emitLogprobs(emit chat.Emit) error {
	extra := a.logprobs.Extra()
	if extra.Empty() {
		return nil
	}
	a.logprobs = completions.GatheredLogprobs{}
	return emit(&chat.Event{Kind: chat.Unknown, Extra: extra})
}

// admit reports whether an event goes to the client.
func (a *attempt) admit(e *chat.Event, sent *delivered, muted bool) bool {
	a.usage, e.Heard = cmp.Or(e.Usage, a.usage), a.heard
	switch e.Kind {
	case chat.Start:
		isFirst := !sent.started
		sent.started = true
		return isFirst
	case chat.Text:
		if muted || !a.answered && visible(e.Text) == 0 {
			return false
		}
		sent.spoke = true
	case chat.Call:
		if !sent.called && a.first != nil && a.first.FirstID != "" {
			e.Call.ID, e.Call.Extra = a.first.FirstID, cmp.Or(a.first.FirstExtra, e.Call.Extra)
		}
		sent.called = true
	case chat.Finish:
		a.finish = e.Clone()
		return false
	default:
		return e.Kind == chat.Flush
	}
	a.answered = true
	a.timer.Stop()
	return true
}
