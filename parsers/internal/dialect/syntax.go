package dialect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Syntax is what a model's chat template shows of how the model writes. It is safe for concurrent use, and a nil Syntax
// knows nothing.
type Syntax struct {
	own   *row // a row of the table, or one that was derived; nil if the template writes no calls
	calls *template.Calls
	style *reasoning.Style // if it was derived

	markers *marker.Table // the table's and those that were derived; nil if none was
}

// Markers returns the markers that count in the model's replies. asked names a dialect that the prompt asks for, or is "".
func (s *Syntax) Markers(asked string) *marker.Table {
	markers := Markers
	if s != nil && s.markers != nil {
		markers = s.markers
	}
	if asked == callLine.name {
		markers = markers.Extend()
		markers.Add(callLine.open, marker.CallOpener, marker.WordStart).Openings = []marker.Opening{
			{Format: callLine.format(), Trust: callLine.trust},
		}
	}
	return markers
}

// NoteOwn notes the dialect in which the template's own calls were read, unless one is known already.
func (s *Syntax) NoteOwn(name string) {
	if s.own == nil {
		s.own = dialectNamed(name)
	}
}

// IsEmpty reports whether the template has shown nothing of calls or of reasoning.
func (s *Syntax) IsEmpty() bool { return s.own == nil && s.style == nil }

var styles = reasoning.Styles()

// MayHoldStyle reports whether a text could hold a closing tag of reasoning, or begin with the words that open it. It is
// quick, and errs towards yes.
func (s *Syntax) MayHoldStyle(text string) bool {
	holds := func(part string) bool { return strings.Contains(text, part) }
	for _, style := range styles {
		if holds(style.Close) || style.Phrases && holds(style.Open) {
			return true
		}
	}
	if s != nil && s.style != nil && slices.ContainsFunc([]string{s.style.Open, s.style.Close}, holds) {
		return true
	}
	respelled, escaped := holds("think") && holds("</"), holds("&lt;") || holds("&#")
	return respelled || escaped || strings.HasPrefix(strings.TrimSpace(text), "analysis")
}

// EndOfTurn returns where the table finds that a turn ends in a text.
func EndOfTurn(text string) int {
	c := cursor.Over(text)
	for c.Peek() != cursor.EOF && !Markers.Peek(c).EndsTurn() {
		c.Next()
	}
	return c.Pos()
}

func dialectNamed(name string) *row {
	for i := range rows {
		if rows[i].name == name {
			return &rows[i]
		}
	}
	for _, d := range []*row{&harmonyRow, &bareJSON, &barePython, &bareBraces, &bareElement} {
		if d.name == name {
			return d
		}
	}
	return nil
}

// IsForeign reports whether a marked dialect is known not to be the model's. Those that its own turns into when a token
// is lost, or that share its opener, are not.
func (s *Syntax) IsForeign(name string) bool {
	d := dialectNamed(name)
	ownIsKnown := s != nil && s.own != nil
	if !ownIsKnown || d == nil || d == s.own {
		return false
	}
	opener := Markers.Get(s.own.open)
	isNamed := func(o marker.Opening) bool { return body.FormatOf(o).Name == name }
	if opener != nil && slices.ContainsFunc(opener.Openings, isNamed) {
		return false
	}
	ownTags, ownIsTagged := s.own.body.(body.Layout)
	if tags, isTagged := d.body.(body.Layout); isTagged && ownIsTagged {
		head, _ := tags.BareHead()
		ownHead, _ := ownTags.BareHead()
		return head == "" || ownHead == ""
	}
	ownIsUnmarked := s.own == &bareJSON || s.own == &barePython
	return !reflect.DeepEqual(d.body, s.own.body) || d.residue == "" && !ownIsUnmarked
}

// OpenAtEnd is [reasoning.OpenAtEnd] for the table's styles and the one that was derived.
func (s *Syntax) OpenAtEnd(prompt string) bool {
	derived := s != nil && s.style != nil && strings.HasSuffix(strings.TrimSpace(prompt), s.style.Open)
	return derived || reasoning.OpenAtEnd(prompt)
}

// String describes the syntax in a sentence's words, such as "calls in the hermes dialect".
func (s *Syntax) String() string {
	var parts []string
	switch {
	case s == nil:
	case s.calls != nil:
		parts = append(parts, fmt.Sprintf("calls as %s: %s", s.calls.Shape, outline(s.calls)))
	case s.own != nil:
		parts = append(parts, "calls in the "+s.own.name+" dialect")
	}
	if s != nil && s.style != nil {
		parts = append(parts, "reasoning between "+s.style.Open+" and "+s.style.Close)
	}
	return strings.Join(parts, "; ")
}

var variableNames = strings.NewReplacer(
	string(template.AnyID), "ID", string(template.AnyType), "TYPE",
	string(template.TheName), "NAME", string(template.TheKey), "KEY",
)

// outline returns a call on one line, with words in the places of what varies.
func outline(c *template.Calls) string {
	call := "NAME" + c.AfterName + "KEY" + c.Text.Open + "VALUE" + c.Text.Close
	switch c.Shape {
	case template.JSONValue:
		nameKey, argumentsKey := strings.Join(c.NamePath, "."), strings.Join(c.ArgumentsPath, ".")
		call = template.Pattern(fmt.Sprintf(`{%q: NAME, %q: {...}}`, nameKey, argumentsKey))
	case template.NameJSON:
		call = "NAME" + c.AfterName + "{...}"
	case template.Python:
		call = "NAME(...)"
	case template.Attributes, template.TagPairs:
	}
	return strings.Join(strings.Fields(variableNames.Replace(string(c.Head+call+c.Tail))), " ")
}
