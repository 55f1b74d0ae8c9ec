package reply

import (
	"fmt"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// idFor returns the backend's id for a call, or a new one if that is missing or taken.
func (s *Reader) idFor(call *chat.ToolCall) string {
	id := call.ID
	for tries := 0; id == "" || s.ids[id]; tries++ {
		id = chat.NewID()
		if backend.NeedsNumberedIDs(s.request.ShortModel(), call.Dialect) {
			id = fmt.Sprintf("functions.%s:%d", call.Name, len(s.request.CalledTools())+len(s.ids)+tries)
		}
	}
	if s.ids == nil {
		s.ids = map[string]bool{}
	}
	s.ids[id] = true
	return id
}
