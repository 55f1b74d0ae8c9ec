package messages

import (
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Rough costs in tokens.
const (
	asciiPerToken = 4
	perMessage    = 4 // the template's markers
	perImage      = 1000
)

// countTokens answers without running a model. Clients count often, and each run would push their conversation out of
// the backend's cache. A known server's own count is taken, unless it would miss the tools.
func countTokens(in api.Incoming, from api.Backend) (any, error) {
	r, err := parseRequest(in)
	if err != nil {
		return nil, err
	}
	if err := from.CheckModel(r.Model); err != nil {
		return nil, err
	}
	count := 0
	if kind := from.Kind(); kind != backend.Unknown && kind != backend.Ollama && !from.DropsTools(r) {
		count = int(gjson.GetBytes(from.Post("/messages/count_tokens"), "input_tokens").Int())
	}
	if count <= 0 {
		count = estimateTokens(r)
	}
	return map[string]int{"input_tokens": count}, nil
}

// estimateTokens guesses the length of a request's prompt without asking a model.
func estimateTokens(r *chat.Request) int {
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
