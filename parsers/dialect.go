package parsers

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
	add := func(d dialect, marked bool) { all = append(all, Dialect{d.name, d.models, d.example, marked}) }
	add(harmony, true)
	for _, d := range dialects {
		add(d, true)
	}
	for _, d := range []dialect{bareJSON, barePython, bareBraces, bareElement, bareName} {
		add(d, false)
	}
	return all
}

// dialect is a row of the table.
type dialect struct {
	name, models, example string

	open, close   string
	also          []pair // other envelopes for the same body, and sections that hold several calls
	plain         []pair // envelopes that are also ordinary text, unless a call follows
	body          body
	trust         trust    // how much open proves
	residue       string   // how the body begins when a server has stripped the tokens
	afterName     []string // markers that prove a call after an offered name, with no opener
	lead          string   // how the body begins where it has no envelope
	at, residueAt uint16   // where open and residue count, if not everywhere
	parts         []string // markers inside a call, never to be spoken

	tagPrefix     string // a token that stands before every tag of a tagged body
	idLength      int    // of a call's id that is left between the name and the braces once the tokens are stripped
	resultResidue pair   // what stands around the tool's name in a result whose tokens are stripped
	listClose     string // the closer of the envelope in which the prompt declares the tools
	noCall        string // the name of a tool that stands for calling none
	resultFollows bool   // a list directly after the closer is an invented result
}
