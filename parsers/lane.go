package parsers

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/reasoning"
)

// lane scans one field of a reply.
//
// Its loop never blocks: it passes prose on, and returns when the bytes at hand cannot tell whether something begins.
// What does begin is read by plain recursive descent, in a coroutine that lasts only until the loop is back in prose.
type lane struct {
	s     *Scanner
	c     cursor.Cursor
	field Field
	position
	output

	resume func() (struct{}, bool) // wakes the coroutine, if there is one
	cancel func()

	style     *reasoning.Style // the open block's, if the reply opened it
	mentions  map[string]bool  // the tags that were spoken as prose, whose closers are prose too
	wrapper   string           // the tag that will close the answer
	draftsEnd int              // in reasoning, calls before this position are quoted in a broken one

	fresh       bool // nothing but white space has been read
	thinking    bool
	provisional bool // the reasoning is the answer unless it is closed
	drafted     bool // the reasoning has had a call
	rescanned   bool // provisional reasoning proved to be the answer
	noPhrases   bool
	inHarmony   bool // the reply is made of messages
	hasTokens   bool // and their tokens have not been stripped
	inResidue   bool // the message will end at a header that has lost its tokens
	inKeptCall  bool // the text is a call that the client will parse
	afterCall   bool // nothing has been said since a call
	turnEnded   bool // nothing has come since an end-of-turn token
	discarding  bool // what is being read will not be needed again
	dead        bool // the rest of the field is invented
}

func (l *lane) begin(s *Scanner, f Field, thinking bool) {
	l.s, l.field, l.fresh, l.quiet = s, f, true, f == Content
	l.setThinking(thinking)
	l.provisional = thinking && f == Content
}

func (l *lane) write(p []byte) {
	if l.dead || l.s.concluded && l.resume == nil {
		return
	}
	if !l.quiet && !l.c.Holds() && l.resume == nil && l.inWords() && p[len(p)-1] < utf8.RuneSelf {
		if n := l.plainPrefix(p, l.looseness()); n == len(p) {
			l.observePlain(p)
			l.c.Pass(n)
			l.from, l.start = l.from+n, l.start+n
			l.say(p)
			return
		}
	}
	if l.c.Feed(p) {
		l.advance()
	} else if !l.discarding && l.c.Pos()-l.from > len(p) {
		return // a reader is in the middle of a long value
	}
	if !l.quiet {
		l.flush(l.wholeRunes(l.start))
	}
	// A reader that discards still looks back by the length of a marker.
	const lookBack = 1 << 10
	if l.discarding {
		l.from = max(l.from, l.c.Pos()-lookBack)
	}
	l.c.Keep(l.from)
}

func (l *lane) advance() {
	if l.resume == nil {
		l.loop()
	} else if _, waiting := l.resume(); !waiting {
		l.resume, l.cancel = nil, nil
	}
}

func (l *lane) finish(end End) {
	if !l.c.Ended() {
		l.c.End(end == Cut)
	}
	if l.dead || l.s.concluded && l.resume == nil {
		return
	}
	l.advance()
	if !l.quiet || l.fresh {
		l.flush(l.c.Pos())
	}
}

// abandoned is the panic that unwinds a coroutine whose scanner is closed after another panic.
type abandoned struct{}

func (l *lane) abandon() {
	if l != nil && l.cancel != nil {
		defer func() {
			if p := recover(); p != nil && p != (abandoned{}) {
				panic(p)
			}
		}()
		l.cancel()
	}
}

func (l *lane) loop() {
	c := &l.c
	for !l.dead {
		rest := c.Rest()
		if !l.quiet && l.inWords() {
			n := l.plainPrefix(rest, l.looseness())
			l.observePlain(rest[:n])
			c.MoveTo(c.Pos() + n)
			rest = rest[n:]
		}
		l.start = c.Pos()
		if len(rest) == 0 {
			return
		}
		l.endRun(rest[0])
		if cursor.Spaces[rest[0]] {
			l.observe(rest[0])
			c.Next()
			continue
		}
		found := l.look(rest[0])
		switch {
		case found.undecided && !c.Ended():
			return
		case found.marker == nil && !found.unmarked && !found.half:
			l.speak(1)
		case c.Ended() || l.resume != nil:
			l.act(found)
		default:
			l.resume, l.cancel = iter.Pull(l.loopWaiting)
			l.advance()
			return
		}
	}
}

// loopWaiting is the loop as a coroutine, in which readers can wait for text.
func (l *lane) loopWaiting(yield func(struct{}) bool) {
	l.c.Wait = func() {
		if !yield(struct{}{}) {
			panic(abandoned{})
		}
	}
	l.loop()
	l.c.Wait = nil
}

// sighting is what may begin at the cursor.
type sighting struct {
	marker    *marker
	end       int  // where the marker ends
	unmarked  bool // an unmarked call may begin
	half      bool // the text ends inside what would have been a marker
	undecided bool // the bytes at hand do not tell
}

// look finds what begins with the byte b at the cursor. It does not move, and never waits.
func (l *lane) look(b byte) sighting {
	c := &l.c
	wait := c.Wait
	c.Wait, c.Dry, c.Escaped = nil, false, b == '&'
	var found sighting
	found.marker = markers.Take(c, l.places(b))
	found.end, found.half = c.Pos(), c.Dry && found.marker == nil
	c.MoveTo(l.start)
	c.Escaped = false
	found.unmarked = l.mayBeginUnmarked(b)
	c.MoveTo(l.start)
	c.Wait, found.undecided = wait, c.Dry
	return found
}

// act reads what was sighted, or passes its first bytes on as text.
func (l *lane) act(found sighting) {
	c := &l.c
	if m := found.marker; m != nil {
		c.Escaped, c.Dry = c.Peek() == '&', false
		c.MoveTo(found.end)
		taken := !l.quoted(m) && l.handle(m)
		c.Escaped, l.discarding = false, false
		c.Limit(0)
		if taken {
			return
		}
		c.MoveTo(l.start)
		l.noteMention(m)
	}
	if found.unmarked && l.readUnmarked() || found.half && l.dropHalfMarker() {
		return
	}
	l.speak(1)
}

// handle acts on the marker that has just been read, and reports whether it was one.
func (l *lane) handle(m *marker) bool {
	if l.inKeptCall && m.kind != callCloser && m.kind != turnEnd {
		return false
	}
	switch m.kind {
	case callOpener:
		return l.openCall(m)
	case callCloser, callPart:
		return l.strayCallMarker(m)
	case argumentOpener:
		return l.dropArguments(m)
	case thinkOpener:
		return l.openThought(m)
	case thinkCloser:
		return l.closeThought(m)
	case messageHeader:
		return l.readMessage(m)
	case turnEnd:
		return l.endTurn(m)
	case foreignTurn:
		return l.beginForeignTurn(m)
	case roleHeader:
		return l.readRole(m)
	case answerFrame:
		return l.frameAnswer(m)
	case unknownToken:
		return l.dropUnknownToken()
	case stray:
		l.remove()
		return true
	case plainTag:
	}
	return false
}

// quoted reports whether the marker just read stands in code. If that is inline code, the marker is known to be
// quoted only once the code closes on its line.
func (l *lane) quoted(m *marker) bool {
	switch {
	case l.verbatim() || l.ticks >= fenceLength && l.ticksBeginLine && !l.thinking:
		return m.kind != turnEnd || !l.c.Ahead(l.onlyEndFollows)
	case l.start < l.quotedEnd:
		return true
	case l.ticks == 0:
		return false
	}
	after := l.c.Pos()
	escaped := l.c.Escaped
	l.c.Escaped = false
	closes := !l.c.MayRewind() || l.findCodeEnd()
	if closes {
		l.quotedEnd = l.c.Pos()
	} else {
		l.ticks = 0
	}
	l.c.MoveTo(after)
	l.c.Escaped = escaped
	return closes
}

var backtickOrNewline = cursor.NewSet("`\n")

// findCodeEnd moves past the backticks that close the open inline code. Where the text is cut off first, they might
// have come.
func (l *lane) findCodeEnd() bool {
	c := &l.c
	for c.Until(backtickOrNewline) == '`' {
		if c.Repeat(func() bool { return c.Take("`") }) == l.ticks {
			return true
		}
	}
	return c.Peek() == cursor.EOF && !c.Stopped()
}

// dropHalfMarker drops the start of a marker with which the reply ends, unless prose comes before it or it may be
// a short answer of its own.
func (l *lane) dropHalfMarker() bool {
	const longestAnswer = 3
	c := &l.c
	rest := c.Rest()
	word := rest[0] < 0x80 && cursor.Letters[rest[0]]
	switch {
	case l.verbatim() || l.s.options.KeepCallMarkup && (l.answer.begun || c.Stopped()):
		return false
	case l.afterCall && (!word || !c.Stopped()):
	case word || l.thinking || l.answer.begun || c.Stopped() && len(rest) <= longestAnswer:
		return false
	}
	c.MoveTo(c.Pos() + len(rest))
	l.remove()
	return true
}

// wordsFollow reports whether the marker just read stands in mid-line with ordinary text after it.
func (l *lane) wordsFollow() bool {
	return l.mark != 0 && l.c.Ahead(func() bool {
		l.c.Skip(cursor.Blanks)
		return cursor.Alnums.Has(l.c.Peek()) || punctuation.Has(l.c.Peek())
	})
}

// inSentence reports whether the marker just read is set off like a word of a sentence that goes on.
func (l *lane) inSentence() bool {
	if l.prev >= 0x80 && l.c.Peek() >= 0x80 {
		const lastOfWideStops = "\x82\x81\x9f" // 。！？
		return strings.IndexByte(lastOfWideStops, l.prev) < 0
	}
	if isStop(l.mark) {
		return l.prev == ' ' && l.sentenceFollows()
	}
	return l.mark != 0 && beforeMention[l.prev] && (l.c.At(" ") || punctuation.Has(l.c.Peek()))
}

// sentenceFollows reports whether the marker just read is the first word of a sentence.
func (l *lane) sentenceFollows() bool {
	return l.c.Ahead(func() bool { return l.c.Take(" ") && lowerCase.Has(l.c.Peek()) })
}

var (
	punctuation   = cursor.NewSet(`.,;:!?)"'*`)
	beforeMention = cursor.NewSet(" \t(\"'*")
)

func (l *lane) noteMention(m *marker) {
	closes := m.kind == callCloser || m.kind == callPart || m.kind == thinkCloser
	if m.tag == "" || closes || l.verbatim() || l.ticks > 0 {
		return
	}
	if l.mentions == nil {
		l.mentions = map[string]bool{}
	}
	l.mentions[m.tag] = true
}
