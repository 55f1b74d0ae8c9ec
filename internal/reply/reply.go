// Package reply reads one attempt's reply: the backend's raw events become prose, reasoning and calls that have been
// judged. It never asks the backend anything; what to do about a reply that failed is for package turn to say.
package reply

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// Conditions say how one attempt was asked. The zero value is a client's own request, sent as it came.
type Conditions struct {
	// AskedDialect is the one that the proxy's own prompt showed the model, if any.
	AskedDialect string
	// ThinkingOff says that the request switched reasoning off.
	ThinkingOff bool
	// Syntax and Opening, if set, are the probes of the model's template.
	Syntax  *backend.SyntaxProbe
	Opening *backend.Opening
	// Distorted, if set, reports whether the logprobs so far are false. It may wait for a probe.
	Distorted func() bool
	// OwnWords are those that the proxy added to the prompt, which must not be spoken.
	OwnWords prompt.OwnWords
	// Unparsed says that the text has been past no parser of the server's.
	Unparsed bool

	// Forced says that the reply is under a schema of calls. Bare JSON is then a marked call, only calls of the request's
	// tools count, of a retry only the first, and other text is dropped.
	Forced bool
	// Decline is the pseudo-tool with which a forced reply says that no call is needed. Its words are the reply's prose.
	Decline string
	// FollowUp says that the model had not offered any call before it was asked for a list of them, which one of NoCall ends.
	FollowUp bool
	NoCall   prompt.NoCall
	// BrokenConfidence, if not zero, is the confidence of the broken call that this reply writes again. The retry leaves the model no
	// choice of tool, so its own tokens would make any call look certain.
	BrokenConfidence float64

	// Answered holds the calls, by canonical.Call, that must not come again.
	Answered map[string]bool
	// FromExample, if set, reports whether arguments hold a value that only an example has.
	FromExample func(arguments string) bool
	// OnDrop, if set, is told of each call that was read whole and is dropped.
	OnDrop func(choice int, call *chat.ToolCall, reason parsers.Reason)

	wasWithheld func(*chat.ToolCall) parsers.Reason // set when a recording is read again
}

// Reader is a reply that is being read. It is a chat.Stream whose calls are whole and meant, and which has no Fragment.
type Reader struct {
	chat.Stream // the raw reply
	ctx         context.Context
	request     *chat.Request
	policy      *Policy
	asked       Conditions
	options     parsers.Options

	emit     chat.Emit
	err      error // the first of emit or of the budget; the scanner's callback has no way to return it
	event    chat.Event
	head     *chat.Head
	since    time.Time // when the backend first sent something other than reasoning
	choices  []*choice
	finished int
	ids      map[string]bool
}

// Read returns the reader of a raw reply to a request. It notes in the request's report what it delivers and drops.
func Read(ctx context.Context, raw chat.Stream, r *chat.Request, policy *Policy, asked Conditions) *Reader {
	s := &Reader{Stream: raw, ctx: ctx, request: r, policy: policy, asked: asked, options: scanOptions(r)}
	s.options.ThinkOpen, s.options.History = policy.ThinkOpen, parsers.NewHistory(r.GivenTexts)
	s.options.AskedDialect = asked.AskedDialect
	if len(policy.Safe) > 0 {
		s.options.Safe = policy.isSafe
	}
	if !asked.Forced {
		s.options.MarkedOnly = policy.Strict
		if len(policy.Guarded) > 0 {
			s.options.Guarded = policy.isGuarded
		}
	}
	return s
}

// Options returns how the text is parsed. They are final once the reply has started.
func (s *Reader) Options() parsers.Options { return s.options }

// Outcome returns what became of a choice. It is final at the choice's Finish, or once Play has failed.
func (s *Reader) Outcome(choice int) Outcome { return s.choice(choice).outcome }

// Outcome is what became of the calls of one choice.
type Outcome struct {
	Dropped          []parsers.Reason // each once
	Declined         bool             // the model said that no call is needed, as with an empty list of calls
	OpenValue        string           // the argument that a follow-up lacked, if that is why
	Unreadable       bool             // it tried a call that could not be read
	Attempted        []string         // the tools that those calls named, in order
	BrokenConfidence float64          // how likely it was to begin the first of those calls; zero if that was not measured
	Lost             []string         // the tools whose calls were dropped, and not written again, in order

	// FirstID and FirstExtra are those of the first structured call, which a retried call takes over: the reply's other
	// fields may name that id, and Gemini wants its signature back.
	FirstID, FirstExtra string
}

// DroppedFor reports whether anything was dropped for one of the reasons.
func (o *Outcome) DroppedFor(reasons ...parsers.Reason) bool {
	return slices.ContainsFunc(o.Dropped, func(reason parsers.Reason) bool { return slices.Contains(reasons, reason) })
}

var doubtReasons = []parsers.Reason{chat.Unsure, chat.NoLogprobs, chat.FalseLogprobs, chat.FromExample}

// Withheld reports whether a well-formed call was dropped because the model could not be taken to mean it.
func (o *Outcome) Withheld() bool {
	return o.DroppedFor(doubtReasons...)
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

// Play implements chat.Stream.
func (s *Reader) Play(emit chat.Emit) error {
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

// broke ends a reply whose stream failed. Whole calls stand, because a client runs none after an error.
func (s *Reader) broke(cause error) error {
	complete := len(s.choices) > 0
	for _, c := range s.choices {
		c.settle(parsers.Cut)
		complete = complete && (c.finished || c.calls > 0)
	}
	if !complete {
		return cause
	}
	for _, c := range s.choices {
		c.finishAs(chat.Length)
	}
	return s.err
}

// abandon releases the scanners of a reply that ends early, and lets nothing out of them.
func (s *Reader) abandon() {
	s.err = chat.ErrEnough
	for _, c := range s.choices {
		if c.scanner != nil {
			c.scanner.Close(parsers.Cut)
		}
	}
}

// next returns the event to fill in and send. Building events on the stack would enlarge that of every open stream.
func (s *Reader) next(kind chat.Kind, choice int) *chat.Event {
	s.event = chat.Event{}
	s.event.Kind, s.event.Choice, s.event.Since = kind, choice, s.since
	return &s.event
}

func (s *Reader) send(e *chat.Event) {
	if s.err == nil {
		s.err = s.emit(e)
	}
}

// retain counts a copy of the model's text that stays until the reply ends.
func (s *Reader) retain(size int) {
	if s.err == nil {
		s.err = s.request.Retain(size)
	}
}

func (s *Reader) choice(index int) *choice {
	for len(s.choices) <= index {
		c := &choice{reply: s, index: len(s.choices), structured: assembler{request: s.request}}
		if s.policy.Measures(s.request) {
			c.meter = newMeter(s.request)
		}
		if own := &s.asked.OwnWords; len(own.Sentences)+len(own.Labels) > 0 {
			c.recital = &recital{own: own}
		}
		s.choices = append(s.choices, c)
	}
	return s.choices[index]
}

func (s *Reader) take(e *chat.Event) error {
	switch e.Kind {
	case chat.Start:
		s.head = e.Head
		s.options.Syntax = s.asked.Syntax.Result(s.ctx)
		s.askOpening()
		s.send(e)
	case chat.Trailer, chat.Flush:
		s.send(e)
	case chat.Unknown:
		s.takeUnknown(e)
	default:
		c := s.choice(e.Choice)
		if e.Kind != chat.Thought && s.since.IsZero() {
			s.since = time.Now()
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

func (s *Reader) takeUnknown(e *chat.Event) {
	if e.Choice < len(s.choices) && s.choices[e.Choice].finished {
		return
	}
	if s.policy.Measures(s.request) {
		s.retain(s.choice(e.Choice).meter.takeLogprobs(e))
	}
	if !e.Extra.Empty() {
		s.send(e)
	}
}

func (s *Reader) askOpening() {
	opening := s.asked.Opening
	if opening == nil {
		return
	}
	open := opening.Open(s.ctx) || s.asked.Unparsed && opening.Separated()
	// A last message from the assistant is continued, so the prompt does not end as the template's usually does.
	if open && s.request.LastRole() != "assistant" {
		s.options.ThinkOpen = true
	}
}
