package parsers

import (
	"bytes"
	"errors"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// The dialects that have no markers.
var (
	bareJSON = dialect{
		name: "json", models: "Llama 3, xLAM, Hammer; most others without their tokens", body: envelope{},
		example: `{"name": "get_weather", "parameters": {"location": "Oslo"}}`,
	}
	barePython = dialect{
		name: "pythonic", models: "Llama 3.2, Llama 4, ToolACE; LFM without its tokens", body: pythonic{},
		example: `[get_weather(location="Oslo")]`,
	}
	bareBraces = dialect{
		name: "name-braces", models: "Functionary; Gemma, Mistral and DeepSeek without their tokens",
		example: `get_weather{"location": "Oslo"}`,
	}
	bareName = dialect{
		name: "name-only", models: "small models, for a tool that needs no arguments", example: "get_time",
	}
)

// mistralID is the length of the id that stands between name and arguments in a Mistral residue.
const mistralID = 9

// mayBeginUnmarked reports whether an unmarked call could begin with the byte b at the cursor, which it may move.
func (l *lane) mayBeginUnmarked(b byte) bool {
	c, o := &l.c, &l.s.options
	quoted := l.verbatim() || l.jsonDepth > 0 || l.ticks > 0 || l.run > 0
	if quoted || l.thinking || o.NoUnmarked || o.KeepCallMarkup || o.Tools.empty() {
		return false
	}
	alone := l.mark == 0
	switch {
	case alone && l.answer.begun && l.indent >= codeIndent:
		return false // an indented block of code
	case b == '`' || b == '~':
		return alone && !l.answer.begun && c.At(codeFence, "~~~")
	case !alone && !isStop(l.prev):
		// In mid-line, only JSON that a closer follows is a call.
		return b == '{' && c.At(`{"name"`, `{'name'`, `{"function"`)
	case b == '{' || b == '[':
		return true
	case alone && c.Take("print("):
		return o.Tools.skipName(c)
	case !o.Tools.skipName(c):
		return false
	case c.At("{", "<", "[") || c.Ahead(func() bool { return skipMistralID(c) }):
		return true
	}
	return alone && (c.At("(", " {", "&", "  ", " \n", "\n", "\r") || c.Peek() == cursor.EOF)
}

func skipMistralID(c *cursor.Cursor) bool {
	hasDigit, hasCapital := false, false
	for range mistralID {
		b := c.Next()
		if b >= 0x80 || !cursor.Alnums.Has(b) {
			return false
		}
		hasDigit, hasCapital = hasDigit || cursor.Digits.Has(b), hasCapital || capitals.Has(b)
	}
	return (hasDigit || hasCapital) && c.At(`{"`, "{}")
}

// line is the unmarked calls that stand together on a line.
type line struct {
	*reading
	closedBy string // the dialect whose closer follows, so that only the opener is missing
	touching bool   // prose follows a list with nothing between, as where a closer was stripped
	sturdy   bool   // it is JSON or a list, which text that was cut off could hardly have made prose
}

// readUnmarked reads the calls that may begin at the cursor, and reports whether it has taken them out of the prose.
func (l *lane) readUnmarked() bool {
	c := &l.c
	if !c.MayRewind() {
		return false
	}
	c.Limit(maxCall)
	defer c.Limit(0)
	return c.Try(func() bool {
		if c.At(codeFence, "~~~") {
			return l.readFence()
		}
		if c.Dry = false; c.Try(l.readOpenerless) {
			return true
		}
		alone := l.mark == 0
		calls, ok := l.readLine(!l.answer.begun, false)
		opens := alone && !l.answer.begun && len(l.parked) == 0
		switch {
		case !ok, calls.touching && !opens, !alone && !isStop(l.prev) && calls.closedBy == "":
			return false
		case calls.closedBy != "" && calls.findings[0] != finding{}:
			calls.promote()
		case calls.nameOnly, calls.findings[0] == finding{}, !opens, !calls.sturdy && c.Dry && !c.Stopped():
			l.park(calls.findings)
			return true
		}
		for _, f := range calls.findings {
			l.deliver(f)
		}
		if c.OverLimit() {
			l.skipOversized(calls.reading)
		}
		l.cut()
		l.afterCall = true
		return true
	})
}

// skipOversized moves past JSON that is too long to hold.
func (l *lane) skipOversized(r *reading) {
	l.c.Limit(0)
	l.c.MoveTo(l.start)
	l.cut()
	l.discarding = true
	r.skipBalanced()
	l.discarding = false
}

// promote makes the calls marked ones of the dialect whose closer follows.
func (n *line) promote() {
	for _, f := range n.findings {
		if f.call != nil {
			f.call.Origin, f.call.Dialect = Marked, n.closedBy
			f.call.Repairs = append(f.call.Repairs, literal.MissingOpener.Names()...)
		}
	}
	n.skipTail()
}

// readLine reads calls up to the end of their line. A name alone and an empty list count only if first is set.
func (l *lane) readLine(first, fenced bool) (line, bool) {
	c := &l.c
	n := line{reading: &reading{c: c, tools: l.s.options.Tools, origin: Unmarked, fenced: fenced}}
	n.trust, n.sturdy = onlyOffered, c.At("{", "[")
	for {
		start, list := c.Pos(), c.At("[")
		c.Dry, n.began, n.named = false, false, false
		if err := n.statement(first && n.count == 0); err != nil {
			return n, n.salvage(err, start)
		}
		l.quotedEnd = c.Pos() // if this proves to be prose, its strings still hold no markers
		if (n.nameOnly || n.findings[0] == finding{}) && !first {
			return n, false
		}
		if list && !n.nameOnly && n.findings[0].call != nil && cursor.Letters.Has(c.Peek()) {
			n.touching = true
			return n, true
		}
		if n.ends() {
			return n, true
		}
		if n.nameOnly || n.findings[0] == (finding{}) {
			return n, false
		}
		c.Skip(cursor.Blanks)
	}
}

func (n *line) statement(nameAlone bool) error {
	c := n.c
	start, count := c.Pos(), n.count
	for _, d := range []*dialect{&bareJSON, &barePython} {
		n.dialect = d
		if err := d.body.read(n.reading); !errors.Is(err, errNoMatch) || n.count > count || n.began {
			return err
		}
		if c.Dry && (n.named && n.sturdy || count > 0) && !c.Stopped() {
			return literal.ErrOpen
		}
		c.MoveTo(start)
	}
	return n.afterName(nameAlone)
}

// afterName reads a name with braces after it, or with nothing.
func (n *line) afterName(nameAlone bool) error {
	c := n.c
	name, ok := n.name()
	if !ok {
		return errNoMatch
	}
	n.dialect = &bareBraces
	if c.Try(func() bool { return skipMistralID(c) }) || c.At("{", " {") || c.Ahead(n.argumentsBelow) {
		return n.object(written{name: name}, true)
	}
	if tool := n.tools.find(name); !nameAlone || tool.name != name || tool.needsArguments() ||
		c.Peek() == cursor.EOF && !c.Stopped() {
		return errNoMatch
	}
	n.dialect, n.nameOnly = &bareName, true
	n.found(written{name: name})
	return nil
}

// argumentsBelow reports whether the next line is a JSON object that is no call of its own.
func (n *line) argumentsBelow() bool {
	c := n.c
	return c.TakeAny("\n", "\r\n") != "" && c.Take("{") && c.TakeAfterSpace(`"`, "}") &&
		!c.Ahead(func() bool { return c.TakeAny(`name": "`, `name":"`) != "" && n.tools.skipName(c) })
}

// ends moves past what is surplus after a call, and reports whether the line ends there.
func (n *line) ends() bool {
	c := n.c
	if !n.nameOnly {
		c.Repeat(func() bool { c.Skip(cursor.Blanks); return peekMarker(c) == nil && n.takeSurplus() })
	}
	if n.dialect == &barePython && c.Try(func() bool { c.Skip(cursor.Blanks); return c.Take("# ") }) {
		c.Until(cursor.Newline)
	}
	defer c.MoveTo(c.Pos())
	c.Dry = false
	c.Skip(cursor.Blanks)
	lineEnds, dry := c.Peek() == '\n' || c.Peek() == cursor.EOF, c.Dry
	c.SkipSpace()
	c.Escaped = c.Peek() == '&'
	m := peekMarker(c)
	half := c.Dry && c.At("<")
	c.Escaped, c.Dry = false, dry
	if m.is(callCloser) {
		n.closedBy = m.closes
	}
	return lineEnds || half || n.closedBy != "" || m.is(callOpener) || m.endsTurn() || m.is(thinkCloser) ||
		m.is(stray) || m.is(answerFrame) || m.is(messageHeader) || n.fenced && c.At(codeFence)
}

// salvage decides whether text that failed to be a call is dropped as one, and moves past it if so.
func (n *line) salvage(err error, start int) bool {
	c := n.c
	open := errors.Is(err, literal.ErrOpen)
	switch {
	case errors.Is(err, errNoMatch):
		return false
	case c.OverLimit():
		if !n.began {
			return false
		}
	case open && !n.sturdy && (!c.Dry || c.Stopped()) && bytes.ContainsRune(c.Bytes(start, c.Pos()), '\n'):
		return false // a bracket or a quote in prose
	case open && (n.began || n.named || n.count > 0):
		if c.Dry && !c.Ahead(func() bool { c.SkipSpace(); return peekMarker(c) != nil }) {
			c.MoveTo(c.Pos() + len(c.Rest()))
		}
	case n.began && n.dialect == &bareJSON:
		c.MoveTo(start)
		if n.skipBalanced(); !n.ends() {
			return false
		}
	default:
		return false
	}
	n.fail(err)
	return true
}

var bracketStops = cursor.NewSet("{}[]()\"\\\n")

// skipBalanced moves past the first pair of brackets and all that is in it. A string ends with its line.
func (r *reading) skipBalanced() {
	c := r.c
	for depth, inString := 0, false; c.Until(bracketStops) != cursor.EOF; {
		switch b := c.Next(); {
		case b == '\\':
			c.Next()
		case b == '"', b == '\n':
			inString = b == '"' && !inString
		case inString:
		case b == '{', b == '[', b == '(':
			depth++
		default:
			if depth--; depth <= 0 {
				return
			}
		}
	}
}

// readFence reads a code fence that opens the answer, and parks it if it holds nothing but calls.
func (l *lane) readFence() bool {
	c := &l.c
	fence := c.Span(cursor.NewSet(c.Text(c.Pos(), c.Pos()+1)), longestName)
	c.Try(func() bool { c.Skip(cursor.Blanks); return c.Skip(nameBytes) && c.At("\n", "\r", " ", "[", `{"`) })
	var findings []finding
	for c.SkipSpace() != cursor.EOF && !c.Take(fence) && !peekMarker(c).endsTurn() {
		if c.Ahead(func() bool { return c.Skip(cursor.NewSet(fence)) && c.Peek() == cursor.EOF }) {
			c.MoveTo(c.Pos() + len(c.Rest()))
			break
		}
		start := c.Pos()
		more := l.readInFence()
		if more == nil || c.OverLimit() {
			return false
		}
		if more[len(more)-1].fault != nil && bytes.Contains(c.Bytes(start, c.Pos()), []byte("\n"+fence+"\n")) {
			return false // an unfinished example has run on into the prose
		}
		findings = append(findings, more...)
	}
	if len(findings) == 0 {
		return false
	}
	l.park(findings)
	return true
}

// readInFence reads marked or unmarked calls, and returns nil if there are none.
func (l *lane) readInFence() []finding {
	c := &l.c
	start := c.Pos()
	if c.Try(func() bool { return l.s.options.Tools.skipName(c) }) {
		c.MoveTo(start)
	} else if findings := l.readMarkedInFence(); findings != nil {
		return findings
	}
	c.MoveTo(start)
	calls, ok := l.readLine(true, true)
	if !ok || calls.touching {
		return nil
	}
	if calls.closedBy != "" {
		calls.promote()
	}
	return calls.findings
}

func (l *lane) readMarkedInFence() []finding {
	c := &l.c
	r := &reading{c: c, tools: l.s.options.Tools, fenced: true}
	defer func() { c.Escaped = false }()
	for {
		start := c.Pos()
		c.Escaped = c.Escaped || c.Peek() == '&'
		m := markers.Take(c, anywhere|wordStart|lineStart|glued)
		if !m.is(callOpener) {
			return nil
		}
		err := r.enveloped(m, start)
		unmatched := errors.Is(err, errNoMatch)
		switch {
		case unmatched && !m.opensCall():
			return nil
		case unmatched && c.Try(func() bool { c.SkipSpace(); return peekMarker(c).is(callOpener) }):
			continue // it opened a section
		case err != nil:
			r.fail(err)
			r.skipBroken(!unmatched)
		}
		r.skipTail()
		return r.findings
	}
}
