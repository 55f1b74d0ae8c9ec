package parsers

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// harmony is the dialect of messages with headers. Muse Glimmer's differ only in having no channels.
var harmony = dialect{
	name: "harmony", models: "gpt-oss", close: "<|call|>",
	example: `<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"location":"Oslo"}<|call|>`,
}

var (
	channels     = []string{"analysis", "commentary", "final"}
	ownAddresses = []string{"", "user", "assistant", "all", "self", "commentary"}
	capitals     = cursor.NewSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
)

// messageState is what is known of a field that is made of messages.
type messageState struct {
	begun     bool // a header has been read
	hasTokens bool // one had its tokens, so words that look like a header are only words
	inResidue bool // this message will end at a header that has lost its tokens
	toUser    bool // this message is addressed to the user, so call syntax in it is prose
}

// headerStart says with what a header begins.
type headerStart uint8

const (
	startsWithToken     headerStart = iota // <|channel|>final<|message|>
	startsWithRole                         // assistantfinal
	startsWithChannel                      // analysisThe user asks
	startsWithRecipient                    // commentary to=functions.stop
)

func addHarmony() {
	addHeaders := func(start headerStart, at uint16, texts ...string) {
		for _, text := range texts {
			add(text, messageHeader, at).header = start
		}
	}
	addHeaders(startsWithToken, anywhere, "<|start|>", "<|channel|>", "<|constrain|>", "<|message|>")
	addHeaders(startsWithRole, afterBoundary|inResidue,
		"assistantanalysis", "assistantcommentary", "assistantfinal", "assistant to=")
	addHeaders(startsWithChannel, replyStart, "analysis")
	addHeaders(startsWithRecipient, lineStart, "commentary to=", "to=")
	add(harmony.close, callCloser, anywhere)
	add("<|end|>", turnEnd, anywhere|inFence).endsMessage = true
}

// readMessage reads a header and routes the body, and reports whether the text was a header.
func (fs *fieldScanner) readMessage(m *marker) bool {
	c, tools := &fs.c, fs.s.options.Tools
	if m.header == startsWithToken && fs.inSentence() && !c.At(" to=") {
		return false
	}
	c.MoveTo(fs.start)
	watch := c.WatchEnd()
	h := readHeader(c)
	cutOff := watch.Hit() && !h.complete && !c.Stopped()
	if !h.tokens {
		h.endOwnAddress(c, tools)
	}
	namedOnly := h.tokens && !h.complete && h.recipient == "" && !cutOff
	if namedOnly && fs.thinking && fs.afterWord() && (c.At(" ") || punctuation.Has(c.Peek())) {
		return false // "It goes under <|channel|>final and no other."
	}
	addressed, name := !slices.Contains(ownAddresses, h.recipient), h.toolName(tools)
	if !h.tokens && !fs.isResidue(m, h, cutOff) {
		return false
	}
	fs.messages.begun, fs.messages.hasTokens = true, fs.messages.hasTokens || h.tokens
	switch {
	case h.role != "" && h.role != "assistant" && !cutOff:
		fs.endWithForeignTurn()
	case cutOff:
		c.MoveTo(c.Pos() + len(c.Rest()))
		fs.leaveMessage()
		if addressed && !fs.s.options.KeepCallMarkup {
			fs.deliver(dropped(CutOff, harmony.name, tools.offeredName(name)))
		}
	case addressed:
		return fs.readAddressed(name, h.tokens || tools.find(name) != nil)
	case m.header == startsWithChannel && !h.tokens && fs.mayBeIdentifier():
		fs.enterProvisionally()
		fs.messages.inResidue = true
	case h.channel == "analysis" || h.recipient == "self":
		fs.enterThought()
		fs.messages.inResidue = !h.tokens
	default:
		fs.leaveMessage()
		fs.messages.inResidue, fs.messages.toUser = !h.tokens, h.channel == "final" || h.recipient == "user"
	}
	return true
}

// mayBeIdentifier reports whether "analysis" and the word stuck to it may begin an answer, as analysisResult may. With
// the words in which models begin to think, it is reasoning even if no answer comes.
func (fs *fieldScanner) mayBeIdentifier() bool {
	beginsThought := fs.c.At("The ", "We ", "I ", "User ", "They ", "Need ", "Let", "Okay")
	return fs.field == Content && !fs.thinking && !beginsThought
}

// isResidue reports whether a header without tokens is more than ordinary words: "analysisThe user asks" is one, and
// "analysis of the data" is not.
func (fs *fieldScanner) isResidue(m *marker, h header, cutOff bool) bool {
	c, tools := &fs.c, fs.s.options.Tools
	hasRole := m.header == startsWithRole
	endsThought := hasRole && (fs.messages.inResidue || fs.field == Reasoning)
	switch {
	case fs.messages.hasTokens, fs.thinking && !fs.atStart && !endsThought:
		return false
	case fs.messages.begun && hasRole:
		return true
	case h.recipient != "" && slices.Contains(ownAddresses, h.recipient):
		return fs.atStart && capitals.Has(c.Peek())
	case h.recipient != "":
		offered, prefixed := tools.find(h.toolName(tools)) != nil, strings.HasPrefix(h.recipient, "functions.")
		bodyFollows := func() bool { return c.SkipSpace() == '{' || c.Peek() == cursor.EOF || peekMarker(c).opensCall() }
		return offered && (c.Ahead(bodyFollows) || prefixed && c.Try(func() bool { return skipNoise(c) })) || cutOff && prefixed
	case m.header == startsWithChannel:
		return capitals.Has(c.Peek()) && (!fs.noPhrases || !fs.mayBeIdentifier())
	}
	return h.channel != "" && hasRole && !lowerCase.Has(c.Peek())
}

// endMessage drops a token that ends a message. After an analysis message, the reasoning ends with it.
func (fs *fieldScanner) endMessage(m *marker) {
	if fs.thinking && fs.style == nil {
		fs.dropMarkup()
		fs.setThinking(false)
		return
	}
	fs.dropTurnEnd()
	fs.turnEnded = !m.endsMessage
}

// takeResultHeader reads the rest of "functions.get_time to=assistant", which begins a result without its tokens.
func (fs *fieldScanner) takeResultHeader() bool { return fs.takeNameAnd(" to=assistant") }

// leaveMessage removes the header that has been read. What follows is the answer.
func (fs *fieldScanner) leaveMessage() {
	fs.s.reasoned = fs.s.reasoned || fs.thinking
	fs.dropMarkup()
	fs.setThinking(false)
}

// leaveBeforeHeader ends the message before the header that has been read, and keeps the header, which may prove to be text.
func (fs *fieldScanner) leaveBeforeHeader() {
	end := fs.c.Pos()
	fs.c.MoveTo(fs.start)
	fs.leaveMessage()
	fs.c.MoveTo(end)
}

// readAddressed reads the body of a message to a tool.
func (fs *fieldScanner) readAddressed(name string, isCall bool) bool {
	c := &fs.c
	if fs.s.options.KeepCallMarkup {
		header := c.Pos() - fs.start
		c.MoveTo(fs.start)
		if fs.thinking {
			fs.leaveMessage()
		}
		fs.takeAsText(header)
		fs.inKeptCall = true
		return true
	}
	if fs.field == Content && fs.style == nil && (fs.thinking || fs.messages.toUser) {
		fs.leaveBeforeHeader()
	}
	if c.Ahead(func() bool { c.SkipSpace(); return peekMarker(c).is(callOpener) }) {
		fs.keepLeadIn()
		fs.dropMarker() // the call is in a dialect of its own, which names the tool again
		return true
	}
	fs.messages.inResidue = false
	r, echoes := fs.newReader()
	r.opening = opening{dialect: &harmony, close: harmony.close}
	bodyStart := c.Pos()
	r.lastName, r.callStart, r.inArguments = name, bodyStart, true
	c.ResetLimit(maxCall)
	err := errNoMatch
	if isCall {
		err = r.namedArguments(name, false, true)
	}
	if errors.Is(err, errNoMatch) && c.Ahead(func() bool { return c.SkipSpace() == cursor.EOF }) {
		err = literal.ErrOpen
	}
	return fs.endCalls(echoes, err, bodyStart)
}
