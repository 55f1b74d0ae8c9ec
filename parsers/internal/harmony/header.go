// Package harmony reads the headers of the messages in which gpt-oss writes, with or without their special tokens:
//
//	<|start|>assistant<|channel|>commentary to=functions.stop <|constrain|>json<|message|>
//	assistantcommentary to=functions.stop json
package harmony

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

var (
	channels     = []string{"analysis", "commentary", "final"}
	ownAddresses = []string{"", "user", "assistant", "all", "self", "commentary"}
)

// Header is what stands before the body of a message, in any order.
type Header struct {
	Role, Channel, Recipient string
	first                    string // the first recipient, after which a residue may have run on into the next header
	firstAt                  int
	HasTokens                bool // it has special tokens, so it is no residue
	Complete                 bool // its last token was read
}

// ReadHeader reads as much as belongs to a header.
func ReadHeader(c *cursor.Cursor) Header {
	const mostParts = 16
	var h Header
	if c.Take("<|start|>") {
		h.HasTokens = true
		h.Role = c.TakeAny("assistant")
		if h.Role == "" {
			h.Role = c.Span(toolset.NameBytes, toolset.LongestName)
		}
	} else {
		c.Take("assistant")
	}
	h.Channel = c.TakeAny(channels...)
	for range mostParts {
		if h.Complete || !c.Try(func() bool { return h.readPart(c) }) {
			break
		}
	}
	return h
}

func (h *Header) readPart(c *cursor.Cursor) bool {
	c.Span(cursor.Blanks, toolset.LongestName)
	switch c.TakeAny("<|message|>", "<|channel|>", "<|constrain|>", "<|start|>assistant", "to=") {
	case "<|message|>":
		h.Complete = true
	case "<|channel|>":
		c.Span(cursor.Blanks, toolset.LongestName)
		h.Channel = cmp.Or(c.TakeAny(channels...), h.Channel)
		c.Try(func() bool { return h.Channel == "" && c.Skip(cursor.Lower) && c.Peek() == cursor.EOF })
	case "<|constrain|>":
		// The recipient is sometimes put here.
		word := c.Span(toolset.NameBytes, toolset.LongestName)
		if strings.HasPrefix(word, "functions.") {
			h.Recipient = word
		}
	case "to=":
		start := c.Pos()
		h.Recipient = c.Span(toolset.NameBytes, toolset.LongestName)
		if h.first == "" {
			h.first, h.firstAt = h.Recipient, start
		}
		return h.Recipient != ""
	case "":
		return h.readWord(c)
	}
	h.HasTokens = true
	return true
}

// readWord reads a content type or a misplaced channel, which only what follows tells from the first word of a body:
// the json of "to=functions.stop json{}", but not the first word of "assistantfinalHello there".
func (h *Header) readWord(c *cursor.Cursor) bool {
	word := strings.ToLower(c.Span(cursor.Letters, len("commentary")))
	switch {
	case word == "":
		return false
	case h.HasTokens && (c.At("<|") || h.Channel == "" && c.At(" to=")):
	case h.Recipient != "" && c.At("<|", " ", "{", "\n"):
	case word != "json" || !c.At("<|", "{", "["):
		return false
	}
	if slices.Contains(channels, word) {
		h.Channel = word
	}
	return true
}

// AddressesTool reports whether the message is addressed to something other than the user or the model itself.
func (h *Header) AddressesTool() bool { return !slices.Contains(ownAddresses, h.Recipient) }

// ToolName returns the name in a recipient, to which a channel or a content type may be stuck: functions.stopjson.
func (h *Header) ToolName(tools *toolset.Set) string {
	name := strings.TrimPrefix(h.Recipient, "functions.")
	for rest := name; tools.Find(rest) == nil; {
		before := rest
		for _, word := range []string{"json", "code", "commentary", "analysis"} {
			rest = strings.TrimSuffix(rest, word)
			if tools.Find(rest) != nil {
				return rest
			}
		}
		if rest == before {
			break
		}
	}
	return name
}

var continuesName = cursor.NewSet("abcdefghijklmnopqrstuvwxyz_")

// EndOwnAddress moves back to the end of a recipient that is no tool, where the body is stuck to it: to=selfThe lamp.
func (h *Header) EndOwnAddress(c *cursor.Cursor, tools *toolset.Set) {
	for _, own := range []string{"self", "user", "commentary"} {
		body, ok := strings.CutPrefix(h.first, own)
		beginsBody := ok && body != "" && !continuesName[body[0]]
		if beginsBody && tools.Find(h.first) == nil {
			c.MoveTo(h.firstAt + len(own))
			h.Recipient = own
		}
	}
}

var noiseBytes = cursor.LettersAnd("0123456789 _")

// SkipNoise moves past what a model writes for the tokens that it lacks, up to the arguments: to=functions.stop 天天 json{}.
func SkipNoise(c *cursor.Cursor) bool {
	c.Span(noiseBytes, toolset.LongestName)
	c.TakeAny("\n", "\r\n")
	return c.At(`{"`, "{}", "{\n")
}
