package parsers

import (
	"errors"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// body is one shape of what stands between a dialect's markers.
type body interface {
	// read reads one call or one list of calls, and passes each to r.found. It returns errNoMatch if the text does not
	// begin like this shape. After any other error the cursor is where reading failed.
	read(r *callReader) error
}

// callReader is one attempt to read calls.
type callReader struct {
	c     *cursor.Cursor
	tools *Toolset
	opening
	progress
	origin  Origin
	attempt cursor.EndWatch // on the reads that could have matched: since the opener, or since this unmarked call began

	deliver func(result) // receives each finding at once, if set
	results []result     // and otherwise they are gathered here

	lastName  string // what has been read as the name of this call
	callStart int    // where the call begins, once a body has been tried

	fenced      bool // the calls stand in a code fence, whose end closes them
	inSentence  bool // the opener stands like a word, so a name alone after it may be one too
	restSkipped bool // the cursor is past all that belongs to the call which has failed
	embedded    bool // the calls stand in other data, which goes on after them
	nameOnly    bool // a call has had nothing but its name
	valueTags   pair // what stands around the raw values of the call that is being read
}

const (
	longestName = 128
	codeFence   = "```"
)

var (
	nameBytes  = cursor.LettersAnd("0123456789_-./")
	separators = cursor.NewSet(",; \t\r\n")
	surplus    = cursor.NewSet(`}])"';,`)
)

// cutOff reports whether this attempt has run into an end that the model did not intend.
func (r *callReader) cutOff() bool { return r.attempt.Hit() && !r.c.Stopped() }

// values returns a reader of the values in one call.
func (r *callReader) values() *literal.Reader {
	return &literal.Reader{Cursor: r.c, Markers: r, SingleLine: r.origin == Unmarked}
}

// Boundary tells the reader of values what kind of marker comes next.
func (r *callReader) Boundary() literal.Boundary {
	c := r.c
	b, inCode := c.Peek(), r.fenced || r.closedByFence()
	if b == '`' && inCode && c.At(codeFence) {
		return literal.Closer
	}
	if b != '<' && b != '[' {
		return literal.NoMarker
	}
	m := peekMarker(c)
	switch {
	case m.is(callCloser), c.At(r.close):
		return literal.Closer
	case m.endsTurn():
		if !m.alsoHTML || c.Ahead(func() bool { return c.Take(m.text) && c.SkipSpace() == cursor.EOF }) {
			return literal.TurnEnd
		}
	case m.opensCall(), m.is(thinkCloser), m.is(messageHeader):
		return literal.Other
	}
	return literal.NoMarker
}

// found builds a call that has been read whole.
func (r *callReader) found(w rawCall) {
	if r.c.Escaped() {
		w.repairs |= literal.HTMLEscaped
	}
	inToolList := r.close != "" && r.close == r.dialect.listClose
	w.described = w.described || inToolList && w.arguments.Has("properties")
	r.lastName = w.name
	call, err := r.tools.build(w)
	switch {
	case err != nil:
		r.fail(err)
	case !call.Offered && call.Name == r.dialect.noCall:
		r.add(result{kind: emptyListResult})
	case !call.Offered && r.origin == Unmarked:
		r.fail(errNoMatch)
	default:
		call.Dialect, call.Origin = r.dialect.name, r.origin
		r.add(called(call))
	}
	r.c.ResetLimit(maxCall)
}

func (r *callReader) fail(err error) {
	reason := reasonFor(err)
	switch {
	case r.c.OverLimit():
		reason = TooLarge
	case reason == Unreadable && r.cutOff():
		reason = CutOff
	}
	r.add(dropped(reason, r.dialect.name, r.attemptedTool()))
}

func (r *callReader) add(res result) {
	r.count++
	r.lastName, r.callStart = "", r.c.Pos()
	if r.deliver != nil {
		r.deliver(res)
	} else {
		r.results = append(r.results, res)
	}
}

// name reads the name of a tool, which must be an offered one where the opener proves too little.
func (r *callReader) name() (string, bool) {
	c := r.c
	start := c.Pos()
	if r.tools.skipName(c) && (r.needsOfferedTool() || !nameBytes.Has(c.Peek())) {
		name := c.Text(start, c.Pos())
		r.named, r.lastName = r.tools.find(name) != nil, name
		return name, r.named || !r.needsOfferedTool()
	}
	c.MoveTo(start)
	r.named = r.named || r.needsOfferedTool() && r.tools.endsInName(c) && !c.Stopped()
	if r.needsOfferedTool() || !cursor.Letters.Has(c.Peek()) && c.Peek() != '_' {
		return "", false
	}
	prefix := c.TakeAny(namePrefixes...)
	name := c.Span(nameBytes, longestName)
	return prefix + name, name != "" && !nameBytes.Has(c.Peek())
}

// takeFenceOpener moves past the first line of a code fence around the arguments.
func (r *callReader) takeFenceOpener() bool {
	c := r.c
	return !r.closedByFence() && c.Try(func() bool {
		if !c.TakeAfterSpace(codeFence) {
			return false
		}
		c.Span(cursor.Letters, longestName)
		return c.SkipSpace() == '{' || c.Peek() == '['
	})
}

// inFence reads JSON that may have a code fence of its own around it.
func (r *callReader) inFence(read func() error) error {
	if r.origin == Unmarked || !r.takeFenceOpener() {
		return read()
	}
	outer := r.fenced
	r.fenced = true
	err := read()
	r.fenced = outer
	if err == nil {
		r.c.TakeAfterSpace(codeFence)
	}
	return err
}

// namedArguments reads what follows a name: braces or, if the name may stand alone, the end of the call.
func (r *callReader) namedArguments(name string, undelimited, nameAlone bool) error {
	return r.inFence(func() error {
		switch {
		case r.argumentsFollow():
			return r.object(rawCall{name: name}, undelimited)
		case nameAlone && r.endsWithoutArguments(name):
			r.found(rawCall{name: name})
			return nil
		}
		return errNoMatch
	})
}

// argumentsFollow reports whether braces come next, or between markers a string that holds them.
func (r *callReader) argumentsFollow() bool {
	c := r.c
	return c.Ahead(func() bool { return c.SkipSpace() == '{' || r.provenCall() && c.At(`"{\"`, `"{}"`, `""<`) })
}

// object reads the braces that hold the arguments of a named tool.
func (r *callReader) object(w rawCall, undelimited bool) error {
	r.inArguments, r.lastName = true, w.name
	values, tool := r.values(), r.tools.find(w.name)
	values.Undelimited = undelimited
	arguments, err := values.Value(tool.schema())
	if err != nil {
		return err
	}
	if values.Unclosed && !r.mayClose(tool, arguments) {
		return literal.ErrOpen
	}
	if r.origin == Unmarked && values.Repairs&literal.BareKeys != 0 && !declaresAll(tool.schema(), arguments) {
		return errNoMatch // a rule of CSS, say: stop {color: red}
	}
	w.arguments, w.repairs = arguments, w.repairs|values.Repairs
	return r.finish(w, '}')
}

// mayClose reports whether arguments that the model left unclosed look finished, as {"location": "Oslo" does. Without
// markers, every required one must be there.
func (r *callReader) mayClose(tool *tool, arguments literal.Value) bool {
	if r.origin == Unmarked {
		return len(arguments.Items) > 0 && hasRequired(tool.schema(), arguments)
	}
	return len(arguments.Items) > 0 || tool != nil && !tool.needsArguments()
}

// endsWithoutArguments reports whether a name that no arguments follow is a whole call: <tool_call>stop</tool_call> is,
// and <tool_call>None</tool_call> is not.
func (r *callReader) endsWithoutArguments(name string) bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	tool := r.tools.find(name)
	plainWord := !strings.ContainsAny(name, "_-") && c.At("\n", " ")
	mayBeProse := r.inSentence || literal.IsNothing(name) || strings.HasSuffix(name, ".") || plainWord
	if tool == nil && (!r.provenCall() || mayBeProse) {
		return false
	}
	c.Try(func() bool { return markers.Take(c, anywhere).is(callPart) })
	c.SkipSpace()
	boundary := r.Boundary()
	ended := c.Peek() == cursor.EOF && c.Stopped() || boundary == literal.TurnEnd || c.At(r.dialect.open)
	needsNothing := tool != nil && !tool.needsArguments()
	return boundary == literal.Closer || ended && !r.inSentence && needsNothing
}

// series reads calls of one shape for as long as they come.
func (r *callReader) series(b body) error {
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
		if errors.Is(err, errNoMatch) {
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
func repeats(b body) bool {
	switch b := b.(type) {
	case envelope, pythonic:
		return true
	case tagged:
		head, _ := b.bareHead()
		return head != ""
	}
	return false
}
