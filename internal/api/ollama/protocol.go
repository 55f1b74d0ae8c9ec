// Package ollama is the codec of Ollama's own API: /api/chat, and the routes with which its clients list models.
package ollama

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Protocol is /api/chat.
type Protocol struct{}

// Name implements api.Protocol.
func (Protocol) Name() string { return "ollama" }

// Path implements api.Protocol.
func (Protocol) Path() string { return "/api/chat" }

// Decode implements api.Protocol.
func (Protocol) Decode(in api.Incoming) (*chat.Request, api.Encoder, error) {
	r, err := parseRequest(in)
	if err != nil {
		return nil, nil, err
	}
	return r, &encoder{
		model: chat.Quote(r.Model), stream: r.Stream, wantsLogprobs: r.Get("logprobs").Bool(),
		report: r.Report, began: time.Now(),
	}, nil
}

// NeedsBackend implements api.Partial. A request for the rendered prompt has no reply to parse.
func (Protocol) NeedsBackend(body []byte) bool {
	const field = "_debug_render_only"
	return bytes.Contains(body, []byte(field)) && gjson.GetBytes(body, field).Bool()
}

// ErrorBody implements api.Protocol. Ollama's own errors keep their other members, such as signin_url.
func (Protocol) ErrorBody(failure *chat.Error) []byte {
	if completions.CheckRequest(failure.Body) == nil && gjson.GetBytes(failure.Body, "error").Type == gjson.String {
		return []byte(completions.Compact(string(bytes.TrimSpace(failure.Body))))
	}
	return fmt.Appendf(nil, `{"error":%s}`, chat.Quote(failure.Message))
}
