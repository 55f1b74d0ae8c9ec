// Package output lets the text and the calls of a field out in their order, each as soon as it is settled.
package output

import (
	"bytes"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
)

// Sink receives what is settled. Text is valid only until the method returns, and begins at the position at.
type Sink interface {
	Text(text []byte, at int)
	// CallAsText receives prose that ends the answer and reads as a call.
	CallAsText(text []byte, at int, call echo.Result)
	Result(res echo.Result)
	// Quoted receives a copy, whose text stays in the reply.
	Quoted(res echo.Result)
	// Overruled reports whether calls that would count are only being shown after all.
	Overruled(results []echo.Result) bool
}

// Queue is a field's text on its way out. Between two readers, each byte is in exactly one place:
//
//	before pending    sent, dropped as markup, or copied into parked
//	pending to start  text, which goes out with the next flush unless it is held
//	from start on     not yet judged
//
// Nothing overtakes what came before it. So while anything is parked, the answer's text is held and new results queue
// behind it. Only [Queue.Take] ends a hold, and it releases what is parked first. [Queue.Init] comes before all else.
type Queue struct {
	c    *cursor.Cursor
	sink Sink

	pending int // the first byte that has been neither sent nor dropped
	start   int // where the thing that is being read began
	flow    flow

	answer, thought sent
	current         *sent // one of the two

	parked   []parked
	examples examples
	leadIn   []byte // dropped markup that leads up to a call
	leadInAt int    // where it began
}

// flow says whether pending text may go out.
type flow uint8

const (
	flowing         flow = iota
	held                 // until the next word: white space, or in reasoning also drafts
	heldAfterMarkup      // and markup was dropped just before it, so the next word must be joined to the last
	discarding           // and what is being read is markup too, which will not be needed again
)

// sent is what has gone out of the answer or of the reasoning.
type sent struct {
	begun bool // it has had more than white space
	last  byte
}

// Init ties the queue to a text. If holdSpace is set, white space at its start goes out only if text follows.
func (q *Queue) Init(c *cursor.Cursor, sink Sink, holdSpace bool) {
	q.c, q.sink, q.current = c, sink, &q.answer
	if holdSpace {
		q.flow = held
	}
}

// Switch says whether the text from here on is a new block of reasoning, or more of the answer.
func (q *Queue) Switch(toThought bool) {
	q.thought.begun, q.current = false, &q.answer
	if toThought {
		q.current = &q.thought
	}
}

// Begun reports whether this answer or block has had more than white space.
func (q *Queue) Begun() bool { return q.current.begun }

// AnswerBegun reports whether the answer has.
func (q *Queue) AnswerBegun() bool { return q.answer.begun }

// Start returns where the thing that is being read began.
func (q *Queue) Start() int { return q.start }

// Pending returns the first position that has been neither sent nor dropped.
func (q *Queue) Pending() int { return q.pending }

// Advance says that all before the cursor has been judged.
func (q *Queue) Advance() { q.start = q.c.Pos() }

// Holding reports whether text waits for the next word.
func (q *Queue) Holding() bool { return q.flow != flowing }

// Pass takes note of text that the caller sends itself, past the cursor, while nothing is held. It returns its position.
func (q *Queue) Pass(text []byte) (at int) {
	at = q.pending
	q.c.Pass(len(text))
	q.pending, q.start, q.current.last = at+len(text), at+len(text), text[len(text)-1]
	return at
}

func (q *Queue) send(text []byte, at int) {
	q.current.last = text[len(text)-1]
	q.sink.Text(text, at)
}

// FlushTo sends the text before a position.
func (q *Queue) FlushTo(to int) {
	if at := q.pending; to > at {
		q.pending = to
		q.send(q.c.Bytes(at, to), at)
	}
}

// flush sends the text before what is being read, unless it is held.
func (q *Queue) flush() {
	if !q.Holding() {
		q.FlushTo(q.start)
	}
}

// InLongValue reports whether more than n bytes are waiting that are still needed.
func (q *Queue) InLongValue(n int) bool { return q.flow != discarding && q.c.Pos()-q.pending > n }

// EndChunk sends all the whole characters that are settled, and lets the cursor forget what is no longer needed.
func (q *Queue) EndChunk() {
	const lookBack = 1 << 10 // a reader that discards still looks back by the length of a marker
	switch q.flow {
	case flowing:
		q.flushWholeRunes()
	case discarding:
		q.pending = max(q.pending, q.c.Pos()-lookBack)
	case held, heldAfterMarkup:
	}
	q.c.Keep(q.pending)
}

// flushWholeRunes sends the text before what is being read, but no part of a character whose end has not come.
func (q *Queue) flushWholeRunes() {
	if q.start <= q.pending {
		return
	}
	at, text := q.pending, q.c.Bytes(q.pending, q.start)
	if text[len(text)-1] >= utf8.RuneSelf {
		text = withoutHalfRune(text)
	}
	if len(text) > 0 {
		q.pending += len(text)
		q.send(text, at)
	}
}

func withoutHalfRune(text []byte) []byte {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}

// Take ends any hold, because the byte at the cursor is text and no white space.
func (q *Queue) Take() {
	if len(q.parked) > 0 && q.current == &q.answer {
		q.release(q.c.Bytes(q.pending, q.c.Pos()+1))
	}
	if q.flow == heldAfterMarkup {
		q.pending += q.join(q.c.Bytes(q.pending, q.c.Pos()+1), q.pending)
	}
	q.flow, q.leadIn, q.current.begun = flowing, nil, true
}

var noSpaceBefore = cursor.NewSet(".,;:!?)")

// join joins text to what was sent before the markup in between, so that one word break is left: "One <bos> two" and
// "One<bos>two" both give "One two". It returns how much of the white space at the start of text is to go.
func (q *Queue) join(text []byte, at int) int {
	words := bytes.TrimLeft(text, " \t\r\n")
	space, last := text[:len(text)-len(words)], q.current.last
	switch {
	case last == 0, last == '\n', cursor.Blanks[last] && bytes.IndexByte(space, '\n') < 0:
		return len(space)
	case len(space) == 0 && !noSpaceBefore[words[0]]:
		q.send([]byte{' '}, at)
	}
	return 0
}

// Hold sends the text before what is being read, and holds what follows until the next word.
func (q *Queue) Hold() {
	if !q.Holding() {
		q.flush()
		q.flow = held
	}
}

// Drop removes what has been read, with anything that was held before it.
func (q *Queue) Drop() {
	q.flush()
	q.pending, q.flow = q.c.Pos(), heldAfterMarkup
}

// Cut removes what has been read from the middle of text that is not held, and leaves no word break.
func (q *Queue) Cut() {
	q.flush()
	q.pending = q.c.Pos()
}

// Discard removes all that skip reads, which follows what has been dropped, without keeping it in memory.
func (q *Queue) Discard(skip func()) {
	q.flow = discarding
	skip()
	q.flow = heldAfterMarkup
}

// KeepLeadIn copies the markup that has been read, which is about to be dropped but belongs to the call that follows:
// the <tool_calls> of <tool_calls><tool_call>. If that call proves to be text, this is a part of it.
func (q *Queue) KeepLeadIn() {
	const longest = 1 << 10
	from := q.start
	if q.Holding() {
		from = q.pending
	}
	if len(q.leadIn) == 0 {
		q.leadInAt = from
	}
	if len(q.leadIn)+q.c.Pos()-from <= longest {
		q.leadIn = append(q.leadIn, q.c.Bytes(from, q.c.Pos())...)
	}
}

// DropLeadIn forgets that copy.
func (q *Queue) DropLeadIn() { q.leadIn = nil }

// SendLeadIn sends that copy as text.
func (q *Queue) SendLeadIn() {
	if len(q.leadIn) == 0 {
		return
	}
	if q.current == &q.answer {
		q.release(nil)
	}
	q.send(q.leadIn, q.leadInAt)
	q.flow = held
}
