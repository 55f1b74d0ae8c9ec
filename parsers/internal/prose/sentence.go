package prose

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// WordsFollow reports whether the marker just read stands in mid-line with ordinary text after it.
func (s Spot) WordsFollow() bool {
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

// SentenceFollows reports whether the marker just read is the first word of a sentence: "Yes. <think> opens it."
func (s Spot) SentenceFollows() bool {
	return s.Cursor.Ahead(func() bool { return s.Cursor.Take(" ") && cursor.Lower.Has(s.Cursor.Peek()) })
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

// IsEmptyPair reports whether an opener's own closer follows it at once, with more of the sentence after that:
// "Put it in <tool_call>...</tool_call> tags."
func (s Spot) IsEmptyPair(m *marker.Marker) bool {
	c := s.Cursor
	return c.Ahead(func() bool {
		c.TakeAny("...", "…", " ... ", " ")
		return c.Take(m.Openings[0].Close) && s.WordsFollow()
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
		wordsFollow: s.WordsFollow(),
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
		ordinary = around.MidSentence && !c.At("</", "<|", "<｜") && isWord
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

// saidOfTag is how a sentence goes on whose subject is a tag, and no thought begins.
var saidOfTag = []string{
	" is the ", " is a ", " is an ", " tag ", " tags ", " token ", " opens ", " marks ", " and <",
	"标签", " 标签", "標籤", "タグ", " タグ", "태그", " 태그",
}

// isSubject reports whether a marker other than a call's opener begins a line as the subject of a sentence:
// "</tool_call> closes a call." Reasoning may begin with any words, so few show this of its opener.
func (s Spot) isSubject(m *marker.Marker) bool {
	c := s.Cursor
	inProse := !s.inThought && !s.AfterCall && !s.AmidCalls
	if !s.BeginsLine() || !inProse || m.Tag == "" {
		return false
	}
	if m.Kind == marker.ThinkOpener {
		return c.At(saidOfTag...)
	}
	ofCall := m.IsAny(marker.CallCloser, marker.CallPart, marker.ArgumentOpener)
	return (ofCall || isOfTurn(m)) && c.Ahead(func() bool {
		s.skipRestOfTag()
		isSentence := s.SentenceFollows() && c.Take(" ") && s.sentenceBegins()
		return isSentence && !s.closerEndsPassage("</"+m.Tag+">")
	})
}

// skipRestOfTag moves past the NAME> of <function=NAME>, whose marker ends before it.
func (s Spot) skipRestOfTag() {
	c := s.Cursor
	c.Try(func() bool { return c.Span(toolset.NameBytes, toolset.LongestName) != "" && c.Take(">") && c.At(" ") })
}

// sentenceBegins reports whether ordinary words come next, and not the name of a tool or a line of code.
func (s Spot) sentenceBegins() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	if c.Peek() >= 0x80 {
		return true // such a language may have no spaces
	}
	word := c.Span(plainWord, toolset.LongestName)
	if s.Tools.Find(word) != nil || word == "import" || !afterPlain.Has(c.Peek()) {
		return false
	}
	c.Take(",")
	return c.Take(" ") && (cursor.Alnums.Has(c.Peek()) || c.At("<", "`", `"`))
}

// closerEndsPassage reports whether a closer ends this line or the next, as it would after a broken call.
func (s Spot) closerEndsPassage(closer string) bool {
	const longest = 400
	c, start := s.Cursor, s.Cursor.Pos()
	if closer == "" {
		return false
	}
	for lines := 0; lines < 2 && c.Pos()-start < longest && c.Peek() != cursor.EOF; {
		if c.Take(closer) {
			c.Skip(cursor.Blanks)
			return c.Peek() == cursor.EOF || c.At("\n") || s.Markers.Peek(c) != nil
		}
		if c.Next() == '\n' {
			lines++
		}
	}
	return false
}

// OnlyEndFollows reports whether white space and end tokens are all that is left.
func (s Spot) OnlyEndFollows() bool {
	c := s.Cursor
	defer c.MoveTo(c.Pos())
	for c.SkipSpace() != cursor.EOF {
		if !s.Markers.Take(c, marker.Anywhere).Is(marker.TurnEnd) || !c.MayRewind() {
			return false
		}
	}
	return true
}

// endsReply reports whether the marker just read is a token that ends the turn, and the last thing in it.
func (s Spot) endsReply(m *marker.Marker) bool { return m.Is(marker.TurnEnd) && s.OnlyEndFollows() }
