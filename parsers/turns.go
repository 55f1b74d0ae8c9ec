package parsers

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// frameAnswer drops the text around an answer, as in "</think><answer>Yes</answer>", and reports whether it was that.
func (fs *fieldScanner) frameAnswer(m *marker) bool {
	f := m.frame
	switch {
	case m.text == f.close:
		if fs.wrapper != m.text {
			return false
		}
		fs.wrapper = ""
	case f.afterReasoning && !fs.s.reasoned, f.withTools && (fs.s.options.Tools.empty() || fs.thinking):
		return false
	case f.close != "":
		fs.wrapper = f.close
	}
	fs.dropMarkup()
	return true
}

// openThoughtMessage begins reasoning that the end of its message closes: <|think|>Hm.<|end|>.
func (fs *fieldScanner) openThoughtMessage() bool {
	if fs.inSentence() {
		return false
	}
	fs.messages.begun, fs.messages.hasTokens = true, true
	fs.enterThought()
	return true
}

// openAnswer removes a token that begins the answer. A block that is still open ends there.
func (fs *fieldScanner) openAnswer() bool {
	switch {
	case !fs.thinking || fs.field == Reasoning:
		fs.dropMarker()
	case fs.inSentence():
		return false
	default:
		fs.leaveThought()
	}
	return true
}

// onlyEndFollows reads white space and end tokens, and reports whether that is all that is left.
func (fs *fieldScanner) onlyEndFollows() bool {
	for fs.c.SkipSpace() != cursor.EOF {
		m := markers.Take(&fs.c, anywhere)
		if m == nil || m.kind != turnEnd || !fs.c.MayRewind() {
			return false
		}
	}
	return true
}

// endTurn drops a token that ends the turn, unless it is text: "<s>old</s> new", or "I stop at <eos> here" in a thought.
func (fs *fieldScanner) endTurn(m *marker) bool {
	mustBeLast := m.alsoHTML && !fs.afterCall || fs.inKeptCall
	switch {
	case mustBeLast && !fs.c.Ahead(fs.onlyEndFollows):
		return false
	case fs.messages.begun:
		fs.endMessage(m)
	case fs.thinking && fs.inSentence():
		return false
	default:
		fs.dropTurnEnd()
	}
	return true
}

func (fs *fieldScanner) dropTurnEnd() {
	fs.dropMarker()
	fs.turnEnded, fs.fence = true, 0
}

// dropUnknownToken drops a token that no table lists after a call, or at the very end: "Done.<|fin|>", but not
// "It ends with <|fin|>".
func (fs *fieldScanner) dropUnknownToken() bool {
	const shortest, longest = 3, 40
	c := &fs.c
	isToken := len(c.Span(tokenBytes, longest)) >= shortest && c.TakeAny("|>", "｜>") != ""
	if !isToken {
		return false
	}
	isMarkup := fs.afterCall || fs.prev != ' ' && c.Ahead(fs.onlyEndFollows)
	if isMarkup {
		fs.dropMarker()
	}
	return isMarkup
}

var tokenBytes = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/:▁")

// readRole reads the header of a turn. The model's own is removed.
func (fs *fieldScanner) readRole(m *marker) bool {
	c := &fs.c
	if fs.inSentence() {
		return false
	}
	c.Try(func() bool { return c.Skip(cursor.Blanks) && c.At(foreignRoles...) })
	before := c.Pos()
	role := strings.ToLower(c.Span(roleBytes, longestName))
	switch {
	case slices.Contains(foreignRoles, role), strings.HasPrefix(role, "tool_"):
		c.Take(m.close)
		fs.endWithForeignTurn()
		return true
	case slices.Contains(ownRoles, role), c.Peek() == cursor.EOF && !c.Stopped():
		c.Take(m.close)
	default:
		c.MoveTo(before)
	}
	atStart := fs.atStart
	fs.dropMarker()
	fs.atStart = atStart
	return true
}

var roleBytes = cursor.LettersAnd("_")

// beginForeignTurn ends the reply where the model goes on to write a result or a user's turn: "…</tool_call><tool_response>".
func (fs *fieldScanner) beginForeignTurn(m *marker) bool {
	c := &fs.c
	switch {
	case fs.inSentence(), m.afterName != "" && !fs.takeNameAnd(m.afterName):
		return false
	case m.result && fs.thinking && !fs.s.provisional.endsInDraft():
		return false // the model is thinking about a result that it was given
	case m.result && fs.s.options.KeepCallMarkup && !c.Ahead(fs.onlyEndFollows):
		return false
	}
	fs.endWithForeignTurn()
	return true
}

// takeNameAnd reads an offered tool's name and then next, which is how a result begins that has lost its tokens.
func (fs *fieldScanner) takeNameAnd(next string) bool {
	return fs.s.options.Tools.skipName(&fs.c) && fs.c.Take(next)
}

// endWithForeignTurn ends the reply at the marker that has been read, and reports if the model writes on.
func (fs *fieldScanner) endWithForeignTurn() {
	c, s := &fs.c, fs.s
	fs.dropMarkup()
	if fs.inOpenBlock() {
		s.provisional.endAt(fs.start)
	}
	s.conclude(Stopped)
	fs.discarding = true
	for c.SkipSpace() != cursor.EOF {
		watch := c.WatchEnd()
		if markers.Take(c, anywhere) == nil {
			if !watch.Hit() && !s.invented {
				s.emit(Event{Kind: Invented})
			}
			break
		}
	}
	fs.ignoreRest = true
}
