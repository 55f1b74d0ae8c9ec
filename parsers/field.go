package parsers

import (
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
	"github.com/toolhoist/toolhoist/parsers/internal/prose"
	"github.com/toolhoist/toolhoist/reasoning"
)

// field is one field of a reply while it is being read: its text, where that stands, and what has gone out of it.
//
// Whatever has been read from [output.Queue.Start] to the cursor meets one of four ends, each a method that keeps the parts
// in step: it is taken as text, dropped as markup, held, or parked. The loop and the readers of markup choose which.
type field struct {
	id    Field
	reply *reply
	c     cursor.Cursor
	at    prose.Position
	out   output.Queue

	region    region
	previous  previous
	turnEnded bool         // nothing has come since an end-of-turn token
	doubt     output.Doubt // on the marked calls since the last text
	section   section
	framing   framing
	wrapper   string // the tag that will close the answer
}

// region says what the text at the cursor is a part of.
type region uint8

const (
	inAnswer      region = iota
	inThought            // a block of reasoning
	inKeptCall           // a call that the client will parse
	inForeignTurn        // a turn that the model has invented, which lasts to the end
)

// previous says what came last, white space and lone markers aside.
type previous uint8

const (
	nothingYet previous = iota
	someText            // or markup, at the start
	someCall
)

// section is what holds until the reasoning next begins or ends.
type section struct {
	style          *reasoning.Style // of the open block, if the reply opened it
	brokenDraftEnd int              // in reasoning, calls before this position are quoted in a broken one
	inResidue      bool             // this message will end at a header that has lost its tokens
	toUser         bool             // this message is addressed to the user, so call syntax in it is prose
	meantTo        int              // calls before this position are known to be no example
}

func (f *field) begin(r *reply, id Field, thinking bool) {
	f.reply, f.id = r, id
	f.out.Init(&f.c, (*events)(f), id == Content) // white space before a reasoning block or a call is no prose
	f.beginSection(thinking)
}

// thinking reports whether the text at the cursor is reasoning. The Reasoning field is so throughout.
func (f *field) thinking() bool { return f.region == inThought || f.id == Reasoning }

// beginSection begins a block of reasoning, or the answer after one.
func (f *field) beginSection(thinking bool) {
	f.region, f.section, f.doubt = inAnswer, section{}, 0
	if thinking {
		f.region = inThought
	}
	f.at.Reset(f.thinking())
	f.out.Switch(f.thinking())
	if f.previous == someCall {
		f.previous = someText
	}
	if f.id == Content {
		f.reply.block.close()
	}
}

// inOpenBlock reports whether the text at the cursor is reasoning only provided that a closer comes.
func (f *field) inOpenBlock() bool { return f.id == Content && f.reply.block.isOpen() }

// spot returns the surroundings of what is being read.
func (f *field) spot() prose.Spot {
	return prose.Spot{
		Position: &f.at, Cursor: &f.c, Markers: dialect.Markers, Tools: f.reply.tools, Start: f.out.Start(),
		Context: prose.Context{
			AtStart: f.previous == nothingYet, AfterCall: f.previous == someCall, Begun: f.out.Begun(),
			AmidCalls: f.out.Parked() > 0 || f.region == inKeptCall, InMessages: f.framing == byTokens, ToUser: f.section.toUser,
		},
	}
}

// take takes the n bytes at the cursor, of which the first is no white space, as text. The caller tells f.at of them.
func (f *field) take(n int) []byte {
	if f.thinking() {
		f.reply.drafts.clear()
	}
	f.out.Take()
	f.previous, f.turnEnded, f.doubt = someText, false, 0
	start := f.c.Pos()
	f.c.MoveTo(start + n)
	return f.c.Bytes(start, start+n)
}

// takeAsText takes the n bytes at the cursor, of which the first is no white space, as text.
func (f *field) takeAsText(n int) { f.at.ObserveText(f.take(n)) }

// quote takes all that has been read as text, with the markup that led up to it.
func (f *field) quote() {
	length := f.c.Pos() - f.out.Start()
	f.c.MoveTo(f.out.Start())
	f.out.SendLeadIn()
	f.takeAsText(1)
	if length > 1 {
		f.takeAsText(length - 1)
	}
}

// hold emits the text before what is being read, and holds what follows until the next word.
func (f *field) hold() {
	f.out.Hold()
	f.at.Restart()
	f.previous, f.turnEnded = max(f.previous, someText), false
}

// park sets what has been read aside, with the results that it gives unless the doubt holds.
func (f *field) park(doubt output.Doubt, results []echo.Result) {
	f.hold()
	f.out.Park(doubt, results)
}

// dropMarkup removes what has been read, with anything that waited before it.
func (f *field) dropMarkup() {
	f.hold()
	f.out.Drop()
}

// dropMarker removes a marker. After a call in reasoning it waits with that call, to be text if the thought goes on.
func (f *field) dropMarker() {
	if f.thinking() && f.reply.drafts.any() {
		f.hold()
	} else {
		f.dropMarkup()
	}
}

// events is a field as the [output.Sink] of its queue.
type events field

func (e *events) Text(text []byte, at int) {
	kind := Prose
	if (*field)(e).thinking() {
		kind = Thought
	}
	e.reply.emit(Event{Kind: kind, Field: e.id, Text: text, Offset: at})
}

func (e *events) CallAsText(text []byte, at int, call echo.Result) {
	e.reply.emit(Event{Kind: Prose, Field: e.id, Text: text, Call: newCall(call.Result, Unmarked), Offset: at})
}

func (e *events) Result(res echo.Result) { e.reply.report(e.id, res) }

func (e *events) Quoted(res echo.Result) { e.reply.drop(e.id, res.Refused().Result) }

func (e *events) Overruled(results []echo.Result) bool {
	o := &e.reply.options
	return o.Overruled != nil && slices.ContainsFunc(results, func(res echo.Result) bool {
		isUnmarkedCall := res.Kind == body.Whole && res.Unmarked
		return isUnmarkedCall && !o.isSafe(res) && o.Overruled(newCall(res.Result, Unmarked))
	})
}
