package body

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Pythonic is a Python call, or a list of them.
type Pythonic struct{}

func (p Pythonic) read(r *Reader) error {
	c := r.c
	for c.SkipSpace() == '#' && r.closedByFence() {
		c.Until(cursor.Newline)
	}
	if r.provenCall() && c.Try(r.nameInParentheses) {
		return nil
	}
	if !c.Take("[") {
		return p.call(r, false)
	}
	for first := true; ; first = false {
		c.SkipSpace()
		err := p.call(r, !first)
		brokenOff := errors.Is(err, ErrNoMatch) && !first
		switch {
		case brokenOff && c.Peek() == cursor.EOF:
			return literal.ErrOpen
		case brokenOff:
			return r.mismatch(brokenList)
		case err != nil:
			return err
		}
		comma := c.TakeAfterSpace(",")
		if c.TakeAfterSpace("]") || !comma && !c.Ahead(func() bool { c.SkipSpace(); return r.callFollows() }) {
			return nil
		}
	}
}

func (r *Reader) callFollows() bool {
	_, ok := r.name()
	return ok && r.c.Peek() == '('
}

// nameInParentheses reads (NAME), which has no other reading between markers.
func (r *Reader) nameInParentheses() bool {
	if !r.c.Take("(") {
		return false
	}
	name, ok := r.name()
	if !ok || r.tools.Find(name) == nil || !r.c.Take(")") {
		return false
	}
	r.found(toolset.RawCall{Name: name, Repairs: literal.Wrapper})
	return true
}

func (Pythonic) call(r *Reader, later bool) error {
	c := r.c
	if r.closedByFence() {
		c.Try(func() bool { return c.Skip(nameBytes) && c.Take(" = ") }) // result = name(...)
	}
	printed := c.Try(func() bool { return c.Take("print(") && c.Ahead(r.callFollows) })
	trust := r.trust
	if r.unmarked && later {
		r.trust = marker.Ambiguous // a later call of a list is read whatever its name, to be dropped and not spoken
	}
	name, ok := r.name()
	r.trust = trust
	if !ok || c.Peek() != '(' {
		return ErrNoMatch
	}
	if r.tools.Find(name) == nil {
		name = strings.TrimSuffix(name, ".call") // Llama's built-in tools
	}
	err := r.parentheses(name)
	if printed && err == nil {
		c.TakeAfterSpace(")")
	}
	return err
}

// parentheses reads the arguments of a Python call.
func (r *Reader) parentheses(name string) error {
	r.inArguments, r.lastName = true, name
	values, tool := r.values(), r.tools.Find(name)
	arguments, err := values.Arguments(tool.Schema())
	if err != nil {
		return err
	}
	if values.Unclosed && !r.mayClose(tool, arguments) {
		return literal.ErrOpen
	}
	// In a call's own syntax these need no mending.
	repairs := values.Repairs &^ (literal.SingleQuotes | literal.PythonLiterals | literal.BareKeys)
	w := toolset.RawCall{Name: name, Arguments: arguments, Repairs: repairs}
	err = w.Bind(tool)
	if err == nil && isSignature(arguments) {
		err = toolset.ErrDeclaration
	}
	switch {
	case err == nil:
		return r.finish(w, ')')
	case r.unmarked:
		return ErrNoMatch
	default:
		r.fail(err)
	}
	return nil
}

// isSignature reports whether the arguments only name types or themselves, as in name(city: str) or name(city=city).
func isSignature(arguments literal.Value) bool {
	return len(arguments.Items) > 0 && !slices.ContainsFunc(arguments.Items, func(v literal.Value) bool {
		word, _, _ := strings.Cut(v.Text, " ")
		placeholder := v.Text == v.Key || literal.IsTypeName(word)
		return v.Kind != literal.Word || v.IsNull() || !placeholder
	})
}
