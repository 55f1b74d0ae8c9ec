// Package literal reads the values that models write: JSON, Python literals, Gemma's braces, and their usual slips.
// It keeps the order of keys and the digits of numbers, and leaves the types to a [Schema].
package literal

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
)

// MaxDepth is how deep values may nest.
const MaxDepth = 128

// The reasons for which a value cannot be read.
var (
	ErrOpen   = errors.New("the text ends inside a value")
	ErrSyntax = errors.New("the text is not a value")
	ErrDeep   = errors.New("the value nests too deeply")
)

// Kind says how a value was written.
type Kind uint8

// The kinds of value.
const (
	Absent  Kind = iota
	String       // in quotes or delimiters
	Word         // bare: a number, a constant or words
	Raw          // between tags, where all but strings are JSON
	Printed      // between tags, as Python prints it
	Run          // several elements of an array, as the text of a JSON array: see Value.Elements
	Array
	Object
)

// Value is a value as it was written.
type Value struct {
	Kind  Kind
	Key   string  // its name in the object that holds it; empty for a positional argument
	Text  string  // the text of a scalar, or the source of a container
	Items []Value // the elements or members of a container
	// Guessed says that no delimiter showed beyond doubt where a scalar ends.
	Guessed bool

	from, to int // where a container stands in its text
}

// Get returns the member with the given key, or an [Absent] value.
func (v Value) Get(key string) Value {
	for _, member := range v.Items {
		if member.Key == key {
			return member
		}
	}
	return Value{}
}

// Has reports whether there is a member with the given key.
func (v Value) Has(key string) bool { return v.Get(key).Kind != Absent }

// IsScalar reports whether v is present and no container.
func (v Value) IsScalar() bool { return v.Kind != Absent && v.Kind < Array }

// IsNull reports whether v is the constant null, in any spelling.
func (v Value) IsNull() bool { return v.Kind == Word && constants[v.Text] == "null" }

// attachSource gives each container its source, as a part of the one string that starts at position base.
func (v *Value) attachSource(source string, base int) {
	if !v.IsScalar() {
		v.Text = source[v.from-base : v.to-base]
		for i := range v.Items {
			v.Items[i].attachSource(source, base)
		}
	}
}

// Repairs is a set of things that were mended.
type Repairs uint32

// The repairs, in the order of their names.
const (
	SingleQuotes Repairs = 1 << iota
	BareKeys
	BareWords
	PythonLiterals
	TrailingComma
	RawNewline
	InnerQuotes
	Comments
	DoubledBraces
	MissingDelimiter
	MissingCloser
	SurplusCloser
	RepeatedKey
	EncodedTwice
	Positional
	Wrapper
	SchemaEcho
	Retyped
	Renamed
	HTMLEscaped
	MissingOpener
	TypographicQuotes
)

var repairNames = [...]string{
	"single_quotes", "bare_keys", "bare_words", "python_literals", "trailing_comma", "raw_newline", "inner_quotes",
	"comments", "doubled_braces", "missing_delimiter", "missing_closer", "surplus_closer", "repeated_key",
	"encoded_twice", "positional", "wrapper", "schema_echo", "retyped", "renamed", "html_escaped",
	"missing_opener", "typographic_quotes",
}

// Names returns the name of each repair in the set.
func (r Repairs) Names() []string {
	var names []string
	for ; r != 0; r &= r - 1 {
		names = append(names, repairNames[bits.TrailingZeros32(uint32(r))])
	}
	return names
}

// IsNothing reports whether a word is a way to say that there is no value.
func IsNothing(word string) bool {
	return slices.Contains([]string{"none", "null", "nil", "nothing", "empty", "n/a", "no"}, strings.ToLower(word))
}
