package parsers

// provisionalReasoning is what was read as reasoning, and may yet prove to be the answer. That has two forms.
//
// An open block is one that the prompt or an ordinary phrase opened. Its text is kept, in case no closer comes:
//
//	It is sunny.</think>Yes.   reasoning, then the answer
//	It is sunny.               the answer, found by scanning the text again
//
// Drafts are the calls that end any reasoning. They count only if the reply has no other:
//
//	<think><tool_call>…</tool_call></think>            delivered when the turn ends
//	<think><tool_call>…</tool_call> No, wait.</think>  text of the thought
type provisionalReasoning struct {
	open      bool   // the content is in an open block
	text      []byte // all that has been fed of that block
	textStart int    // the position of text[0] in the content

	drafts    []*Call
	copies    []result // the drafts that count only if the answer has no prose
	hadDraft  bool     // the content has had a draft, even if the model wrote on
	wasAnswer bool     // the block was never closed, and has been emitted again as the answer
}

// begin opens a block at a position in the content, from which text has already been fed.
func (p *provisionalReasoning) begin(start int, text []byte) {
	p.open, p.textStart, p.text = true, start, text
}

// keep adds the next piece of the content to the open block, if there is one.
func (p *provisionalReasoning) keep(piece []byte) {
	if p.open {
		p.text = append(p.text, piece...)
	}
}

// awaitsText reports whether the prompt has opened a block of which nothing has come.
func (p *provisionalReasoning) awaitsText() bool { return p.open && len(p.text) == 0 }

// endAt forgets the text from a position on, which is no longer the model's own turn.
func (p *provisionalReasoning) endAt(pos int) { p.text = p.text[:min(len(p.text), pos-p.textStart)] }

// confirm notes that the block was reasoning after all.
func (p *provisionalReasoning) confirm() { p.open, p.text = false, nil }

func (p *provisionalReasoning) addDraft(res result, in Field) {
	p.drafts = append(p.drafts, res.call)
	if res.echo != noEcho {
		p.copies = append(p.copies, res)
	}
	p.hadDraft = p.hadDraft || in == Content
}

func (p *provisionalReasoning) endsInDraft() bool { return len(p.drafts) > 0 }

// dropDrafts notes that the thought has gone on.
func (p *provisionalReasoning) dropDrafts() { p.drafts, p.copies = nil, nil }

// release frees what the end of the turn has settled.
func (p *provisionalReasoning) release() { p.drafts, p.copies, p.text = nil, nil, nil }

// inOpenBlock reports whether the text at the cursor is reasoning only provided that a closer comes.
func (fs *fieldScanner) inOpenBlock() bool { return fs.field == Content && fs.s.provisional.open }

// settleReasoning emits what the reasoning holds for a reply whose answer has had no call.
func (s *Scanner) settleReasoning(end End) {
	p := &s.provisional
	mayHaveProse := s.content.answer.begun || p.open && s.content.thought.begun
	if len(p.copies) > 0 && mayHaveProse {
		s.reportEchoes(p.copies)
		p.dropDrafts()
	}
	switch {
	case p.endsInDraft() && end == Cut:
		s.emit(Event{Kind: Dropped, Fault: p.drafts[0].fault(CutOff)})
	case p.endsInDraft():
		for _, call := range distinct(p.drafts) {
			if !p.open {
				call.Origin = InReasoning
			}
			s.emit(Event{Kind: Called, Call: call})
		}
	case p.open && end == Stopped:
		s.rescanAsAnswer()
	}
}

// rescanAsAnswer emits as the answer a block that was never closed. A marked call in it has text after it, so it may
// have been a draft.
func (s *Scanner) rescanAsAnswer() {
	p, options := &s.provisional, s.options
	options.ThinkOpen = false
	again := NewScanner(options, func(e Event) {
		if e.Kind == Called && e.Call.Origin == Marked && p.hadDraft {
			e = Event{Kind: Dropped, Fault: e.Call.fault(Draft)}
		}
		s.invented = s.invented || e.Kind == Invented
		s.emit(e)
	})
	again.content.noPhrases = true
	s.summary.EmptyList = again.whole("", p.text, Stopped).EmptyList
	p.wasAnswer = true
}
