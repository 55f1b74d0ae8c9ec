package parsers

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/harmony"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// messages reads a reply that is made of messages with headers, as gpt-oss writes it, and routes each by its header.
type messages struct{ *field }

// framing says how the messages of a field are told apart. It only ever grows.
type framing uint8

const (
	noMessages framing = iota
	byResidues         // by headers that have lost their tokens
	byTokens           // so words that look like a header are only words
)

// read reads a header and routes the body.
func (s messages) read(m *marker.Marker) bool {
	c, tools, spot := &s.c, s.reply.tools, s.spot()
	if m.Header == marker.StartsWithToken && spot.InSentence() && !c.At(" to=") {
		return false
	}
	c.MoveTo(spot.Start)
	watch := c.WatchEnd()
	h := harmony.ReadHeader(c)
	cutOff := watch.Hit() && !h.Complete && !c.Stopped()
	if !h.HasTokens {
		h.EndOwnAddress(c, tools)
		if !s.isResidue(m, h, cutOff) {
			return false
		}
		s.framing = byResidues
	} else {
		namedOnly := !h.Complete && h.Recipient == "" && !cutOff
		if namedOnly && s.thinking() && spot.AfterWord() && spot.WordEnds() {
			return false // "It goes under <|channel|>final and no other."
		}
		inAnswersSentence := s.framing == noMessages && !s.thinking() && spot.AfterWord() && spot.WithinSentence()
		if inAnswersSentence && !cutOff && !h.AddressesTool() {
			spot.OpenLineSample()
			return false
		}
		s.framing = byTokens
	}
	switch {
	case cutOff:
		s.dropCutOff(h)
	case h.Role != "" && h.Role != "assistant":
		return turns(s).endWithForeign()
	case h.AddressesTool():
		name := h.ToolName(tools)
		return s.readAddressed(name, h.HasTokens || tools.Find(name) != nil)
	case m.Header == marker.StartsWithChannel && !h.HasTokens && s.mayBeIdentifier():
		thoughts(s).enterOpenBlock()
		s.section.inResidue = true
	case h.Channel == "analysis" || h.Recipient == "self":
		thoughts(s).enter()
		s.section.inResidue = !h.HasTokens
	default:
		s.leave()
		s.section.inResidue, s.section.toUser = !h.HasTokens, h.Channel == "final" || h.Recipient == "user"
	}
	return true
}

// dropCutOff removes a header with which the reply breaks off.
func (s messages) dropCutOff(h harmony.Header) {
	s.c.MoveTo(s.c.Pos() + len(s.c.Rest()))
	s.leave()
	if h.AddressesTool() && !s.reply.options.KeepCallMarkup {
		lost := body.Result{Kind: body.Broken, Err: literal.ErrOpen, Dialect: dialect.Harmony.Name, From: s.out.Start()}
		lost.Name = s.reply.tools.OfferedName(h.ToolName(s.reply.tools))
		calls(s).deliver(echo.Result{Result: lost})
	}
}

// mayBeIdentifier reports whether "analysis" and the word stuck to it may begin an answer, as analysisResult may. With
// the words in which models begin to think, it is reasoning even if no answer comes.
func (s messages) mayBeIdentifier() bool {
	beginsThought := s.c.At("The ", "We ", "I ", "User ", "They ", "Need ", "Let", "Okay")
	return !s.thinking() && !beginsThought
}

// isResidue reports whether a header without tokens is more than ordinary words: "analysisThe user asks" is one, and
// "analysis of the data" is not.
func (s messages) isResidue(m *marker.Marker, h harmony.Header, cutOff bool) bool {
	c, atStart := &s.c, s.previous == nothingYet
	hasRole := m.Header == marker.StartsWithRole
	endsThought := hasRole && (s.section.inResidue || s.id == Reasoning)
	switch {
	case s.framing == byTokens, s.thinking() && !atStart && !endsThought:
		return false
	case s.framing == byResidues && hasRole:
		return true
	case h.AddressesTool():
		return s.beginsCall(h, cutOff)
	case h.Recipient != "":
		return atStart && cursor.Upper.Has(c.Peek())
	case m.Header == marker.StartsWithChannel:
		return cursor.Upper.Has(c.Peek()) && (s.reply.block.state != rescanning || !s.mayBeIdentifier())
	}
	isAWord := cursor.Lower.Has(c.Peek()) || !s.thinking() && !atStart && s.spot().SentenceFollows()
	return h.Channel != "" && hasRole && !isAWord
}

// beginsCall reports whether a header without tokens that is addressed to a tool begins a call, and moves to its body.
func (s messages) beginsCall(h harmony.Header, cutOff bool) bool {
	c, tools := &s.c, s.reply.tools
	offered, prefixed := tools.Find(h.ToolName(tools)) != nil, strings.HasPrefix(h.Recipient, "functions.")
	bodyFollows := func() bool {
		return c.SkipSpace() == '{' || c.Peek() == cursor.EOF || dialect.Markers.Peek(c).OpensCall()
	}
	bodyFollowsNoise := func() bool { return prefixed && harmony.SkipNoise(c) }
	if offered && (c.Ahead(bodyFollows) || c.Try(bodyFollowsNoise)) {
		return true
	}
	return cutOff && prefixed
}

// takeResultHeader reads the rest of "functions.get_time to=assistant", which begins a result without its tokens.
func (s messages) takeResultHeader() bool {
	return s.c.Try(func() bool { return turns(s).takeNameAnd(" to=assistant") })
}

// leave removes the header that has been read. What follows is the answer.
func (s messages) leave() {
	s.reply.reasoned = s.reply.reasoned || s.thinking()
	s.dropMarkup()
	s.beginSection(false)
}

// readAddressed reads the body of a message to a tool.
func (s messages) readAddressed(name string, isCall bool) bool {
	c, start, end := &s.c, s.out.Start(), s.c.Pos()
	if s.reply.options.KeepCallMarkup {
		c.MoveTo(start)
		if s.thinking() {
			s.leave()
		}
		s.takeAsText(end - start)
		s.region = inKeptCall
		return true
	}
	inOtherMessage := s.section.style == nil && (s.thinking() || s.section.toUser)
	if s.id == Content && inOtherMessage { // which ends before the header, as that may prove to be text
		c.MoveTo(start)
		s.leave()
		c.MoveTo(end)
	}
	markedCalls(s).raiseDoubt(dialect.Harmony.Close)
	if c.Ahead(func() bool { c.SkipSpace(); return dialect.Markers.Peek(c).Is(marker.CallOpener) }) {
		calls(s).keepLeadIn()
		s.dropMarker() // the call is in a dialect of its own, which names the tool again
		return true
	}
	s.section.inResidue = false
	a := markedCalls(s).begin(false)
	return a.end(a.ReadAddressed(dialect.Harmony, name, isCall))
}
