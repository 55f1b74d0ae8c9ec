package body

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Unmarked is the formats of calls that have no markers.
type Unmarked struct {
	JSON, Python, Element *Format
	Braces                *Format // a name and then its arguments in braces
	Name                  *Format // a name alone
}

// LinePlace says where a line stands.
type LinePlace struct {
	First  bool // no prose has come before it, so a name alone or an empty list may be all that it holds
	Fenced bool // it is in a code fence
}

// Line is the unmarked calls that stand together on a line.
type Line struct {
	Results  []Result // none if the text is no such line
	ClosedBy string   // the dialect whose closer follows, so that only the opener is missing
	// ReadTo is where the last whole call ends, or 0. Even if the line is prose, the strings before that hold no markers.
	ReadTo int

	NameOnly      bool // a call has had nothing but its name
	MayGoOn       bool // the text is cut off where stop() might have become "stop() halts the robot"
	ProseAdjacent bool // prose follows a list at once, as where a closer was stripped: [stop()]Done.
}

// lineReader is one attempt to read a Line.
type lineReader struct {
	*Reader
	Line
	formats  *Unmarked
	endsText bool // the calls reach the end of the text
}

// ReadLine reads unmarked calls up to the end of their line, or of the closer after them. Where it finds none, it leaves
// the cursor for the caller to move back.
func (s Source) ReadLine(formats *Unmarked, at LinePlace) Line {
	c, u := s.Cursor, &lineReader{formats: formats}
	u.Reader = s.reader(c.Pos(), func(res Result) { u.Results = append(u.Results, res) })
	u.unmarked, u.fenced, u.trust, u.bracketed = true, at.Fenced, marker.OnlyOffered, c.At("{", "[")
	if !u.read(at.First) {
		return Line{ReadTo: u.ReadTo}
	}
	u.NameOnly, u.MayGoOn = u.nameOnly, !u.bracketed && u.endsText && !c.Stopped()
	if u.Results[0].Kind == EmptyList && !at.Fenced {
		u.ClosedBy = ""
	}
	if u.ClosedBy != "" {
		u.skipTail()
	}
	return u.Line
}

func (u *lineReader) read(first bool) bool {
	c := u.c
	for {
		start, list := c.Pos(), c.At("[")
		u.from, u.attempt, u.inArguments, u.named = start, c.WatchEnd(), false, false
		if err := u.statement(first && u.count == 0); err != nil {
			return u.dropFailed(err, start, first)
		}
		u.ReadTo = c.Pos()
		mustStandAlone := u.nameOnly || u.Results[0].Kind == EmptyList
		if mustStandAlone && !first {
			return false
		}
		listOfCalls := list && !u.nameOnly && u.Results[0].Kind == Whole
		if listOfCalls && cursor.Letters.Has(c.Peek()) {
			u.ProseAdjacent, u.endsText = true, u.attempt.Hit()
			return true
		}
		if u.ends() {
			return true
		}
		if mustStandAlone {
			return false
		}
		c.Skip(cursor.Blanks)
	}
}

func (u *lineReader) statement(nameAlone bool) error {
	c := u.c
	start, count := c.Pos(), u.count
	for _, d := range []*Format{u.formats.JSON, u.formats.Python, u.formats.Element} {
		u.format = d
		err := d.Body.read(u.Reader)
		if !errors.Is(err, ErrNoMatch) || u.count > count || u.inArguments {
			return err
		}
		if u.CutOff() && u.isMarkupDespite(cutInHead) {
			return literal.ErrOpen
		}
		c.MoveTo(start)
	}
	return u.afterName(nameAlone)
}

// afterName reads a name with braces after it, or with nothing.
func (u *lineReader) afterName(nameAlone bool) error {
	c := u.c
	name, ok := u.name()
	if !ok {
		return ErrNoMatch
	}
	u.format = u.formats.Braces
	if c.Try(func() bool { return u.format.SkipID(c) }) || c.At("{", " {") || c.Ahead(u.argumentsBelow) {
		return u.object(toolset.RawCall{Name: name}, true)
	}
	// A name alone must be exact and whole: "Stop" is an answer, and a "stop" that is cut off might have gone on.
	tool := u.tools.Find(name)
	isCall := nameAlone && tool.Name == name && !tool.NeedsArguments()
	if !isCall || c.Peek() == cursor.EOF && !c.Stopped() {
		return ErrNoMatch
	}
	u.format, u.nameOnly = u.formats.Name, true
	u.found(toolset.RawCall{Name: name})
	return nil
}

// argumentsBelow reports whether the next line is a JSON object that is no call of its own.
func (u *lineReader) argumentsBelow() bool {
	c := u.c
	return c.TakeAny("\n", "\r\n") != "" && c.Take("{") && c.TakeAfterSpace(`"`, "}") &&
		!c.Ahead(func() bool { return c.TakeAny(`name": "`, `name":"`) != "" && u.tools.SkipName(c) })
}

// ends moves past what is surplus after a call, and reports whether the line ends there.
func (u *lineReader) ends() bool {
	c := u.c
	if !u.nameOnly {
		c.Repeat(func() bool { c.Skip(cursor.Blanks); return u.peekMarker() == nil && u.takeSurplus() })
	}
	if u.format == u.formats.Python && c.Try(func() bool { c.Skip(cursor.Blanks); return c.Take("# ") }) {
		c.Until(cursor.Newline)
	}
	defer c.MoveTo(c.Pos())
	c.Skip(cursor.Blanks)
	u.endsText = c.Peek() == cursor.EOF
	lineEnds := u.endsText || c.Peek() == '\n'
	var m *marker.Marker
	half := c.WithEscapes(c.SkipSpace() == '&', func() bool {
		return c.HitsEnd(func() { m = u.peekMarker() }) && c.At("<")
	})
	if m.Is(marker.CallCloser) {
		u.ClosedBy = m.Closes
	}
	beginsOther := m.IsAny(marker.CallOpener, marker.ThinkCloser, marker.Stray, marker.AnswerFrame, marker.MessageHeader)
	markerFollows := u.ClosedBy != "" || m.EndsTurn() || beginsOther
	fenceEnds := func() bool { return u.fenced && c.At(CodeFence) }
	return lineEnds || half || markerFollows || fenceEnds()
}

// dropFailed decides whether text that failed to be a call is dropped as one, and moves past it if so.
func (u *lineReader) dropFailed(err error, start int, first bool) bool {
	u.endsText = u.attempt.Hit()
	var drop bool
	switch {
	case errors.Is(err, ErrNoMatch):
	case u.c.OverLimit():
		drop = u.isMarkupDespite(tooLong)
	case errors.Is(err, literal.ErrOpen):
		drop = u.isMarkupDespite(unclosed) && u.skipUnclosed(start)
	case u.format == u.formats.Python:
		drop = first && !u.fenced && u.skipWholeAnswer(start)
	default:
		closedTooSoon := u.restSkipped && u.ends()
		drop = closedTooSoon || u.isMarkupDespite(malformed) && u.skipMalformed(start)
	}
	if drop {
		u.fail(err)
	}
	return drop
}

// skipUnclosed moves past a call that never closes, unless it is a bracket in prose: "stop(or not\nas you like."
func (u *lineReader) skipUnclosed(start int) bool {
	c := u.c
	beginsLikeAWord := !u.bracketed && u.format != u.formats.Element
	if beginsLikeAWord && !u.CutOff() && bytes.ContainsRune(c.Bytes(start, c.Pos()), '\n') {
		return false
	}
	if u.attempt.Hit() && !c.Ahead(func() bool { c.SkipSpace(); return u.peekMarker() != nil }) {
		c.MoveTo(c.Pos() + len(c.Rest()))
	}
	return true
}

// skipWholeAnswer moves past a Python call with a value that cannot be read, and reports whether it is all that the reply
// holds. With anything after it, or with a placeholder for a value, it is a line of code.
func (u *lineReader) skipWholeAnswer(start int) bool {
	c := u.c
	if !u.inArguments || !u.skipMalformed(start) || Placeholder.Match(c.Bytes(start, c.Pos())) {
		return false
	}
	return c.Ahead(func() bool { return c.SkipSpace() == cursor.EOF || u.peekMarker().EndsTurn() })
}

// Placeholder matches what stands for a value in the pattern of a call: set_timer(...), {"name": <the tool>}.
var Placeholder = regexp.MustCompile(`\.\.\.|…|[:={(,] ?<[\pL _-]+>`)

// skipMalformed moves past the brackets that open at start, and reports whether their line ends with them.
func (u *lineReader) skipMalformed(start int) bool {
	u.c.MoveTo(start)
	SkipBalanced(u.c)
	return u.ends()
}

// SkipID moves past the id between a name and its braces, as in stopa1B2c3D4e{}. One of only small letters is a word.
func (f *Format) SkipID(c *cursor.Cursor) bool {
	onlySmall := true
	for range f.IDLength {
		b := c.Next()
		if b >= utf8.RuneSelf || !cursor.Alnums.Has(b) {
			return false
		}
		onlySmall = onlySmall && cursor.Lower.Has(b)
	}
	return !onlySmall && c.At(`{"`, "{}")
}
