package body

import (
	"bytes"
	"errors"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// NewReader returns a reader of marked calls whose markup begins at start. inSentence says that their opener is set off
// like a word.
func (s Source) NewReader(start int, inSentence bool, deliver func(Result)) *Reader {
	r := s.reader(start, nil)
	r.inSentence = inSentence
	r.deliver = func(res Result) {
		if r.count == 1 && r.inOrdinaryXML() && !res.Offered {
			r.ordinaryXML = true
		}
		if !r.ordinaryXML {
			deliver(res)
		}
	}
	return r
}

// NewFinder returns a reader of marked calls in a document that is no reply. Nothing that follows a call spoils it.
func (s Source) NewFinder(found func(Result)) *Reader {
	r := s.reader(s.Cursor.Pos(), found)
	r.embedded = true
	return r
}

// fallbackBodies are the shapes that models put between markers that call for another.
var fallbackBodies = []Body{
	Envelope{},
	Pythonic{},
	Headed{Before: []string{"call:"}, Between: []string{":"}, Undelimited: true, NameAlone: true},
	Headed{Before: []string{"<name>"}, NeedsBefore: true, Between: []string{"</name>", "<arguments>", "<parameters>"}},
}

// ReadAfter reads the calls after the opener that has just been read. It returns [ErrNoMatch], and does not move the
// cursor, if no body begins there.
func (r *Reader) ReadAfter(m *marker.Marker) error {
	c, start := r.c, r.from
	r.bodyStart = c.Pos()
	c.ResetLimit(MaxCall)
	r.attempt = c.WatchEnd()
	if !c.Escaped() && c.Ahead(func() bool { return c.TakeAfterSpace("{&quot;", "{&#") }) {
		c.BeginEscapes()
	}
	try := func(o opening, b Body) error {
		r.opening = o
		if o.inBody {
			c.MoveTo(start)
		}
		err := r.series(b)
		if errors.Is(err, ErrNoMatch) {
			c.MoveTo(r.bodyStart)
		}
		return err
	}
	for _, o := range m.Openings {
		err := try(openingOf(o), FormatOf(o).Body)
		if !errors.Is(err, ErrNoMatch) {
			return err
		}
	}
	r.opening = openingOf(m.Openings[0])
	if r.provenCall() && !r.inBody {
		for _, b := range fallbackBodies {
			err := try(r.opening, b)
			if !errors.Is(err, ErrNoMatch) {
				return err
			}
		}
	}
	if r.trust == marker.Ambiguous && c.Try(r.takeNamesAsText) {
		r.trust, r.close = marker.Certain, ""
		return literal.ErrSyntax
	}
	return ErrNoMatch
}

// takeNamesAsText reads an offered tool's name and then one of its keys, each between tags. That is an attempt at a call,
// though nothing shows where its values end: <function>get_weather</function> <parameter>location</parameter> Oslo.
func (r *Reader) takeNamesAsText() bool {
	c, start := r.c, r.c.Pos()
	if !r.tools.SkipName(c) {
		return false
	}
	name := c.Text(start, c.Pos())
	if !c.Take(r.close) || !c.TakeAfterSpace("<") {
		return false
	}
	tag := c.Span(tagBytes, longestName)
	isKey := c.Take(">") && r.tools.Find(name).Schema().Declares(c.Span(tagBytes, longestName)) && c.Take("</"+tag+">")
	if isKey {
		r.lastName = name
	}
	return isKey
}

// ReadOpenerless reads a call that has lost its opener. The watch is on the reads since its name began.
func (r *Reader) ReadOpenerless(f *Format, attempt cursor.EndWatch) error {
	r.opening, r.attempt, r.bodyStart = opening{format: f, close: f.Close}, attempt, r.from
	err := f.Body.read(r)
	if errors.Is(err, ErrNoMatch) && attempt.Hit() {
		return literal.ErrOpen
	}
	return err
}

// ReadHeadless stands for reading the arguments of a call whose head is missing, which always fails.
func (r *Reader) ReadHeadless(argumentOpener *marker.Marker) error {
	r.opening, r.bodyStart = openingOf(argumentOpener.Openings[0]), r.c.Pos()
	return ErrNoMatch
}

// ReadAddressed reads the arguments in a message whose header has named the tool. Unless isCall is set, it only fails.
func (r *Reader) ReadAddressed(f *Format, name string, isCall bool) error {
	c := r.c
	r.opening, r.bodyStart = opening{format: f, close: f.Close}, c.Pos()
	r.lastName, r.callStart, r.inArguments = name, c.Pos(), true
	c.ResetLimit(MaxCall)
	err := ErrNoMatch
	if isCall {
		err = r.namedArguments(name, false, true)
	}
	if errors.Is(err, ErrNoMatch) && c.Ahead(func() bool { return c.SkipSpace() == cursor.EOF }) {
		return literal.ErrOpen
	}
	return err
}

// Fail passes on that the call which gave an error is lost.
func (r *Reader) Fail(err error) {
	r.fail(err)
	if r.c.OverLimit() && r.count == 1 {
		r.c.MoveTo(r.bodyStart) // to learn whether the limit fell inside a string
	}
	r.c.ResetLimit(cursor.NoLimit)
}

// SkipBroken moves to the end of the call which gave an error.
func (r *Reader) SkipBroken(err error) { r.skipBroken(!errors.Is(err, ErrNoMatch)) }

// Finish moves past what is left of the markup, given what reading it returned.
func (r *Reader) Finish(err error) {
	r.c.ResetLimit(cursor.NoLimit)
	if err == nil && r.codeFollows() {
		r.fail(ErrNoMatch)
		r.skipBroken(true)
	}
	r.skipTail()
}

// TakeResultOpener moves past the start of a result that the model has invented directly after its calls, if there is one.
func (r *Reader) TakeResultOpener() bool {
	return r.count > 0 && r.format.ResultFollows && r.c.TakeAfterSpace("[")
}

// Closer returns the marker that would end the calls, or "".
func (r *Reader) Closer() string { return r.close }

// ProvesMarkup reports whether an opener after which no body begins is markup all the same.
func (r *Reader) ProvesMarkup() bool {
	if r.CutOff() {
		return r.isMarkupDespite(cutInHead)
	}
	return r.isMarkupDespite(notACall)
}

// OpensSection reports whether the next marker shows that the opener began no call of its own, but a section of calls, as
// in <tool_calls><tool_call>, or a message with none, as in <|message_model|><|content_text|>.
func (r *Reader) OpensSection() bool {
	return r.provenCall() && r.c.Ahead(func() bool {
		r.c.SkipSpace()
		return r.peekMarker().
			IsAny(marker.CallOpener, marker.Stray, marker.ThinkOpener, marker.ThoughtMessage, marker.AnswerOpener)
	})
}

// SkipWordsInSection moves past a few words between the token that opens a section and its first call:
// <|tool_calls_section_begin|> here it is <|tool_call_begin|>functions.stop:0.
func (r *Reader) SkipWordsInSection() bool {
	c := r.c
	isSection := r.provenCall() && r.close != r.format.Close && strings.ContainsAny(r.close, "|｜")
	if !isSection || strings.TrimSpace(c.Span(sectionWords, 2*longestName)) == "" {
		return false
	}
	return c.Ahead(func() bool { return c.Take(r.format.Open) && c.SkipSpace() != cursor.EOF && r.tools.SkipName(c) })
}

var sectionWords = cursor.LettersAnd("0123456789 .,:;!?'_-()\r\n")

// IsOrdinaryXML reports whether what has been read, with this result, is a part of some document and no call.
func (r *Reader) IsOrdinaryXML(err error) bool {
	failedAtOnce := err != nil && r.count == 0
	return r.ordinaryXML || failedAtOnce && r.inOrdinaryXML() && r.attemptedTool() == ""
}

// inOrdinaryXML reports whether the opener is an element that any document may have, as <function name="main"> is, and
// so marks a call only of an offered tool.
func (r *Reader) inOrdinaryXML() bool {
	if r.trust != marker.Ambiguous || !strings.HasPrefix(r.close, "</") || r.close == r.format.ListClose {
		return false
	}
	name := marker.TagName(r.close)
	return !strings.ContainsAny(name, "_-") && !strings.Contains(name, "call")
}

// OnlyWordsFollow reports whether a residue that could not be read has had nothing of an argument, and words after it:
// "To call:stop{ you need a brace."
func (r *Reader) OnlyWordsFollow() bool {
	failedAtOnce := r.count == 0 && !r.CutOff() && r.c.Pos() >= r.bodyStart
	if !r.needsOfferedTool() || !failedAtOnce {
		return false
	}
	body := r.c.Bytes(r.bodyStart, r.c.Pos())
	return !bytes.ContainsAny(body, `:="`) && bytes.Contains(body, []byte(" "))
}

// ReadMarked reads an opener and its calls, which the end of a code fence closes too, and returns them all at once. It
// returns nil, and does not move, if there are none.
func (s Source) ReadMarked() (results []Result) {
	c := s.Cursor
	r := s.NewReader(c.Pos(), false, func(res Result) { results = append(results, res) })
	r.fenced = true
	if !c.Try(func() bool { return c.WithEscapes(false, r.readWithOpener) && len(results) > 0 }) {
		return nil
	}
	return results
}

func (r *Reader) readWithOpener() bool {
	c := r.c
	for {
		r.from = c.Pos()
		if c.Peek() == '&' {
			c.BeginEscapes()
		}
		m := r.markers.Take(c, marker.OwnLine)
		if !m.Is(marker.CallOpener) {
			return false
		}
		err := r.ReadAfter(m)
		unmatched := errors.Is(err, ErrNoMatch)
		switch {
		case unmatched && !m.OpensCall():
			return false
		case unmatched && c.Try(func() bool { c.SkipSpace(); return r.peekMarker().Is(marker.CallOpener) }):
			continue // it opened a section
		case err != nil:
			r.fail(err)
			r.SkipBroken(err)
		}
		r.skipTail()
		return true
	}
}
