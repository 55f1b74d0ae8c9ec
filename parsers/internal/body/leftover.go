package body

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// finish takes a call whose brackets have closed, unless what follows shows that they closed too soon:
//
//	call:run_command{command:grep -c '}' main.c}
//	[TOOL_CALLS]set_light[ARGS]{"room": "hall"}, "on": true}
//
// The rest of such a call ends in a closer that nothing opened, or stands before the dialect's own closer. If there is
// such a rest, the cursor is left after it.
func (r *Reader) finish(w toolset.RawCall, closer byte) error {
	takesNothing := len(w.Arguments.Items) == 0 && !w.Arguments.IsScalar() && len(r.tools.Find(w.Name).Schema().Keys()) == 0
	if !r.embedded && (!takesNothing || closer == ')') {
		if err := r.checkRest(&w, closer); err != nil {
			return err
		}
	}
	r.found(w)
	return nil
}

// checkRest looks at what follows a call, and moves only if it fails.
func (r *Reader) checkRest(w *toolset.RawCall, closer byte) error {
	c := r.c
	end, last := c.Pos(), w.Arguments.Last()
	// A string without delimiters may hold any bracket, and one that has opened a bracket may be about to close it.
	opened := strings.Count(last.Text, string(openerOf(closer))) > strings.Count(last.Text, string(closer))
	unsure := last.Guessed && (last.Kind == literal.Word || w.Repairs&literal.InnerQuotes != 0) || opened
	c.Repeat(func() bool { c.SkipSpace(); return r.peekMarker() == nil && r.takeSurplus() })
	extra := c.Text(end, c.Pos())
	c.Repeat(func() bool { c.SkipSpace(); return !r.markupBegins() && r.closingTag() })
	closers := strings.Count(extra, string(closer))
	if closers > 0 && closer == '}' {
		w.Repairs |= literal.SurplusCloser
	}
	quotes := strings.Count(extra, `"`) + strings.Count(extra, "'")
	endsBareString := last.Guessed && last.Kind == literal.Word && closer == '}'
	endsString := last.Kind == literal.String && (quotes > 1 || quotes == 1 && opened)
	if closers > 0 && (endsBareString || endsString) {
		return literal.ErrSyntax
	}
	c.SkipSpace()
	rest := rest{Reader: r, closer: closer, sameLine: !strings.Contains(c.Text(end, c.Pos()), "\n"), quotes: quotes}
	keyFollows := c.Ahead(r.keyFollows)
	rest.anyLine = unsure || keyFollows
	stringGoesOn := quotes > 0 || endsBareString && !cursor.Upper.Has(c.Peek())
	rest.likely = keyFollows || opened || rest.sameLine && stringGoesOn
	mayGoOn := rest.sameLine || rest.anyLine
	if mayGoOn && !r.nextBegins(closer, !endsBareString) && rest.read() {
		return literal.ErrSyntax
	}
	c.MoveTo(end)
	return nil
}

func openerOf(closer byte) byte {
	if closer == ')' {
		return '('
	}
	return '{'
}

// keyFollows reads a key that is quoted or that the tool declares, and its sign.
func (r *Reader) keyFollows() bool {
	c := r.c
	quote := c.TakeAny(`"`, "'")
	if quote != "" {
		return c.Span(nameBytes, longestName) != "" && c.Take(quote) && c.At(":", "=")
	}
	keys := r.tools.Find(r.lastName).Schema().Keys()
	return slices.ContainsFunc(keys, func(key string) bool { return c.At(key+":", key+"=") })
}

// nextBegins reports whether the text ends at the cursor, or markup or another call begins.
func (r *Reader) nextBegins(closer byte, orJSON bool) bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	switch {
	case c.Peek() == cursor.EOF, r.markupBegins(), r.peekMarker().Is(marker.CallPart) && !c.At(literal.Delimiters...):
		return true
	case orJSON && closer == '}' && c.Peek() == '{':
		return true
	case r.tools.SkipName(c) && c.At("{", "(", "[", "<"):
		return true
	}
	c.Skip(nameBytes)
	return c.Peek() == '(' && closer == ')'
}

// markupBegins reports whether a marker comes next that no value is likely to hold.
func (r *Reader) markupBegins() bool {
	c := r.c
	defer c.MoveTo(c.Pos())
	if r.Boundary() != literal.NoMarker || c.At(r.format.Open) {
		return true
	}
	m := r.markers.Take(c, marker.OwnLine|marker.AfterCall)
	switch {
	case m == nil, m.IsAny(marker.PlainTag, marker.UnknownToken), m.AlsoHTML:
		return false
	case m.Is(marker.CallOpener):
		return m.OpensCall() || m.Openings[0].InBody && (r.tools.SkipName(c) || c.At("{"))
	}
	return m.IsAny(marker.MessageHeader, marker.ForeignTurn)
}

// rest is a search for the rest of a call.
type rest struct {
	*Reader
	closer   byte
	sameLine bool // the text begins on the call's own line
	anyLine  bool // the search goes on past the end of the line
	likely   bool // it begins like the rest of a call, so the closer may have been cut off
	quotes   int  // how many have come since the call
}

// read reports whether the text up to the next markup belongs to the call before it, and if so moves past what does.
func (s *rest) read() bool {
	c := s.c
	if !c.MayRewind() {
		return true
	}
	comment := s.closer == ')' && c.At("# ") || c.At("// ")
	end, depth, words := 0, 0, false
	for prev := 0; c.Peek() != cursor.EOF; {
		if !cursor.Alnums.Has(prev) || !cursor.Alnums.Has(c.Peek()) {
			if s.markupBegins() {
				break
			}
		}
		b := c.Next()
		if b == '\n' && !s.anyLine {
			break
		}
		s.sameLine = s.sameLine && b != '\n'
		words = words || cursor.Alnums.Has(b)
		switch b {
		case '"':
			s.quotes++
		case int(openerOf(s.closer)):
			depth++
		case int(s.closer):
			depth--
			endsString := prev == '"' && s.quotes%2 == 1
			// A round bracket is unmatched in prose too, after a colon or in "1) First".
			inProse := b == ')' && (prev == ':' || c.At(" "))
			if (depth < 0 || endsString) && !inProse {
				end = c.Pos()
			}
			depth = max(depth, 0)
		}
		prev = b
	}
	hasCloser := !s.unmarked && len(s.close) > 1 // a lone bracket may be the prose's
	enclosed := hasCloser && (s.closedByFence() || c.Ahead(func() bool { return c.TakeAfterSpace(s.close) }))
	codeFollows := s.sameLine && words && !comment
	if codeFollows && enclosed {
		return true // stop() if raining else get_time()
	}
	if end == 0 {
		return s.likely && c.Peek() == cursor.EOF && !c.Stopped()
	}
	c.MoveTo(end)
	s.restSkipped = true
	return true
}

// checkRest fails if the end tag of a value comes after the call, which then ended at tags that the value held:
// <parameter=a>Write </parameter></function> last.</parameter></function>.
func (t *taggedCall) checkRest() error {
	c := t.c
	end := c.Pos()
	envelopeClosed := t.CallClose() == t.format.Close && t.Repairs&literal.MissingCloser == 0
	if t.embedded || t.valueTags.Close == "" || envelopeClosed {
		return nil
	}
	head, _ := t.BareHead()
	c.Repeat(func() bool { c.SkipSpace(); return !t.markupBegins() && t.closingTag() })
	for c.SkipSpace(); c.Peek() != cursor.EOF && !t.markupBegins() && c.MayRewind(); c.Until(tagStart) {
		if c.Take(t.valueTags.Close) {
			return literal.ErrSyntax
		}
		if c.At(head) {
			break
		}
		c.Next()
	}
	c.MoveTo(end)
	return nil
}
