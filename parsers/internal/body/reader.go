package body

import (
	"errors"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// Source is a text with all that readers need to read calls in it.
type Source struct {
	Cursor  *cursor.Cursor
	Tools   *toolset.Set
	Markers *marker.Table // those that end a call, begin the next, or end the turn
}

// reader returns a reader of markup that begins at start.
func (s Source) reader(start int, deliver func(Result)) *Reader {
	return &Reader{c: s.Cursor, tools: s.Tools, markers: s.Markers, from: start, deliver: deliver}
}

// Reader is one attempt to read calls. It passes each [Result] on as soon as it has it.
//
// One of its Read methods is called once. Where the text proves to be markup, [Reader.Fail] and [Reader.SkipBroken] follow
// an error, and [Reader.Finish] comes last. Where it does not, the caller moves the cursor back.
type Reader struct {
	c       *cursor.Cursor
	tools   *toolset.Set
	markers *marker.Table
	deliver func(Result)
	setting
	opening
	progress
	attempt cursor.EndWatch // on the reads that could have matched: since the opener, or since this unmarked call began

	from      int // where the text of the next result begins
	bodyStart int // where the opener ends
	callStart int // where this call begins, once a body has been tried

	lastName  string // what has been read as the name of this call
	valueTags Pair   // what stands around its raw values
}

// setting is where the calls stand.
type setting struct {
	unmarked   bool
	fenced     bool // in a code fence, whose end closes them
	inSentence bool // after an opener that stands like a word, so a name alone may be one too
	embedded   bool // in other data, which goes on after them
}

// opening is the meaning of the opener that is being tried: a [marker.Opening].
type opening struct {
	format *Format
	close  string
	trust  marker.Trust
	inBody bool
}

func openingOf(o marker.Opening) opening { return opening{FormatOf(o), o.Close, o.Trust, o.InBody} }

// closedByFence reports whether the calls are the contents of a Markdown code block.
func (o opening) closedByFence() bool { return o.close == CodeFence }

// CodeFence opens and closes a Markdown code block.
const CodeFence = "```"

const longestName = toolset.LongestName

var (
	nameBytes  = toolset.NameBytes
	separators = cursor.NewSet(",; \t\r\n")
	surplus    = cursor.NewSet(`}])"';,`)
)

func (r *Reader) peekMarker() *marker.Marker { return r.markers.Peek(r.c) }

// CutOff reports whether this attempt has run into an end that the model did not intend.
func (r *Reader) CutOff() bool { return r.attempt.Hit() && !r.c.Stopped() }

// values returns a reader of the values in one call.
func (r *Reader) values() *literal.Reader {
	return &literal.Reader{Cursor: r.c, Markers: r, SingleLine: r.unmarked}
}

// Boundary tells the reader of values what kind of marker comes next.
func (r *Reader) Boundary() literal.Boundary {
	c := r.c
	b, inCode := c.Peek(), r.fenced || r.closedByFence()
	if b == '`' && inCode && c.At(CodeFence) {
		return literal.Closer
	}
	if b != '<' && b != '[' {
		return literal.NoMarker
	}
	m := r.peekMarker()
	switch {
	case m.Is(marker.CallCloser), c.At(r.close):
		return literal.Closer
	case m.EndsTurn():
		if !m.AlsoHTML || c.Ahead(func() bool { return c.Take(m.Text) && c.SkipSpace() == cursor.EOF }) {
			return literal.TurnEnd
		}
	case m.OpensCall(), m.Is(marker.ThinkCloser), m.Is(marker.MessageHeader):
		return literal.Other
	}
	return literal.NoMarker
}

// found builds a call that has been read whole.
func (r *Reader) found(w toolset.RawCall) {
	if r.c.Escaped() {
		w.Repairs |= literal.HTMLEscaped
	}
	inToolList := r.close != "" && r.close == r.format.ListClose
	w.Described = w.Described || inToolList && w.Arguments.Has("properties")
	r.lastName = w.Name
	call, err := r.build(w)
	switch {
	case err != nil:
		r.fail(err)
	case !call.Offered && call.Name == r.format.NoCall:
		r.add(Result{Kind: EmptyList})
	case !call.Offered && r.unmarked:
		r.fail(ErrNoMatch)
	default:
		r.add(Result{Kind: Whole, Call: call})
	}
	r.c.ResetLimit(MaxCall)
}

func (r *Reader) build(w toolset.RawCall) (toolset.Call, error) {
	if r.holdsArgumentMarkup(w.Name) {
		return toolset.Call{}, literal.ErrSyntax
	}
	return r.tools.Build(w)
}

// fail passes on that a call is lost.
func (r *Reader) fail(err error) {
	saysWhy := errors.Is(err, literal.ErrDeep) || errors.Is(err, toolset.ErrDeclaration)
	switch {
	case r.c.OverLimit():
		err = ErrTooLong
	case !saysWhy && r.CutOff():
		err = literal.ErrOpen
	}
	name := r.attemptedTool()
	r.add(Result{Kind: Broken, Err: err, Empty: name == "" && r.isEmpty(), Call: toolset.Call{Name: name, Offered: name != ""}})
}

// isEmpty reports whether the model has written no body at all after the opener.
func (r *Reader) isEmpty() bool {
	c := r.c
	if r.unmarked || r.count > 0 || c.Pos() != r.bodyStart {
		return false
	}
	defer c.MoveTo(c.Pos())
	return c.SkipSpace() == cursor.EOF && c.Stopped() || r.Boundary() != literal.NoMarker
}

func (r *Reader) add(res Result) {
	res.Dialect, res.Unmarked = r.format.Name, r.unmarked
	res.From, res.To = r.from, max(r.from, r.c.Pos())
	r.count++
	r.lastName, r.callStart, r.from = "", r.c.Pos(), res.To
	r.deliver(res)
}

// name reads the name of a tool, which must be an offered one where the opener proves too little.
func (r *Reader) name() (string, bool) {
	c := r.c
	start := c.Pos()
	if r.tools.SkipName(c) && (r.needsOfferedTool() || !nameBytes.Has(c.Peek())) {
		name := c.Text(start, c.Pos())
		r.named, r.lastName = r.tools.Find(name) != nil, name
		return name, r.named || !r.needsOfferedTool()
	}
	c.MoveTo(start)
	r.named = r.named || r.needsOfferedTool() && r.tools.EndsInName(c) && !c.Stopped()
	if r.needsOfferedTool() || !cursor.Letters.Has(c.Peek()) && c.Peek() != '_' {
		return "", false
	}
	prefix := c.TakeAny(toolset.NamePrefixes...)
	name := c.Span(nameBytes, longestName)
	return prefix + name, name != "" && !nameBytes.Has(c.Peek())
}

// takeFenceOpener moves past the first line of a code fence around the arguments.
func (r *Reader) takeFenceOpener() bool {
	c := r.c
	return !r.closedByFence() && c.Try(func() bool {
		if !c.TakeAfterSpace(CodeFence) {
			return false
		}
		c.Span(cursor.Letters, longestName)
		return c.SkipSpace() == '{' || c.Peek() == '['
	})
}

// inFence reads JSON that may have a code fence of its own around it.
func (r *Reader) inFence(read func() error) error {
	if r.unmarked || !r.takeFenceOpener() {
		return read()
	}
	outer := r.fenced
	r.fenced = true
	err := read()
	r.fenced = outer
	if err == nil {
		r.c.TakeAfterSpace(CodeFence)
	}
	return err
}

// namedArguments reads what follows a name: braces or, if the name may stand alone, the end of the call.
func (r *Reader) namedArguments(name string, undelimited, nameAlone bool) error {
	return r.inFence(func() error {
		switch {
		case r.argumentsFollow():
			return r.object(toolset.RawCall{Name: name}, undelimited)
		case nameAlone && r.endsWithoutArguments(name):
			r.found(toolset.RawCall{Name: name})
			return nil
		}
		return ErrNoMatch
	})
}

// argumentsFollow reports whether braces come next, or between markers a string that holds them.
func (r *Reader) argumentsFollow() bool {
	c := r.c
	return c.Ahead(func() bool { return c.SkipSpace() == '{' || r.provenCall() && c.At(`"{\"`, `"{}"`, `""<`) })
}

// object reads the braces that hold the arguments of a named tool.
func (r *Reader) object(w toolset.RawCall, undelimited bool) error {
	r.inArguments, r.lastName = true, w.Name
	values, tool := r.values(), r.tools.Find(w.Name)
	values.Undelimited = undelimited
	arguments, err := values.Value(tool.Schema())
	if err != nil {
		return err
	}
	if values.Unclosed && !r.mayClose(tool, arguments) {
		return literal.ErrOpen
	}
	if r.unmarked && values.Repairs&literal.BareKeys != 0 && !toolset.DeclaresAll(tool.Schema(), arguments) {
		return ErrNoMatch // a rule of CSS, say: stop {color: red}
	}
	w.Arguments, w.Repairs = arguments, w.Repairs|values.Repairs
	return r.finish(w, '}')
}

// mayClose reports whether arguments that the model left unclosed look finished, as {"location": "Oslo" does. Without
// markers, every required one must be there.
func (r *Reader) mayClose(tool *toolset.Tool, arguments literal.Value) bool {
	if r.unmarked {
		return len(arguments.Items) > 0 && toolset.HasRequired(tool.Schema(), arguments)
	}
	return len(arguments.Items) > 0 || tool != nil && !tool.NeedsArguments()
}

// endsWithoutArguments reports whether a name that no arguments follow is a whole call: <tool_call>stop</tool_call> is,
// and <tool_call>None</tool_call> is not.
func (r *Reader) endsWithoutArguments(name string) bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	tool := r.tools.Find(name)
	plainWord := !strings.ContainsAny(name, "_-") && c.At("\n", " ")
	likeAWord := literal.IsNothing(name) || strings.HasSuffix(name, ".") || plainWord
	mayBeProse := r.inSentence || likeAWord
	if tool == nil && (!r.provenCall() || mayBeProse) {
		return false
	}
	c.Try(func() bool { return r.markers.Take(c, marker.Anywhere).Is(marker.CallPart) })
	c.SkipSpace()
	boundary := r.Boundary()
	textEnds := c.Peek() == cursor.EOF && c.Stopped()
	ended := textEnds || boundary == literal.TurnEnd || c.At(r.format.Open)
	needsNothing := tool != nil && !tool.NeedsArguments()
	return boundary == literal.Closer || ended && !r.inSentence && needsNothing
}

// series reads calls of one shape for as long as they come.
func (r *Reader) series(b Body) error {
	c := r.c
	r.callStart = c.Pos()
	if err := b.read(r); err != nil {
		return err
	}
	for repeats(b) {
		end := c.Pos()
		r.inArguments = false
		c.Skip(separators)
		if c.Peek() == cursor.EOF {
			c.MoveTo(end)
			break
		}
		err := b.read(r)
		if errors.Is(err, ErrNoMatch) {
			c.MoveTo(end)
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repeats reports whether a second call of this shape can be told from prose without an opener of its own.
func repeats(b Body) bool {
	switch b := b.(type) {
	case Envelope, Pythonic:
		return true
	case Layout:
		head, _ := b.BareHead()
		return head != ""
	}
	return false
}
