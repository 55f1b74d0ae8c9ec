package completions

import (
	"fmt"
	"net/http"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Protocol is Chat Completions as clients speak it.
type Protocol struct{}

// Name implements api.Protocol.
func (Protocol) Name() string { return "chat" }

// Path implements api.Protocol.
func (Protocol) Path() string { return "/chat/completions" }

// Decode implements api.Protocol. The backend gets the same route, so the client's headers and query go with it.
func (Protocol) Decode(in api.Incoming) (*chat.Request, api.Encoder, error) {
	r, err := ParseRequest(in.Body)
	if err != nil {
		return nil, nil, err
	}
	r.Header, r.Query = in.Header, in.Query
	if r.Stream {
		return r, &streamEncoder{request: r}, nil
	}
	return r, &bodyEncoder{report: r.Report}, nil
}

// ErrorBody implements api.Protocol. A backend's own body is passed on as it is.
func (Protocol) ErrorBody(failure *chat.Error) []byte {
	if failure.Body != nil {
		return failure.Body
	}
	return errorJSON(failure)
}

func errorJSON(failure *chat.Error) []byte {
	kind := "invalid_request_error"
	if failure.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return fmt.Appendf(nil, `{"error":{"message":%s,"type":%q,"param":null,"code":%q}}`,
		chat.Quote(failure.Message), kind, failure.Code)
}

// bodyEncoder writes a reply as one body.
type bodyEncoder struct {
	reply  Folded
	report *chat.Report
}

func (*bodyEncoder) ContentType() string               { return "application/json" }
func (*bodyEncoder) AppendHeartbeat(out []byte) []byte { return out }

func (b *bodyEncoder) Append(out []byte, e *chat.Event) []byte {
	_ = b.reply.Add(e) // never fails
	return out
}

func (b *bodyEncoder) AppendEnd(out []byte, _ *chat.Error) []byte {
	return b.reply.appendJSON(out, b.report)
}
