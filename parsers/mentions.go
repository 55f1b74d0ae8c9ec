package parsers

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// quoted reports whether the marker just read stands in code. If that is inline code, the marker is known to be
// quoted only once the code closes on its line: "Use `<think>` here" quotes it, and "It`s <think>" does not.
func (fs *fieldScanner) quoted(m *marker) bool {
	opensFence := fs.ticks >= fenceLength && fs.ticksBeginLine && !fs.thinking
	switch {
	case fs.verbatim() || opensFence:
		return m.kind != turnEnd || !fs.c.Ahead(fs.onlyEndFollows)
	case fs.start < fs.quotedEnd:
		return true
	case fs.ticks == 0:
		return false
	}
	after := fs.c.Pos()
	closes := !fs.c.MayRewind() || fs.c.WithEscapes(false, fs.findCodeEnd)
	if closes {
		fs.quotedEnd = fs.c.Pos()
	} else {
		fs.ticks = 0
	}
	fs.c.MoveTo(after)
	return closes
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
	return c.Peek() == cursor.EOF && !c.Stopped()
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

// noteMention remembers an opening tag that went out as prose, so that its closer does too: "Use <think> and </think>."
func (fs *fieldScanner) noteMention(m *marker) {
	closes, inCode := m.isAny(callCloser, callPart, thinkCloser), fs.verbatim() || fs.ticks > 0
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
