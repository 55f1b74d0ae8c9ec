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
	gjson.Parse(cmp.Or(r.clientMessages, r.Messages)).ForEach(func(_, message gjson.Result) bool {
		role := message.Get("role").Str
		switch {
		case role == "user":
			return yield("user", contentText(message.Get("content")))
		case IsResultRole(role):
			return yield("tool", contentText(message.Get("content")))
		}
		return true
	})
}

// AnsweredCalls returns, as keys of canonical.Call, the calls that have had a result since the user last spoke.
func (r *Request) AnsweredCalls() map[string]bool {
	answered, open := map[string]bool{}, []gjson.Result{}
	for _, message := range gjson.Parse(cmp.Or(r.clientMessages, r.Messages)).ForEach {
		switch role := message.Get("role").Str; {
		case role == "user":
			clear(answered)
			open = nil
		case IsResultRole(role): // ids are not compared, since some clients send none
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

// IsResultRole reports whether a message of that role is a tool's result.
func IsResultRole(role string) bool { return role == "tool" || role == "function" || role == "ipython" }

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
