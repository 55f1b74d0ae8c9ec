// Package body reads what stands between a dialect's markers: JSON, Python, tags, or what a chat template has shown.
//
// Each shape is a [Body], and a [Format] fills one in with a dialect's markers. A [Reader] reads marked calls, and
// [Source.ReadLine] unmarked ones. All read by recursive descent through a cursor, so none knows where a chunk ends. They
// consume their own strings, so a marker in an argument is never taken for one. Whether the text around a call makes it
// a quotation is not their concern.
package body

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// Body is one shape of what stands between a dialect's markers.
type Body interface {
	// read reads one call or one list of calls, and passes each to r.found. It returns ErrNoMatch if the text does not
	// begin like this shape. After any other error the cursor is where reading failed.
	read(r *Reader) error
}

// Format is what a reader has to know of a dialect. It implements [marker.Format].
type Format struct {
	Name        string
	Open, Close string // the dialect's usual envelope
	Body        Body

	IDLength      int    // of a call's id that is left between the name and the braces once the tokens are stripped
	ListClose     string // the closer of the envelope in which the prompt declares the tools
	NoCall        string // the name of a tool that stands for calling none
	ResultFollows bool   // a list directly after the closer is an invented result
}

// Pair is the two markers around something.
type Pair struct{ Open, Close string }

// FormatOf returns the format of an opening. Every [marker.Format] in a table that readers use must be a [Format].
func FormatOf(o marker.Opening) *Format { return o.Format.(*Format) }

// HasTags implements [marker.Format].
func (f *Format) HasTags() bool {
	_, ok := f.Body.(Layout)
	return ok
}

// Respelled implements [marker.Format].
func (f *Format) Respelled(envelope, inner func(string) string) marker.Format {
	written := *f
	written.Open, written.Close = envelope(f.Open), envelope(f.Close)
	switch b := f.Body.(type) {
	case Headed:
		b.Before, b.Between = mapped(b.Before, inner), mapped(b.Between, inner)
		written.Body = b
	case Layout:
		written.Body = b.respelled(envelope, inner)
	}
	return &written
}

func (a Attributes) respelled(_, inner func(string) string) Layout {
	a.before, a.Call, a.Arguments = mapped(a.before, inner), a.Call.mapped(inner), slices.Clone(a.Arguments)
	for i := range a.Arguments {
		a.Arguments[i].Pair = a.Arguments[i].mapped(inner)
	}
	return a
}

func (p Pairs) respelled(outer, inner func(string) string) Layout {
	p.afterName, p.Close = inner(p.afterName), outer(p.Close)
	p.Keys, p.types, p.Values = p.Keys.mapped(inner), p.types.mapped(inner), p.Values.mapped(inner)
	return p
}

func (p Pair) mapped(f func(string) string) Pair { return Pair{f(p.Open), f(p.Close)} }

func mapped(texts []string, f func(string) string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = f(text)
	}
	return all
}
