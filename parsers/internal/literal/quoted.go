package literal

import (
	"bytes"
	"errors"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

var (
	stringStops = map[int]*cursor.Set{'"': cursor.NewSet("\"\\\n"), '\'': cursor.NewSet("'\\\n")}
	// A long string is read without stopping at each backslash: a quote looks back to see if it is escaped.
	doubleStops = cursor.NewSet("\"\n")
	singleStops = cursor.NewSet("'\n")
	mendedStops = cursor.NewSet("\"'\n<")
)

// quotedKey reads a key in quotes, of which the closing one may be missing.
func (r *Reader) quotedKey() (string, error) {
	c := r.Cursor
	start := c.Pos()
	key, err := r.closedKey()
	end := c.Pos()
	wellFormed := err == nil && c.Ahead(func() bool { b := c.SkipSpace(); return b == ':' || b == cursor.EOF })
	cutOff := errors.Is(err, ErrOpen) && !c.Stopped()
	if wellFormed || cutOff || !c.MayRewind() {
		return key, err
	}
	c.MoveTo(start)
	c.Next()
	word := c.Span(keyBytes, longestKey)
	if word != "" && c.At(":") {
		r.Repairs |= MissingDelimiter
		return word, nil
	}
	c.MoveTo(end)
	return key, err
}

func (r *Reader) closedKey() (string, error) {
	c := r.Cursor
	quote := c.Next()
	if quote == '\'' {
		r.Repairs |= SingleQuotes
	}
	for start := c.Pos(); ; c.Next() {
		switch c.Until(stringStops[quote]) {
		case cursor.EOF:
			return "", ErrOpen
		case '\n':
			return "", ErrSyntax
		case '\\':
			c.Next()
		default:
			source := c.Text(start, c.Pos())
			c.Next()
			return unquote(source, false)
		}
	}
}

// quoted reads a string in JSON's or Python's quotes. In a raw string a backslash is itself.
func (r *Reader) quoted(raw bool) (Value, error) {
	c := r.Cursor
	python := c.Peek() == '\'' || r.inPython() || r.Repairs&SingleQuotes != 0
	if c.Peek() == '\'' {
		r.Repairs |= SingleQuotes
	}
	earlier := r.Repairs & guesses
	r.Repairs &^= guesses
	var text string
	var err error
	triple := c.TakeAny(`"""`, "'''")
	if triple != "" {
		text, err = r.tripleQuoted(triple)
	} else {
		text, err = r.singlyQuoted(c.Next())
	}
	if !raw && err == nil {
		text, err = unquote(text, python)
	}
	guessed := r.Repairs&guesses != 0
	r.Repairs |= earlier
	return Value{Kind: String, Text: text, Guessed: guessed}, err
}

// typographic reads the rest of a string in typographic quotes.
func (r *Reader) typographic() (string, error) {
	r.Repairs |= TypographicQuotes
	text, err := r.upTo(closingQuote)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(text, "\n\""+openingQuote) {
		return "", ErrSyntax // they may be a part of a string whose own quotes are missing
	}
	return unquote(text, false)
}

func (r *Reader) inPython() bool { return strings.IndexByte(string(r.open), ')') >= 0 }

func (r *Reader) tripleQuoted(triple string) (string, error) {
	c := r.Cursor
	r.Repairs |= PythonLiterals
	for start := c.Pos(); ; c.Next() {
		b := c.Until(stringStops[int(triple[0])])
		end := c.Pos()
		if c.Take(triple) {
			return c.Text(start, end), nil
		}
		if b == cursor.EOF {
			return "", ErrOpen
		}
		if b == '\\' {
			c.Next()
		}
	}
}

// singlyQuoted returns the source of a string. A quote that nothing of the syntax follows is a part of the string,
// and so is its partner: "say "hi", please".
func (r *Reader) singlyQuoted(quote int) (string, error) {
	c := r.Cursor
	start, stops, unpaired := c.Pos(), doubleStops, false
	if quote == '\'' {
		stops = singleStops
	}
	for {
		b := c.Until(stops)
		end := c.Pos()
		if b == cursor.EOF {
			return "", ErrOpen
		}
		if stops == mendedStops && r.endsMendedString(b) {
			return "", ErrSyntax
		}
		switch c.Next() {
		case '\n':
			r.Repairs |= RawNewline
		case quote:
			source := c.Bytes(start, end)
			if (len(source)-len(bytes.TrimRight(source, `\`)))%2 == 1 {
				continue
			}
			if !unpaired && c.Ahead(r.stringEnds) {
				return c.Text(start, end), nil
			}
			if stops != mendedStops && r.beforeNextKey(start, end) {
				return c.Text(start, c.Pos()), nil
			}
			afterWord := end > start && cursor.Alnums[c.Bytes(end-1, end)[0]]
			if r.misplacedQuote(quote, afterWord) || !unpaired && c.Ahead(r.operatorFollows) {
				return "", ErrSyntax
			}
			inWord := afterWord && quote == '\'' && cursor.Letters.Has(c.Peek()) // it's
			opensNothing := afterWord && !unpaired                               // 5" nails
			if !inWord && !opensNothing {
				unpaired = !unpaired
			}
			stops = mendedStops
			r.Repairs |= InnerQuotes
		}
	}
}

// endsMendedString reports whether the byte b at the cursor is one that a string with stray quotes may not run past.
func (r *Reader) endsMendedString(b int) bool {
	return b == '\n' && r.SingleLine || b == '<' && r.boundary() == Closer
}

// stringEnds reports whether what follows a quote can follow a string.
func (r *Reader) stringEnds() bool {
	c := r.Cursor
	if len(r.open) == 0 {
		return true
	}
	spaced := c.Skip(cursor.Spaces)
	b := c.Peek()
	switch {
	case b == cursor.EOF, b == ',', b == int(r.closer()), closers.Has(b) && r.closer() != ')':
		return true
	case c.At("// ", "# "), b == '<' && r.boundary() != NoMarker && r.boundary() != Other:
		return true
	case r.closer() == ']':
		return spaced && (b == '"' || b == '\'') && !r.inPython()
	}
	key, separator := r.keyAhead()
	return key != "" && (spaced || c.At(`"`) || separator == '=' && r.closer() == ')' && r.siblings.Declares(key))
}

// operatorFollows reports whether the quote just read may end the first string of an expression: "a/" "b", "a/"+name.
func (r *Reader) operatorFollows() bool {
	c := r.Cursor
	spaced := c.Skip(cursor.Spaces)
	if c.At("+") || c.At(`"`, "'") && spaced {
		return true
	}
	method := func() bool { return c.Take(".") && c.Skip(cursor.Letters) && c.At("(") }
	return r.inPython() && (c.At(`"`, "'", "*", "%", `f"`, "f'") || spaced && c.At("if ", "or ") || method())
}

// beforeNextKey mends {"a": "text, "b": 1}, where the quote at end opens the next key. It moves to the comma.
func (r *Reader) beforeNextKey(start, end int) bool {
	c := r.Cursor
	after := c.Pos()
	c.MoveTo(end)
	_, separator := r.keyAhead()
	if separator == ':' && r.closer() == '}' {
		source, ok := strings.CutSuffix(strings.TrimRight(string(c.Bytes(start, end)), " \r\n"), ",")
		if ok && !strings.HasSuffix(source, `"`) {
			r.Repairs |= MissingDelimiter
			c.MoveTo(start + len(source))
			return true
		}
	}
	c.MoveTo(after)
	return false
}

// misplacedQuote reports whether the quote just read shows that a string has run into syntax, or is in an expression:
// "a" + name.
func (r *Reader) misplacedQuote(quote int, afterWord bool) bool {
	c := r.Cursor
	return c.At(" + ", " % ", ".format(", ".join(") || c.Peek() == ':' && !r.inPython() ||
		afterWord && c.Peek() == quote
}
