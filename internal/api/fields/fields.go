// Package fields says what becomes of each field of the protocols' requests and responses. Its one table tells the codecs
// what to hand on, is printed as docs/reference/fields.md, and is held against the official SDKs by e2e/clients.
package fields

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed fields.tsv
var table string

// Protocol is a value of the table's first column.
type Protocol string

// The protocols that are translated.
const (
	Responses Protocol = "Responses"
	Messages  Protocol = "Messages"
	Ollama    Protocol = "Ollama"
)

// Fate is what becomes of a field.
type Fate string

// The fates. The reference explains them.
const (
	Passed   Fate = "passed"
	Carried  Fate = "carried"
	Emulated Fate = "emulated"
	Refused  Fate = "refused"
	Ignored  Fate = "ignored"
)

// Row is a line of the table.
type Row struct {
	Protocol Protocol
	Place    string // "request", "response", or something within those, such as "options" or "item types"
	Names    []string
	Fate     Fate
	Note     string
}

// All returns the table.
func All() (rows []Row) {
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		rows = append(rows, Row{Protocol(cells[0]), cells[1], strings.Fields(cells[2]), Fate(cells[3]), cells[4]})
	}
	return rows
}

type key struct {
	protocol Protocol
	name     string
}

var withheld = sync.OnceValue(func() map[key]bool {
	found := map[key]bool{}
	for _, row := range All() {
		for _, name := range row.Names {
			if row.Place == "request" && row.Fate != Passed {
				found[key{row.Protocol, name}] = true
			}
		}
	}
	return found
})

// Passes reports whether a field at the top of a request goes to the backend as it is. One that the table lacks does.
func (p Protocol) Passes(name string) bool { return !withheld()[key{p, name}] }
