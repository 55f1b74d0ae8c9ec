package chat

import "slices"

// ToolChoice is the request's tool_choice.
type ToolChoice struct {
	None, Required bool
	Name           string   // implies Required
	Allowed        []string // the only tools that may be called; nil for any
}

// Allows reports whether the choice, unless it is None, lets a tool be called.
func (c ToolChoice) Allows(tool string) bool {
	return (c.Name == "" || c.Name == tool) && (c.Allowed == nil || slices.Contains(c.Allowed, tool))
}

// AllowingOnly returns a copy of the request under which no other tool's call is delivered. The body stays as it is.
// If the request allows none of the tools, it is returned itself.
func (r *Request) AllowingOnly(tools []string) *Request {
	tools = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tools))), func(tool string) bool {
		_, offered := r.Tool(tool)
		return !offered || !r.ToolChoice.Allows(tool)
	})
	if len(tools) == 0 {
		return r
	}
	narrowed := *r
	narrowed.ToolChoice.Allowed = tools
	return &narrowed
}
