package parsers

import (
	"iter"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// loop scans a field. It passes prose on, and hands each marker to the reader of its kind:
//
//	markedCalls     calls after an opener
//	unmarkedCalls   calls on lines of their own
//	thoughts        the start and the end of reasoning
//	messages        harmony's headers
//	turns           the tokens around a turn
//
// Each of those is a view of the field, whose methods report whether what they read was markup. If it was not, the loop
// moves the cursor back and takes one byte as text.
//
// The loop never blocks: it returns when the bytes at hand cannot tell whether something begins. What does begin is read
// by plain recursive descent, in a coroutine that lasts only until the loop is back in prose.
type loop struct {
	field
	resume func() (struct{}, bool) // wakes the coroutine, if there is one
	cancel func()
}

// done reports whether nothing more can come of the field.
func (l *loop) done() bool {
	return l.region == inForeignTurn || l.reply.turn != turnOpen && l.resume == nil
}

func (l *loop) write(p []byte) {
	if l.done() {
		return
	}
	// Most pieces are plain words, and go out without entering the cursor.
	idle := !l.out.Holding() && !l.c.Holds() && l.resume == nil
	wholeWords := idle && l.at.InWords() && (p[len(p)-1] < utf8.RuneSelf || endsWhole(p))
	if wholeWords {
		if plain := l.at.PlainPrefix(p, l.reply.markers, l.sectionPlaces()); plain.Length == len(p) {
			l.at.ObservePlain(plain)
			(*events)(&l.field).Text(p, l.out.Pass(p))
			return
		}
	}
	if l.c.Feed(p) {
		l.advance()
	} else if l.out.InLongValue(len(p)) {
		return
	}
	l.out.EndChunk()
}

func endsWhole(p []byte) bool {
	r, _ := utf8.DecodeLastRune(p)
	return r != utf8.RuneError
}

func (l *loop) advance() {
	if l.resume == nil {
		l.run()
		return
	}
	_, waiting := l.resume()
	if !waiting {
		l.resume, l.cancel = nil, nil
	}
}

func (l *loop) finish(end End) {
	if !l.c.Ended() {
		l.c.End(end == Cut)
	}
	if l.done() {
		return
	}
	l.advance()
	if !l.out.Holding() || l.previous == nothingYet {
		l.out.FlushTo(l.c.Pos())
	}
}

// abandoned is the panic that unwinds a coroutine whose scanner is closed after another panic.
type abandoned struct{}

func (l *loop) abandon() {
	if l != nil && l.cancel != nil {
		defer func() {
			p := recover()
			if p != nil && p != (abandoned{}) {
				panic(p)
			}
		}()
		l.cancel()
	}
}

func (l *loop) run() {
	c := &l.c
	for l.region != inForeignTurn {
		rest := c.Rest()
		if !l.out.Holding() && l.at.InWords() {
			plain := l.at.PlainPrefix(rest, l.reply.markers, l.sectionPlaces())
			l.at.ObservePlain(plain)
			c.MoveTo(c.Pos() + plain.Length)
			rest = rest[plain.Length:]
		}
		l.out.Advance()
		if len(rest) == 0 {
			return
		}
		l.at.EndRun(rest[0])
		if cursor.Spaces[rest[0]] {
			l.at.Observe(rest[0])
			c.Next()
			continue
		}
		if l.beginsPlainWord(rest) {
			l.takeAsText(1)
			continue
		}
		found := l.look(rest[0])
		switch {
		case found.undecided && !c.Ended():
			return
		case found.marker.IsAny(marker.QuoteMark, marker.QuotingTag):
			l.at.ObserveQuoting(found.marker, l.take(found.end-c.Pos()), found.end)
		case found.marker == nil && !found.unmarked && !found.half:
			l.takeAsText(1)
		case c.Ended() || l.resume != nil:
			l.consume(found)
		default:
			l.resume, l.cancel = iter.Pull(l.runWaiting)
			l.advance()
			return
		}
	}
}

// runWaiting is the loop as a coroutine, in which readers can wait for text.
func (l *loop) runWaiting(yield func(struct{}) bool) {
	growStack(0)
	l.c.Wait = func() {
		if !yield(struct{}{}) {
			panic(abandoned{})
		}
	}
	l.run()
	l.c.Wait = nil
}

// growStack gives a new coroutine the stack that reading a call needs. Growing it step by step, with all the readers'
// frames to move, would take half of the time of a small call.
//
//go:noinline
func growStack(i int) byte {
	var frame [12 << 10]byte
	return frame[i]
}

// beginsPlainWord reports, at less cost than look, that a text begins with a word which is no marker and no tool's name.
func (l *loop) beginsPlainWord(text []byte) bool {
	return isASCIILetter(text[0]) && !l.reply.tools.MayStart(text) && !l.reply.markers.MayBegin(text)
}

func isASCIILetter(b byte) bool { return b < utf8.RuneSelf && cursor.Letters[b] }

// sectionPlaces returns the places that hold throughout this block or message.
func (l *loop) sectionPlaces() marker.Place {
	switch {
	case l.section.inResidue:
		return marker.InResidue
	case l.section.style != nil && l.section.style.Phrases:
		return marker.InPhrases
	}
	return 0
}

// places returns the places in which the byte b at the cursor stands.
func (l *loop) places(b byte) marker.Place {
	var more marker.Place
	if !l.thinking() && !l.out.AnswerBegun() {
		more = marker.AnswerStart
	}
	switch l.previous {
	case nothingYet:
		more |= marker.ReplyStart
	case someCall:
		more |= marker.AfterCall
	case someText:
	}
	return l.at.Places(b, l.sectionPlaces(), more)
}

// lookahead is what may begin at the cursor.
type lookahead struct {
	marker    *marker.Marker
	end       int  // where the marker ends
	unmarked  bool // an unmarked call may begin
	half      bool // the text ends inside what would have been a marker
	undecided bool // the bytes at hand do not tell
}

// look finds what begins with the byte b at the cursor. It does not move, and never waits.
func (l *loop) look(b byte) lookahead {
	c, start := &l.c, l.c.Pos()
	wait, watch := c.Wait, c.WatchEnd()
	c.Wait = nil
	var found lookahead
	isMarker := c.WithEscapes(b == '&', func() bool {
		found.marker = l.reply.markers.Take(c, l.places(b))
		return found.marker != nil
	})
	found.end, found.half = c.Pos(), watch.Hit() && (!isMarker || found.marker.Is(marker.UnknownToken))
	c.MoveTo(start)
	found.unmarked = unmarkedCalls{&l.field}.mayBegin(b)
	c.MoveTo(start)
	c.Wait, found.undecided = wait, watch.Hit()
	return found
}

// consume reads what look has found, or passes its first byte on as text.
func (l *loop) consume(found lookahead) {
	switch {
	case found.marker != nil && l.readMarker(found.marker, found.end):
	case found.unmarked && unmarkedCalls{&l.field}.read():
	case found.half && turns{&l.field}.dropHalfMarker():
	default:
		l.takeAsText(1)
	}
}

// readMarker reads the marker at the cursor and all that it opens, and reports whether that was markup. After an
// escaped marker, such as &lt;tool_call&gt;, the body is escaped too.
func (l *loop) readMarker(m *marker.Marker, end int) bool {
	c := &l.c
	isMarkup := c.WithEscapes(c.Peek() == '&', func() bool {
		c.MoveTo(end)
		return c.WithLimit(cursor.NoLimit, func() bool {
			return !l.spot().Quoted(m) && !l.isReadOut(m) && l.handle(m)
		})
	})
	if !isMarkup {
		c.MoveTo(l.out.Start())
		l.spot().NoteMention(m)
	}
	return isMarkup
}

// isReadOut reports whether a marker that would hide the rest of the answer is a part of a text that the model was given.
func (l *loop) isReadOut(m *marker.Marker) bool {
	amidAnswer := !l.thinking() && l.out.AnswerBegun() && l.previous == someText
	hides := m.IsAny(marker.ThinkOpener, marker.ThoughtMessage, marker.ForeignTurn, marker.RoleHeader)
	return amidAnswer && hides && calls{&l.field}.judge().ReadsOut(&l.c, l.out.Start())
}

// handle acts on the marker that has just been read, and reports whether it was one.
func (l *loop) handle(m *marker.Marker) bool {
	if l.region == inKeptCall && !m.IsAny(marker.CallCloser, marker.TurnEnd) {
		return false
	}
	f := &l.field
	switch m.Kind {
	case marker.CallOpener:
		return markedCalls{f}.open(m)
	case marker.CallCloser, marker.CallPart:
		if m.EndsMessage && l.thinking() && l.framing != noMessages {
			return turns{f}.endMessage(m)
		}
		return markedCalls{f}.dropStray(m)
	case marker.ArgumentOpener:
		return markedCalls{f}.dropArguments(m)
	case marker.ThinkOpener:
		return thoughts{f}.open(m)
	case marker.ThinkCloser:
		return thoughts{f}.close(m)
	case marker.ThoughtMessage:
		return thoughts{f}.openMessage()
	case marker.AnswerOpener:
		return thoughts{f}.openAnswer()
	case marker.MessageHeader:
		return messages{f}.read(m)
	case marker.TurnEnd:
		return turns{f}.end(m)
	case marker.ForeignTurn:
		return turns{f}.beginForeign(m)
	case marker.RoleHeader:
		return turns{f}.readRole(m)
	case marker.CitationTag:
		return turns{f}.dropCitationTag(m)
	case marker.AnswerFrame:
		return turns{f}.dropFrame(m)
	case marker.UnknownToken:
		return turns{f}.dropUnknownToken()
	case marker.Stray:
		l.dropMarker()
		return true
	case marker.PlainTag, marker.QuoteMark, marker.QuotingTag:
	}
	return false
}
