package prose

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// sample says whether the answer shows a piece of a transcript, which a colon or a heading has introduced:
//
//	A turn looks like this:
//
//	<|im_start|>user
//	Hello<|im_end|>
type sample uint8

const (
	noSample     sample = iota
	inSample            // in its first paragraph, where all markup is prose
	inLineSample        // it began within a sentence, as "Write <|im_start|>user first" does, and ends with the line
	afterSample         // it may have blank lines of its own, so the tokens of turns are still prose
)

// isOfTurn reports whether a marker is one of the tokens that stand around a turn.
func isOfTurn(m *marker.Marker) bool {
	return m.EndsTurn() || m.IsAny(marker.Stray, marker.AnswerOpener)
}

// isShown reports whether the answer only shows the marker just read, in a sample or as a word.
func (s Spot) isShown(m *marker.Marker) bool {
	amidProse := s.Begun && !s.AfterCall && !s.AmidCalls
	if s.inThought || !amidProse {
		return false
	}
	switch {
	case m.Is(marker.ThinkCloser):
		return s.sample != noSample && s.WasMentioned(m)
	case s.sample == inSample:
		return true
	case s.opensSample(m):
		s.sample = inSample
		return true
	case s.sample == noSample && s.opensLineSample(m):
		s.OpenLineSample()
		return true
	case s.sample != noSample && (isOfTurn(m) || m.IsAny(marker.MessageHeader, marker.ThinkOpener)):
		return s.LeadIn() == Open || !s.endsReply(m)
	case s.talked && m.Is(marker.TurnEnd) && s.proseFollows():
		return true // an answer about tokens goes on, so this one has not ended it
	}
	return (isOfTurn(m) || m.IsAny(marker.CallCloser, marker.CallPart)) && s.isAWord(m)
}

// opensSample reports whether the marker just read begins a turn or a block that the text before it presents. A model that
// has said "Let me see:" may well begin to think or to invent a result on the next line, so for those it takes a blank line.
func (s Spot) opensSample(m *marker.Marker) bool {
	if m.IsAny(marker.TurnEnd, marker.CallCloser) {
		return s.beginsListOfTokens()
	}
	beginsTurn := opensSpeakersTurn(m) || m.Is(marker.Stray) || m.Text == "<s>"
	isHeader := m.Is(marker.MessageHeader) && m.Header == marker.StartsWithToken
	beginsBlock := isHeader || m.IsAny(marker.ForeignTurn, marker.ThinkOpener, marker.ThoughtMessage)
	switch {
	case !beginsTurn && !beginsBlock:
		return false
	case !s.BeginsLine():
		return s.LeadIn() == Colon && (s.prev == ' ' || s.prev >= utf8.RuneSelf)
	case s.LeadIn() == Colon || s.UnderHeading():
		return beginsTurn || s.beginsParagraph() || s.indent > 0
	}
	// A model that runs on invents the next turn, and not the first.
	beginsTranscript := m.Is(marker.RoleHeader) && s.Cursor.At("system")
	return s.beginsParagraph() && (s.talked || beginsTranscript)
}

// beginsListOfTokens reports whether the closer just read has a line of its own under a colon, and ends nothing there.
func (s Spot) beginsListOfTokens() bool {
	c := s.Cursor
	if !s.BeginsLine() || s.LeadIn() != Colon {
		return false
	}
	defer c.MoveTo(c.Pos())
	if c.SkipSpace() == cursor.EOF {
		return s.beginsParagraph()
	}
	next := s.Markers.Peek(c)
	return next == nil || next.Is(marker.TurnEnd)
}

// proseFollows reports whether text comes next, white space and end tokens aside.
func (s Spot) proseFollows() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	return s.skipEndTokens() != cursor.EOF && s.Markers.Peek(c) == nil
}

// opensLineSample reports whether the marker just read begins a turn within a sentence, and touches what follows it.
// A result may be invented there, so its sentence has to run on.
func (s Spot) opensLineSample(m *marker.Marker) bool {
	if !m.IsAny(marker.RoleHeader, marker.ForeignTurn) || s.prev != ' ' || !s.WithinSentence() {
		return false
	}
	return !s.WordEnds() && (!m.OpensResult || s.sentenceRunsPast("</"+m.Tag+">"))
}

// opensSpeakersTurn reports whether a marker begins a turn that is no tool's.
func opensSpeakersTurn(m *marker.Marker) bool {
	return m.Is(marker.RoleHeader) || m.Is(marker.ForeignTurn) && !m.OpensResult
}

// OpenLineSample notes that the rest of the line shows a piece of a transcript.
func (p *Position) OpenLineSample() {
	if p.sample == noSample {
		p.sample = inLineSample
	}
}

var beforeWord = cursor.NewSet(" \t(\"'*[/>=,")

// setOff reports whether what begins here stands in mid-line as a word would. Some scripts put no space before one.
func (p *Position) setOff() bool {
	return !p.BeginsLine() && (beforeWord[p.prev] || p.prev >= utf8.RuneSelf)
}

// WithinSentence reports whether what begins here is set off like a word, in a sentence that has not ended.
func (p *Position) WithinSentence() bool {
	if !p.setOff() {
		return false
	}
	ending := p.LeadIn()
	return ending == Open || ending == Colon
}

// isAWord reports whether the token just read is a word of a sentence or an item of a list. One that has leaked touches
// the text before it or follows a whole sentence, and only the end or more such tokens come after it.
//
//	Llama ends with <|eot_id|>, and Qwen does not.   is
//	- Gemma: <end_of_turn>                           is
//	It is noon. <eos>                                is not
func (s Spot) isAWord(m *marker.Marker) bool {
	c, spaced := s.Cursor, s.prev == ' ' || s.prev == '='
	if !s.WithinSentence() {
		return spaced && !s.BeginsLine() && s.SentenceFollows()
	}
	isLast := c.Ahead(func() bool { return c.SkipSpace() == cursor.EOF })
	switch {
	case isLast:
		namesToken := m.EndsTurn() && (s.LeadIn() == Colon || cursor.Lower[s.lastNonBlank] || s.lastNonBlank == '=')
		return spaced && (s.talked || namesToken)
	case s.markupFollows():
		return spaced && s.talked
	case c.At("\n", "\r\n"):
		return spaced
	}
	return s.WordEnds() || c.At("]", "/", "</") || c.Peek() >= utf8.RuneSelf
}

// markupFollows reports whether a token of a turn, a header or a call comes next.
func (s Spot) markupFollows() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	c.SkipSpace()
	next := s.Markers.Peek(c)
	return isOfTurn(next) || next.IsAny(marker.MessageHeader, marker.CallOpener)
}

// SkipAnnouncement moves past white space and a short line that could announce the next call, and reports whether there
// is one. It gives up where a sentence ends, so that it holds little of an explanation back.
func (s Spot) SkipAnnouncement() bool {
	const longest = 100
	c := s.Cursor
	if cursor.Lower.Has(c.SkipSpace()) || s.Markers.Peek(c) != nil {
		return false
	}
	return c.Try(func() bool {
		c.Try(func() bool { return c.Skip(cursor.Digits) && c.Take(". ") })
		c.Span(withinSentence, longest)
		c.TakeAny("...", ".", "!")
		c.Skip(cursor.Blanks)
		return c.Take("\n") && c.SkipSpace() != cursor.EOF
	})
}

var withinSentence = cursor.LettersAnd("0123456789 \t,:;'\"()*_#`/-%")

// CommentsOnCall reports whether the line after a call that opens the answer shows the call to be an example. It asks
// for leave, goes on from the call as from the first word of a sentence or an entry in a glossary, takes it apart in a
// list, or explains code.
func CommentsOnCall(line []byte) bool {
	first, _ := utf8.DecodeRune(line)
	goesOn := unicode.IsLower(first) || strings.ContainsRune(":=→⇒—–^#/(", first)
	beginsList := first == '-' || bytes.HasPrefix(line, []byte("* ")) || bytes.HasPrefix(line, []byte("1. "))
	return goesOn || beginsList || bytes.ContainsAny(line, questions+"`")
}
