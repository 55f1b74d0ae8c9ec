package stage

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// numberedModel matches the models whose template writes a call's id where its name belongs.
var numberedModel = regexp.MustCompile(`(?i)kimi-?k[2-9]`)

// idFor returns the backend's id for a call, or a new one if that is missing or taken.
func (s *hoisted) idFor(call *chat.ToolCall) string {
	id := call.ID
	for tries := 0; id == "" || s.ids[id]; tries++ {
		id = chat.NewID()
		if s.needsNumberedID(call) {
			id = fmt.Sprintf("functions.%s:%d", call.Name, len(s.request.CalledTools())+len(s.ids)+tries)
		}
	}
	if s.ids == nil {
		s.ids = map[string]bool{}
	}
	s.ids[id] = true
	return id
}

// needsNumberedID reports whether the model is one of Kimi's, which reads only ids such as functions.get_time:0 back.
func (s *hoisted) needsNumberedID(call *chat.ToolCall) bool {
	return strings.HasPrefix(call.Dialect, "kimi") || numberedModel.MatchString(s.request.ShortModel())
}
