package messages

import (
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Rough costs in tokens.
const (
	asciiPerToken = 4
	perMessage    = 4 // the template's markers
	perImage      = 1000
)

// EstimateTokens guesses the length of a request's prompt without asking a model.
func EstimateTokens(r *chat.Request) int {
	total := estimate(r.Get("tools").Raw)
	for _, message := range gjson.Parse(r.Messages).ForEach {
		content := message.Get("content")
		total += perMessage + estimate(content.Str) + estimate(message.Get("tool_calls.#.function").Raw)
		if !content.IsArray() {
			continue
		}
		for _, part := range content.ForEach {
			total += estimate(part.Get("text").Str)
			if part.Get("type").Str == "image_url" {
				total += perImage
			}
		}
	}
	return total
}

// estimate takes every character beyond ASCII for a token, as it about is in Chinese.
func estimate(text string) int {
	ascii, others := 0, 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			others++
		}
	}
	return (ascii+asciiPerToken-1)/asciiPerToken + others
}
