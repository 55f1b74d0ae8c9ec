package translate

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Request is what a client asked for, in no protocol's words.
type Request struct {
	Conversation
	Model  string
	Stream bool
	Toolbox
	ToolChoice     chat.ToolChoice
	SingleCall     bool
	Format         Format
	MaxTokens      int64 // no limit unless above 0
	Thinking       chat.Thinking
	ThinkingBudget int64

	more   []byte   // further members, each with a comma in front
	passed []member // see Pass
}

// Format asks for a reply in JSON: any object, or else one that fits Schema.
type Format struct {
	JSON                      bool // implied by Schema
	Schema, Name, Description string
	Strict                    bool
}

// Set adds a field of Chat Completions, such as temperature, with a value in JSON. An empty value adds nothing.
func (r *Request) Set(field, value string) {
	if value != "" {
		r.more = append(append(append(append(r.more, `,"`...), field...), `":`...), value...)
	}
}

// Build returns the chat request. It takes the client's headers, without those of its protocol, and no query.
func (r *Request) Build(header chat.Header) (*chat.Request, error) {
	r.leaveOutDeferred()
	size := r.size() + len(r.more) + len(r.Format.Schema) + 256
	for _, tool := range r.Tools {
		size += len(tool.Description) + len(tool.Parameters) + 128
	}
	b := append(make([]byte, 0, size), '{')
	if r.Model != "" {
		b = append(completions.AppendQuoted(append(b, `"model":`...), r.Model), ',')
	}
	b = append(b, `"messages":`...)
	messagesStart := len(b)
	b = r.appendJSON(b)
	messagesLength := len(b) - messagesStart
	if r.Stream {
		b = append(b, `,"stream":true,"stream_options":{"include_usage":true}`...)
	}
	if r.MaxTokens > 0 {
		b = strconv.AppendInt(append(b, `,"max_tokens":`...), r.MaxTokens, 10)
	}
	b = r.Format.appendJSON(r.appendTools(b))
	b, passed := r.appendPassed(append(b, r.more...))
	built, err := completions.ParseTranslated(append(b, '}'), messagesLength)
	if err != nil {
		return nil, err
	}
	built.Header = header.WithBearer().Without(ofClientProtocol)
	built.Thinking, built.ThinkingBudget = r.Thinking, r.ThinkingBudget
	built.Translated, built.Passed, built.Native = true, passed, r.native()
	return built, nil
}

// ofClientProtocol reports whether a header describes the client's request, and so not the backend's. The others go on,
// as they do for Chat Completions, since a gateway in front of the backend may need them.
func ofClientProtocol(name string) bool {
	switch name {
	case "Accept", "Content-Digest", "Content-Md5", "Digest", "Openai-Beta", chat.APIKeyHeader:
		return true
	}
	return strings.HasPrefix(name, "Anthropic-") || strings.HasPrefix(name, "Sec-Websocket-")
}

func (r *Request) appendTools(b []byte) []byte {
	if len(r.Tools) == 0 {
		return b
	}
	b = append(b, `,"tools":[`...)
	for _, tool := range r.Tools {
		b = completions.AppendQuoted(append(b, `{"type":"function","function":{"name":`...), tool.Name)
		if tool.Description != "" {
			b = completions.AppendQuoted(append(b, `,"description":`...), tool.Description)
		}
		b = append(append(b, `,"parameters":`...), cmp.Or(tool.Parameters, `{"type":"object","properties":{}}`)...)
		if tool.Strict {
			b = append(b, `,"strict":true`...)
		}
		b = append(b, "}},"...)
	}
	b = closeList(b)
	switch choice := r.ToolChoice; {
	case choice.Name != "":
		b = completions.AppendQuoted(append(b, `,"tool_choice":{"type":"function","function":{"name":`...), choice.Name)
		b = append(b, "}}"...)
	case choice.Required:
		b = append(b, `,"tool_choice":"required"`...)
	case choice.None:
		b = append(b, `,"tool_choice":"none"`...)
	}
	if r.SingleCall {
		b = append(b, `,"parallel_tool_calls":false`...)
	}
	return b
}

func (f *Format) appendJSON(b []byte) []byte {
	if f.Schema == "" {
		if f.JSON {
			b = append(b, `,"response_format":{"type":"json_object"}`...)
		}
		return b
	}
	b = append(b, `,"response_format":{"type":"json_schema","json_schema":{"name":`...)
	b = completions.AppendQuoted(b, cmp.Or(f.Name, "response"))
	if f.Description != "" {
		b = completions.AppendQuoted(append(b, `,"description":`...), f.Description)
	}
	if f.Strict {
		b = append(b, `,"strict":true`...)
	}
	return append(append(append(b, `,"schema":`...), f.Schema...), "}}"...)
}
