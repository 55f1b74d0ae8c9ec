package turn

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/parsers"
)

// Answerer answers a turn: one model, or several behind one name. Its stream has prose, reasoning and judged calls.
type Answerer interface {
	// Answer returns once the status of the reply is known. Cancelling ctx ends the reply at any point.
	Answer(ctx context.Context, r *chat.Request, terms Terms) (chat.Stream, error)
}

// Terms go with a turn to whichever model answers it. The zero value is a new turn that nobody observes.
type Terms struct {
	Observer     Observer
	Budget       Budget
	FallbackText FallbackText
	// Caller is the name of the client's key, if it has one.
	Caller string
	// HasReplica says that another backend of the model takes the turn if this one fails, which then ends with a *HandOver.
	HasReplica bool
}

// Budget is a turn's one count and one deadline. A fallback takes both over from the model that failed.
type Budget struct {
	Spent    int       // further requests, beside each model's first
	Deadline time.Time // for those to answer; set when the first of them is sent
}

// Observer sees every attempt of a turn, with the reply as it was before any parsing. The members of a quorum share one, so it
// must be safe for concurrent use.
type Observer interface {
	Begin(Attempt) AttemptObserver
}

// Attempt is one request of a turn to a model.
type Attempt struct {
	Model   string // its configured name; empty for a single backend
	Address string // its backend's host and port
	Purpose string // a fixed word: "first", or the remedy
	Request *chat.Request
	Policy  *reply.Policy
	Forced  bool // the request's response_format is the proxy's own
}

// AttemptObserver sees one attempt.
type AttemptObserver interface {
	// Outgoing returns the request as it is to be sent, which may be a copy with other headers.
	Outgoing(*chat.Request) *chat.Request
	// Hear takes a raw event. Its error ends the reply.
	Hear(*chat.Event) error
	// ReadAs is called once the reply has started.
	ReadAs(parsers.Options)
	// Drop takes a call that was read whole, and is not delivered.
	Drop(choice int, call *chat.ToolCall, reason parsers.Reason)
	// End takes the error that cut the attempt short, if any. Only the first call counts.
	End(error)
}

// HandOver is the error with which a model leaves the turn to a replica or its fallback. It comes from Answer or from Play, and
// never after prose or a call.
type HandOver struct {
	Reason  string
	Started bool // the reply's Start has gone out, and some reasoning
	Budget  Budget
}

func (h *HandOver) Error() string { return "the turn is left to the fallback: " + h.Reason }

// The reasons for a HandOver.
const (
	Down        = "down"
	Silent      = "silent"
	RateLimited = "rate_limited"
	Failed      = "error"
	Unsure      = "unsure"
)

// FailureReason is empty for an error that another model would not mend, such as a bad request or the client's leaving.
func FailureReason(err error) string {
	failure, ok := errors.AsType[*chat.Error](err)
	switch {
	case !ok, failure.Code == chat.CodeOverloaded:
		return ""
	case failure.Code == chat.CodeUnreachable:
		return Down
	case failure.Status == http.StatusGatewayTimeout:
		return Silent
	case failure.Status == http.StatusTooManyRequests:
		return RateLimited
	case failure.Status >= http.StatusInternalServerError:
		return Failed
	}
	return ""
}
