package parsers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// header is what stands before the body of a message, in any order.
type header struct {
	role, channel, recipient string
	first                    string // the first recipient, after which a residue may have run on into the next header
	firstAt                  int
	tokens                   bool // it has special tokens, so it is no residue
	complete                 bool // its last token was read
}

// readHeader reads as much as belongs to a header.
func readHeader(c *cursor.Cursor) header {
	const mostParts = 16
	var h header
	if c.Take("<|start|>") {
		h.tokens = true
		h.role = c.TakeAny("assistant")
		if h.role == "" {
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
		word := c.Span(nameBytes, longestName)
		if strings.HasPrefix(word, "functions.") {
			h.recipient = word
		}
	case "to=":
		start := c.Pos()
		h.recipient = c.Span(nameBytes, longestName)
		if h.first == "" {
			h.first, h.firstAt = h.recipient, start
		}
		return h.recipient != ""
	case "":
		return h.readWord(c)
	}
	h.tokens = true
	return true
}

// readWord reads a content type or a misplaced channel, which only what follows tells from the first word of a body:
// the json of "to=functions.stop json{}", but not the first word of "assistantfinalHello there".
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

// toolName returns the name in a recipient, to which a channel or a content type may be stuck: functions.stopjson.
func (h *header) toolName(tools *Toolset) string {
	name := strings.TrimPrefix(h.recipient, "functions.")
	for rest := name; tools.find(rest) == nil; {
		before := rest
		for _, word := range []string{"json", "code", "commentary", "analysis"} {
			rest = strings.TrimSuffix(rest, word)
			if tools.find(rest) != nil {
				return rest
			}
		}
		if rest == before {
			break
		}
	}
	return name
}

// endOwnAddress moves back to the end of a recipient that is no tool, where the body is stuck to it: to=selfThe lamp.
func (h *header) endOwnAddress(c *cursor.Cursor, tools *Toolset) {
	for _, own := range []string{"self", "user", "commentary"} {
		body, ok := strings.CutPrefix(h.first, own)
		if ok && body != "" && !lowerCase[body[0]] && body[0] != '_' && tools.find(h.first) == nil {
			c.MoveTo(h.firstAt + len(own))
			h.recipient = own
		}
	}
}

var noiseBytes = cursor.LettersAnd("0123456789 _")

// skipNoise moves past what a model writes for the tokens that it lacks, up to the arguments: to=functions.stop 天天 json{}.
func skipNoise(c *cursor.Cursor) bool {
	c.Span(noiseBytes, longestName)
	c.TakeAny("\n", "\r\n")
	return c.At(`{"`, "{}", "{\n")
}
