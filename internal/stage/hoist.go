package stage

import (
	"context"
	"errors"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Hoist separates a reply's text into prose, reasoning and calls, and decides which calls are delivered.
type Hoist struct {
	Strict    bool
	ThinkOpen bool
	// Profiles, if set, finds out the syntax of the model's template, and whether the prompt opens a reasoning block.
	Profiles *backend.Profiles
}

// Complete implements Stage.
func (h *Hoist) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	s := &hoisted{ctx: ctx, request: r, strict: h.Strict, thinkingOff: r.ThinkingIsOff(), options: scanOptions(r)}
	s.options.ThinkOpen, s.options.History = h.ThinkOpen, parsers.NewHistory(r.GivenTexts)
	s.options.MarkedOnly = h.Strict && !r.Constrained
	if h.Profiles != nil { // probed while the backend reads the prompt
		model := h.Profiles.Model(ctx, r)
		s.syntax = model.Syntax(r)
		if !h.ThinkOpen {
			s.opening = model.Opening(r)
		}
	}
	below := *r
	below.Reading = &s.options
	stream, err := next.Complete(ctx, &below)
	if err != nil {
		return nil, err
	}
	s.Stream = stream
	return s, nil
}

func scanOptions(r *chat.Request) parsers.Options {
	if r.Toolset != nil {
		return parsers.Options{Tools: r.Toolset, NoUnmarked: r.JSONFormat}
	}
	// A model that has called tools goes on calling them after they are withdrawn, and that must not be spoken.
	var earlier []parsers.Tool
	for _, name := range r.CalledTools() {
		earlier = append(earlier, parsers.Tool{Name: name})
	}
	if len(earlier) == 0 {
		return parsers.Options{KeepCallMarkup: true}
	}
	return parsers.Options{Tools: parsers.NewToolset(earlier), NoUnmarked: true}
}

type hoisted struct {
	chat.Stream
	ctx         context.Context
	request     *chat.Request
	strict      bool
	thinkingOff bool
	options     parsers.Options
	opening     *backend.Opening
	syntax      *backend.SyntaxProbe

	emit     chat.Emit
	err      error // emit's first; the scanner's callback has no way to return it
	event    chat.Event
	head     *chat.Head
	heard    time.Time // when the backend first sent something other than reasoning
	choices  []*choice
	finished int
	ids      map[string]bool
}

func (s *hoisted) Play(emit chat.Emit) error {
	s.emit = emit
	defer s.abandon()
	err := s.Stream.Play(s.take)
	switch {
	case s.err != nil:
		return s.err
	case s.ctx.Err() != nil && err != nil:
		return err
	case errors.Is(err, chat.ErrEnough):
		return nil
	case err != nil:
		return s.broke(err)
	}
	if s.head == nil {
		s.head = &chat.Head{Model: s.request.Model}
		s.send(&chat.Event{Kind: chat.Start, Head: s.head})
	}
	s.choice(0)
	for _, c := range s.choices {
		c.finishAs(chat.Stop)
	}
	return s.err
}

// brokenOff is the error of a reply's stream, with the tools whose calls had begun.
type brokenOff struct {
	error
	attempted []string
}

func (b *brokenOff) Unwrap() error { return b.error }

// broke ends a reply whose stream failed. Whole calls stand, because a client runs none after an error.
func (s *hoisted) broke(cause error) error {
	complete := len(s.choices) > 0
	for _, c := range s.choices {
		c.settle(parsers.Cut)
		complete = complete && (c.finished || c.calls > 0)
	}
	if !complete {
		return &brokenOff{cause, s.choice(0).outcome.Attempted}
	}
	for _, c := range s.choices {
		c.finishAs(chat.Length)
	}
	return s.err
}

// abandon releases the scanners of a reply that ends early, and lets nothing out of them.
func (s *hoisted) abandon() {
	s.err = chat.ErrEnough
	for _, c := range s.choices {
		if c.scanner != nil {
			c.scanner.Close(parsers.Cut)
		}
	}
}

// next returns the event to fill in and send. Building events on the stack would enlarge that of every open stream.
func (s *hoisted) next(kind chat.Kind, choice int) *chat.Event {
	s.event = chat.Event{}
	s.event.Kind, s.event.Choice, s.event.Heard = kind, choice, s.heard
	return &s.event
}

func (s *hoisted) send(e *chat.Event) {
	if s.err == nil {
		s.err = s.emit(e)
	}
}

func (s *hoisted) choice(index int) *choice {
	for len(s.choices) <= index {
		s.choices = append(s.choices, &choice{reply: s, index: len(s.choices), structured: assembler{request: s.request}})
	}
	return s.choices[index]
}

func (s *hoisted) take(e *chat.Event) error {
	switch e.Kind {
	case chat.Start:
		s.head = e.Head
		s.options.Syntax = s.syntax.Result(s.ctx)
		s.askOpening()
		s.send(e)
	case chat.Trailer, chat.Flush:
		s.send(e)
	case chat.Unknown:
		if e.Choice >= len(s.choices) || !s.choices[e.Choice].finished {
			s.send(e)
		}
	default:
		c := s.choice(e.Choice)
		if e.Kind != chat.Thought && s.heard.IsZero() {
			s.heard = time.Now()
		}
		c.take(e)
		if c.abandoned() && !s.head.Whole {
			c.finishAs(chat.Stop)
			if s.err == nil && s.finished >= max(s.request.Choices, len(s.choices)) {
				return chat.ErrEnough
			}
		}
	}
	return s.err
}

func (s *hoisted) askOpening() {
	if s.opening == nil {
		return
	}
	open := s.opening.Open(s.ctx) || s.request.Lost && s.opening.Separated() // raw text has been past no parser
	// A last message from the assistant is continued, so the prompt does not end as the template's usually does.
	if open && s.request.LastRole() != "assistant" {
		s.options.ThinkOpen = true
	}
}
