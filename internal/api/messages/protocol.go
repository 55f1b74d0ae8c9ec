// Package messages is the codec of Anthropic's Messages API, with its count of tokens and its list of models.
package messages

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Protocol is /v1/messages.
type Protocol struct{}

// Name implements api.Protocol.
func (Protocol) Name() string { return "messages" }

// Path implements api.Protocol.
func (Protocol) Path() string { return "/v1/messages" }

// Decode implements api.Protocol.
func (Protocol) Decode(in api.Incoming) (*chat.Request, api.Encoder, error) {
	r, err := parseRequest(in)
	if err != nil {
		return nil, nil, err
	}
	m := message{id: translate.NewID("msg_"), model: r.Model, report: r.Report}
	if r.Stream {
		return r, &streamEncoder{message: m}, nil
	}
	return r, &bodyEncoder{message: m}, nil
}

// SideRoutes implements api.SideRouter. The list of models has the path of OpenAI's, and only a header tells the two apart.
func (Protocol) SideRoutes() []api.SideRoute {
	const version = "Anthropic-Version"
	return []api.SideRoute{
		{Method: http.MethodPost, Path: "/v1/messages/count_tokens", Answer: countTokens},
		{Method: http.MethodGet, Path: "/v1/models", Header: version, First: api.ProxyFirst, Answer: models},
		{Method: http.MethodGet, Path: "/v1/models/", Header: version, First: api.ProxyFirst, Answer: models},
	}
}

// errorType is the type that Anthropic gives an error of that status.
func errorType(status int) string {
	const statusOverloaded = 529
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusConflict:
		return "conflict_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	case statusOverloaded, http.StatusServiceUnavailable: // other servers, and the proxy, say it with 503
		return "overloaded_error"
	}
	if status < http.StatusInternalServerError {
		return "invalid_request_error"
	}
	return "api_error"
}

// tooLong is the wording on which Claude Code shortens the conversation and goes on.
const tooLong = "prompt is too long"

// ErrorBody implements api.Protocol.
func (Protocol) ErrorBody(failure *chat.Error) []byte {
	text := failure.Message
	if backend.ContextIsFull(failure) && !strings.HasPrefix(text, tooLong) {
		text = tooLong + ": " + text
	}
	return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s}}`,
		errorType(failure.Status), chat.Quote(text))
}
