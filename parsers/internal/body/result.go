package body

import (
	"errors"

	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// MaxCall is how long a call may be, in bytes.
const MaxCall = 16 << 20

// The reasons for which a reader finds no call, besides those of the packages literal and toolset.
var (
	ErrNoMatch = errors.New("the text is not of this shape")
	ErrTooLong = errors.New("the call is too long")
)

// Kind tells results apart.
type Kind uint8

// The kinds of result.
const (
	Whole     Kind = iota // a call
	Broken                // markup that gives no call
	EmptyList             // as in [TOOL_CALLS][]: the model's way to say that no call is needed
)

// Result is what one piece of markup gave.
type Result struct {
	Kind Kind
	// Call is the call. A Broken result has only a name, and that only if it is an offered tool's.
	toolset.Call
	Err      error // why it is Broken
	Empty    bool  // it is Broken, and nothing but white space and markers came after its opener
	Dialect  string
	Unmarked bool
	// From and To are where its text stands. That of the first call after an opener begins with the opener.
	From, To int
}

// Break returns the result as one that is not delivered, for the given reason.
func (res Result) Break(err error) Result {
	res.Kind, res.Err, res.Call = Broken, err, toolset.Call{Name: res.Name, Offered: res.Offered}
	if !res.Offered {
		res.Name = ""
	}
	return res
}
