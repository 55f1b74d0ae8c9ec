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

	repeats     canonical.Pairs // lets a call that is written both marked and unmarked come once
	provisional provisionalReasoning

	reasoned  bool // the reply has had reasoning, so a closing tag without an opener is stray
	attempted bool // the answer has had a call, readable or not
	concluded bool // all that the reply holds has been emitted
	invented  bool // Invented has been emitted
	busy      bool // a Write is under way, or has panicked
	closed    bool
}

// NewScanner returns a scanner that passes each settled piece of a reply to emit.
func NewScanner(o Options, emit func(Event)) *Scanner {
	o.Syntax = o.Syntax.withAsked(o.AskedDialect)
	s := &Scanner{options: o, emit: emit}
	s.content.begin(s, Content, o.ThinkOpen)
	if o.ThinkOpen {
		s.provisional.begin(0, nil)
	}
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
		s.provisional.keep(p)
		s.content.write(p)
	}
	s.busy = false
}

func (s *Scanner) reasoningScanner() *fieldScanner {
	if s.reasoning == nil {
		s.reasoning, s.reasoned = &fieldScanner{}, true
		s.reasoning.begin(s, Reasoning, true)
		if s.provisional.awaitsText() {
			s.content.setThinking(false) // the backend has taken the open block out of the content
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
	if !s.attempted {
		s.settleReasoning(end)
	}
	s.provisional.release()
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
	if reasoning == "" && o.ThinkOpen || mayHoldStyle(content) || o.Syntax.mayHoldStyle(content) {
		// A silent trial finds out what the text before the answer is.
		trial := NewScanner(o, func(Event) {})
		preopened := trial.whole(reasoning, text, end).Preopened
		if trial.provisional.wasAnswer {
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
	if strings.Contains(text, "think") && strings.Contains(text, "</") {
		return true // it may be respelled
	}
	return strings.HasPrefix(strings.TrimSpace(text), "analysis") ||
		strings.Contains(text, "&lt;") || strings.Contains(text, "&#")
}
