package send

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// swallowCheck notices a call that the server's own parser swallowed. All that is left of it is the count of its tokens, so
// it marks the Finish of a reply whose text falls short of its usage.
type swallowCheck struct {
	chat.Stream
	ctx       context.Context
	request   *chat.Request
	server    backend.Server
	kind      backend.Kind
	hideUsage bool // the client did not ask for it

	emit     chat.Emit
	suspect  bool // the server may swallow a call, and has delivered none
	finished bool
	text     []byte
	finish   *chat.Event // held until the usage comes, which is at once
}

func (s *swallowCheck) Play(emit chat.Emit) error {
	s.emit = emit
	err := s.Stream.Play(s.take)
	if finishErr := s.release(""); finishErr != nil {
		return finishErr
	}
	return err
}

func (s *swallowCheck) take(e *chat.Event) error {
	switch e.Kind {
	case chat.Start:
		s.suspect = backend.MaySwallow(s.kind, e.Head)
	case chat.Text, chat.Thought:
		if s.suspect {
			if err := s.request.Retain(len(e.Text)); err != nil {
				return err
			}
			s.text = append(s.text, e.Text...)
		}
	case chat.Fragment:
		s.suspect = false
	case chat.Finish:
		s.finished = true
		if s.suspect && e.Reason == chat.Stop {
			s.finish = e.Clone()
			if e.Usage == "" {
				return nil
			}
			return s.release(e.Usage)
		}
	case chat.Trailer:
		return s.takeTrailer(e)
	}
	return s.emit(e)
}

func (s *swallowCheck) takeTrailer(e *chat.Event) error {
	if e.Usage == "" {
		return s.emit(e)
	}
	// A server that counts before the end has been set to send its usage to everyone.
	s.hideUsage = s.hideUsage && s.finished
	if err := s.release(e.Usage); err != nil || s.hideUsage {
		return err
	}
	return s.emit(e)
}

// release emits the Finish, if it is still held.
func (s *swallowCheck) release(usage string) error {
	finish := s.finish
	if finish == nil {
		return nil
	}
	s.finish = nil
	if usage != "" {
		if err := s.emit(&chat.Event{Kind: chat.Flush}); err != nil { // the server may be asked to count
			return err
		}
		tokens := gjson.Get(usage, "completion_tokens").Int()
		finish.Swallowed = s.server.Swallowed(s.ctx, s.kind, s.request, s.text, tokens)
	}
	return s.emit(finish)
}
