package stage

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// attempt is one retry.
type attempt struct {
	chat.Stream
	reply   *retried
	request *chat.Request
	remedy  remedy
	decline string // the pseudo-tool with which the model says that no call is needed
	cancel  context.CancelFunc
	timer   *time.Timer

	muted    bool // an earlier reply has spoken
	answered bool
	finish   *chat.Event
	usage    string
	emitErr  error
}

// begin sends a retry, and returns nil if the backend does not take it.
func (s *retried) begin(how remedy) *attempt {
	s.request.Report.Retries++
	a := &attempt{reply: s, request: s.request.Apart(), remedy: how, muted: s.spoke}
	switch how {
	case underSchema:
		a.request, a.decline = prompt.Constrain(a.request)
	case withoutTools:
		a.request = prompt.WithoutTools(a.request)
	default:
		a.request.Raw = len(a.request.Tools) > 0
	}
	var ctx context.Context
	ctx, a.cancel = context.WithCancel(s.ctx)
	a.timer = time.AfterFunc(time.Until(s.deadline), a.cancel)
	var err error
	if a.Stream, err = s.Next.Complete(ctx, a.request); err != nil {
		a.timer.Stop()
		a.cancel()
		return nil
	}
	return a
}

func (a *attempt) Close() {
	a.Stream.Close()
	a.timer.Stop()
	a.cancel()
}

// play runs the attempt and, if it gave an answer, makes that the result. It fails only if the reply cannot go on.
func (a *attempt) play() error {
	defer a.Close()
	s, report := a.reply, a.request.Report
	err := a.Play(func(e *chat.Event) error {
		a.emitErr = a.take(e)
		return a.emitErr
	})
	s.usage = completions.AddUsage(s.usage, a.usage)
	if a.remedy == asRawText { // shows for the first time what the backend had swallowed
		for _, d := range report.Dropped {
			s.request.Report.Drop(0, d.Reason, d.Dialect)
		}
	}
	switch {
	case a.emitErr != nil:
		return a.emitErr
	case a.finish == nil && a.answered:
		return err
	case a.finish == nil:
		return nil
	case !a.answered && !report.EmptyList:
		if s.remedyFor(report, a.finish.Reason, false) == underSchema { // the raw text showed a broken call
			s.remedy = underSchema
		}
		return nil
	}
	if s.misfit != nil {
		s.request.Report.Drop(0, chat.Misfit, s.misfit.Dialect)
	}
	if !s.called && a.finish.Reason == chat.ToolCalls {
		a.finish.Reason = chat.Stop
	}
	s.request.Report.Adapt(report.Adapted...)
	s.request.Report.CutOff, s.request.Report.EmptyList = report.CutOff, report.EmptyList
	s.misfit, s.finish, s.remedy = nil, a.finish, leaveIt
	return nil
}

func (a *attempt) take(e *chat.Event) error {
	s := a.reply
	if e.Usage != "" {
		a.usage = e.Usage
	}
	switch e.Kind {
	case chat.Start:
		if !s.started {
			s.started = true
			return s.emit(e)
		}
	case chat.Text:
		if a.remedy != underSchema {
			return a.say(e.Text)
		}
	case chat.Call:
		return a.call(e)
	case chat.Finish:
		a.finish = e.Clone()
	case chat.Flush:
		return s.emit(e)
	}
	return nil
}

func (a *attempt) say(text []byte) error {
	if a.muted || !a.answered && visible(text) == 0 {
		return nil
	}
	a.answered, a.reply.spoke = true, true
	a.timer.Stop()
	return a.reply.emit(&chat.Event{Kind: chat.Text, Text: text})
}

func (a *attempt) call(e *chat.Event) error {
	s := a.reply
	switch {
	case a.remedy != underSchema: // a call that the backend had lost goes out as it would have in the first reply
	case a.answered, !e.Call.Offered, !fits(s.request, e.Call):
		return nil
	case e.Call.Name == a.decline:
		a.answered = true
		return a.sayProse(gjson.Get(e.Call.Arguments, prompt.DeclineArgument).Str)
	}
	a.answered, s.called = true, true
	a.timer.Stop()
	return s.emit(e)
}

// sayProse speaks what is prose in a text that has not been through the scanner.
func (a *attempt) sayProse(text string) (err error) {
	parsers.Parse(parsers.Options{Tools: a.reply.request.Toolset}, "", text, parsers.Stopped, func(e parsers.Event) {
		if e.Kind == parsers.Prose && err == nil {
			err = a.say(e.Text)
		}
	})
	return err
}
