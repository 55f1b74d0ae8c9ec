package chat

import "github.com/toolhoist/toolhoist/reasoning"

// Thinking is a client's wish, in no backend's words: none if empty, one of the constants, or a level such as "low".
type Thinking string

// The wishes that are not levels.
const (
	ThinkingOff Thinking = "off"
	ThinkingOn  Thinking = "on"
)

// WithSwitch returns a copy of a request that has no switch for thinking of its own, with this one.
func (r *Request) WithSwitch(s reasoning.Switch) *Request {
	for _, path := range s.Paths() {
		r = r.Set(path, s.Value)
	}
	r.ThinkingFields = reasoning.Fields(`,"` + s.Field + `":` + r.Get(s.Field).Raw)
	return r
}
