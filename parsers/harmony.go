package parsers

import (
	"cmp"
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
	ownAddresses = []string{"", "user", "assistant", "all", "self"}
	capitals     = cursor.NewSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
)

func addHeaders() {
	for _, token := range []string{"<|start|>", "<|channel|>", "<|constrain|>", "<|message|>"} {
		add(token, messageHeader, anywhere)
	}
	add(harmony.close, callCloser, anywhere)
	for _, residue := range []string{"assistantanalysis", "assistantcommentary", "assistantfinal", "assistant to="} {
		add(residue, messageHeader, afterBoundary|inResidue)
	}
	add("analysis", messageHeader, replyStart)
	add("commentary to=", messageHeader, lineStart)
	add("to=", messageHeader, lineStart)
}

// header is what stands before the body of a message, in any order.
type header struct {
	role, channel, recipient string
	tokens                   bool // it has special tokens, so it is no residue
	complete                 bool // its last token was read
}

// readHeader reads as much as belongs to a header.
func readHeader(c *cursor.Cursor) header {
	const mostParts = 16
	var h header
	if c.Take("<|start|>") {
		h.tokens = true
		if h.role = c.TakeAny("assistant"); h.role == "" {
			h.role = c.Span(nameBytes, longestName)
		}
	} else {
		c.Take("assistant")
	}
	h.channel = c.TakeAny(channels...)
	for range mostParts {
		if h.complete || !c.Try(func() bool { return h.readPart(c) }) {
			break
		}
	}
	return h
}

func (h *header) readPart(c *cursor.Cursor) bool {
	c.Span(cursor.Blanks, longestName)
	switch c.TakeAny("<|message|>", "<|channel|>", "<|constrain|>", "<|start|>assistant", "to=") {
	case "<|message|>":
		h.complete = true
	case "<|channel|>":
		c.Span(cursor.Blanks, longestName)
		h.channel = cmp.Or(c.TakeAny(channels...), h.channel)
		c.Try(func() bool { return h.channel == "" && c.Skip(lowerCase) && c.Peek() == cursor.EOF })
	case "<|constrain|>":
		// The recipient is sometimes put here.
		if word := c.Span(nameBytes, longestName); strings.HasPrefix(word, "functions.") {
			h.recipient = word
		}
	case "to=":
		h.recipient = c.Span(nameBytes, longestName)
		return h.recipient != ""
	case "":
		return h.readWord(c)
	}
	h.tokens = true
	return true
}

// readWord reads a content type or a misplaced channel, which only what follows tells from the first word of a body.
func (h *header) readWord(c *cursor.Cursor) bool {
	word := strings.ToLower(c.Span(cursor.Letters, len("commentary")))
	switch {
	case word == "":
		return false
	case h.tokens && (c.At("<|") || h.channel == "" && c.At(" to=")):
	case h.recipient != "" && c.At("<|", " ", "{", "\n"):
	case word != "json" || !c.At("<|", "{", "["):
		return false
	}
	if slices.Contains(channels, word) {
		h.channel = word
	}
	return true
}

// toolName returns the name in a recipient, to which a channel or a content type may be stuck.
func (h *header) toolName(tools *Toolset) string {
	name := strings.TrimPrefix(h.recipient, "functions.")
	for rest := name; tools.find(rest) == nil; {
		before := rest
		for _, word := range []string{"json", "code", "commentary", "analysis"} {
			if rest = strings.TrimSuffix(rest, word); tools.find(rest) != nil {
				return rest
			}
		}
		if rest == before {
			break
		}
	}
	return name
}

// readMessage reads a header and routes the body, and reports whether the text was a header.
func (fs *fieldScanner) readMessage(m *marker) bool {
	c, tools := &fs.c, fs.s.options.Tools
	token := m.text[0] == '<'
	if token && fs.inSentence() && !c.At(" to=") {
		return false
	}
	c.MoveTo(fs.start)
	watch := c.WatchEnd()
	h := readHeader(c)
	cutOff := watch.Hit() && !h.complete && !c.Stopped()
	addressed, name := !slices.Contains(ownAddresses, h.recipient), h.toolName(tools)
	if !h.tokens && !fs.isResidue(m, h, cutOff) {
		return false
	}
	fs.inHarmony, fs.hasTokens = true, fs.hasTokens || h.tokens
	switch {
	case h.role != "" && h.role != "assistant" && !cutOff:
		fs.endWithForeignTurn()
	case cutOff:
		c.MoveTo(c.Pos() + len(c.Rest()))
		fs.leaveMessage()
		if addressed && !fs.s.options.KeepCallMarkup {
			fs.deliver(dropped(CutOff, harmony.name))
		}
	case addressed:
		return fs.readAddressed(name, h.tokens || tools.find(name) != nil)
	case h.channel == "analysis" || h.recipient == "self":
		fs.enterThought()
		fs.inResidue = !h.tokens
	default:
		fs.leaveMessage()
		fs.inResidue = !h.tokens
	}
	return true
}

// isResidue reports whether a header without tokens is more than ordinary words.
func (fs *fieldScanner) isResidue(m *marker, h header, cutOff bool) bool {
	c := &fs.c
	role := strings.HasPrefix(m.text, "assistant")
	switch endsThought := role && (fs.inResidue || fs.field == Reasoning); {
	case fs.hasTokens, fs.thinking && !fs.atStart && !endsThought:
		return false
	case fs.inHarmony && role:
		return true
	}
	if h.recipient != "" {
		offered := fs.s.options.Tools.find(h.toolName(fs.s.options.Tools)) != nil
		return offered && c.Ahead(func() bool { return c.SkipSpace() == '{' || c.Peek() == cursor.EOF }) ||
			cutOff && strings.HasPrefix(h.recipient, "functions.")
	}
	if m.text == "analysis" {
		return capitals.Has(c.Peek())
	}
	return h.channel != "" && role && !lowerCase.Has(c.Peek())
}

// leaveMessage removes the header that has been read. What follows is the answer.
func (fs *fieldScanner) leaveMessage() {
	fs.s.reasoned = fs.s.reasoned || fs.thinking
	fs.dropMarkup()
	fs.setThinking(false)
}

// readAddressed reads the body of a message to a tool.
func (fs *fieldScanner) readAddressed(name string, counts bool) bool {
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
	if fs.field == Content && fs.style == nil {
		fs.leaveMessage()
	}
	if c.Ahead(func() bool { c.SkipSpace(); return peekMarker(c).is(callOpener) }) {
		fs.dropMarker() // the call is in a dialect of its own, which names the tool again
		return true
	}
	r := fs.newReader()
	r.opening = opening{dialect: &harmony, close: harmony.close}
	bodyStart := c.Pos()
	c.ResetLimit(maxCall)
	err := errNoMatch
	if counts {
		err = r.namedArguments(name, false, true)
	}
	if errors.Is(err, errNoMatch) && c.Ahead(func() bool { return c.SkipSpace() == cursor.EOF }) {
		err = literal.ErrOpen
	}
	return fs.endCalls(r, err, bodyStart)
}
