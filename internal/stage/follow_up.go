package stage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// FollowUp forces a call after a model has only talked, as in "The light is off." It always gets one, so it needs a Gate
// above it. It belongs above Confidence and below Retry.
type FollowUp struct {
	Tools []string      // that may be forced; any if empty
	Limit time.Duration // for the second request
}

// Complete implements Stage.
func (f *FollowUp) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	allowed := f.allowed(r)
	isRetry := r.Constrained || r.Raw
	if err != nil || isRetry || len(allowed) == 0 {
		return stream, err
	}
	return &followed{Stream: stream, ctx: ctx, request: r, next: next, allowed: allowed, limit: f.Limit}, nil
}

// allowed returns the tools that a follow-up to this request may call. A nil FollowUp allows none.
func (f *FollowUp) allowed(r *chat.Request) []parsers.Tool {
	wantsOtherwise := !r.WantsCalls() || r.ToolChoice.Required || r.JSONFormat || r.Choices > 1
	if f == nil || wantsOtherwise || r.LastRole() != "user" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Tools), func(t parsers.Tool) bool {
		return !r.ToolChoice.Allows(t.Name) || len(f.Tools) > 0 && !slices.Contains(f.Tools, t.Name)
	})
}

func among(tools []parsers.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t parsers.Tool) bool { return t.Name == name })
}

type followed struct {
	chat.Stream
	ctx     context.Context
	request *chat.Request
	next    chat.Completer
	allowed []parsers.Tool
	limit   time.Duration

	prose  []byte
	exempt bool // the reply holds a call, or an answer that is no text
	end    heldEnd
}

func (s *followed) Play(emit chat.Emit) error {
	err := s.Stream.Play(func(e *chat.Event) error {
		switch e.Kind {
		case chat.Text:
			s.prose = append(s.prose, e.Text...)
		case chat.Call:
			s.exempt = true
		case chat.Unknown:
			s.exempt = s.exempt || completions.Answers(e.Extra.Delta)
		}
		if s.end.hold(e, e.Kind == chat.Finish && s.onlyTalked(e)) {
			return nil
		}
		return emit(e)
	})
	if s.end.finish == nil {
		return err
	}
	s.Close()
	if err := emit(&chat.Event{Kind: chat.Flush}); err != nil {
		return err
	}
	if call := s.force(); call != nil {
		call.FollowUp, s.end.finish.Reason = true, chat.ToolCalls
		if err := emit(&chat.Event{Kind: chat.Call, Call: call, Heard: s.end.finish.Heard}); err != nil {
			return err
		}
	}
	return cmp.Or(s.ctx.Err(), s.end.release(emit))
}

// holdsBack finds the signs that a model chose not to act: a question, such as "Which room?", or a refusal in English.
var holdsBack = regexp.MustCompile(`(?i)[?？؟]|\b(sorry|unable|cannot|refuse|not (able|allowed|going to)|` +
	`(wo|ca|should|must|could)n['’]t|(will|can|shall|should|must|could|I['’]ll) not)\b`)

// onlyTalked leaves out a reply from which anything was dropped: what the parser would not deliver stays undelivered.
func (s *followed) onlyTalked(finish *chat.Event) bool {
	outcome := finish.Outcome
	announces := visible(s.prose) > 0 && !s.exempt && !holdsBack.Match(s.prose)
	return announces && finish.Reason == chat.Stop && len(outcome.Dropped) == 0 && !outcome.LostCall &&
		!outcome.Declined
}

// force returns the call, or nil if the second request fails in any way. The prose then stands.
func (s *followed) force() (call *chat.ToolCall) {
	ctx, cancel := context.WithTimeout(s.ctx, s.limit)
	defer cancel()
	s.request.Report.FollowUps++
	stream, err := s.next.Complete(ctx, prompt.Force(prompt.WithoutResults(s.request.WithOwnReport()), s.allowed))
	if err != nil {
		return nil
	}
	defer stream.Close()
	usage := ""
	err = stream.Play(func(e *chat.Event) error {
		usage = cmp.Or(e.Usage, usage)
		if e.Kind == chat.Call && call == nil {
			call = e.Call
		}
		return nil
	})
	s.end.addUsage(s.request, usage)
	if err != nil || call == nil || !among(s.allowed, call.Name) || call.Misfit { // some servers ignore the schema
		return nil
	}
	return call
}
