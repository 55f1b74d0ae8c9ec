package stage

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Retry asks again when a reply failed before any call went out. It never repeats prose, and if it gets nothing
// better, the first result stands.
type Retry struct {
	Next  chat.Completer
	Times int
	// Limit is how long the retries of one request may take together, until one of them speaks.
	Limit time.Duration
}

// remedy is a way to ask again.
type remedy uint8

const (
	leaveIt      remedy = iota
	underSchema         // the model tried to call, or had to, and failed
	asRawText           // the backend's parser failed, or left nothing
	withoutTools        // the model wrote only a call that it was told not to make, or a result that it invented
)

// Complete implements chat.Completer.
func (t *Retry) Complete(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	if r.Choices > 1 {
		return t.Next.Complete(ctx, r)
	}
	s := &retried{Retry: t, ctx: ctx, request: r}
	var err error
	if s.Stream, err = t.Next.Complete(ctx, r); err == nil {
		return s, nil
	}
	if !backend.ParserFailed(err) {
		return nil, err
	}
	// The status is still open, so the client should get the backend's own if the retry cannot even begin.
	s.failure = err
	for s.ready == nil && s.mayRetry() {
		s.ready = s.begin(asRawText)
	}
	if s.ready == nil {
		return nil, err
	}
	s.Stream = s.ready
	return s, nil
}

type retried struct {
	chat.Stream
	*Retry
	ctx      context.Context
	request  *chat.Request
	emit     chat.Emit
	deadline time.Time
	ready    *attempt // begun by Complete

	started, spoke, called bool
	fromOllama             bool
	// What the first reply ended with is held while a retry may replace it.
	misfit  *chat.ToolCall
	finish  *chat.Event
	trailer *chat.Event
	failure error
	remedy  remedy
	usage   string
}

func (s *retried) Play(emit chat.Emit) error {
	s.emit = emit
	if s.failure == nil {
		s.failure = s.Stream.Play(s.first)
	}
	switch {
	case backend.ParserFailed(s.failure) && !s.called && (!s.spoke || s.request.WantsCalls()):
		s.remedy = asRawText
	case s.failure != nil || s.finish == nil:
		return s.failure
	case s.remedy == leaveIt && s.tokensAreMissing():
		s.remedy = asRawText
	case s.remedy == leaveIt:
		return s.conclude()
	}
	if s.ready == nil {
		s.Close()
	}
	for s.remedy != leaveIt && (s.ready != nil || s.mayRetry()) {
		if err := emit(&chat.Event{Kind: chat.Flush}); err != nil {
			return err
		}
		next := s.ready
		if s.ready = nil; next == nil {
			next = s.begin(s.remedy)
		}
		if next == nil {
			continue
		}
		if err := next.play(); err != nil {
			return err
		}
	}
	return s.conclude()
}

// first passes on the first reply, up to the point where it turns out to need a retry.
func (s *retried) first(e *chat.Event) error {
	switch e.Kind {
	case chat.Start:
		s.started, s.fromOllama = true, backend.ParserIsSilent(e.Head)
	case chat.Text:
		s.spoke = s.spoke || visible(e.Text) > 0
	case chat.Unknown:
		s.spoke = s.spoke || completions.Answers(e.Extra.Delta)
	case chat.Call:
		if !s.called && s.misfit == nil && !fits(s.request, e.Call) {
			s.misfit = e.Call
			return nil
		}
		// A retry gives one call, so it cannot stand in for several.
		if err := s.releaseMisfit(); err != nil {
			return err
		}
		s.called = true
	case chat.Finish:
		if s.remedy = s.remedyFor(s.request.Report, e.Reason, s.misfit != nil); s.remedy != leaveIt || s.mayHideACall(e) {
			s.finish, s.usage = e.Clone(), e.Usage
			return nil
		}
		if err := s.releaseMisfit(); err != nil {
			return err
		}
	case chat.Trailer:
		if s.finish != nil {
			if s.trailer = e.Clone(); e.Usage != "" {
				s.usage = e.Usage
			}
			return nil
		}
	}
	return s.emit(e)
}

func (s *retried) releaseMisfit() error {
	call := s.misfit
	if s.misfit = nil; call == nil {
		return nil
	}
	return s.emit(&chat.Event{Kind: chat.Call, Call: call})
}

// remedyFor judges a reply that has finished.
func (s *retried) remedyFor(report *chat.Report, reason string, misfit bool) remedy {
	r := s.request
	cut := reason == chat.Length || report.CutOff
	switch {
	case s.called, cut && (r.TokenLimit || !r.ToolChoice.Required), !cut && endOf(reason) == parsers.Cut:
		return leaveIt
	case r.WantsCalls() && r.ToolChoice.Required:
		return underSchema
	case r.WantsCalls() && (misfit || report.DroppedFor(parsers.Unreadable, parsers.CutOff, parsers.Declaration, chat.Misfit)):
		return underSchema
	case s.spoke, report.EmptyList, report.DroppedFor(parsers.TooLarge, chat.NotMarked, chat.NotOffered):
		return leaveIt
	case len(r.Tools) > 0 && (r.ToolChoice.None || report.DroppedFor(chat.InventedTurns)):
		return withoutTools
	}
	return asRawText
}

// mayHideACall reports whether a reply without a call has to wait for its usage, which is all that a call swallowed
// after some prose leaves behind.
func (s *retried) mayHideACall(finish *chat.Event) bool {
	r := s.request
	return s.fromOllama && finish.Reason == chat.Stop && !s.called && r.WantsCalls() && (r.IncludeUsage || !r.Stream)
}

// tokensAreMissing relies on a token being at least a byte long, so that plain prose never trips it.
func (s *retried) tokensAreMissing() bool {
	const unprinted = 4 // the end of the turn, and the tags of a think block
	return gjson.Get(s.usage, "completion_tokens").Int() > int64(s.request.Report.HeardBytes)+unprinted
}

func (s *retried) mayRetry() bool {
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(s.Limit)
	}
	return s.request.Report.Retries < s.Times && s.ctx.Err() == nil && time.Now().Before(s.deadline)
}

// conclude ends the reply with whichever result stands.
func (s *retried) conclude() error {
	if s.finish == nil {
		return s.failure
	}
	if err := s.releaseMisfit(); err != nil {
		return err
	}
	if s.trailer == nil {
		s.finish.Usage = s.usage
		return s.emit(s.finish)
	}
	s.finish.Usage, s.trailer.Usage = "", s.usage
	return chat.Events{s.finish, s.trailer}.Play(s.emit)
}
