package backend

import (
	"net/http"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ContextIsFull reports whether a backend refused a request for being longer than the model's context.
func ContextIsFull(failure *chat.Error) bool {
	return failure.Status != http.StatusTooManyRequests && aboutLength.Match(failure.Body)
}
