package inspect

import (
	"cmp"
	"slices"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/parsers"
)

// verdict is what became of a call that the model wrote, unless it was simply delivered.
type verdict struct {
	Name string `json:"name"`
	Kind string `json:"kind"` // as of a span
	fault
}

// fault is what is wrong with a call. The zero value is nothing.
type fault struct {
	Reason parsers.Reason `json:"reason,omitempty"`
	Detail string         `json:"detail,omitempty"`
}

// offered is the tools that the model was offered. Its request is nil if that is no longer kept.
type offered struct{ request *chat.Request }

func offeredTools(h *record.History) offered {
	if len(h.Attempts) == 0 || h.Attempts[0].Body == nil {
		return offered{}
	}
	request, _ := completions.ParseRequest(h.Attempts[0].Body) // nil on an error
	return offered{request}
}

func (o offered) faultOf(call record.Call) fault {
	switch {
	case call.NotOffered:
		return o.explain(chat.NotOffered, call.Name, call.AsWritten())
	case call.Misfit:
		return o.explain(chat.Misfit, call.Name, call.AsWritten())
	}
	return fault{}
}

// explain checks a misfit again, since the proxy keeps no text of the model's in its report.
func (o offered) explain(reason parsers.Reason, name, arguments string) fault {
	if reason != chat.Misfit || o.request == nil {
		return fault{Reason: reason}
	}
	tool, _ := o.request.Tool(name)
	missed := cmp.Or(schema.CheckLeniently(tool.Parameters, arguments), schema.Check(tool.Parameters, arguments))
	if missed == nil {
		return fault{Reason: reason}
	}
	return fault{reason, excerpt(missed.Error(), maxMessage)}
}

// judge finds what became of each call of one attempt, in the order in which they were written.
type judge struct {
	attempt   *record.Attempt
	tools     offered
	delivered map[string][]record.Call        // by canonical.Call
	dropped   map[string][]record.DroppedCall // likewise
	verdicts  []verdict
}

func newJudge(h *record.History, a *record.Attempt, tools offered) *judge {
	j := &judge{attempt: a, tools: tools, delivered: map[string][]record.Call{}, dropped: map[string][]record.DroppedCall{}}
	for _, call := range h.Delivered.Calls {
		key := canonical.Call(call.Name, call.AsWritten())
		j.delivered[key] = append(j.delivered[key], call)
	}
	for _, call := range a.Dropped {
		key := canonical.Call(call.Name, call.Arguments)
		j.dropped[key] = append(j.dropped[key], call)
		if isRepeat := call.Reason == chat.Loop || call.Reason == chat.NotFirst; !isRepeat {
			delete(j.delivered, key) // if the client got an equal call, it was another attempt's
		}
	}
	return j
}

func (j *judge) kindOf(written *parsers.Call) kind {
	key := canonical.Call(written.Name, written.Arguments)
	delivered, drops := j.delivered[key], j.dropped[key]
	switch {
	case len(delivered) > 0:
		if len(drops) > 0 { // each delivery stands for one of the equal calls
			j.delivered[key] = delivered[1:]
		}
		if found := j.tools.faultOf(delivered[0]); found.Reason != "" {
			return j.note(written.Name, flawed, found)
		}
		return call
	case len(drops) > 0:
		return j.note(written.Name, dropped, j.tools.explain(drops[0].Reason, written.Name, written.Arguments))
	}
	return j.note(written.Name, unsent, fault{})
}

func (j *judge) kindOfStructured(s structured) kind {
	mended, unreadable := j.attempt.Reading.Tools.Mend(s.Name, s.Arguments, parsers.Stopped)
	switch {
	case unreadable == nil:
		return j.kindOf(mended)
	case j.attempt.End == 0: // the rest is to come
		return unsent
	}
	return j.note(s.Name, dropped, fault{Reason: unreadable.Reason})
}

// maxVerdicts keeps the page of a reply that loops short.
const maxVerdicts = 32

func (j *judge) note(name string, as kind, why fault) kind {
	v := verdict{excerpt(name, maxExcerpt), kindNames[as], why}
	if len(j.verdicts) < maxVerdicts && !slices.Contains(j.verdicts, v) {
		j.verdicts = append(j.verdicts, v)
	}
	return as
}
