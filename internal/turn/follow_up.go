package turn

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// FollowUp helps a model that talks where it should call, as in "The light is off." Before the model speaks, it is asked
// apart from its persona which calls the user's words need. That can draw out a call, so it needs a minimum of confidence.
type FollowUp struct {
	Tools []string // that it may call; any if empty
}

// tools returns those that a follow-up to this request may call. A nil FollowUp allows none.
func (f *FollowUp) tools(r *chat.Request, guarded []string) []parsers.Tool {
	if f == nil {
		return nil
	}
	wantsOtherwise := r.ToolChoice.Required || r.JSONFormat || r.Choices > 1
	if !r.WantsCalls() || wantsOtherwise || r.LastRole() != "user" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Tools), func(t parsers.Tool) bool {
		listed := len(f.Tools) == 0 || slices.Contains(f.Tools, t.Name)
		return !listed || !r.ToolChoice.Allows(t.Name) || slices.Contains(guarded, t.Name)
	})
}

// followUp sends the follow-up before the model can say anything. It returns the whole reply if that gives a call.
// Otherwise the client's own request is due, whatever went wrong: if the backend is at fault, that request will show it.
func (t *turn) followUp() chat.Stream {
	t.step = followUp
	defer func() { t.step = first }()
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
		t.beforehand, t.openValue = chat.TokensOf(usage), o.OpenValue
		t.asksBack = o.OpenValue != "" || o.DroppedFor(chat.Unsure, chat.FromExample)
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
