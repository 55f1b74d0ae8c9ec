package body

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// attemptedTool returns the offered tool that the call which has just failed names, or "". Where reading failed before
// any name, that is the first one near the call's start: <tool_call>{{: "name" = "stop" ]</tool_call>.
func (r *Reader) attemptedTool() string {
	const near = 512
	c := r.c
	name := r.tools.OfferedName(r.lastName)
	hasName := name != "" || r.inArguments && r.lastName != ""
	if hasName || r.tools.Empty() || r.callStart == 0 {
		return name
	}
	defer c.MoveTo(c.Pos())
	c.MoveTo(r.callStart)
	for c.Pos() < r.callStart+near && c.Peek() != cursor.EOF {
		start := c.Pos()
		ownHead := r.inBody && start == r.callStart
		if r.Boundary() != literal.NoMarker && !ownHead {
			break
		}
		if r.tools.SkipName(c) && !wordBytes.Has(c.Peek()) {
			return r.tools.OfferedName(c.Text(start, c.Pos()))
		}
		c.MoveTo(start)
		if !c.Skip(wordBytes) {
			c.Next()
		}
	}
	return ""
}

var wordBytes = cursor.LettersAnd("0123456789_-")
