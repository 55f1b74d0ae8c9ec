package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// wordsFollow reports whether the marker just read stands in mid-line with ordinary text after it.
func (s Spot) wordsFollow() bool {
	return !s.BeginsLine() && s.Cursor.Ahead(func() bool {
		s.Cursor.Skip(cursor.Blanks)
		return cursor.Alnums.Has(s.Cursor.Peek()) || punctuation.Has(s.Cursor.Peek())
	})
}

// InSentence reports whether the marker just read is set off like a word of a sentence that goes on: "the </think> tag".
func (s Spot) InSentence() bool {
	if s.prev >= 0x80 && s.Cursor.Peek() >= 0x80 {
		const lastOfWideStops = "\x82\x81\x9f" // 。！？
		return strings.IndexByte(lastOfWideStops, s.prev) < 0
	}
	if marker.IsStop(s.lastNonBlank) {
		return s.prev == ' ' && s.SentenceFollows()
	}
	setOffBefore := !s.BeginsLine() && beforeMention[s.prev]
	return setOffBefore && (s.WordEnds() || hangulStarts.Has(s.Cursor.Peek()))
}

// SentenceFollows reports whether a sentence goes on from the marker just read, with a small letter or with its
// punctuation: "Yes. <think> opens it", "e.g. <think>, which opens it".
func (s Spot) SentenceFollows() bool {
	c := s.Cursor
	return c.At(", ", ". ", ") ", ").") || s.smallWordFollows()
}

// CloserIsAWord reports whether the closing tag just read is a word of a sentence. It asks for more than InSentence does,
// as the answer may follow a real one in any way: "It ends with </think> and goes on", but not "so yes </think> Yes."
func (s Spot) CloserIsAWord() bool {
	c := s.Cursor
	switch {
	case s.AtStart:
		return s.SentenceFollows()
	case s.prev == ' ' && c.Ahead(func() bool { return c.Take(" ") && cursor.Upper.Has(c.Peek()) }):
		return false
	case s.prev == '*':
		return c.Ahead(func() bool { return c.Skip(asterisk) && !cursor.Alnums.Has(c.Peek()) })
	}
	return s.prev != '"' && s.prev != '\'' && s.InSentence()
}

// EndsSentence reports whether the marker just read is the last word of the reply: "The tag is <tool_call>".
func (s Spot) EndsSentence() bool {
	afterWord := s.prev == ' ' && cursor.Letters[s.lastNonBlank]
	return afterWord && s.OnlyEndFollows() && s.Cursor.Stopped()
}

// NoteMention remembers an opening tag that went out as prose, so that its closer does too: "Use <think> and </think>."
func (s Spot) NoteMention(m *marker.Marker) {
	closes := m.IsAny(marker.CallCloser, marker.CallPart, marker.ThinkCloser)
	inCode := s.Verbatim() || s.ticks > 0 || s.Start < s.quotedEnd
	if m.Tag == "" || inCode {
		return
	}
	s.talked = s.talked || !m.Is(marker.PlainTag) && s.setOff()
	if closes {
		return
	}
	if s.mentions == nil {
		s.mentions = map[string]bool{}
	}
	s.mentions[m.Tag] = true
}

// WasMentioned reports whether the opening tag of this marker has gone out as prose.
func (p *Position) WasMentioned(m *marker.Marker) bool { return p.mentions[m.Tag] }

// WordEnds reports whether a space or the punctuation of a sentence comes next.
func (s Spot) WordEnds() bool { return s.Cursor.At(" ") || punctuation.Has(s.Cursor.Peek()) }

var (
	punctuation   = cursor.NewSet(`.,;:!?)"'*`)
	hangulStarts  = cursor.NewSet("\xea\xeb\xec\xed") // in Korean a particle touches its word
	asterisk      = cursor.NewSet("*")
	beforeMention = cursor.NewSet(" \t(\"'*")
)

// smallWordFollows reports whether a space and a small letter of any script come next.
func (s Spot) smallWordFollows() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	if !c.Take(" ") {
		return false
	}
	first, _ := utf8.DecodeRuneInString(c.Span(cursor.Letters, 2)) // which holds a Greek or Cyrillic letter
	return unicode.IsLower(first)
}

// sentenceRunsPast reports whether a closer comes soon on this line, and the sentence goes on after it to its end:
// "<think> starts it, and </think> ends it."
func (s Spot) sentenceRunsPast(closer string) bool {
	const reach = 120
	c, start := s.Cursor, s.Cursor.Pos()
	defer c.MoveTo(start)
	for !c.Take(closer) {
		if b := c.Next(); b == '\n' || b == cursor.EOF || c.Pos()-start > reach {
			return false
		}
	}
	goesOn := s.smallWordFollows() || c.At(".", ",")
	return goesOn && strings.ContainsAny(c.Span(inLine, reach), ".!?")
}

var inLine = cursor.LettersAnd("0123456789 .,:;!?'\"()<>/|_-")

// OnlyEndFollows reports whether white space and end tokens are all that is left.
func (s Spot) OnlyEndFollows() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	return s.skipEndTokens() == cursor.EOF
}

// skipEndTokens moves past white space and end tokens, and returns the next byte.
func (s Spot) skipEndTokens() int {
	c := s.Cursor
	c.Repeat(func() bool {
		c.SkipSpace()
		return s.Markers.Take(c, marker.Anywhere).Is(marker.TurnEnd) && c.MayRewind()
	})
	return c.SkipSpace()
}

// endsReply reports whether the marker just read is a token that ends the turn, and the last thing in it.
func (s Spot) endsReply(m *marker.Marker) bool { return m.Is(marker.TurnEnd) && s.OnlyEndFollows() }
