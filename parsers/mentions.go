package parsers

import (
	"bytes"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// quoted reports whether the marker just read stands in code or in a quotation. In inline code, the marker is known to
// be quoted only once the code closes on its line: "Use `<think>` here" quotes it, and "It`s <think>" does not.
func (fs *fieldScanner) quoted(m *marker) bool {
	opensFence := fs.ticks >= fenceLength && fs.ticksBeginLine && !fs.thinking
	switch {
	case fs.verbatim() || opensFence:
		return m.kind != turnEnd || !fs.c.Ahead(fs.onlyEndFollows)
	case fs.start < fs.quotedEnd:
		return true
	case fs.ticks > 0 && fs.closesAhead(fs.findCodeEnd):
		return true
	}
	fs.ticks = 0
	return fs.inQuotation(m) && (m.kind != turnEnd || !fs.c.Ahead(fs.onlyEndFollows)) || fs.isSubject(m)
}

var backtickOrNewline = cursor.NewSet("`\n")

// findCodeEnd moves past the backticks that close the open inline code. Where the text is cut off first, they might
// have come.
func (fs *fieldScanner) findCodeEnd() bool {
	c := &fs.c
	for c.Until(backtickOrNewline) == '`' {
		if c.Repeat(func() bool { return c.Take("`") }) == fs.ticks {
			return true
		}
	}
	return fs.mightHaveCome()
}

// wordsFollow reports whether the marker just read stands in mid-line with ordinary text after it.
func (fs *fieldScanner) wordsFollow() bool {
	return fs.lastNonBlank != 0 && fs.c.Ahead(func() bool {
		fs.c.Skip(cursor.Blanks)
		return cursor.Alnums.Has(fs.c.Peek()) || punctuation.Has(fs.c.Peek())
	})
}

// inSentence reports whether the marker just read is set off like a word of a sentence that goes on: "the </think> tag".
func (fs *fieldScanner) inSentence() bool {
	if fs.prev >= 0x80 && fs.c.Peek() >= 0x80 {
		const lastOfWideStops = "\x82\x81\x9f" // 。！？
		return strings.IndexByte(lastOfWideStops, fs.prev) < 0
	}
	if isStop(fs.lastNonBlank) {
		return fs.prev == ' ' && fs.sentenceFollows()
	}
	setOffBefore := fs.lastNonBlank != 0 && beforeMention[fs.prev]
	return setOffBefore && (fs.c.At(" ") || punctuation.Has(fs.c.Peek()))
}

// sentenceFollows reports whether the marker just read is the first word of a sentence: "Yes. <think> opens it."
func (fs *fieldScanner) sentenceFollows() bool {
	return fs.c.Ahead(func() bool { return fs.c.Take(" ") && lowerCase.Has(fs.c.Peek()) })
}

// closerIsAWord reports whether the closing tag just read is a word of a sentence. It asks for more than inSentence does,
// as the answer may follow a real one in any way: "It ends with </think> and goes on", but not "so yes </think> Yes."
func (fs *fieldScanner) closerIsAWord() bool {
	c := &fs.c
	switch {
	case fs.atStart:
		return fs.sentenceFollows()
	case fs.prev == ' ' && c.Ahead(func() bool { return c.Take(" ") && capitals.Has(c.Peek()) }):
		return false
	case fs.prev == '*':
		return c.Ahead(func() bool { return c.Skip(asterisk) && !cursor.Alnums.Has(c.Peek()) })
	}
	return fs.prev != '"' && fs.prev != '\'' && fs.inSentence()
}

// endsSentence reports whether the marker just read is the last word of the reply: "The tag is <tool_call>".
func (fs *fieldScanner) endsSentence() bool {
	afterWord := fs.prev == ' ' && cursor.Letters[fs.lastNonBlank]
	return afterWord && fs.c.Ahead(fs.onlyEndFollows) && fs.c.Stopped()
}

// noteMention remembers an opening tag that went out as prose, so that its closer does too: "Use <think> and </think>."
func (fs *fieldScanner) noteMention(m *marker) {
	closes, inCode := m.isAny(callCloser, callPart, thinkCloser), fs.verbatim() || fs.ticks > 0 || fs.start < fs.quotedEnd
	if m.tag == "" || closes || inCode {
		return
	}
	if fs.mentions == nil {
		fs.mentions = map[string]bool{}
	}
	fs.mentions[m.tag] = true
}

var (
	punctuation   = cursor.NewSet(`.,;:!?)"'*`)
	asterisk      = cursor.NewSet("*")
	beforeMention = cursor.NewSet(" \t(\"'*")
)

// isEmptyPair reports whether an opener's own closer follows it at once, with more of the sentence after that:
// "Put it in <tool_call>...</tool_call> tags."
func (fs *fieldScanner) isEmptyPair(m *marker) bool {
	c := &fs.c
	return c.Ahead(func() bool {
		c.TakeAny("...", "…", " ... ", " ")
		return c.Take(m.openings[0].close) && fs.wordsFollow()
	})
}

// surroundings is the text on each side of an opener.
type surroundings struct {
	wordsFollow bool // it stands in mid-line, and ordinary text comes next
	spaceAfter  bool
	midSentence bool // a word and a space come before it
}

// aroundOpener describes the text around the opener just read.
func (fs *fieldScanner) aroundOpener() surroundings {
	return surroundings{
		wordsFollow: fs.wordsFollow(),
		spaceAfter:  fs.lastNonBlank != 0 && fs.c.At(" "),
		midSentence: fs.prev == ' ' && !isStop(fs.lastNonBlank),
	}
}

// likeAWord reports whether the opener is set off as in "Write <tool_call> stop", where stop may be a word too.
func (s surroundings) likeAWord() bool { return s.wordsFollow && (s.spaceAfter || s.midSentence) }

// onlyMention reports whether an opener that no call follows is prose, as in "Use <tool_call> tags". Where the reply
// is cut off, as in "Okay.<tool_call>get_wea", it takes the space to show that.
func (s surroundings) onlyMention(cutOff bool) bool {
	return s.wordsFollow && (s.spaceAfter || !cutOff)
}

var (
	// afterSubject is what may follow a tag that is talked about, and begins no call: "<tool_call> ::= <name>".
	afterSubject = cursor.NewSet(".,;:!?()*|=-+/&#")
	plainWord    = cursor.LettersAnd("'")
	afterPlain   = cursor.NewSet(" ,.;!?\r\n")
)

// isTalkedAbout reports whether the opener just read, after which no call begins, is a part of ordinary text:
//
//	<tool_call> is the tag that Qwen uses.      is
//	<term> ::= <function_call> <rest>           is
//	<tool_call> look it up </tool_call>         is not, as its closer ends the line
//	<tool_call> get_weather Oslo                is not
func (fs *fieldScanner) isTalkedAbout(r *callReader, around surroundings) bool {
	c := &fs.c
	if r.closedByFence() || fs.afterCall && !c.At(" ") {
		return false
	}
	if fs.endsSentence() {
		return true
	}
	defer c.MoveTo(c.Pos())
	fs.skipRestOfTag()
	start := c.Pos()
	c.Skip(cursor.Blanks)
	ownLine := c.Peek() == '\n'
	b := c.SkipSpace()
	var ordinary bool
	switch {
	case b == '<':
		m := peekMarker(c)
		ordinary = around.midSentence && !c.At("</", "<|", "<｜") && (m == nil || !ownLine && m.opensCall() && c.Pos() > start)
	case cursor.Letters.Has(b):
		ordinary = (c.Pos() > start || b >= 0x80) && fs.sentenceBegins()
	default:
		ordinary = !ownLine && (afterSubject.Has(b) || c.At("'s "))
	}
	return ordinary && !fs.closerEndsPassage(r.close)
}

// isSubject reports whether a marker other than a call's opener begins a line as the subject of a sentence:
// "</tool_call> closes a call." Reasoning may begin with any words, so few show this of its opener.
func (fs *fieldScanner) isSubject(m *marker) bool {
	c := &fs.c
	if fs.lastNonBlank != 0 || fs.thinking || fs.afterCall || len(fs.parked) > 0 || fs.inKeptCall || m.tag == "" {
		return false
	}
	if m.kind == thinkOpener {
		return c.At(" is the ", " is a ", " tag ", " tags ", " and </")
	}
	return m.isAny(callCloser, callPart, argumentOpener, foreignTurn) && c.Ahead(func() bool {
		fs.skipRestOfTag()
		return fs.sentenceFollows() && c.Take(" ") && fs.sentenceBegins() && !fs.closerEndsPassage("</"+m.tag+">")
	})
}

// skipRestOfTag moves past the NAME> of <function=NAME>, whose marker ends before it.
func (fs *fieldScanner) skipRestOfTag() {
	c := &fs.c
	c.Try(func() bool { return c.Span(nameBytes, longestName) != "" && c.Take(">") && c.At(" ") })
}

// sentenceBegins reports whether ordinary words come next, and not the name of a tool or a line of code.
func (fs *fieldScanner) sentenceBegins() bool {
	c := &fs.c
	defer c.MoveTo(c.Pos())
	if c.Peek() >= 0x80 {
		return true // such a language may have no spaces
	}
	word := c.Span(plainWord, longestName)
	if fs.s.options.Tools.find(word) != nil || word == "import" || !afterPlain.Has(c.Peek()) {
		return false
	}
	c.Take(",")
	return c.Take(" ") && (cursor.Alnums.Has(c.Peek()) || c.At("<", "`", `"`))
}

// closerEndsPassage reports whether a closer ends this line or the next, as it would after a broken call.
func (fs *fieldScanner) closerEndsPassage(closer string) bool {
	const longest = 400
	c, start := &fs.c, fs.c.Pos()
	for lines := 0; closer != "" && lines < 2 && c.Pos()-start < longest && c.Peek() != cursor.EOF; {
		if c.Take(closer) {
			c.Skip(cursor.Blanks)
			return c.Peek() == cursor.EOF || c.At("\n") || peekMarker(c) != nil
		}
		if c.Next() == '\n' {
			lines++
		}
	}
	return false
}

// inOrdinaryXML reports whether the opener is an element that any document may have, as <function name="main"> is, and
// so marks a call only of an offered tool.
func (r *callReader) inOrdinaryXML() bool {
	if r.trust != ambiguous || !strings.HasPrefix(r.close, "</") || r.close == r.dialect.listClose {
		return false
	}
	name := tagName(r.close)
	return !strings.ContainsAny(name, "_-") && !strings.Contains(name, "call")
}

func (res result) namesOfferedTool() bool {
	return res.kind == callResult && res.call.Offered || res.kind == faultResult && res.fault.Tool != ""
}

// onlyWordsFollow reports whether a residue that could not be read has had nothing of an argument, and words after it:
// "To call:stop{ you need a brace."
func (r *callReader) onlyWordsFollow(bodyStart int) bool {
	if !r.needsOfferedTool() || r.count > 0 || r.cutOff() || r.c.Pos() < bodyStart {
		return false
	}
	body := r.c.Bytes(bodyStart, r.c.Pos())
	return !bytes.ContainsAny(body, `:="`) && bytes.Contains(body, []byte(" "))
}
