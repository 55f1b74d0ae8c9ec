// Package chat defines what the parts of the proxy exchange: a request, and the events of its reply.
package chat

import (
	"context"
	"errors"
	"time"

	"github.com/toolhoist/toolhoist/parsers"
)

// Completer is a backend, as something that answers chat requests.
type Completer interface {
	// Complete returns once the status of the reply is known. Cancelling ctx ends the reply at any point.
	Complete(ctx context.Context, r *Request) (Stream, error)
}

// Stream is a reply that has begun.
type Stream interface {
	// Header holds the backend's response headers.
	Header() Header
	// Play hands each event to emit, once. It returns emit's first error, or why the reply broke.
	Play(emit Emit) error
	// Close must be called, played or not. It cancels a backend that is still writing.
	Close()
}

// Emit receives an event, which is valid only until it returns.
type Emit func(*Event) error

// ErrEnough is what an Emit returns when it wants no more of the reply.
var ErrEnough = errors.New("the rest of the reply is not wanted")

// Kind tells events apart.
type Kind uint8

// The kinds of event. Start comes once, before any event of a choice. A choice then has Text, Thought, Call and Unknown
// in any order, and one Finish, unless the reply breaks. Trailer and Flush may come anywhere, also after the last Finish.
// Text that was taken for reasoning in an open think block comes again as Text if the block never closes.
const (
	Start    Kind = iota // Head
	Text                 // Text, Since
	Thought              // Text, Field
	Fragment             // Fragment: a piece of a call that the backend structured; only in a raw reply
	Call                 // Call, Since
	Unknown              // Extra: fields that the proxy does not read, for the next thing written
	Finish               // Reason, Swallowed, LostCall, Since, Extra, and Usage if it came along
	Trailer              // Extra, Usage: a chunk without choices
	Flush                // the backend is about to be waited for
)

// Event is one step of a reply.
type Event struct {
	Kind      Kind
	Field     ReasoningField
	Swallowed bool // the backend's own parser kept part of the reply
	LostCall  bool // a call that the model made was not delivered, and the client has not been told in words
	Choice    int
	Text      []byte
	Head      *Head
	Fragment  *CallFragment
	Call      *ToolCall
	Reason    string
	Usage     string // a JSON object
	Extra     Extra
	Since     time.Time // when the backend began its answer, which shows how long the proxy has held it; may be zero
}

// Finish reasons that the proxy reads or writes.
const (
	Stop      = "stop"
	Length    = "length"
	ToolCalls = "tool_calls"
)

// ReasoningField says under which names reasoning is sent.
type ReasoningField uint8

// The fields in which backends send reasoning.
const (
	InReasoningContent ReasoningField = iota
	InReasoning
	InBoth
)

// Head is what every chunk of a reply repeats.
type Head struct {
	ID, Model, Fingerprint string
	Created                int64
	Whole                  bool // the reply was not streamed, so each text comes in one event
}

// Extra holds JSON members, each with a comma in front, by the object that they stood in.
type Extra struct {
	Top, Choice, Delta []byte
	NonNull            bool // some value is more than null
}

// Empty reports whether there are no members.
func (x *Extra) Empty() bool { return len(x.Top)+len(x.Choice)+len(x.Delta) == 0 }

// Clear empties the lists and keeps their memory.
func (x *Extra) Clear() {
	x.Top, x.Choice, x.Delta, x.NonNull = x.Top[:0], x.Choice[:0], x.Delta[:0], false
}

// Clone returns a copy of the event that stays valid.
func (e *Event) Clone() *Event {
	clone := *e
	for _, b := range []*[]byte{&clone.Text, &clone.Extra.Top, &clone.Extra.Choice, &clone.Extra.Delta} {
		*b = append([]byte(nil), *b...)
	}
	return &clone
}

// CallFragment is one entry of a backend's tool_calls.
type CallFragment struct {
	Index               int // -1 if there was none
	ID, Name, Arguments string
	Type                string // empty for a function. For any other, Arguments is the member of that name
	Extra               string // members beside those, each with a comma in front
}

// ToolCall is a whole call, ready for the client.
type ToolCall struct {
	parsers.Call
	ID     string
	Type   string // as in CallFragment
	Extra  string
	Misfit bool // the arguments do not fit the tool's schema
	// Written is the arguments as the model wrote them, if they were given another shape for the client.
	Written string
}

// Events is a reply that is already complete.
type Events []*Event

// Header returns no headers.
func (Events) Header() Header { return nil }

// Close has nothing to release.
func (Events) Close() {}

// Play emits the events in order.
func (events Events) Play(emit Emit) error {
	for _, event := range events {
		if err := emit(event); err != nil {
			return err
		}
	}
	return nil
}

// Tap returns a stream that shows each event to a function, which may change it, before passing it on.
func Tap(stream Stream, see func(*Event)) Stream { return tapped{stream, see} }

type tapped struct {
	Stream
	see func(*Event)
}

func (t tapped) Play(emit Emit) error {
	return t.Stream.Play(func(e *Event) error {
		t.see(e)
		return emit(e)
	})
}

// Visible counts the bytes of a text that are not white space.
func Visible(text []byte) (n int) {
	for _, b := range text {
		if b > ' ' {
			n++
		}
	}
	return n
}
