//go:build slim

package tracing

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// The slim build has no exporter, so it leaves out the making of spans too. New returns nil, and nothing else is called.
type (
	Tracer  struct{}
	Turn    struct{}
	Attempt struct{}
)

func New(trace.TracerProvider, bool) *Tracer { return nil }

func (*Tracer) Begin(Arrival, *chat.Request) *Turn { return nil }

func (*Turn) TraceID() string                    { return "" }
func (*Turn) Attempt(turn.Attempt) *Attempt      { return nil }
func (*Turn) Deliver(*chat.Event)                {}
func (*Turn) End(int, *chat.Error, *chat.Report) {}

func (*Attempt) Outgoing(r *chat.Request) *chat.Request { return r }
func (*Attempt) Hear(*chat.Event)                       {}
func (*Attempt) End(error)                              {}
