package parsers

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
)

// Dialect describes one way to write calls.
type Dialect struct {
	// Name is what [Call.Dialect] and [Fault.Dialect] hold.
	Name string
	// Models names those that write it.
	Models string
	// Example is a call in it: get_weather for the location Oslo, or get_time where there can be no arguments.
	Example string
	// Marked is false for the dialects without markers, which count only for offered tools and on lines of their own.
	Marked bool
}

// Dialects returns every dialect that is read.
func Dialects() []Dialect {
	var all []Dialect
	for _, d := range dialect.All() {
		all = append(all, Dialect(d))
	}
	return all
}

// Syntax is what a model's chat template shows of how the model writes. It is safe for concurrent use, and a nil Syntax
// knows nothing.
type Syntax dialect.Syntax

func (s *Syntax) own() *dialect.Syntax { return (*dialect.Syntax)(s) }

// markers returns those that count in a reply.
func (o *Options) markers() *marker.Table { return o.Syntax.own().Markers(o.AskedDialect) }

// OpenAtEnd is OpenAtEnd of the package reasoning, for its styles and the one that was derived.
func (s *Syntax) OpenAtEnd(prompt string) bool { return s.own().OpenAtEnd(prompt) }

// String describes the syntax in a sentence's words, such as "calls in the hermes dialect".
func (s *Syntax) String() string { return s.own().String() }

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
	f, err := study.Format(dialect.EndOfTurn)
	if err != nil {
		return nil, err
	}
	for _, candidate := range dialect.Candidates(f) {
		if s := (*Syntax)(candidate); s.readsBack(f.Turns...) {
			return s.orNil(), nil
		}
	}
	return nil, template.ErrUnknown
}

func (s *Syntax) orNil() *Syntax {
	if s.own().IsEmpty() {
		return nil
	}
	return s
}

// readsBack reports whether the turns give exactly what they were made of, and notes in which dialect.
func (s *Syntax) readsBack(turns ...template.Turn) bool {
	var tools []Tool
	for name, schema := range template.Tools() {
		tools = append(tools, Tool{Name: name, Parameters: []byte(schema)})
	}
	o := Options{Tools: NewToolset(tools), Syntax: s}
	for _, turn := range turns {
		var answer, thought strings.Builder
		var calls []*Call
		dropped := false
		Parse(o, "", turn.Text, Stopped, func(e Event) {
			switch e.Kind {
			case Prose:
				answer.Write(e.Text)
			case Thought:
				thought.Write(e.Text)
			case Called:
				calls = append(calls, e.Call)
			case Dropped:
				dropped = true
			case Invented:
			}
		})
		sameText := isSampleText(strings.TrimSpace(answer.String()), strings.TrimSpace(thought.String()), turn)
		if dropped || !sameText || !slices.EqualFunc(calls, turn.Calls, isSampleCall) {
			return false
		}
		if len(calls) > 0 {
			s.own().NoteOwn(calls[0].Dialect)
		}
	}
	return true
}

func isSampleText(answer, thought string, turn template.Turn) bool {
	proseAsThought := answer == "" && turn.Thought == "" && thought == turn.Prose // as harmony writes it before a call
	return answer == turn.Prose && thought == turn.Thought || proseAsThought
}

func isSampleCall(call *Call, sample template.Call) bool {
	same := canonical.Call(call.Name, call.Arguments) == canonical.Call(sample.Name, sample.Arguments)
	return same && call.Origin != InReasoning
}
