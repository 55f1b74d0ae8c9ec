package parsers

import (
	"iter"

	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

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
	return echo.Judge{
		History: (*echo.History)(
			o.History,
		),
		Tools:   o.Tools.set(),
		Markers: markers,
		Syntax:  o.Syntax.own(),
		Asked:   o.AskedDialect,
	}
}
