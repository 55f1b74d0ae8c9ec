package prose

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// saidOfTag is how a sentence goes on whose subject is a tag, and no thought begins.
var saidOfTag = []string{
	" is the ", " is a ", " is an ", " tag ", " tags ", " token ", " opens ", " marks ", " and <",
	"标签", " 标签", "標籤", " 是", "タグ", " タグ", " は", "태그", " 태그", "는 ", "은 ",
}

// isDefined reports whether the marker just read heads an entry in a glossary: "<think> – opens the reasoning".
func (s Spot) isDefined() bool {
	c := s.Cursor
	return c.Ahead(func() bool {
		return c.TakeAny(": ", ", ", " (", " - ", " – ", " — ", " = ", " → ") != "" && cursor.Alnums.Has(c.Peek())
	})
}

// isSubject reports whether a marker other than a call's opener begins a line as the subject of a sentence:
// "</tool_call> closes a call." Reasoning may begin with any words, so few show this of its opener.
func (s Spot) isSubject(m *marker.Marker) bool {
	c := s.Cursor
	inProse := !s.inThought && !s.AfterCall && !s.AmidCalls
	if !s.BeginsLine() || !inProse || m.Tag == "" {
		return false
	}
	ofCall := m.IsAny(marker.CallCloser, marker.CallPart, marker.ArgumentOpener)
	ofThought := m.Is(marker.ThinkOpener) || m.Is(marker.ThinkCloser) && s.WasMentioned(m)
	switch {
	case !ofCall && !ofThought && !isOfTurn(m):
		return false
	case !m.Is(marker.ArgumentOpener) && (c.At(saidOfTag...) || s.isDefined()):
		return true
	case m.Is(marker.ThinkOpener):
		return s.smallWordFollows() && s.sentenceRunsPast(" "+m.Style.Close)
	}
	return !ofThought && c.Ahead(func() bool {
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
	return c.Take(" ") && (cursor.Alnums.Has(c.Peek()) || c.At("<", "[", "`", `"`))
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
