package translate

import "slices"

// Tool is a function. Parameters is a JSON schema, or empty for none.
type Tool struct {
	Name, Description, Parameters string
	Strict                        bool
	// Deferred keeps the tool from the model until it is loaded, as by a search that the client runs.
	Deferred bool

	withdrawn bool
}

// Toolbox holds a request's tools, in the order in which they were first offered.
type Toolbox struct {
	Tools []Tool
	place map[string]int // by name; not valid once the caller has removed a tool
}

// Offer adds a tool, or replaces the one of that name.
func (b *Toolbox) Offer(tool Tool) {
	if at, known := b.place[tool.Name]; known {
		b.Tools[at] = tool
		return
	}
	if b.place == nil {
		b.place = map[string]int{}
	}
	b.place[tool.Name], b.Tools = len(b.Tools), append(b.Tools, tool)
}

// Load gives the model a tool that was deferred or withdrawn.
func (b *Toolbox) Load(name string) {
	if at, known := b.place[name]; known {
		b.Tools[at].Deferred, b.Tools[at].withdrawn = false, false
	}
}

// LoadAll gives the model every deferred tool.
func (b *Toolbox) LoadAll() {
	for i := range b.Tools {
		b.Tools[i].Deferred = false
	}
}

// Withdraw takes a tool from the model.
func (b *Toolbox) Withdraw(name string) {
	if at, known := b.place[name]; known {
		b.Tools[at].withdrawn = true
	}
}

// Loaded is what a search's result says of a tool that it found.
func Loaded(name string) Part { return Part{Text: "The tool " + name + " can now be called."} }

// leaveOutDeferred keeps a deferred tool that the request chooses or the history calls, since the search that loaded it may
// have been trimmed away. It keeps all if there is no other tool, which could load them.
func (r *Request) leaveOutDeferred() {
	canLoad := slices.ContainsFunc(r.Tools, func(tool Tool) bool { return !tool.Deferred })
	needed := map[string]bool{r.ToolChoice.Name: true}
	for _, m := range r.messages {
		for _, call := range m.calls {
			needed[call.name] = true
		}
	}
	r.Tools = slices.DeleteFunc(r.Tools, func(tool Tool) bool {
		isAwaited := tool.Deferred && canLoad && !needed[tool.Name]
		return tool.withdrawn || isAwaited
	})
}
