package send

import (
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// replyInError returns the model's text that an error carries, as Groq's does for a call that it cannot parse. It counts only
// if it holds a call: any other may be the provider's own words.
func replyInError(err error, shaped *shapedRequest) (reply chat.Events, ok bool) {
	r, text := shaped.shown, backend.FailedGeneration(err)
	if text == "" || !r.WantsCalls() || r.Choices > 1 {
		return nil, false
	}
	options := parsers.Options{
		Tools: r.Toolset, NoUnmarked: r.JSONFormat, History: parsers.NewHistory(r.GivenTexts), AskedDialect: shaped.dialect,
	}
	parsers.Parse(options, "", text, parsers.Stopped, func(e parsers.Event) { ok = ok || e.Kind == parsers.Called })
	return backend.Generated{Text: text, Reason: chat.Stop}.Events(r.Model), ok
}

// rawStream is the server's reply. It notes which model answers, and reads the text in an error that ends the stream.
type rawStream struct {
	chat.Stream
	model  *backend.Model
	shaped *shapedRequest
}

func (s *rawStream) Play(emit chat.Emit) error {
	var started, answered bool
	err := s.Stream.Play(func(e *chat.Event) error {
		switch e.Kind {
		case chat.Start:
			started = true
			s.model.Answered(e.Head.Model)
		case chat.Text, chat.Fragment, chat.Finish:
			answered = true
		}
		return emit(e)
	})
	if err == nil || answered { // the text in the error may repeat what has gone out, so that is left to a retry
		return err
	}
	reply, ok := replyInError(err, s.shaped)
	switch {
	case !ok:
		return err
	case started:
		return reply[1:].Play(emit)
	}
	return reply.Play(emit)
}

// withoutUsage is a reply that came whole, for a client whose stream is to have no usage.
type withoutUsage struct{ chat.Stream }

func (s withoutUsage) Play(emit chat.Emit) error {
	return s.Stream.Play(func(e *chat.Event) error {
		if e.Kind == chat.Trailer && e.Usage != "" {
			return nil
		}
		return emit(e)
	})
}
