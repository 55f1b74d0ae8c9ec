package parsers

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Syntax is what a model's chat template shows of how the model writes. It is safe for concurrent use, and a nil Syntax
// knows nothing.
type Syntax struct {
	own   *dialect // a row of the table, or one that was derived; nil if the template writes no calls
	calls *template.Calls
	style *reasoning.Style // if it was derived

	markers *cursor.Trie[marker] // those that were derived, if any
	asked   *cursor.Trie[marker] // those of a dialect that the prompt asks for, and the table lacks
	begins  *[256]uint16         // the table's, and theirs
}

// DeriveSyntax finds out how a chat template writes calls and reasoning. render returns the prompt that the template
// makes of a chat request, given as JSON without a model; it is called once for a known dialect, and at most eight times.
//
// Whatever is derived has read the template's own rendering back exactly. If nothing is, the result is nil.
func DeriveSyntax(render func(request string) (prompt string, err error)) (*Syntax, error) {
	study, err := template.Begin(render)
	if err != nil {
		return nil, err
	}
	if s := (&Syntax{}); s.readsBack(study.Rough()) {
		return s.orNil(), nil
	}
	f, err := study.Format(endOfTurn)
	if err != nil {
		return nil, err
	}
	// The table's rows know more ways to go wrong than a rendering shows, so as little as possible is derived.
	onlyStyle, onlyCalls := f, f
	onlyStyle.Calls, onlyCalls.ThinkOpen = nil, ""
	for _, s := range []*Syntax{
		{}, syntaxOf(onlyStyle, true), syntaxOf(onlyCalls, true), syntaxOf(f, true), syntaxOf(onlyCalls, false), syntaxOf(f, false),
	} {
		if s.readsBack(f.Turns...) {
			return s.orNil(), nil
		}
	}
	return nil, template.ErrUnknown
}

func (s *Syntax) orNil() *Syntax {
	if s.own == nil && s.style == nil {
		return nil
	}
	return s
}

// endOfTurn returns where the table finds that a turn ends in a text.
func endOfTurn(text string) int {
	c := cursor.Over(text)
	for c.Peek() != cursor.EOF && !peekMarker(c).endsTurn() {
		c.Next()
	}
	return c.Pos()
}

// readsBack reports whether the turns give exactly what they were made of, and notes in which dialect.
func (s *Syntax) readsBack(turns ...template.Turn) bool {
	var tools []Tool
	for name, schema := range template.Tools() {
		tools = append(tools, Tool{Name: name, Parameters: []byte(schema)})
	}
	o := Options{Tools: NewToolset(tools), Syntax: s}
	for _, turn := range turns {
		var prose, thought strings.Builder
		var calls []*Call
		dropped := false
		Parse(o, "", turn.Text, Stopped, func(e Event) {
			switch e.Kind {
			case Prose:
				prose.Write(e.Text)
			case Thought:
				thought.Write(e.Text)
			case Called:
				calls = append(calls, e.Call)
			case Dropped:
				dropped = true
			case Invented:
			}
		})
		said, reasoned := strings.TrimSpace(prose.String()), strings.TrimSpace(thought.String())
		sameText := said == turn.Prose && reasoned == turn.Thought
		proseAsThought := said == "" && turn.Thought == "" && reasoned == turn.Prose // as harmony writes it before a call
		if dropped || !sameText && !proseAsThought || !slices.EqualFunc(calls, turn.Calls, isSampleCall) {
			return false
		}
		if len(calls) > 0 && s.own == nil {
			s.own = dialectNamed(calls[0].Dialect)
		}
	}
	return true
}

func isSampleCall(call *Call, sample template.Call) bool {
	return callKey(call) == canonical.Call(sample.Name, sample.Arguments) && call.Origin != InReasoning
}

func dialectNamed(name string) *dialect {
	for i := range dialects {
		if dialects[i].name == name {
			return &dialects[i]
		}
	}
	for _, d := range []*dialect{&harmony, &bareJSON, &barePython, &bareBraces, &bareElement} {
		if d.name == name {
			return d
		}
	}
	return nil
}

// isForeign reports whether a marked dialect is known not to be the model's. Those that its own turns into when a token
// is lost, or that share its opener, are not.
func (s *Syntax) isForeign(name string) bool {
	d := dialectNamed(name)
	if s == nil || s.own == nil || d == nil || d == s.own {
		return false
	}
	opener := markers.Get(s.own.open)
	if opener != nil && slices.ContainsFunc(opener.openings, func(o opening) bool { return o.dialect.name == name }) {
		return false
	}
	ownTags, ownIsTagged := s.own.body.(tagged)
	if tags, isTagged := d.body.(tagged); isTagged && ownIsTagged {
		head, _ := tags.bareHead()
		ownHead, _ := ownTags.bareHead()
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
	body := "NAME" + c.AfterName + "KEY" + c.Text.Open + "VALUE" + c.Text.Close
	switch c.Shape {
	case template.JSONValue:
		nameKey, argumentsKey := strings.Join(c.NamePath, "."), strings.Join(c.ArgumentsPath, ".")
		body = template.Pattern(fmt.Sprintf(`{%q: NAME, %q: {...}}`, nameKey, argumentsKey))
	case template.NameJSON:
		body = "NAME" + c.AfterName + "{...}"
	case template.Python:
		body = "NAME(...)"
	case template.Attributes, template.TagPairs:
	}
	return strings.Join(strings.Fields(variableNames.Replace(string(c.Head+body+c.Tail))), " ")
}
