package parsers

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/reasoning"
)

// fieldScanner scans one field of a reply.
//
// Its loop never blocks: it passes prose on, and returns when the bytes at hand cannot tell whether something begins.
// What does begin is read by plain recursive descent, in a coroutine that lasts only until the loop is back in prose.
type fieldScanner struct {
	s      *Scanner
	c      cursor.Cursor
	field  Field
	begins *[256]uint16 // the table's, or those of the model's own syntax
	position
	output
	messages messageState

	resume func() (struct{}, bool) // wakes the coroutine, if there is one
	cancel func()

	style          *reasoning.Style // the open block's, if the reply opened it
	mentions       map[string]bool  // the tags that went out as prose, whose closers are prose too
	wrapper        string           // the tag that will close the answer
	brokenDraftEnd int              // in reasoning, calls before this position are quoted in a broken one

	atStart    bool // nothing but white space has been read
	thinking   bool
	noPhrases  bool
	inKeptCall bool // the text is a call that the client will parse
	afterCall  bool // nothing has been emitted since a call
	turnEnded  bool // nothing has come since an end-of-turn token
	discarding bool // what is being read will not be needed again
	ignoreRest bool // the rest of the field is invented
}

func (fs *fieldScanner) begin(s *Scanner, f Field, thinking bool) {
	fs.s, fs.field, fs.atStart, fs.begins = s, f, true, s.options.Syntax.markerStarts()
	if f == Content {
		fs.flow = held // white space before a reasoning block or a call is no prose
	}
	fs.setThinking(thinking)
}

// done reports whether nothing more can come of the field.
func (fs *fieldScanner) done() bool { return fs.ignoreRest || fs.s.concluded && fs.resume == nil }

func (fs *fieldScanner) write(p []byte) {
	if fs.done() {
		return
	}
	// Most pieces are plain words, and go out without entering the cursor.
	idle := !fs.holding() && !fs.c.Holds() && fs.resume == nil
	wholeWords := idle && fs.inWords() && (p[len(p)-1] < utf8.RuneSelf || endsWhole(p))
	if wholeWords && fs.plainPrefix(p, fs.regionPlaces()) == len(p) {
		fs.observePlain(p)
		fs.c.Pass(len(p))
		fs.pending, fs.start = fs.pending+len(p), fs.start+len(p)
		fs.emit(p)
		return
	}
	if fs.c.Feed(p) {
		fs.advance()
	} else if !fs.discarding && fs.c.Pos()-fs.pending > len(p) {
		return // a reader is in the middle of a long value
	}
	if !fs.holding() {
		fs.flush(fs.wholeRunes(fs.start))
	}
	// A reader that discards still looks back by the length of a marker.
	const lookBack = 1 << 10
	if fs.discarding {
		fs.pending = max(fs.pending, fs.c.Pos()-lookBack)
	}
	fs.c.Keep(fs.pending)
}

func endsWhole(p []byte) bool {
	r, _ := utf8.DecodeLastRune(p)
	return r != utf8.RuneError
}

func (fs *fieldScanner) advance() {
	if fs.resume == nil {
		fs.loop()
		return
	}
	_, waiting := fs.resume()
	if !waiting {
		fs.resume, fs.cancel = nil, nil
	}
}

func (fs *fieldScanner) finish(end End) {
	if !fs.c.Ended() {
		fs.c.End(end == Cut)
	}
	if fs.done() {
		return
	}
	fs.advance()
	if !fs.holding() || fs.atStart {
		fs.flush(fs.c.Pos())
	}
}

// abandoned is the panic that unwinds a coroutine whose scanner is closed after another panic.
type abandoned struct{}

func (fs *fieldScanner) abandon() {
	if fs != nil && fs.cancel != nil {
		defer func() {
			p := recover()
			if p != nil && p != (abandoned{}) {
				panic(p)
			}
		}()
		fs.cancel()
	}
}

func (fs *fieldScanner) loop() {
	c := &fs.c
	for !fs.ignoreRest {
		rest := c.Rest()
		if !fs.holding() && fs.inWords() {
			n := fs.plainPrefix(rest, fs.regionPlaces())
			fs.observePlain(rest[:n])
			c.MoveTo(c.Pos() + n)
			rest = rest[n:]
		}
		fs.start = c.Pos()
		if len(rest) == 0 {
			return
		}
		fs.endRun(rest[0])
		if cursor.Spaces[rest[0]] {
			fs.observe(rest[0])
			c.Next()
			continue
		}
		if fs.beginsPlainWord(rest) {
			fs.takeAsText(1)
			continue
		}
		found := fs.look(rest[0])
		switch {
		case found.undecided && !c.Ended():
			return
		case found.marker.isAny(quoteMark, quotingTag):
			fs.takeQuoting(found.marker, found.end-fs.start)
		case found.marker == nil && !found.unmarked && !found.half:
			fs.takeAsText(1)
		case c.Ended() || fs.resume != nil:
			fs.consume(found)
		default:
			fs.resume, fs.cancel = iter.Pull(fs.loopWaiting)
			fs.advance()
			return
		}
	}
}

// beginsPlainWord reports, at less cost than look, that a text begins with a word which is no marker and no tool's name.
func (fs *fieldScanner) beginsPlainWord(text []byte) bool {
	isLetter := text[0] < utf8.RuneSelf && cursor.Letters[text[0]]
	return isLetter && !fs.s.options.Tools.mayStart(text) && !fs.s.options.Syntax.mayBeginMarker(text)
}

// loopWaiting is the loop as a coroutine, in which readers can wait for text.
func (fs *fieldScanner) loopWaiting(yield func(struct{}) bool) {
	fs.c.Wait = func() {
		if !yield(struct{}{}) {
			panic(abandoned{})
		}
	}
	fs.loop()
	fs.c.Wait = nil
}

// lookahead is what may begin at the cursor.
type lookahead struct {
	marker    *marker
	end       int  // where the marker ends
	unmarked  bool // an unmarked call may begin
	half      bool // the text ends inside what would have been a marker
	undecided bool // the bytes at hand do not tell
}

// look finds what begins with the byte b at the cursor. It does not move, and never waits.
func (fs *fieldScanner) look(b byte) lookahead {
	c := &fs.c
	wait, watch := c.Wait, c.WatchEnd()
	c.Wait = nil
	var found lookahead
	isMarker := c.WithEscapes(b == '&', func() bool {
		found.marker = fs.s.options.Syntax.takeMarker(c, fs.places(b), fs.thinking)
		return found.marker != nil
	})
	found.end, found.half = c.Pos(), watch.Hit() && (!isMarker || found.marker.kind == unknownToken)
	c.MoveTo(fs.start)
	found.unmarked = fs.mayBeginUnmarked(b)
	c.MoveTo(fs.start)
	c.Wait, found.undecided = wait, watch.Hit()
	return found
}

// consume reads what look has found, or passes its first byte on as text.
func (fs *fieldScanner) consume(found lookahead) {
	switch {
	case found.marker != nil && fs.readMarker(found.marker, found.end):
	case found.unmarked && fs.readUnmarked():
	case found.half && fs.dropHalfMarker():
	default:
		fs.takeAsText(1)
	}
}

// readMarker reads the marker at the cursor and all that it opens, and reports whether that was markup. After an
// escaped marker, such as &lt;tool_call&gt;, the body is escaped too.
func (fs *fieldScanner) readMarker(m *marker, end int) bool {
	c := &fs.c
	isMarkup := c.WithEscapes(c.Peek() == '&', func() bool {
		c.MoveTo(end)
		return c.WithLimit(cursor.NoLimit, func() bool { return !fs.quoted(m) && fs.handle(m) })
	})
	fs.discarding = false
	if !isMarkup {
		c.MoveTo(fs.start)
		fs.noteMention(m)
	}
	return isMarkup
}

// handle acts on the marker that has just been read, and reports whether it was one.
func (fs *fieldScanner) handle(m *marker) bool {
	if fs.inKeptCall && m.kind != callCloser && m.kind != turnEnd {
		return false
	}
	switch m.kind {
	case callOpener:
		return fs.openCall(m)
	case callCloser, callPart:
		if m.endsMessage && fs.thinking && fs.messages.begun {
			fs.endMessage(m)
			return true
		}
		return fs.strayCallMarker(m)
	case argumentOpener:
		return fs.dropArguments(m)
	case thinkOpener:
		return fs.openThought(m)
	case thinkCloser:
		return fs.closeThought(m)
	case messageHeader:
		return fs.readMessage(m)
	case turnEnd:
		return fs.endTurn(m)
	case foreignTurn:
		return fs.beginForeignTurn(m)
	case roleHeader:
		return fs.readRole(m)
	case thoughtMessage:
		return fs.openThoughtMessage()
	case answerOpener:
		return fs.openAnswer()
	case citationTag:
		return fs.dropCitationTag(m)
	case answerFrame:
		return fs.frameAnswer(m)
	case unknownToken:
		return fs.dropUnknownToken()
	case stray:
		fs.dropMarker()
		return true
	case plainTag, quoteMark, quotingTag:
	}
	return false
}

// dropHalfMarker drops the start of a marker with which the reply ends, such as "<tool_ca", unless prose comes before it
// or it may be a short answer of its own, such as "<".
func (fs *fieldScanner) dropHalfMarker() bool {
	const longestAnswer = 3
	c := &fs.c
	rest := c.Rest()
	word := rest[0] < utf8.RuneSelf && cursor.Letters[rest[0]]
	keptForClient := fs.s.options.KeepCallMarkup && (fs.answer.begun || c.Stopped())
	trailsCall := fs.afterCall && (!word || !c.Stopped())
	shortAnswer := c.Stopped() && len(rest) <= longestAnswer
	mayBeText := word || fs.thinking || fs.answer.begun || shortAnswer
	ordinaryTag := rest[0] == '<' && !fs.s.options.Syntax.mayBeginMarker(rest) && !bytes.ContainsAny(rest, ":_|｜")
	if fs.verbatim() || keptForClient || ordinaryTag || mayBeText && !trailsCall {
		return false
	}
	c.MoveTo(c.Pos() + len(rest))
	fs.dropMarker()
	return true
}
