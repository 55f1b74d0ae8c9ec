// Package parsers separates a model's reply into prose, reasoning and tool calls, whatever syntax the model used.
//
// [Parse] reads a whole reply. A [Scanner] reads one as it arrives and gives the same result however it is cut into
// pieces. Neither does I/O, and neither has to be told the dialect.
package parsers

import (
	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
)

// Options describes the request that a reply answers.
type Options struct {
	// Tools are the offered tools; nil means none.
	Tools *Toolset
	// KeepCallMarkup leaves call markup in the prose untouched and finds no calls. Reasoning is still separated.
	KeepCallMarkup bool
	// NoUnmarked makes everything outside a dialect's markers prose, as a JSON response format requires.
	NoUnmarked bool
	// MarkedOnly says that the receiver will not act on unmarked calls. They are still reported, but none of them
	// stands in for the same call written marked later.
	MarkedOnly bool
	// ThinkOpen says that the prompt opened a reasoning block. Text written to the Reasoning field cancels it.
	ThinkOpen bool
	// History, if set, keeps a call that copies a tool's result or a pasted document as prose, and reports it as Echoed.
	History *History
	// Syntax, if set, adds the markers of the model's own template, and tells which dialects are foreign to the model.
	Syntax *Syntax
	// AskedDialect names a dialect that the prompt asks for, and that is therefore not foreign. One is read only
	// then, and is not among [Dialects]: "call-line", as in CALL get_weather(location="Oslo").
	AskedDialect string
	// Safe reports whether an offered tool does no harm if it runs unasked; nil means that none is. Where it is in doubt
	// whether such a tool was called, it was. Quotations and copies stay prose.
	Safe func(tool string) bool
	// Guarded reports whether an offered tool must not run by mistake; nil means that none is. It is MarkedOnly for
	// that tool, and overrules Safe.
	Guarded func(tool string) bool
	// Overruled, if set, is asked of an unmarked call before it is delivered. If it reports true, the call was only being
	// shown and stays prose, as when the backend has structured other calls in the same reply. It is asked when the reply
	// ends or, of a call that opens the answer, when the first line of prose after it does.
	Overruled func(call *Call) bool
}

// isSafe reports whether a result is a call to which every doubt goes.
func (o *Options) isSafe(res echo.Result) bool {
	isCall := res.Kind == body.Whole && res.Offered
	return isCall && o.Safe != nil && o.Safe(res.Name) && !o.isGuarded(res.Name)
}

func (o *Options) isGuarded(tool string) bool { return o.Guarded != nil && o.Guarded(tool) }

// Field says in which field of its message the backend sent some text.
type Field uint8

// The fields of a message.
const (
	Content Field = iota
	Reasoning
)

// End says why a reply ended.
type End uint8

// The ways in which a reply ends.
const (
	Stopped End = iota // the model ended its turn
	Cut                // a token limit or a broken connection ended it
)

// Kind tells events apart.
type Kind uint8

// The kinds of event.
const (
	Prose    Kind = iota // Text is part of the answer. If Call is set, Text ends the answer and reads as that call
	Thought              // Text is part of the reasoning, and Field says where it stood
	Called               // Call is a whole call
	Dropped              // Fault says what was neither delivered nor spoken
	Invented             // the model goes on writing a turn that is not its own; nothing more will come of the reply
)

// Event is one settled piece of a reply.
type Event struct {
	Kind  Kind
	Field Field
	Text  []byte // valid only until the function that receives the event returns
	Call  *Call
	Fault *Fault
	// Offset is where the text, or the markup of the call or the fault, begins in its field, in bytes. Only a space that
	// is put in the place of markup does not stand there.
	Offset int
}

// Origin says how a call was written.
type Origin uint8

// The origins of a call.
const (
	Marked      Origin = iota // in a dialect's markers, or in their residue
	Unmarked                  // as bare JSON, name(args) or a bare name
	InReasoning               // marked, at the end of the reasoning of a reply whose answer is empty
	Structured                // by the backend, in tool_calls
)

// Call is a tool call with its name resolved and its arguments typed by the tool's schema.
type Call struct {
	Name      string
	Arguments string // one valid JSON object
	Dialect   string // a name from [Dialects], or "template" for a derived [Syntax]; empty for a structured call
	Origin    Origin
	Offered   bool     // Name is one of the offered tools
	Repairs   []string // what was mended, each a fixed snake_case word such as "single_quotes"
}

// Reason says why markup gave no call.
type Reason string

// The reasons for which markup is dropped.
const (
	Unreadable  Reason = "unreadable"  // marked, or begun as a call, but no call can be read
	CutOff      Reason = "cut_off"     // the reply ended inside the call
	Declaration Reason = "declaration" // a tool's declaration, echoed
	TooLarge    Reason = "too_large"   // past the limit of length or of nesting
	Draft       Reason = "draft"       // the model wrote on after it, in text that may have been reasoning
	Overruled   Reason = "overruled"   // it ended the reasoning, and the answer after it did not make it
	Echoed      Reason = "echoed"      // it copies text that the model was given; unlike the others, it stays in the text
)

// Fault describes markup that was dropped. It holds none of the model's text.
type Fault struct {
	Reason  Reason
	Dialect string
	Tool    string // the offered tool that the markup named, by the tool's own name; empty if it named none
	Empty   bool   // the model stopped with nothing but white space and markers after the opener
}

// Summary is what is known of a reply once it has ended.
type Summary struct {
	// Preopened means that the reply closed a reasoning block which it had not opened, so the prompt must have.
	Preopened bool
	// SelfOpened means that the reply began with a reasoning opener of its own.
	SelfOpened bool
	// EmptyList means that the answer was an empty list of calls: the model's way to say that none is needed.
	EmptyList bool
}
