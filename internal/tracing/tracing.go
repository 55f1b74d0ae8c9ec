// Package tracing describes a turn and its attempts as OpenTelemetry spans, by version 1.41 of the GenAI conventions. It
// needs only OpenTelemetry's API: whoever gives the provider decides on sampling and export.
package tracing

import (
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Arrival is what is known of a request before it is read.
type Arrival struct {
	Began                    time.Time
	Header                   chat.Header
	Protocol, RequestID, Key string
}
