package parsers

// Scanner reads one reply as it arrives. It is not safe for concurrent use, and must be closed.
//
// While it sees only prose it holds no goroutine and allocates nothing. A panic in the function that receives the
// events reaches the caller of Write or Close.
type Scanner struct {
	reply     reply
	content   loop
	reasoning *loop // of the Reasoning field, while the backend is writing it
	state     scannerState
}

type scannerState uint8

const (
	ready   scannerState = iota
	writing              // a Write is under way, or has panicked
	closed
)

// NewScanner returns a scanner that passes each settled piece of a reply to emit.
func NewScanner(o Options, emit func(Event)) *Scanner {
	s := &Scanner{}
	r := &s.reply
	r.options, r.emit, r.content = o, emit, &s.content.field
	r.tools, r.markers = o.Tools.set(), o.markers()
	s.content.begin(r, Content, o.ThinkOpen)
	if o.ThinkOpen {
		r.block.begin(0, nil)
	}
	return s
}

// Write takes the next piece of a field and emits all that it settles. It does not keep p.
func (s *Scanner) Write(f Field, p []byte) {
	if len(p) == 0 || s.state != ready {
		return
	}
	s.state = writing
	if f == Reasoning {
		s.reasoningLoop().write(p)
	} else {
		s.endReasoning(Stopped)
		s.reply.block.keep(p)
		s.content.write(p)
	}
	if s.state == writing {
		s.state = ready
	}
}

func (s *Scanner) reasoningLoop() *loop {
	if s.reasoning == nil {
		s.reasoning, s.reply.reasoned = &loop{}, true
		s.reasoning.begin(&s.reply, Reasoning, true)
		if s.reply.block.awaitsText() {
			s.content.beginSection(false) // the backend has taken the open block out of the content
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
	before := s.state
	if before == closed {
		return s.reply.summary
	}
	s.state = closed
	defer s.content.abandon()
	defer s.reasoning.abandon()
	if before == writing {
		return s.reply.summary
	}
	s.endReasoning(end)
	s.content.finish(end)
	if s.content.turnEnded {
		end = Stopped
	}
	s.reply.conclude(end)
	return s.reply.summary
}

// whole scans a reply that has ended, which needs no coroutine.
func (s *Scanner) whole(reasoning string, content []byte, end End) Summary {
	if reasoning != "" {
		l := s.reasoningLoop()
		l.c.End(end == Cut && len(content) == 0)
		l.write([]byte(reasoning))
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
	if reasoning == "" && o.ThinkOpen || o.Syntax.own().MayHoldStyle(content) {
		// A silent trial finds out what the text before the answer is.
		trial := NewScanner(o, func(Event) {})
		preopened := trial.whole(reasoning, text, end).Preopened
		if trial.reply.block.state == provedAnswer {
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
