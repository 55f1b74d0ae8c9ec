package parsers

import (
	"bytes"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// turns reads the tokens that stand around a turn and its answer, and ends the reply where the model writes another's.
type turns struct{ *field }

// end drops a token that ends the turn, unless it is text: "<s>old</s> new", or "I stop at <eos> here" in a thought.
func (s turns) end(m *marker.Marker) bool {
	spot := s.spot()
	mustBeLast := m.AlsoHTML && !spot.AfterCall || s.region == inKeptCall
	switch {
	case m.AlsoHTML && spot.WasMentioned(m) && !spot.AfterCall, mustBeLast && !spot.OnlyEndFollows():
		return false
	case s.framing != noMessages:
		return s.endMessage(m)
	case s.thinking() && spot.InSentence():
		return false
	}
	s.dropEnd()
	return true
}

// endMessage drops a token that ends a message. After an analysis message, the reasoning ends with it.
func (s turns) endMessage(m *marker.Marker) bool {
	if s.thinking() && s.section.style == nil {
		s.dropMarkup()
		s.beginSection(false)
	} else {
		s.dropEnd()
		s.turnEnded = !m.EndsMessage
	}
	return true
}

func (s turns) dropEnd() {
	s.dropMarker()
	s.at.CloseFence()
	s.turnEnded = true
}

var roleBytes = cursor.LettersAnd("_")

// readRole reads the header of a turn. The model's own is removed.
func (s turns) readRole(m *marker.Marker) bool {
	c := &s.c
	if s.spot().InSentence() {
		return false
	}
	c.Try(func() bool { return c.Skip(cursor.Blanks) && dialect.AtForeignRole(c) })
	before := c.Pos()
	role := strings.ToLower(c.Span(roleBytes, toolset.LongestName))
	switch {
	case dialect.IsForeignRole(role):
		c.Take(m.Close)
		return s.endWithForeign()
	case dialect.IsOwnRole(role), c.Peek() == cursor.EOF && !c.Stopped():
		c.Take(m.Close)
	default:
		c.MoveTo(before)
	}
	previous := s.previous
	s.dropMarker()
	s.previous = previous // the reply may still begin after it
	return true
}

// beginForeign ends the reply where the model goes on to write a result or a user's turn: "…</tool_call><tool_response>".
func (s turns) beginForeign(m *marker.Marker) bool {
	spot := s.spot()
	switch {
	case spot.InSentence(), m.AfterName != "" && !s.takeNameAnd(m.AfterName):
		return false
	case s.doubt&output.MoreProse != 0 && isASCIILetter(m.Text[0]):
		return false // an example goes on: "Observation:"
	case m.OpensResult && s.thinking() && !s.reply.drafts.any():
		return false // the model is thinking about a result that it was given
	case m.OpensResult && s.reply.options.KeepCallMarkup && !spot.OnlyEndFollows():
		return false
	}
	return s.endWithForeign()
}

// takeNameAnd reads an offered tool's name and then next, which is how a result begins that has lost its tokens.
func (s turns) takeNameAnd(next string) bool { return s.reply.tools.SkipName(&s.c) && s.c.Take(next) }

// endWithForeign ends the reply at the marker that has been read, and reports if the model writes on.
func (s turns) endWithForeign() bool {
	c, start := &s.c, s.out.Start()
	s.dropMarkup()
	if s.inOpenBlock() {
		s.reply.block.endAt(start)
	}
	s.reply.conclude(Stopped)
	s.out.Discard(func() {
		for c.SkipSpace() != cursor.EOF {
			watch := c.WatchEnd()
			if dialect.Markers.Take(c, marker.Anywhere) == nil {
				if !watch.Hit() {
					s.reply.overrun(s.id, start)
				}
				return
			}
		}
	})
	s.region = inForeignTurn
	return true
}

// dropFrame drops the text around an answer, as in "</think><answer>Yes</answer>".
func (s turns) dropFrame(m *marker.Marker) bool {
	frame := m.Frame
	switch {
	case m.Text == frame.Close:
		if s.wrapper != m.Text {
			return false
		}
		s.wrapper = ""
	case frame.AfterReasoning && !s.reply.reasoned, frame.WithTools && (s.reply.tools.Empty() || s.thinking()):
		return false
	case frame.Close != "":
		s.wrapper = frame.Close
	}
	s.dropMarkup()
	return true
}

// dropUnknownToken drops a token that no table lists after a call, or at the very end: "Done.<|fin|>", but not
// "It ends with <|fin|>".
func (s turns) dropUnknownToken() bool {
	const shortest, longest = 3, 40
	c, spot := &s.c, s.spot()
	isToken := len(c.Span(marker.TokenBytes, longest)) >= shortest && c.TakeAny("|>", "｜>") != ""
	if !isToken {
		return false
	}
	isMarkup := spot.AfterCall || spot.Prev() != ' ' && spot.OnlyEndFollows()
	if isMarkup {
		s.dropMarker()
	}
	return isMarkup
}

// dropHalfMarker drops the start of a marker with which the reply ends, such as "<tool_ca", unless prose comes before it
// or it may be a short answer of its own, such as "<".
func (s turns) dropHalfMarker() bool {
	const longestAnswer = 3
	c, rest := &s.c, s.c.Rest()
	word, afterProse := isASCIILetter(rest[0]), s.out.AnswerBegun()
	keptForClient := s.reply.options.KeepCallMarkup && (afterProse || c.Stopped())
	ordinaryTag := rest[0] == '<' && !s.reply.markers.MayBegin(rest) && !bytes.ContainsAny(rest, ":_|｜")
	if s.at.Verbatim() || keptForClient || ordinaryTag {
		return false
	}
	trailsCall := s.previous == someCall && (!word || !c.Stopped())
	shortAnswer := c.Stopped() && len(rest) <= longestAnswer
	amidText := s.thinking() || afterProse
	if mayBeText := word || amidText || shortAnswer; mayBeText && !trailsCall {
		return false
	}
	c.MoveTo(c.Pos() + len(rest))
	s.dropMarker()
	return true
}

var sourceBytes = cursor.NewSet("0123456789:,[] ")

// dropCitationTag removes a tag around a cited span. It leaves no word break, as the span may begin or end within a word.
func (s turns) dropCitationTag(m *marker.Marker) bool {
	c := &s.c
	if m.Close != "" {
		if !c.MayRewind() || !c.Ahead(func() bool { return s.citationCloses(m) }) {
			return false
		}
	} else if c.Span(sourceBytes, 2*toolset.LongestName) == "" || !c.Take(">") {
		return false
	}
	if s.out.Holding() {
		s.dropMarkup()
	} else {
		s.out.Cut()
	}
	return true
}

// citationCloses reports whether the next tag of this name lists sources, which that of ordinary XML does not.
func (s turns) citationCloses(m *marker.Marker) bool {
	const longestSpan = 2 << 10
	c, anyCloser := &s.c, "</"+m.Tag
	for end := c.Pos() + longestSpan; c.Pos() < end && c.Peek() != cursor.EOF; c.Next() {
		if c.At(anyCloser, m.Text) {
			return c.At(m.Close)
		}
	}
	return c.Peek() == cursor.EOF && !c.Stopped()
}
