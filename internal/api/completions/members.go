package completions

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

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
		refuses := m.key == "refusal" && text(m.value) != ""
		isOtherAnswer := (m.key == "audio" || m.key == "function_call") && isObject(m.value)
		if refuses || isOtherAnswer {
			return true
		}
	}
	return false
}

// AddUsage returns the sum of two usage objects, count by count and at any depth. Either may be empty.
func AddUsage(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	sums := combine(walker{rest: a[1:len(a)-1] + "," + b[1:]}, func(earlier, later string) string {
		switch {
		case isNumber(earlier) && isNumber(later):
			return strconv.FormatFloat(gjson.Parse(earlier).Num+gjson.Parse(later).Num, 'f', -1, 64)
		case isObject(earlier) && isObject(later):
			return AddUsage(earlier, later)
		case earlier == null:
			return later
		}
		return earlier
	})
	return "{" + strings.TrimPrefix(string(sums), ",") + "}"
}
