// Package dialect is the table of the ways in which models write calls, and of the tokens of their turns. Nothing outside
// it names a dialect: to add one, add a row to rows.go.
//
// [Markers] is what the table comes to for a scanner. A [Syntax] adds what one model's chat template shows.
package dialect

import (
	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// row is a dialect.
type row struct {
	name, models, example string

	open, close   string
	also          []pair // other envelopes for the same body, and sections that hold several calls
	plain         []pair // envelopes that are also ordinary text, unless a call follows
	body          body.Body
	trust         marker.Trust // how much open proves
	residue       string       // how the body begins when a server has stripped the tokens
	afterName     []string     // markers that prove a call after an offered name, with no opener
	lead          string       // how the body begins where it has no envelope
	at, residueAt marker.Place // where open and residue count, if not everywhere
	parts         []string     // markers inside a call, never to be spoken

	tagPrefix     string // a token that stands before every tag of a tagged body
	resultResidue pair   // what stands around the tool's name in a result whose tokens are stripped

	// These are as in [body.Format].
	idLength          int
	listClose, noCall string
	resultFollows     bool
}

// pair is the two markers around something.
type pair struct{ open, close string }

func (d *row) format() *body.Format {
	return &body.Format{
		Name: d.name, Open: d.open, Close: d.close, Body: d.body,
		IDLength: d.idLength, ListClose: d.listClose, NoCall: d.noCall, ResultFollows: d.resultFollows,
	}
}

// The formats that no opener leads to.
var (
	// Harmony is that of a message which is addressed to a tool.
	Harmony = harmonyRow.format()
	// Unmarked is those of calls without markers.
	Unmarked = &body.Unmarked{
		JSON: bareJSON.format(), Python: barePython.format(), Element: bareElement.format(),
		Braces: bareBraces.format(), Name: bareName.format(),
	}
)

// AfterName returns the format that a marker at the cursor proves after a tool's name, or nil: the <arg_key> of
// get_weather<arg_key>location</arg_key>.
func AfterName(c *cursor.Cursor) *body.Format {
	for i := range rows {
		if c.At(rows[i].afterName...) {
			return rows[i].format()
		}
	}
	return nil
}

// Description is what users are told of a dialect.
type Description struct {
	Name, Models, Example string
	Marked                bool
}

// All describes every dialect that is read without being asked for.
func All() []Description {
	var all []Description
	for _, d := range append([]row{harmonyRow}, rows...) {
		all = append(all, Description{d.name, d.models, d.example, true})
	}
	for _, d := range []row{bareJSON, barePython, bareBraces, bareElement, bareName} {
		all = append(all, Description{d.name, d.models, d.example, false})
	}
	return all
}
