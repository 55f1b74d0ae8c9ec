package parsers

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// Mend checks a call that the backend has structured, and gives it the treatment of one found in the text: its name
// is resolved, and its arguments are mended and typed. Exactly one of the results is not nil.
func (t *Toolset) Mend(name, arguments string, end End) (*Call, *Fault) {
	if len(arguments) > maxCall {
		return nil, &Fault{Reason: TooLarge, Tool: t.offeredName(name)}
	}
	w := rawCall{name: name}
	err := t.readStructured(&w, arguments, end)
	var call *Call
	if err == nil {
		call, err = t.build(w)
	}
	if err != nil {
		return nil, &Fault{Reason: reasonFor(err), Tool: t.offeredName(name)}
	}
	call.Origin = Structured
	untouched := len(call.Repairs) == 0 && w.arguments.Kind == literal.Object
	if untouched && json.Valid([]byte(arguments)) && utf8.ValidString(arguments) {
		call.Arguments = arguments
	}
	return call, nil
}

func (t *Toolset) readStructured(w *rawCall, arguments string, end End) error {
	c := &cursor.Cursor{}
	c.Feed([]byte(arguments))
	c.End(end == Cut)
	trimmed := strings.TrimSpace(arguments)
	if trimmed == "" || trimmed == "null" {
		if end == Cut {
			return literal.ErrOpen
		}
		return nil
	}
	r := &callReader{c: c, tools: t}
	values, tool := r.values(), t.find(w.name)
	fenced := r.takeFenceOpener()
	c.SkipSpace()
	if !c.At("{", "[", `"`, "'") {
		return literal.ErrSyntax
	}
	for w.arguments.Kind == literal.Absent || c.Peek() == '{' {
		// Some backends repeat the arguments, or send an empty object before them.
		v, err := values.Value(tool.schema())
		switch {
		case err != nil:
			return err
		case values.Unclosed && len(v.Items) == 0 && tool.needsArguments():
			return literal.ErrOpen
		case len(w.arguments.Items) == 0:
			w.arguments = v
		case len(v.Items) > 0 && v.Text != w.arguments.Text:
			return literal.ErrSyntax
		}
		c.SkipSpace()
	}
	w.repairs = values.Repairs
	r.dialect, r.origin, r.lastName = &bareJSON, Structured, w.name
	if err := r.checkRest(w, '}'); err != nil {
		return err
	}
	if fenced {
		c.Take(codeFence)
	}
	if c.Peek() != cursor.EOF {
		w.repairs |= literal.SurplusCloser
	}
	return skipLeftovers(c)
}

// skipLeftovers reads the rest of structured arguments, which may hold only brackets, quotes and markers: }</tool_call>.
func skipLeftovers(c *cursor.Cursor) error {
	for c.SkipSpace() != cursor.EOF {
		if !c.Skip(surplus) && markers.Take(c, anywhere) == nil {
			return literal.ErrSyntax
		}
	}
	return nil
}
