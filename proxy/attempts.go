package proxy

import (
	"cmp"
	"sync/atomic"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/tracing"
	"github.com/toolhoist/toolhoist/internal/turn"
	"github.com/toolhoist/toolhoist/parsers"
)

// observer is the one turn.Observer of an exchange. It shows each attempt to the metrics, the budget of memory, the trace and
// the turn's span.
type observer struct {
	metrics *instruments
	memory  *share
	trace   *record.Trace           // nil unless the request is recorded or inspected
	span    *tracing.Turn           // nil unless spans are exported
	asked   *atomic.Pointer[string] // the latest attempt's address; nil unless the model has replicas
}

func (x *exchange) observer() observer {
	o := observer{metrics: x.server.metrics, memory: &x.memory, trace: x.trace, span: x.span}
	if listed := cmp.Or(x.routing.backends[""], x.routing.backends[x.request.Model]); listed != nil && len(listed.all) > 1 {
		o.asked = &x.asked
	}
	return o
}

func (o observer) Begin(a turn.Attempt) turn.AttemptObserver {
	o.metrics.counter("toolhoist_attempts_total", "purpose", a.Purpose).Inc()
	if o.asked != nil {
		o.asked.Store(new(a.Address))
	}
	observed := &observedAttempt{observer: o}
	if o.trace != nil {
		route := cmp.Or(a.Model, a.Request.ShortModel())
		observed.index = o.trace.Begin(record.Attempt{Route: route, Flags: a.Policy.Flags(), Constrained: a.Forced}, a.Request)
	}
	if o.span != nil {
		observed.child = o.span.Attempt(a)
	}
	return observed
}

type observedAttempt struct {
	observer
	index int              // in the trace
	child *tracing.Attempt // of span
}

func (a *observedAttempt) Outgoing(r *chat.Request) *chat.Request {
	if a.child == nil {
		return r
	}
	return a.child.Outgoing(r)
}

// Hear counts text as held from its arrival, since any part of the proxy may hold it back until it goes to the client.
func (a *observedAttempt) Hear(e *chat.Event) error {
	if a.trace != nil {
		a.trace.Hear(a.index, e)
	}
	if a.child != nil {
		a.child.Hear(e)
	}
	size := len(e.Text)
	if e.Kind == chat.Fragment {
		size = len(e.Fragment.Arguments)
	}
	if size == 0 {
		return nil
	}
	return a.memory.receive(size)
}

func (a *observedAttempt) ReadAs(options parsers.Options) {
	if a.trace != nil {
		a.trace.ReadAs(a.index, options)
	}
}

func (a *observedAttempt) Drop(choice int, call *chat.ToolCall, reason parsers.Reason) {
	if a.trace != nil && choice == 0 {
		a.trace.Drop(a.index, call, reason)
	}
}

func (a *observedAttempt) End(err error) {
	if a.trace != nil {
		a.trace.Leave(a.index, err)
	}
	if a.child != nil {
		a.child.End(err)
	}
}
