package prose

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// IsEmptyPair reports whether an opener's own closer follows it at once, with more of the sentence after that:
// "Put it in <tool_call>...</tool_call> tags."
func (s Spot) IsEmptyPair(m *marker.Marker) bool {
	c := s.Cursor
	return c.Ahead(func() bool {
		c.TakeAny("...", "…", " ... ", " ")
		return c.Take(m.Openings[0].Close) && s.wordsFollow()
	})
}

// Surroundings is the text on each side of an opener.
type Surroundings struct {
	wordsFollow bool // it stands in mid-line, and ordinary text comes next
	spaceAfter  bool
	MidSentence bool // a word and a space come before it
}

// AroundOpener describes the text around the opener just read.
func (s Spot) AroundOpener() Surroundings {
	return Surroundings{
		wordsFollow: s.wordsFollow(),
		spaceAfter:  !s.BeginsLine() && s.Cursor.At(" "),
		MidSentence: s.prev == ' ' && !marker.IsStop(s.lastNonBlank),
	}
}

// LikeAWord reports whether the opener is set off as in "Write <tool_call> stop", where stop may be a word too.
func (s Surroundings) LikeAWord() bool { return s.wordsFollow && (s.spaceAfter || s.MidSentence) }

// OnlyMention reports whether an opener that no call follows is prose, as in "Use <tool_call> tags". Where the reply
// is cut off, as in "Okay.<tool_call>get_wea", it takes the space to show that.
func (s Surroundings) OnlyMention(cutOff bool) bool {
	return s.wordsFollow && (s.spaceAfter || !cutOff)
}

var (
	// afterSubject is what may follow a tag that is talked about, and begins no call: "<tool_call> ::= <name>".
	afterSubject = cursor.NewSet(".,;:!?()*|=-+/&#")
	plainWord    = cursor.LettersAnd("'")
	afterPlain   = cursor.NewSet(" ,.;!?\r\n")
)

// IsTalkedAbout reports whether the opener just read, after which no call begins, is a part of ordinary text:
//
//	<tool_call> is the tag that Qwen uses.      is
//	<term> ::= <function_call> <rest>           is
//	<tool_call> look it up </tool_call>         is not, as its closer ends the line
//	<tool_call> get_weather Oslo                is not
func (s Spot) IsTalkedAbout(closer string, around Surroundings) bool {
	c := s.Cursor
	if closer == "```" || s.AfterCall && !c.At(" ") {
		return false
	}
	if s.EndsSentence() {
		return true
	}
	defer c.MoveTo(c.Pos())
	s.skipRestOfTag()
	start := c.Pos()
	c.Skip(cursor.Blanks)
	ownLine := c.Peek() == '\n'
	b := c.SkipSpace()
	var ordinary bool
	switch {
	case b == '<':
		m := s.Markers.Peek(c)
		anotherOpener := !ownLine && m.OpensCall() && c.Pos() > start
		isWord := m == nil || anotherOpener
		fillsElement := s.prev == '>' && m == nil && c.At("</") // <li><tool_call></li>
		ordinary = fillsElement || around.MidSentence && !c.At("</", "<|", "<｜") && isWord
	case cursor.Letters.Has(b):
		ordinary = (c.Pos() > start || b >= 0x80) && s.sentenceBegins()
	default:
		ordinary = !ownLine && (afterSubject.Has(b) || c.At("'s "))
	}
	return ordinary && !s.closerEndsPassage(closer)
}

// EndsItem reports whether the opener just read, which stands in mid-line and after which no call begins, ends its line as
// an item of a list of markers does: "- Hermes: <tool_call>".
func (s Spot) EndsItem(closer string) bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	c.Skip(cursor.Blanks)
	if c.Peek() != '\n' && c.Peek() != cursor.EOF {
		return false
	}
	c.SkipSpace()
	nextItem := c.At("- ", "* ", "+ ") || c.Ahead(func() bool { return c.Skip(cursor.Digits) && c.At(". ", ") ") })
	return nextItem || s.talked && s.Markers.Peek(c) == nil && !s.closerEndsPassage(closer)
}
