package completions

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// appendMember adds a member to a list in which each has a comma in front.
func appendMember(list []byte, key, value string) []byte {
	return append(append(gjson.AppendJSONString(append(list, ','), key), ':'), Compact(value)...)
}

// Compact makes JSON fit on one line of an event stream, as valid UTF-8.
func Compact(raw string) string {
	if !utf8.ValidString(raw) {
		raw = strings.ToValidUTF8(raw, "\uFFFD")
	}
	if strings.IndexByte(raw, '\n') >= 0 || strings.IndexByte(raw, '\r') >= 0 {
		return gjson.Get(raw, "@ugly").Raw
	}
	return raw
}

// listed walks a list of members.
func listed(list []byte) walker { return walker{rest: chat.View(list)} }

// mergeMembers returns the list with more members added. Of two with one key, the later stays unless it is null.
func mergeMembers(list, more []byte) []byte {
	if len(list) == 0 || len(more) == 0 {
		return append(list, more...)
	}
	return combine(listed(append(list, more...)), func(earlier, later string) string {
		if later == null {
			return earlier
		}
		return later
	})
}

// combine lists each key once, in order, and settles between two values for one key.
func combine(m walker, settle func(earlier, later string) string) (list []byte) {
	var keys []string
	values := make(map[string]string, 16)
	for m.nextMember() {
		if earlier, seen := values[m.key]; seen {
			values[m.key] = settle(earlier, m.value)
		} else {
			keys, values[m.key] = append(keys, m.key), m.value
		}
	}
	for _, key := range keys {
		list = appendMember(list, key, values[key])
	}
	return list
}

// Answers reports whether unread members of a delta hold an answer of a kind other than text and tool_calls.
func Answers(delta []byte) bool {
	for m := listed(delta); m.nextMember(); {
		refuses := m.key == "refusal" && Text(m.value) != ""
		isOtherAnswer := (m.key == "audio" || m.key == "function_call") && isObject(m.value)
		if refuses || isOtherAnswer {
			return true
		}
	}
	return false
}

// AddUsage returns the usage of a reply that took two requests. Either may be empty. Clients read the prompt's count as the
// size of their context, so what describes the prompt is the later request's alone. All else is summed, at any depth.
func AddUsage(earlier, later string) string {
	if earlier == "" || later == "" {
		return earlier + later
	}
	earlierPrompt := gjson.Get(earlier, "prompt_tokens").Int()
	if gjson.Get(later, "prompt_tokens").Int() == 0 { // the backend has not counted it
		return sum(earlier, later)
	}
	if total := gjson.Get(earlier, "total_tokens"); total.Exists() {
		earlier, _ = sjson.Set(earlier, "total_tokens", total.Int()-earlierPrompt) // it is an object, so this cannot fail
	}
	return sum(withoutPrompt(earlier), later)
}

// withoutPrompt removes such members as prompt_tokens_details, and Ollama's prompt_eval_duration, at any depth.
func withoutPrompt(usage string) string {
	var list []byte
	for m := (walker{rest: usage[1:]}); m.nextMember(); {
		switch {
		case strings.HasPrefix(m.key, "prompt_"):
		case isObject(m.value):
			list = appendMember(list, m.key, withoutPrompt(m.value))
		default:
			list = appendMember(list, m.key, m.value)
		}
	}
	return asObject(list)
}

func sum(a, b string) string {
	return asObject(combine(walker{rest: a[1:len(a)-1] + "," + b[1:]}, func(earlier, later string) string {
		switch {
		case isNumber(earlier) && isNumber(later):
			return strconv.FormatFloat(gjson.Parse(earlier).Num+gjson.Parse(later).Num, 'f', -1, 64)
		case isObject(earlier) && isObject(later):
			return sum(earlier, later)
		case earlier == null:
			return later
		}
		return earlier
	}))
}

func asObject(list []byte) string { return "{" + strings.TrimPrefix(string(list), ",") + "}" }
