package parsers

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// thoughts reads the markers that begin and end reasoning.
type thoughts struct{ *field }

// enter removes the opener that has been read and begins a block.
func (s thoughts) enter() {
	if s.previous == nothingYet && s.id == Content {
		s.reply.summary.SelfOpened = true
	}
	s.reply.reasoned = true
	s.dropMarkup()
	s.beginSection(true)
}

// enterOpenBlock removes the words that have been read and begins a block, which is the answer if it never closes.
func (s thoughts) enterOpenBlock() {
	start := s.out.Pending()
	text := slices.Concat(s.c.Bytes(start, s.c.Pos()), s.c.Rest())
	s.dropMarkup()
	s.beginSection(true)
	s.reply.block.begin(start, text)
}

// leave removes the closer that has been read and ends the block.
func (s thoughts) leave() {
	if s.inOpenBlock() && s.section.style == nil && !s.section.inResidue {
		s.reply.summary.Preopened = true
	}
	s.reply.reasoned = true
	s.dropMarkup()
	s.beginSection(false)
}

// open acts on an opener of reasoning.
func (s thoughts) open(m *marker.Marker) bool {
	c := &s.c
	if m.Style.Phrases {
		return s.openPhrase(m)
	}
	c.Take(m.Text) // an opener may be doubled
	labelled := c.Try(func() bool { return c.Take(m.Style.Label) && !cursor.Lower.Has(c.Peek()) })
	labelled = labelled && (s.at.Prev() != ' ' || !c.At(" "))
	if !s.opensBlock(m, labelled) {
		return false
	}
	s.enter()
	s.section.style = m.Style
	return true
}

// opensBlock reports whether the opener just read begins a block. A label, as in "<|channel>thought", proves that, except
// in mid-line of a thought. Without one, "<think>I write <think> first" has one block.
func (s thoughts) opensBlock(m *marker.Marker, labelled bool) bool {
	if s.thinking() {
		return !s.out.Begun() || labelled && s.at.BeginsLine()
	}
	return labelled || !s.amidAnswer(m)
}

// amidAnswer reports whether the opener just read is a word of the answer and not the start of a block: it is in
// "Models write <think> first", and not in "Okay.<think>Now".
func (s thoughts) amidAnswer(m *marker.Marker) bool {
	switch {
	case !s.out.AnswerBegun():
		return false
	case s.at.MidSentence():
		return s.at.Prev() == ' ' || s.at.Prev() == '=' || !s.c.At("\n", "\r\n")
	}
	return s.c.Ahead(func() bool {
		if s.at.WithinSentence() {
			s.c.Take(m.Style.Close) // "i.e. <think></think>, an empty block"
		}
		return s.spot().SentenceFollows()
	})
}

// openPhrase begins a block that ordinary words open. Those may just as well begin an answer, so the text is kept.
func (s thoughts) openPhrase(m *marker.Marker) bool {
	if s.reply.block.state == rescanning || s.thinking() || s.reply.reasoned {
		return false
	}
	s.enterOpenBlock()
	s.section.style = m.Style
	return true
}

// openMessage begins reasoning that the end of its message closes: <|think|>Hm.<|end|>.
func (s thoughts) openMessage() bool {
	if s.spot().InSentence() {
		return false
	}
	s.framing = byTokens
	s.enter()
	return true
}

// openAnswer removes a token that begins the answer. A block that is still open ends there.
func (s thoughts) openAnswer() bool {
	switch {
	case !s.thinking() || s.id == Reasoning:
		s.dropMarker()
	case s.spot().InSentence():
		return false
	default:
		s.leave()
	}
	return true
}

// close acts on a closer of reasoning.
func (s thoughts) close(m *marker.Marker) bool {
	spot := s.spot()
	switch {
	case s.id == Reasoning:
		if spot.InSentence() {
			return false
		}
		s.dropMarker()
	case s.thinking():
		if !s.endsBlock(m) {
			return false
		}
		s.leave()
	case spot.WasMentioned(m) && !spot.BeginsLine(), !spot.AfterCall && spot.CloserIsAWord():
		return false
	case !m.Style.LoneClose && spot.EndsSentence():
		return false
	case s.reply.reasoned, m.Style.LoneClose && (spot.AtStart || spot.OnlyEndFollows()):
		s.dropMarkup()
	default: // the text so far was reasoning
		s.reply.summary.Preopened, s.reply.reasoned = true, true
		s.dropMarkup()
		s.out.RestartAnswer()
		s.beginSection(false)
	}
	return true
}

// endsBlock reports whether the closer just read ends the open block. Another style's does unless it stands like a word:
// "<think>Some write [/THINK] here". Some models set their own off by spaces, as in "<think> a sum </think> four", so in
// a block that the reply opened, it takes a mention of the opener too to make that one a word.
func (s thoughts) endsBlock(m *marker.Marker) bool {
	spot, style := s.spot(), s.section.style
	own := style == m.Style || s.inOpenBlock() && style == nil
	if !own {
		return !spot.InSentence()
	}
	setOff := spot.AfterWord() && spot.MidSentence() && !m.Style.Phrases
	mayBeWord := setOff && (style == nil || spot.WasMentioned(m))
	return !mayBeWord || !spot.CloserIsAWord()
}
