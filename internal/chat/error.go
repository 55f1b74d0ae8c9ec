package chat

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// Error is a failure with the status that the client is to get.
type Error struct {
	Status  int
	Code    string // a fixed word, safe to log
	Message string // may quote the backend, and so the conversation
	Param   string // the request's field at fault, if one is known

	// Body and Header are the backend's own, when it was the backend that sent the error.
	Body   []byte
	Header Header
	// Reply is the head of the reply that broke off, with CodeBrokeOff.
	Reply *Head
}

// The codes of errors that the proxy acts on.
const (
	CodeBackend     = "backend_error"
	CodeUnreachable = "backend_unreachable"
	CodeBrokeOff    = "backend_broke_off"
)

func (e *Error) Error() string { return e.Message }

// Errorf makes an error of the proxy's own.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// BadRequest makes an error for a request that cannot be served as it is.
func BadRequest(format string, args ...any) *Error {
	return Errorf(http.StatusBadRequest, "invalid_request", format, args...)
}

// BadBackendReply makes an error for a backend that does not speak the API.
func BadBackendReply(format string, args ...any) *Error {
	return Errorf(http.StatusBadGateway, "bad_backend_reply", format, args...)
}

// BackendError wraps an error that the backend sent.
func BackendError(status int, body []byte) *Error {
	return &Error{Status: status, Code: CodeBackend, Message: ErrorMessage(body), Body: body}
}

// ErrorMessage returns the text of an error body in any of the servers' shapes, or else the body itself.
func ErrorMessage(body []byte) string {
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if text := gjson.GetBytes(body, path); text.Type == gjson.String {
			return text.Str
		}
	}
	return string(body)
}
