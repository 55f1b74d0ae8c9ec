// Package completions is the codec of Chat Completions, as JSON and as server-sent events. It serves clients and backends.
package completions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Limits on what is read.
const (
	MaxBody    = 64 << 20 // of a request, an unstreamed reply, or one event
	maxDepth   = 256
	maxChoices = 128
)

// CheckRequest returns an error unless body is a JSON object within the limit of nesting.
func CheckRequest(body []byte) error { return checkRequest(body, validator{}) }

// ReadMembers is CheckRequest that also hands each member to take, with its value as JSON.
func ReadMembers(body []byte, take func(key, value string)) error {
	return checkRequest(body, validator{member: func(key, value string) { take(Text(key), value) }})
}

func checkRequest(body []byte, v validator) error {
	v.text = chat.View(body)
	switch valid := v.document(); {
	case v.tooDeep:
		return chat.BadRequest("the request nests more than %d levels deep", maxDepth)
	case !valid:
		return chat.BadRequest("the request body is not valid JSON: %v", syntaxError(body))
	case !isObject(skipGap(v.text)):
		return chat.BadRequest("the request body must be a JSON object")
	}
	return nil
}

// ParseRequest reads a chat request. The result refers to body, which must not change afterwards.
func ParseRequest(body []byte) (*chat.Request, error) { return ParseTranslated(body, 0) }

// ParseTranslated is ParseRequest for a body whose messages the proxy has written, in so many bytes. Those need no check.
func ParseTranslated(body []byte, messagesLength int) (*chat.Request, error) {
	r := &chat.Request{Body: body, Choices: 1, Report: &chat.Report{}}
	var badField error
	var tools *knownTools
	err := checkRequest(body, validator{
		known: func(key, rest string) (length int) {
			switch tools = nil; key {
			case `"messages"`:
				length, messagesLength = messagesLength, 0
			case `"tools"`:
				if tools = cachedTools(rest); tools != nil {
					length = len(tools.list)
				}
			}
			return length
		},
		member: func(key, value string) {
			switch {
			case tools != nil:
				tools.giveTo(r)
			case value != null && badField == nil:
				badField = readField(r, Text(key), value)
			}
		},
	})
	if err != nil || badField != nil {
		return nil, cmp.Or(err, badField)
	}
	if r.Messages == "" {
		return nil, chat.BadRequest(`the request has no "messages"`)
	}
	if len(r.Tools) == 0 {
		r.ToolChoice = chat.ToolChoice{None: r.ToolChoice.None}
		return r, nil
	}
	for _, name := range append([]string{r.ToolChoice.Name}, r.ToolChoice.Allowed...) {
		if _, offered := r.Tool(name); !offered && name != "" {
			return nil, chat.BadRequest(`"tool_choice" names %.80q, which is not among "tools"`, name)
		}
	}
	return r, nil
}

func readField(r *chat.Request, key, value string) error {
	switch key {
	case "model":
		r.Model = Text(value)
		if value[0] != '"' {
			return chat.BadRequest(`"model" must be a string`)
		}
	case "messages":
		r.Messages = value
		if !isArray(value) {
			return chat.BadRequest(`"messages" must be an array`)
		}
	case "stream":
		r.Stream = value == "true"
		if !r.Stream && value != "false" {
			return chat.BadRequest(`"stream" must be true or false`)
		}
	case "stream_options":
		r.IncludeUsage = member(value, "include_usage") == "true"
	case "n":
		r.Choices = int(integer(value))
		if r.Choices < 1 || r.Choices > maxChoices {
			return chat.BadRequest(`"n" must be a number from 1 to %d`, maxChoices)
		}
	case "tools":
		known, err := readAndCacheTools(value)
		if err != nil {
			return err
		}
		known.giveTo(r)
	case "tool_choice":
		r.ToolChoice = readToolChoice(value)
	case "parallel_tool_calls":
		r.SingleCall = value == "false"
	case "response_format":
		kind := Text(member(value, "type"))
		r.JSONFormat = kind == "json_object" || kind == "json_schema"
	case "max_tokens", "max_completion_tokens", "n_predict":
		r.TokenLimit = r.TokenLimit || integer(value) > 0
	default:
		if reasoning.IsSwitchField(key) {
			r.ThinkingFields += reasoning.Fields(`,"` + key + `":` + value)
		}
	}
	return nil
}

func syntaxError(body []byte) error {
	if err := json.Unmarshal(body, &struct{}{}); err != nil {
		return err
	}
	return errors.New("it holds a character that JSON does not allow")
}

// TooDeep reports whether JSON nests past the limit. It guards the readers, which recurse.
func TooDeep(text []byte) bool {
	if len(text) <= maxDepth || bytes.Count(text, []byte{'{'})+bytes.Count(text, []byte{'['}) <= maxDepth {
		return false
	}
	var nesting Nesting
	for _, c := range text {
		nesting.Step(c)
		if nesting.Depth > maxDepth {
			return true
		}
	}
	return false
}

// Nesting follows the brackets of JSON that arrives in pieces.
type Nesting struct {
	Depth             int
	inString, escaped bool
}

// Step takes the next byte.
func (n *Nesting) Step(c byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.escaped, n.inString = c == '\\', c != '"'
	case c == '"':
		n.inString = true
	case c == '{' || c == '[':
		n.Depth++
	case c == '}' || c == ']':
		n.Depth--
	}
}

// InString reports whether the last byte lies inside a string.
func (n *Nesting) InString() bool { return n.inString }
