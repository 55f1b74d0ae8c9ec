// Package reasoning knows the ways in which models set their reasoning apart from their answer.
package reasoning

import (
	"regexp"
	"slices"
	"strings"
)

// Style is one way to mark a block of reasoning.
type Style struct {
	// Open and Close stand around the block.
	Open, Close string
	// Label is a word that may follow Open and is no part of the reasoning.
	Label string
	// Models names those that write it.
	Models string
	// Phrases means that Open and Close are ordinary words. They count only as a pair that begins the reply.
	Phrases bool
	// LoneClose means that a Close with no text on one side of it is a habit, and no sign of a block.
	LoneClose bool
}

var styles = []Style{
	{Open: "<think>", Close: "</think>", Models: "Qwen, DeepSeek, GLM, Nemotron and most others"},
	{Open: "<thinking>", Close: "</thinking>", Models: "any, when prompted"},
	{Open: "<|channel>", Close: "<channel|>", Label: "thought", LoneClose: true, Models: "Gemma 4"},
	{Open: "[THINK]", Close: "[/THINK]", Models: "Magistral, Ministral"},
	{Open: "<seed:think>", Close: "</seed:think>", Models: "Seed-OSS"},
	{Open: "◁think▷", Close: "◁/think▷", Models: "Kimi-VL"},
	{Open: "<|open|>think<|sep|>", Close: "<|close|>think<|sep|>", Models: "Kimi K3"},
	{Open: "<|START_THINKING|>", Close: "<|END_THINKING|>", Models: "Command R7B, Command A, North"},
	{Open: "<think:opensource>", Close: "</think:opensource>", Models: "Hunyuan 3"},
	{Open: "<mm:think>", Close: "</mm:think>", LoneClose: true, Models: "MiniMax M3"},
	{Open: "<|inner_prefix|>", Close: "<|inner_suffix|>", Models: "Apertus"},
	{Open: "<|plamo:begin_think:plamo|>", Close: "<|plamo:end_think:plamo|>", Models: "PLaMo 3"},
	{Open: "<thought>", Close: "</thought>", Models: "EXAONE Deep; Gemma and Gemini through some gateways"},
	{Open: "Here are my reasoning steps:", Close: "[BEGIN FINAL RESPONSE]", Phrases: true, Models: "Apriel"},
	{Open: "Here is my thought process:", Close: "Here is my response:", Phrases: true, Models: "Granite 3.2"},
}

// Styles returns every style of block. Harmony's analysis channel is a message, not a block, and is not among them.
func Styles() []Style { return slices.Clone(styles) }

// OpenAtEnd reports whether a rendered prompt ends inside a reasoning block, so that the reply will have only the
// closing tag. A tag that a message of the conversation merely mentions does not count.
func OpenAtEnd(prompt string) bool {
	for _, style := range styles {
		start := strings.LastIndex(prompt, style.Open)
		if start < 0 {
			continue
		}
		rest := strings.TrimSpace(strings.TrimPrefix(prompt[start+len(style.Open):], style.Label))
		if rest == "" || !style.Phrases && isLeadIn(prompt[:start], rest) {
			return true
		}
	}
	return respelledAtEnd.MatchString(prompt[max(0, len(prompt)-longestTag):])
}

const longestTag = 64

// respelledAtEnd matches <think> with a vendor's prefix or suffix, but not the switch <no_think>.
var respelledAtEnd = regexp.MustCompile(`<([[:alnum:]]+[:|]|[[:alnum:]]{4,}_)?think(_fast|_faster)?(:\w+)?>\s*$`)

// isLeadIn reports whether rest is the few words with which some templates start the model's thought. They follow an
// opener that stands first in the turn, and no marker or role comes after them.
func isLeadIn(before, rest string) bool {
	const longest = 80
	return (strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ">")) &&
		len(rest) <= longest && !strings.ContainsAny(rest, "<[◁:\n")
}
