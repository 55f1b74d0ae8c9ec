package stage

import (
	"cmp"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// heldEnd is the finish and the trailer of a reply to which a second request may yet add.
type heldEnd struct {
	finish, trailer *chat.Event
	usage           string // of both requests together
}

// hold keeps an event that is a finish to be held, or the trailer after one, and reports whether it did.
func (h *heldEnd) hold(e *chat.Event, wanted bool) bool {
	switch {
	case e.Kind == chat.Finish && wanted:
		h.finish, h.usage = e.Clone(), e.Usage
	case e.Kind == chat.Trailer && h.finish != nil:
		h.trailer, h.usage = e.Clone(), cmp.Or(e.Usage, h.usage)
	default:
		return false
	}
	return true
}

// addUsage counts the second request, if the client gets a usage at all. One that is not streamed has a usage even if the
// client's stream has none.
func (h *heldEnd) addUsage(r *chat.Request, usage string) {
	if r.IncludeUsage || !r.Stream || h.usage != "" {
		h.usage = completions.AddUsage(h.usage, usage)
	}
}

func (h *heldEnd) release(emit chat.Emit) error {
	if h.trailer == nil {
		h.finish.Usage = h.usage
		return emit(h.finish)
	}
	h.finish.Usage, h.trailer.Usage = "", h.usage
	return chat.Events{h.finish, h.trailer}.Play(emit)
}
