package parsers

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// Scanner reads one reply as it arrives. It is not safe for concurrent use, and must be closed.
//
// While it sees only prose it holds no goroutine and allocates nothing. A panic in the function that receives the
// events reaches the caller of Write or Close.
type Scanner struct {
	options Options
	emit    func(Event)
	summary Summary

	content   fieldScanner
	reasoning *fieldScanner // the Reasoning field, while the backend is writing it

	repeats canonical.Pairs // lets a call that is written both marked and unmarked come once
	drafts  []*Call         // the calls that end the reasoning so far
	// unclosed is the content so far, while it counts as reasoning only provided that a closing tag comes.
	unclosed []byte

	reasoned  bool // the reply has had reasoning, so a closing tag without an opener is stray
	attempted bool // the answer has had a call, readable or not
	concluded bool // all that the reply holds has been emitted
	invented  bool // Invented has been emitted
	busy      bool // a Write is under way, or has panicked
	closed    bool
}

// NewScanner returns a scanner that passes each settled piece of a reply to emit.
func NewScanner(o Options, emit func(Event)) *Scanner {
	s := &Scanner{options: o, emit: emit}
	s.content.begin(s, Content, o.ThinkOpen)
	return s
}

// Write takes the next piece of a field and emits all that it settles. It does not keep p.
func (s *Scanner) Write(f Field, p []byte) {
	if len(p) == 0 || s.closed || s.busy {
		return
	}
	s.busy = true
	if f == Reasoning {
		s.reasoningScanner().write(p)
	} else {
		s.endReasoning(Stopped)
		if s.content.provisional {
			s.unclosed = append(s.unclosed, p...)
		}
		s.content.write(p)
	}
	s.busy = false
}

func (s *Scanner) reasoningScanner() *fieldScanner {
	if s.reasoning == nil {
		s.reasoning, s.reasoned = &fieldScanner{}, true
		s.reasoning.begin(s, Reasoning, true)
		if len(s.unclosed) == 0 && s.content.provisional {
			s.content.setThinking(false)
		}
	}
	return s.reasoning
}

func (s *Scanner) endReasoning(end End) {
	if s.reasoning != nil {
		s.reasoning.finish(end)
		s.reasoning = nil
	}
}

// Close emits what was held back and describes the reply. Further calls only describe it again.
func (s *Scanner) Close(end End) Summary {
	if s.closed {
		return s.summary
	}
	s.closed = true
	defer s.content.abandon()
	defer s.reasoning.abandon()
	if s.busy {
		return s.summary
	}
	s.endReasoning(end)
	s.content.finish(end)
	if s.content.turnEnded {
		end = Stopped
	}
	s.conclude(end)
	return s.summary
}

// conclude emits what only the end of the model's turn can decide.
func (s *Scanner) conclude(end End) {
	if s.concluded {
		return
	}
	s.concluded = true
	s.content.settleParked(end)
	switch {
	case s.attempted:
	case len(s.drafts) > 0 && end == Cut:
		s.emit(Event{Kind: Dropped, Fault: &Fault{Reason: CutOff, Dialect: s.drafts[0].Dialect}})
	case len(s.drafts) > 0:
		for _, call := range distinct(s.drafts) {
			if !s.content.provisional {
				call.Origin = InReasoning
			}
			s.emit(Event{Kind: Called, Call: call})
		}
	case s.content.provisional && end == Stopped:
		s.rescanAsAnswer()
	}
	s.drafts, s.unclosed = nil, nil
}

// rescanAsAnswer emits as the answer a text that was taken for reasoning and never closed. A marked call in it has
// text after it, so it may have been a draft.
func (s *Scanner) rescanAsAnswer() {
	options := s.options
	options.ThinkOpen = false
	again := NewScanner(options, func(e Event) {
		if e.Kind == Called && e.Call.Origin == Marked && s.content.drafted {
			e = Event{Kind: Dropped, Fault: &Fault{Reason: Draft, Dialect: e.Call.Dialect}}
		}
		s.invented = s.invented || e.Kind == Invented
		s.emit(e)
	})
	again.content.noPhrases = true
	s.summary.EmptyList = again.whole("", s.unclosed, Stopped).EmptyList
	s.content.rescanned = true
}

// whole scans a reply that has ended, which needs no coroutine.
func (s *Scanner) whole(reasoning string, content []byte, end End) Summary {
	if reasoning != "" {
		fs := s.reasoningScanner()
		fs.c.End(end == Cut && len(content) == 0)
		fs.write([]byte(reasoning))
	}
	s.content.c.End(end == Cut)
	s.Write(Content, content)
	return s.Close(end)
}

// Parse reads a whole reply, given as its two fields, and passes each piece of it to emit.
//
// It gives what a [Scanner] gives, except that it sees the end before it emits anything: text before a closing tag
// with no opener is reasoning even without [Options.ThinkOpen], and text that proves to be the answer is not emitted
// as reasoning first.
func Parse(o Options, reasoning, content string, end End, emit func(Event)) Summary {
	text := []byte(content)
	if reasoning == "" && o.ThinkOpen || mayHoldStyle(content) {
		trial := NewScanner(o, func(Event) {})
		preopened := trial.whole(reasoning, text, end).Preopened
		if trial.content.rescanned {
			return NewScanner(o, func(e Event) {
				if e.Kind != Thought || e.Field == Reasoning {
					emit(e)
				}
			}).whole(reasoning, text, end)
		}
		o.ThinkOpen = o.ThinkOpen || preopened
	}
	return NewScanner(o, emit).whole(reasoning, text, end)
}

// mayHoldStyle reports whether a text could hold a closing tag of reasoning, or begin with the phrase that opens it.
func mayHoldStyle(text string) bool {
	for _, style := range styles {
		if strings.Contains(text, style.Close) || style.Phrases && strings.Contains(text, style.Open) {
			return true
		}
	}
	return strings.Contains(text, "&lt;") || strings.Contains(text, "&#")
}
