package stage

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// Constrain asks under a JSON schema of calls, so that the backend's grammar makes the call valid. Its reply is one
// call that fits, or the words with which the model declines to call, or nothing. It belongs above Hoist.
type Constrain struct{}

// Complete implements Stage.
func (Constrain) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	underSchema, decline := prompt.Constrain(prompt.WithAllowedTools(r).WithOwnReport())
	stream, err := next.Complete(ctx, underSchema)
	if backend.RefusesForm(err) { // as Groq does any schema beside tools; the request still says in words what to write
		r.Report.Adapt("no_schema")
		stream, err = next.Complete(ctx, underSchema.Delete("response_format"))
	}
	if err != nil {
		return nil, err
	}
	return &constrained{Stream: stream, request: r, report: underSchema.Report, decline: decline}, nil
}

type constrained struct {
	chat.Stream
	request *chat.Request // as it was before the schema
	report  *chat.Report  // counts only if the reply is of use
	decline string        // the pseudo-tool with which the model says that no call is needed

	called, declined bool
}

func (s *constrained) Play(emit chat.Emit) error {
	return s.Stream.Play(func(e *chat.Event) error {
		switch e.Kind {
		case chat.Text: // what is left of JSON that was no call
			return nil
		case chat.Call:
			return s.call(e, emit)
		case chat.Finish:
			s.finish(e)
		}
		return emit(e)
	})
}

func (s *constrained) call(e *chat.Event, emit chat.Emit) error {
	switch {
	case s.called, s.declined, !e.Call.Offered, e.Call.Misfit:
		return nil
	case e.Call.Name == s.decline:
		s.declined = true
		return s.emitProse(gjson.Get(e.Call.Arguments, prompt.DeclineArgument).Str, emit)
	}
	s.called = true
	return emit(e)
}

// emitProse emits what is prose in a text that has not been through the scanner.
func (s *constrained) emitProse(text string, emit chat.Emit) (err error) {
	parsers.Parse(parsers.Options{Tools: s.request.Toolset}, "", text, parsers.Stopped, func(e parsers.Event) {
		if e.Kind == parsers.Prose && err == nil {
			err = emit(&chat.Event{Kind: chat.Text, Text: e.Text})
		}
	})
	return err
}

func (s *constrained) finish(e *chat.Event) {
	e.Outcome.Declined = e.Outcome.Declined || s.declined
	if s.called || e.Outcome.Declined {
		s.request.Report.Merge(s.report)
	}
	if !s.called && e.Reason == chat.ToolCalls {
		e.Reason = chat.Stop
	}
}
