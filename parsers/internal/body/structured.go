package body

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// holdsArgumentMarkup reports whether a server has taken arguments for a part of the name: stop<arg_key>at</arg_key>.
func (r *Reader) holdsArgumentMarkup(name string) bool {
	if !strings.ContainsAny(name, "<[") {
		return false
	}
	for c := cursor.Over(name); c.Peek() != cursor.EOF; c.Next() {
		if r.markers.Peek(c).Is(marker.ArgumentOpener) || c.At("{") && !c.At("{}") {
			return true
		}
	}
	return false
}

// Structured mends and types a call that a backend has structured. It reads the arguments from a text of their own, in
// the place of the source's, and cutOff says that the reply was cut off with them.
func (s Source) Structured(name, arguments string, cutOff bool) (toolset.Call, error) {
	if len(arguments) > MaxCall {
		return toolset.Call{}, ErrTooLong
	}
	s.Cursor = &cursor.Cursor{}
	s.Cursor.Feed([]byte(arguments))
	s.Cursor.End(cutOff)
	r, w := s.reader(0, nil), toolset.RawCall{Name: name}
	r.format, r.lastName = &Format{}, name
	if err := r.readStructured(&w, arguments); err != nil {
		return toolset.Call{}, err
	}
	call, err := r.build(w)
	untouched := call.Repairs == 0 && w.Arguments.Kind == literal.Object
	if untouched && json.Valid([]byte(arguments)) && utf8.ValidString(arguments) {
		call.Arguments = arguments
	}
	return call, err
}

func (r *Reader) readStructured(w *toolset.RawCall, arguments string) error {
	c := r.c
	trimmed := strings.TrimSpace(arguments)
	if trimmed == "" || trimmed == "null" {
		if !c.Stopped() {
			return literal.ErrOpen
		}
		return nil
	}
	values, tool := r.values(), r.tools.Find(w.Name)
	fenced := r.takeFenceOpener()
	c.SkipSpace()
	if !c.At("{", "[", `"`, "'") {
		return literal.ErrSyntax
	}
	for w.Arguments.Kind == literal.Absent || c.Peek() == '{' {
		// Some backends repeat the arguments, or send an empty object before them.
		v, err := values.Value(tool.Schema())
		switch {
		case err != nil:
			return err
		case values.Unclosed && len(v.Items) == 0 && tool.NeedsArguments():
			return literal.ErrOpen
		case len(w.Arguments.Items) == 0:
			w.Arguments = v
		case len(v.Items) > 0 && v.Text != w.Arguments.Text:
			return literal.ErrSyntax
		}
		c.SkipSpace()
	}
	w.Repairs = values.Repairs
	if err := r.checkRest(w, '}'); err != nil {
		return err
	}
	if fenced {
		c.Take(CodeFence)
	}
	if c.Peek() != cursor.EOF {
		w.Repairs |= literal.SurplusCloser
	}
	return r.skipLeftovers()
}

// skipLeftovers reads the rest of structured arguments, which may hold only brackets, quotes and markers: }</tool_call>.
func (r *Reader) skipLeftovers() error {
	c := r.c
	for c.SkipSpace() != cursor.EOF {
		if !c.Skip(surplus) && r.markers.Take(c, marker.Anywhere) == nil {
			return literal.ErrSyntax
		}
	}
	return nil
}
