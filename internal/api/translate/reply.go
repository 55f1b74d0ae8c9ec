package translate

import (
	"crypto/rand"

	"github.com/tidwall/gjson"
)

// Usage counts a reply's tokens. Cached is part of Input, and Reasoning of Output.
type Usage struct{ Input, Cached, Output, Reasoning int64 }

// ReadUsage reads the usage of a chat.Event. What the backend does not report is 0.
func ReadUsage(usage string) Usage {
	count := func(path string) int64 { return max(gjson.Get(usage, path).Int(), 0) }
	return Usage{
		Input: count("prompt_tokens"), Cached: count("prompt_tokens_details.cached_tokens"),
		Output: count("completion_tokens"), Reasoning: count("completion_tokens_details.reasoning_tokens"),
	}
}

// NewID returns an id that cannot be guessed, after a prefix such as "msg_". A backend's own ids can repeat.
func NewID(prefix string) string { return prefix + rand.Text() }
