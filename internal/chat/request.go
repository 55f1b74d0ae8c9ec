package chat

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Request is the client's bytes and the few fields that the proxy reads. Whatever changes it works on a copy.
type Request struct {
	Body   []byte // valid JSON; never changed in place
	Header Header
	Query  string

	Model          string
	Stream         bool
	IncludeUsage   bool
	Choices        int            // n
	Tools          []parsers.Tool // shared with other requests
	StrictTools    []string       // those with "strict": true
	Toolset        *parsers.Toolset
	ToolChoice     ToolChoice
	SingleCall     bool // parallel_tool_calls is false
	JSONFormat     bool // response_format asks for JSON
	TokenLimit     bool // the client set one
	ThinkingFields reasoning.Fields
	Messages       string // the JSON array

	// Translated says that the client speaks another protocol, so that Body is the proxy's writing.
	Translated bool
	// Passed names the fields of Body that a translation has handed on unread, and that the server may refuse.
	Passed []string
	// Thinking is what a client of another protocol asked for. Package send puts it into Body, in the backend's own words.
	Thinking       Thinking
	ThinkingBudget int64 // in tokens; none if 0
	// LimitIsCeiling says that the protocol made the client set max_tokens, which may be far more than it expects.
	LimitIsCeiling bool
	// Native is set for a translated request, which in front of Ollama goes to its own route.
	Native *Native
	// Nest, if the tools have been flattened, gives a call's arguments the shape that the client declared.
	Nest func(name, arguments string) string

	// Memory is the request's share of the budget; nil if nothing is counted.
	Memory Memory
	// Report is where the proxy notes what it did. Copies of a request share it.
	Report *Report

	clientMessages string // Messages as the client sent them, once they have been changed
}

// Tool returns the offered tool of that name.
func (r *Request) Tool(name string) (parsers.Tool, bool) {
	at := slices.IndexFunc(r.Tools, func(t parsers.Tool) bool { return t.Name == name })
	if at < 0 {
		return parsers.Tool{}, false
	}
	return r.Tools[at], true
}

// ShortModel is the model's name for logs and messages. It is a copy, so keeping it does not keep the body.
func (r *Request) ShortModel() string { return strings.Clone(r.Model[:min(len(r.Model), 128)]) }

// WantsCalls reports whether a call could be delivered.
func (r *Request) WantsCalls() bool { return len(r.Tools) > 0 && !r.ToolChoice.None }

// Get reads a field of the body.
func (r *Request) Get(path string) gjson.Result { return gjson.Get(View(r.Body), path) }

// LastRole is the Speaker of the last message.
func (r *Request) LastRole() string {
	var last gjson.Result
	gjson.Parse(r.Messages).ForEach(func(_, message gjson.Result) bool { last = message; return true })
	return Speaker(last)
}

// CalledTools names the tool of each call in the history.
func (r *Request) CalledTools() []string {
	if !strings.Contains(r.Messages, "tool_calls") {
		return nil
	}
	var names []string
	for _, call := range gjson.Get(r.Messages, "#.tool_calls|@flatten").Array() {
		if call.IsObject() {
			names = append(names, call.Get("function.name").Str)
		}
	}
	return names
}

// Set returns a copy of the request with one field of its body set to a JSON value.
func (r *Request) Set(path, value string) *Request {
	edited := *r
	// The paths are the proxy's own and the body is a valid object, so this cannot fail.
	edited.Body, _ = sjson.SetRawBytes(r.Body, path, Bytes(value))
	if path == "messages" {
		edited.Messages, edited.clientMessages = value, cmp.Or(r.clientMessages, r.Messages)
	}
	return &edited
}

// ForModel returns the request under another model's name.
func (r *Request) ForModel(name string) *Request {
	if name == r.Model {
		return r
	}
	edited := r.Set("model", Quote(name))
	edited.Model = name
	return edited
}

// WithOwnReport returns a copy of the request for a branch whose reply may not be used. See Report.Merge.
func (r *Request) WithOwnReport() *Request {
	branch := *r
	branch.Report = &Report{}
	return &branch
}

// Quote returns text as a JSON string.
func Quote(text string) string { return View(gjson.AppendJSONString(nil, text)) }

// View reads bytes as a string without copying. The string is valid only while the bytes stay as they are.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes reads a string as bytes without copying. They must not be written to.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
