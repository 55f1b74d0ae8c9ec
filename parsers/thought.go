package parsers

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/reasoning"
)

var styles = reasoning.Styles()

// setThinking begins or ends a reasoning block. The Reasoning field is one throughout.
func (l *lane) setThinking(thinking bool) {
	l.thinking = thinking || l.field == Reasoning
	l.position = position{prev: '\n', noFences: l.thinking}
	l.style, l.mentions, l.draftsEnd = nil, nil, 0
	l.provisional, l.inResidue, l.afterCall, l.thought.begun = false, false, false, false
	if l.field == Content {
		l.s.unclosed = nil
	}
}

// enterThought removes the opener that has been read and begins a block.
func (l *lane) enterThought() {
	l.s.summary.SelfOpened = l.s.summary.SelfOpened || l.fresh && l.field == Content
	l.s.reasoned = true
	l.cut()
	l.setThinking(true)
}

// leaveThought removes the closer that has been read and ends the block.
func (l *lane) leaveThought() {
	l.s.summary.Preopened = l.s.summary.Preopened || l.provisional && l.style == nil
	l.s.reasoned = true
	l.cut()
	l.setThinking(false)
}

func (l *lane) openThought(m *marker) bool {
	c := &l.c
	if m.style.Phrases {
		return l.openPhrase(m)
	}
	c.Take(m.text) // an opener may be doubled
	labelled := c.Try(func() bool { return c.Take(m.style.Label) && !lowerCase.Has(c.Peek()) })
	labelled = labelled && (l.prev != ' ' || !c.At(" "))
	if l.thinking && l.thought.begun && (l.mark != 0 || !labelled) || !l.thinking && !labelled && l.amidAnswer() {
		return false
	}
	l.enterThought()
	l.style = m.style
	return true
}

var lowerCase = cursor.NewSet("abcdefghijklmnopqrstuvwxyz")

// amidAnswer reports whether the opener just read is a word of the answer and not the start of a block.
func (l *lane) amidAnswer() bool {
	c := &l.c
	if !l.answer.begun {
		return false
	}
	if l.mark != 0 && !isStop(l.mark) {
		return l.prev == ' ' || !c.At("\n", "\r\n")
	}
	return l.sentenceFollows()
}

// openPhrase begins a block that ordinary words open. Those may just as well begin an answer, so the text is kept.
func (l *lane) openPhrase(m *marker) bool {
	if l.noPhrases || l.thinking || l.s.reasoned {
		return false
	}
	text := slices.Concat(l.c.Bytes(l.from, l.c.Pos()), l.c.Rest())
	l.cut()
	l.setThinking(true)
	l.style, l.provisional, l.s.unclosed = m.style, true, text
	return true
}

func (l *lane) closeThought(m *marker) bool {
	own := l.style == m.style || l.provisional && l.style == nil
	switch {
	case l.field == Reasoning:
		if l.inSentence() {
			return false
		}
		l.remove()
	case l.thinking && (own || !l.inSentence()):
		l.leaveThought()
	case l.thinking, l.mentions[m.tag] && l.mark != 0:
		return false
	case l.s.reasoned, m.style.LoneClose && (l.fresh || l.c.Ahead(l.onlyEndFollows)):
		l.cut()
	default:
		l.closeUnopened()
	}
	return true
}

// closeUnopened acts on the news that the text so far was reasoning. What has been emitted cannot be taken back, but
// the answer begins here, and an unmarked call before it was a thought.
func (l *lane) closeUnopened() {
	l.s.summary.Preopened, l.s.reasoned = true, true
	l.cut()
	l.parked = slices.DeleteFunc(l.parked, func(p parked) bool { return p.text != nil })
	l.releaseParked()
	l.setThinking(false)
	l.answer.begun = false
}
