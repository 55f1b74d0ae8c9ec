package parsers

import (
	"iter"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Tool is a tool that a request offers.
type Tool struct {
	Name string
	// Parameters is the JSON schema of its arguments. One that is empty or cannot be read declares nothing.
	Parameters []byte
}

// Toolset is the tools of a request. It is safe for concurrent use, and a nil Toolset has no tools.
type Toolset toolset.Set

// NewToolset returns the set of the given tools. It reads a schema only when a call needs it. Of two tools with one
// name, the first counts.
func NewToolset(tools []Tool) *Toolset {
	declared := make([]toolset.Declaration, len(tools))
	for i, t := range tools {
		declared[i] = toolset.Declaration(t)
	}
	return (*Toolset)(toolset.New(declared))
}

func (t *Toolset) set() *toolset.Set { return (*toolset.Set)(t) }

// Mend checks a call that the backend has structured, and gives it the treatment of one found in the text: its name
// is resolved, and its arguments are mended and typed. Exactly one of the results is not nil.
func (t *Toolset) Mend(name, arguments string, end End) (*Call, *Fault) {
	call, err := body.Source{Tools: t.set(), Markers: dialect.Markers}.Structured(name, arguments, end == Cut)
	if err != nil {
		return nil, &Fault{Reason: reasonFor(err), Tool: t.set().OfferedName(name)}
	}
	return newCall(body.Result{Call: call}, Structured), nil
}

// History is the conversation that a reply answers. It tells a call from a copy of one that the model was shown. It is
// not safe for concurrent use.
type History echo.History

// NewHistory returns the history of the given messages, each a role and a text. Only those of "user" and "tool" matter.
// They are not read until a reply has a call.
func NewHistory(messages iter.Seq2[string, string]) *History {
	return (*History)(echo.NewHistory(messages))
}

// Planted reports whether a call that the backend structured equals a marked call in a tool's result in the History.
// One that is alone, with no prose in its answer, is the model's own if a user's message has come since.
func (o *Options) Planted(call *Call, alone bool) bool {
	return o.judge(o.markers()).Planted(toolset.Call{Name: call.Name, Arguments: call.Arguments}, alone)
}

func (o *Options) judge(markers *marker.Table) echo.Judge {
	history := (*echo.History)(o.History)
	return echo.Judge{History: history, Tools: o.Tools.set(), Markers: markers, Syntax: o.Syntax.own(), Asked: o.AskedDialect}
}
