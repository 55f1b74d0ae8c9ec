package parsers

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/reasoning"
)

var styles = reasoning.Styles()

// setThinking begins or ends a reasoning block. The Reasoning field is one throughout.
func (fs *fieldScanner) setThinking(thinking bool) {
	fs.thinking = thinking || fs.field == Reasoning
	fs.position = position{prev: '\n', noFences: fs.thinking}
	fs.style, fs.mentions, fs.brokenDraftEnd = nil, nil, 0
	fs.messages.toUser = false
	fs.messages.inResidue, fs.afterCall, fs.thought.begun = false, false, false
	if fs.field == Content {
		fs.s.provisional.confirm()
	}
}

// enterThought removes the opener that has been read and begins a block.
func (fs *fieldScanner) enterThought() {
	fs.s.summary.SelfOpened = fs.s.summary.SelfOpened || fs.atStart && fs.field == Content
	fs.s.reasoned = true
	fs.dropMarkup()
	fs.setThinking(true)
}

// leaveThought removes the closer that has been read and ends the block.
func (fs *fieldScanner) leaveThought() {
	fs.s.summary.Preopened = fs.s.summary.Preopened || fs.inOpenBlock() && fs.style == nil && !fs.messages.inResidue
	fs.s.reasoned = true
	fs.dropMarkup()
	fs.setThinking(false)
}

func (fs *fieldScanner) openThought(m *marker) bool {
	c := &fs.c
	if m.style.Phrases {
		return fs.openPhrase(m)
	}
	c.Take(m.text) // an opener may be doubled
	labelled := c.Try(func() bool { return c.Take(m.style.Label) && !lowerCase.Has(c.Peek()) })
	labelled = labelled && (fs.prev != ' ' || !c.At(" "))
	if !fs.opensBlock(labelled) {
		return false
	}
	fs.enterThought()
	fs.style = m.style
	return true
}

// opensBlock reports whether the opener just read begins a block. A label, as in "<|channel>thought", proves that, except
// in mid-line of a thought. Without one, "<think>I write <think> first" has one block.
func (fs *fieldScanner) opensBlock(labelled bool) bool {
	if fs.thinking {
		return !fs.thought.begun || labelled && fs.lastNonBlank == 0
	}
	return labelled || !fs.amidAnswer()
}

var lowerCase = cursor.NewSet("abcdefghijklmnopqrstuvwxyz")

// amidAnswer reports whether the opener just read is a word of the answer and not the start of a block: it is in
// "Models write <think> first", and not in "Okay.<think>Now".
func (fs *fieldScanner) amidAnswer() bool {
	c := &fs.c
	if !fs.answer.begun {
		return false
	}
	if fs.lastNonBlank != 0 && !isStop(fs.lastNonBlank) {
		return fs.prev == ' ' || !c.At("\n", "\r\n")
	}
	return fs.sentenceFollows()
}

// openPhrase begins a block that ordinary words open. Those may just as well begin an answer, so the text is kept.
func (fs *fieldScanner) openPhrase(m *marker) bool {
	if fs.noPhrases || fs.thinking || fs.s.reasoned {
		return false
	}
	fs.enterProvisionally()
	fs.style = m.style
	return true
}

// enterProvisionally removes the words that have been read and begins a block, which is the answer if it never closes.
func (fs *fieldScanner) enterProvisionally() {
	start, text := fs.pending, slices.Concat(fs.c.Bytes(fs.pending, fs.c.Pos()), fs.c.Rest())
	fs.dropMarkup()
	fs.setThinking(true)
	fs.s.provisional.begin(start, text)
}

// closeThought acts on a closer of reasoning, and reports whether it was markup. The block's own always ends it. Another
// style's does too, unless it stands like a word: "<think>Some write [/THINK] here".
func (fs *fieldScanner) closeThought(m *marker) bool {
	own := fs.style == m.style || fs.inOpenBlock() && fs.style == nil
	switch {
	case fs.field == Reasoning:
		if fs.inSentence() {
			return false
		}
		fs.dropMarker()
	case fs.thinking && (own && !fs.mentionsOwnCloser(m) || !own && !fs.inSentence()):
		fs.leaveThought()
	case fs.thinking, fs.mentions[m.tag] && fs.lastNonBlank != 0, !fs.afterCall && fs.closerIsAWord():
		return false
	case !m.style.LoneClose && fs.endsSentence():
		return false
	case fs.s.reasoned, m.style.LoneClose && (fs.atStart || fs.c.Ahead(fs.onlyEndFollows)):
		fs.dropMarkup()
	default:
		fs.closeUnopened()
	}
	return true
}

// mentionsOwnCloser reports whether the open block's closer is a word of a sentence. Some models set the real one off by
// spaces, as in "<think> a sum </think> four", so in a block that the reply opened it takes a mention of the opener too.
func (fs *fieldScanner) mentionsOwnCloser(m *marker) bool {
	mayBeWord := fs.afterWord() && !isStop(fs.lastNonBlank) && (fs.style == nil || fs.mentions[m.tag])
	return mayBeWord && !m.style.Phrases && fs.closerIsAWord()
}

// closeUnopened acts on the news that the text so far was reasoning. What has been emitted cannot be taken back, but
// the answer begins here, and an unmarked call before it was a thought.
func (fs *fieldScanner) closeUnopened() {
	fs.s.summary.Preopened, fs.s.reasoned = true, true
	fs.dropMarkup()
	fs.parked = slices.DeleteFunc(fs.parked, parked.undecided)
	fs.releaseParked()
	fs.setThinking(false)
	fs.answer.begun = false
}
