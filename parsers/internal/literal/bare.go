package literal

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// Delimiters are the tokens that stand at both ends of a string in which nothing is escaped.
var Delimiters = []string{`<|"|>`, "<escape>"}

// The typographic quotes, which some models write for JSON's.
const openingQuote, closingQuote = "“", "”"

var (
	delimiterStarts  = cursor.NewSet("<" + closingQuote[:1])
	wordStops        = cursor.NewSet(",{}[]()\"<\n ")
	undelimitedStops = cursor.NewSet(",{}[]<")
	valueEnds        = cursor.NewSet(",}])")
)

// upTo returns the text before the next delimiter, and moves past both.
func (r *Reader) upTo(delimiter string) (string, error) {
	c := r.Cursor
	for start := c.Pos(); c.Until(delimiterStarts) != cursor.EOF; c.Next() {
		end := c.Pos()
		if c.Take(delimiter) {
			return c.Text(start, end), nil
		}
	}
	return "", ErrOpen
}

// delimited reads a string whose opening delimiter has been read.
func (r *Reader) delimited(delimiter string, at slot) (Value, error) {
	c := r.Cursor
	start := c.Pos()
	text, err := r.upTo(delimiter)
	end := c.Pos()
	if err == nil && c.Ahead(r.delimitedEnds) {
		return Value{Kind: String, Text: text}, nil
	}
	if err != nil && !c.Stopped() || !c.MayRewind() {
		return Value{}, ErrOpen
	}
	// The closing delimiter is missing: the string ends where the call does, or before the next key.
	if r.findCallEnd(start, end) || err == nil && r.findLastKey(start, end, delimiter) {
		r.Repairs |= MissingDelimiter
		r.findFirstComma(start, c.Pos(), at)
		return withoutStrayQuote(c.Text(start, c.Pos()), strings.TrimSuffix)
	}
	c.MoveTo(end)
	if err == nil {
		err = ErrSyntax
	}
	return Value{}, err
}

func (r *Reader) delimitedEnds() bool {
	b := r.Cursor.SkipSpace()
	if b == cursor.EOF || valueEnds.Has(b) || r.boundary() == Closer || r.boundary() == TurnEnd {
		return true
	}
	// A comma may be missing, but then the next key has a value of the same kind.
	key, _ := r.keyAhead()
	return key != "" && r.Cursor.Take(key+":") && r.Cursor.At(Delimiters...)
}

// findCallEnd moves to the brackets that close everything open, if the first marker after start follows them:
// {location:<|"|>Oslo}<tool_call|>.
func (r *Reader) findCallEnd(start, end int) bool {
	c := r.Cursor
	c.MoveTo(start)
	for c.Pos() < end && (c.Peek() != '<' || r.boundary() == NoMarker) {
		c.Next()
	}
	if c.Pos() >= end || r.boundary() == Other {
		return false
	}
	source := string(c.Bytes(start, c.Pos()))
	for _, closer := range r.open {
		var ok bool
		source, ok = strings.CutSuffix(source, string(rune(closer)))
		if !ok {
			return false
		}
	}
	c.MoveTo(start + len(source))
	return len(r.open) > 0
}

// findFirstComma moves to the first comma between two positions that ends a value, or else to the second.
func (r *Reader) findFirstComma(start, end int, at slot) {
	c := r.Cursor
	for c.MoveTo(start); c.Pos() < end && (c.Peek() != ',' || !r.commaEnds(at)); {
		c.Next()
	}
}

// findLastKey moves to the comma of the ",key:" that stands before the delimiter which ends at end.
func (r *Reader) findLastKey(start, end int, delimiter string) bool {
	source, ok := strings.CutSuffix(string(r.Cursor.Bytes(start, end)), ":"+delimiter)
	comma := strings.LastIndexByte(source, ',')
	if !ok || comma < 0 || strings.ContainsAny(source, "<{}") {
		return false
	}
	r.Cursor.MoveTo(start + comma + 1)
	r.Cursor.SkipSpace()
	key, _ := r.keyAhead()
	r.Cursor.MoveTo(start + comma)
	return key != "" && key == strings.TrimSpace(source[comma+1:])
}

// undelimited reads a value that would be between delimiters if it were a string and the server had kept them.
func (r *Reader) undelimited(at slot) (Value, error) {
	c := r.Cursor
	start := c.Pos()
	if v, ok := r.quotedThroughout(at); ok {
		return v, nil
	}
	for depth := 0; ; c.Next() {
		b := c.Until(undelimitedStops)
		end := c.Pos()
		switch {
		case b == cursor.EOF, b == '<' && r.boundary() == TurnEnd:
			return Value{}, ErrOpen
		case b == '<' && c.TakeAny(Delimiters...) != "":
			return r.closedOnly(start, end, at)
		case b == '{', b == '[' && r.closer() == ']':
			depth++
		case depth > 0 && (b == '}' || b == ']' && r.closer() == ']'):
			depth--
		case b == '<' && (r.boundary() == Other || depth > 0 && r.boundary() == Closer):
			return Value{}, ErrSyntax
		case b == int(r.closer()), b == '<' && r.boundary() == Closer, b == ',' && depth == 0 && r.commaEnds(at):
			return r.undelimitedValue(c.Text(start, end), at)
		}
	}
}

// undelimitedValue returns the value of text that has no delimiters. White space around a string is its own, unless
// the call is laid out with some.
func (r *Reader) undelimitedValue(text string, at slot) (Value, error) {
	v := Value{Kind: Word, Text: strings.TrimSpace(text), Guessed: true}
	if holdsBrokenDelimiter(text) {
		return Value{}, ErrSyntax
	}
	if !at.schema.OnlyString() {
		v.Guessed = typeOf(v) == stringType
		return v, nil
	}
	if !r.spaced && at.indent != " " {
		v.Text = at.indent + text
	}
	mayBeNull := at.schema.types()&nullType != 0 || v.Text == "null" && !slices.Contains(at.parent.Required(), at.key)
	if v.IsNull() && !mayBeNull {
		v.Kind = Raw
	}
	return v, nil
}

// quotedThroughout reads a string in ordinary quotes, unless more text follows them.
func (r *Reader) quotedThroughout(at slot) (v Value, ok bool) {
	c := r.Cursor
	if !c.At(`"`, "'") || !c.MayRewind() {
		return v, false
	}
	before := r.Repairs
	ok = c.Try(func() bool {
		var err error
		v, err = r.quoted(false)
		return err == nil && (c.Peek() != ',' || r.commaEnds(at) || c.Ahead(r.keyAfterComma))
	})
	if !ok {
		r.Repairs = before
	}
	return v, ok
}

func (r *Reader) keyAfterComma() bool {
	r.Cursor.Next()
	return r.Cursor.SkipSpace() == cursor.EOF || r.KeyFollows()
}

// withoutStrayQuote removes the quote that was written for a string's missing delimiter.
func withoutStrayQuote(text string, trim func(s, quote string) string) (Value, error) {
	if holdsBrokenDelimiter(text) {
		return Value{}, ErrSyntax
	}
	if strings.Count(text, `"`) == 1 {
		text = trim(text, `"`)
	}
	return Value{Kind: String, Text: text, Guessed: true}, nil
}

func holdsBrokenDelimiter(text string) bool {
	return slices.ContainsFunc(Delimiters, func(delimiter string) bool { return HoldsPartOf(text, delimiter) })
}

// closedOnly finishes a value in which a delimiter was met at end: a string that lacks its opening one, or a container
// written where a string is declared.
func (r *Reader) closedOnly(start, end int, at slot) (Value, error) {
	c := r.Cursor
	text := c.Text(start, end)
	if c.Ahead(r.delimitedEnds) {
		r.Repairs |= MissingDelimiter
		return withoutStrayQuote(text, strings.TrimPrefix)
	}
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return Value{}, ErrSyntax
	}
	c.MoveTo(start)
	at.schema = nil
	return r.value(at)
}

// commaEnds reports whether the comma at the cursor stands between two values and not inside a string: the second of
// {location:Oslo, Norway,unit:celsius}.
func (r *Reader) commaEnds(at slot) bool {
	c := r.Cursor
	defer c.MoveTo(c.Pos())
	c.Next()
	if r.closer() != '}' || c.SkipSpace() == '}' {
		return true
	}
	key, separator := r.keyAhead()
	if separator != ':' {
		return false
	}
	return at.parent.Declares(key) || !at.schema.Typed() || c.Take(key+":") && c.At(Delimiters...)
}

// word reads a number, a constant or bare words, which end with their line.
func (r *Reader) word(at slot) (Value, error) {
	c := r.Cursor
	start, spaced := c.Pos(), false
	for {
		b := c.Until(wordStops)
		if b == ' ' && !c.Ahead(func() bool { return r.spaceEndsWord(start, spaced) }) {
			c.Skip(cursor.Blanks)
			spaced = true
			continue
		}
		text := strings.TrimSpace(c.Text(start, c.Pos()))
		switch {
		case b == cursor.EOF, b == '<' && r.boundary() == TurnEnd:
			return Value{}, ErrOpen
		case text == "", strings.HasPrefix(text, "..."), b == '{', b == '[', b == '(':
			return Value{}, ErrSyntax
		case b == '<' && r.boundary() != Closer:
			return Value{}, ErrSyntax
		case b == '"':
			// Only the opening quote is missing, or a surplus one follows a number.
			c.Next()
			if !valueEnds.Has(c.Peek()) {
				return Value{}, ErrSyntax
			}
			r.Repairs |= MissingDelimiter
		}
		return r.wordValue(text, at)
	}
}

func (r *Reader) wordValue(text string, at slot) (Value, error) {
	v := Value{Kind: Word, Text: text}
	constant, isConstant := constants[text]
	switch {
	case isConstant && constant != text:
		r.Repairs |= PythonLiterals
	case isConstant, isNumber(text):
	case isExpression(text, at.schema, r.inPython()):
		return Value{}, ErrSyntax
	default:
		r.Repairs |= BareWords
		v.Guessed = !isNumber(tidyNumber(text))
	}
	return v, nil
}

// spaceEndsWord reports whether the word that began at start is followed by a comment or, with no comma, by a key.
func (r *Reader) spaceEndsWord(start int, spaced bool) bool {
	c := r.Cursor
	scalar := false
	if !spaced {
		text := c.Text(start, c.Pos())
		scalar = isNumber(text) || constants[text] != ""
	}
	c.Skip(cursor.Blanks)
	quoted := c.At(`"`)
	if scalar && c.At("// ", "# ") {
		return true
	}
	_, separator := r.keyAhead()
	return separator != 0 && (scalar || quoted || separator == '=')
}
