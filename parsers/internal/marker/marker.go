// Package marker finds the strings with which models mark up their replies, such as <tool_call> and </think>.
//
// A [Table] holds them. It knows no dialect: what it holds, and in which [Place] each counts, is its maker's choice.
package marker

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/reasoning"
)

// Kind says what a marker does.
type Kind uint8

// The kinds of marker.
const (
	PlainTag       Kind = iota // prose, but its closing tag is then prose too
	CallOpener                 // begins a call or a section of calls
	CallCloser                 // ends one
	CallPart                   // belongs inside a call
	ArgumentOpener             // begins an argument
	ThinkOpener                // begins a reasoning block
	ThinkCloser                // ends one
	MessageHeader              // begins the header of a harmony message
	TurnEnd                    // ends the model's turn or a message
	ForeignTurn                // begins a tool's result or a user's turn
	RoleHeader                 // comes before the name of a role
	ThoughtMessage             // begins a message of reasoning, which ends as any message does
	AnswerOpener               // begins the answer, and so ends any reasoning
	CitationTag                // stands before or after a cited span
	AnswerFrame                // stands before or after the answer
	UnknownToken               // may begin a special token that no table lists
	QuoteMark                  // prose that opens or closes a quotation
	QuotingTag                 // and a tag that does
	Stray                      // means nothing here, and is never prose
)

// Marker is a string that the scanner looks for. Those of a [Table] are shared, and do not change once it is in use.
// Its methods take a nil Marker for the absence of one.
type Marker struct {
	Text string
	Kind Kind
	Tag  string // the name that an opening tag shares with its closing tag

	Openings    []Opening        // of a CallOpener or ArgumentOpener, in the order in which they are tried
	Style       *reasoning.Style // of a ThinkOpener or ThinkCloser
	Frame       *Frame           // of an AnswerFrame
	Close       string           // of a RoleHeader or CitationTag, or of a QuoteMark that opens
	Closes      string           // the dialect that a CallCloser proves even without its opener
	AfterName   string           // of a ForeignTurn that counts only if an offered tool's name and then this follow
	Header      HeaderStart      // of a MessageHeader
	OpensResult bool             // a ForeignTurn that is a tool's
	AlsoHTML    bool             // a TurnEnd that is an ordinary tag too
	EndsMessage bool             // a TurnEnd after which, among messages, the turn goes on

	OnlyInThought bool // ordinary words that close a block, and so count only while one is open
	WholeWord     bool // it does not count as the start of a longer word
}

// Opening is one meaning of a [CallOpener]. Several dialects may share an opener.
type Opening struct {
	Format Format
	Close  string // what ends the calls, or ""
	Trust  Trust
	InBody bool // the opener is the start of what the body reads
}

// Format is how calls are written after an opener. This package only has to respell one.
type Format interface {
	// Respelled returns the format with one spelling of its envelope and one of the markers within.
	Respelled(envelope, inner func(string) string) Format
	// HasTags reports whether its arguments stand between tags.
	HasTags() bool
}

// Trust says how much an opener proves.
type Trust uint8

// The degrees of trust.
const (
	Certain     Trust = iota // it is a marker, as <tool_call> is: what cannot be read after it is dropped
	Ambiguous                // it is also ordinary text, as <action> is, unless a call follows
	OnlyOffered              // it is also ordinary text, as >>> is, unless a call of an offered tool follows
)

// Frame is ordinary text that some models put at the start of an answer or around it.
type Frame struct {
	Open, Close    string
	At             Place
	AfterReasoning bool // it is a frame only where reasoning came first
	WithTools      bool // it is a frame only where tools were offered
}

// HeaderStart says with what the header of a message begins.
type HeaderStart uint8

// The starts of a header.
const (
	StartsWithToken     HeaderStart = iota // <|channel|>final<|message|>
	StartsWithRole                         // assistantfinal
	StartsWithChannel                      // analysisThe user asks
	StartsWithRecipient                    // commentary to=functions.stop
)

// Is reports whether m is of a kind.
func (m *Marker) Is(kind Kind) bool { return m != nil && m.Kind == kind }

// IsAny reports whether m is of one of the kinds.
func (m *Marker) IsAny(kinds ...Kind) bool { return m != nil && slices.Contains(kinds, m.Kind) }

// OpensCall reports whether m begins a call and nothing else.
func (m *Marker) OpensCall() bool { return m.Is(CallOpener) && m.Openings[0].Trust == Certain }

// EndsTurn reports whether m shows that the model's turn or message is over.
func (m *Marker) EndsTurn() bool { return m.IsAny(TurnEnd, ForeignTurn, RoleHeader) }

// SurelyEndsTurn is EndsTurn for the markers that can be nothing else.
func (m *Marker) SurelyEndsTurn() bool { return m.EndsTurn() && !m.AlsoHTML }

// TagName returns the word in a tag, such as "think" for </think>, or "" if text is no tag.
func TagName(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.IsLetter(first) || unicode.IsDigit(first) {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(text, "<[|/◁"), " ")
	return strings.TrimRight(name, ">]|=▷")
}
