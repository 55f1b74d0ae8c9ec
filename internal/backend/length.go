package backend

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// aboutHighLimit matches vLLM's "max_tokens=16384 cannot be greater than max_model_len" and providers' like it.
var aboutHighLimit = regexp.MustCompile(`(?i)max_(completion_)?tokens.*(too (large|big|high)|greater than|less than|at most)`)

// RefusesLimit reports whether a request may have failed because its max_tokens is more than the model has room for.
func RefusesLimit(err error) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	return ok && refusal.Status == http.StatusBadRequest && (ContextIsFull(refusal) || aboutHighLimit.Match(refusal.Body))
}
