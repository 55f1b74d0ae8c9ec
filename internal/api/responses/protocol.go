// Package responses is the codec of OpenAI's Responses API, over HTTP and as the messages of a WebSocket, with the
// store that previous_response_id and item_reference need.
package responses

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Protocol is the Responses API as clients speak it.
type Protocol struct{ Store *Store }

// Name implements api.Protocol.
func (Protocol) Name() string { return "responses" }

// Path implements api.Protocol.
func (Protocol) Path() string { return "/responses" }

// Decode implements api.Protocol.
func (p Protocol) Decode(in api.Incoming) (*chat.Request, api.Encoder, error) {
	root, err := translate.Parse(in.Body)
	if err != nil {
		return nil, nil, err
	}
	d := decoder{root: root, caller: p.Store.callerOf(in), memory: in.Memory}
	d.request.Stream = root.Get("stream").Bool(false)
	request, e, err := d.decode(in.Header)
	if err != nil {
		return nil, nil, err
	}
	return request, e, nil
}

// NeedsBackend implements api.Partial.
func (Protocol) NeedsBackend(body []byte) bool {
	isNamed := func(field string) bool { return bytes.Contains(body, []byte(field+`"`)) }
	if !slices.ContainsFunc(providersFields, isNamed) { // which spares most requests a second reading
		return false
	}
	root, err := translate.Parse(body)
	return err == nil && providersField(root) != nil
}

// providersFields refer to state or work that only a provider has.
var providersFields = []string{"background", "conversation", "prompt"}

// providersField returns one that a request uses, or nil.
func providersField(root *translate.Value) *translate.Value {
	for _, name := range providersFields {
		if field := root.Get(name); field.Exists() && field.Raw() != "false" {
			return field
		}
	}
	return nil
}

// ErrorBody implements api.Protocol.
func (Protocol) ErrorBody(failure *chat.Error) []byte {
	return append(appendError([]byte(`{"error":`), failure), '}')
}

const codeContextFull = "context_length_exceeded"

func appendError(b []byte, failure *chat.Error) []byte {
	kind, code, param := "invalid_request_error", failure.Code, "null"
	if failure.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	if own := gjson.GetBytes(failure.Body, "error.code").Str; own != "" {
		code = own
	}
	if backend.ContextIsFull(failure) {
		code = codeContextFull
	}
	if failure.Param != "" {
		param = chat.Quote(failure.Param)
	}
	return fmt.Appendf(b, `{"message":%s,"type":%q,"param":%s,"code":%s}`,
		chat.Quote(failure.Message), kind, param, chat.Quote(code))
}

// isCodex reports whether the client is Codex, which knows a full context only by a failed event.
func isCodex(header chat.Header) bool {
	return strings.HasPrefix(strings.ToLower(header.Get("Originator")), "codex")
}
