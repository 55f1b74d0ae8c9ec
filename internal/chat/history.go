package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// GivenTexts yields the role and the text of each message of a user or a tool, as the client sent them. What the proxy
// has made of them since does not count: a result in a user's turn is still a result, and a retry's advice is no user's.
func (r *Request) GivenTexts(yield func(role, text string) bool) {
	for _, message := range gjson.Parse(cmp.Or(r.clientMessages, r.Messages)).ForEach {
		role := Speaker(message)
		if (role == "user" || role == "tool") && !yield(role, contentText(message.Get("content"))) {
			return
		}
	}
}

// AnsweredCalls returns, as keys of canonical.Call, the calls that have had a result since the user last spoke.
func (r *Request) AnsweredCalls() map[string]bool {
	answered, open := map[string]bool{}, []gjson.Result{}
	for _, message := range gjson.Parse(cmp.Or(r.clientMessages, r.Messages)).ForEach {
		switch Speaker(message) {
		case "user":
			clear(answered)
			open = nil
		case "tool": // ids are not compared, since some clients send none
			for _, call := range open {
				answered[canonical.Call(call.Get("name").Str, cmp.Or(call.Get("arguments").String(), "{}"))] = true
			}
			open = nil
		default:
			open = append(open, message.Get("tool_calls.#.function").Array()...)
		}
	}
	return answered
}

// ResultLabel begins a user's message that a translation has made of a tool's result: of its images, or of a result whose call
// the client has trimmed away.
const ResultLabel = "From a tool's result:\n"

// Speaker returns the role of a message, which is "tool" for a result in any form.
func Speaker(message gjson.Result) string {
	role := message.Get("role").Str
	switch role {
	case "function", "ipython":
		return "tool"
	case "user":
		content := message.Get("content")
		if content.IsArray() {
			content = content.Get("0.text")
		}
		if strings.HasPrefix(content.Str, ResultLabel) {
			return "tool"
		}
	}
	return role
}

// contentText returns all that a model may read of a content: a string, a list of parts, or any JSON.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "text":
			text.WriteString(part.Get("text").String())
		case "image_url", "input_audio", "video_url", "file":
		default:
			text.WriteString(part.String())
		}
	}
	return text.String()
}
