package proxy

import (
	"cmp"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/turn"
	"github.com/toolhoist/toolhoist/parsers"
)

// observer is the one turn.Observer of an exchange. It shows each attempt to the metrics, the budget of memory and the trace.
type observer struct {
	metrics *instruments
	memory  *share
	trace   *record.Trace // nil unless the request is recorded or inspected
}

func (o observer) Begin(a turn.Attempt) turn.AttemptObserver {
	o.metrics.count("toolhoist_attempts_total", "purpose", a.Purpose)
	observed := &observedAttempt{observer: o}
	if o.trace != nil {
		route := cmp.Or(a.Model, a.Request.ShortModel())
		observed.index = o.trace.Begin(record.Attempt{Route: route, Flags: a.Policy.Flags(), Constrained: a.Forced}, a.Request)
	}
	return observed
}

type observedAttempt struct {
	observer
	index int // in the trace
}

func (a *observedAttempt) Outgoing(r *chat.Request) *chat.Request { return r }

// Hear counts text as held from its arrival, since any part of the proxy may hold it back until it goes to the client.
func (a *observedAttempt) Hear(e *chat.Event) error {
	if a.trace != nil {
		a.trace.Hear(a.index, e)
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

func (a *observedAttempt) End(err error) {
	if a.trace != nil {
		a.trace.Leave(a.index, err)
	}
}
