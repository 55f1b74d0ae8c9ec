package turn

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// decideFirst sends the follow-up before the model can say anything. It returns the whole reply if that gives a call.
// Otherwise the client's own request is due, whatever went wrong: if the backend is at fault, that request will show it.
func (t *turn) decideFirst() chat.Stream {
	t.step = followUp
	defer func() { t.step, t.forcible = first, nil }()
	t.request.Report.FollowUps++
	a, err := t.begin()
	if err != nil {
		return nil
	}
	defer a.Close()

	var events chat.Events
	var usage string
	err = a.play(func(e *chat.Event) error {
		if e.Usage != "" {
			usage = e.Usage
		}
		if t.request.Stream && !t.request.IncludeUsage { // the follow-up may not have been streamed
			e.Usage = ""
		}
		if e.Kind != chat.Flush && e.Kind != chat.Thought {
			events = append(events, e.Clone())
		}
		return nil
	})
	if err != nil {
		return nil
	}
	o := a.reader.Outcome(0)
	if o.DroppedFor(chat.NoLogprobs) {
		t.model.warnOfLogprobs(t.request)
	}
	if !slices.ContainsFunc(events, func(e *chat.Event) bool { return e.Kind == chat.Call }) {
		t.request.Report.Confidence = append(t.request.Report.Confidence, a.request.Report.Confidence...)
		t.lacksValue, t.beforehand = o.LacksValue, chat.TokensOf(usage)
		return nil
	}
	t.request.Report.Merge(a.request.Report)
	return decided{t.terms.FallbackText.AddTo(events, t.request), a.Header()}
}

// decided is a reply that has only the calls of a follow-up.
type decided struct {
	chat.Events
	header chat.Header
}

func (d decided) Header() chat.Header { return d.header }
