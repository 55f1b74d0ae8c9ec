package literal

import (
	"bytes"
	"cmp"
	"strings"
	"unicode"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// Boundary says what kind of marker stands at the cursor.
type Boundary uint8

// The kinds of boundary.
const (
	NoMarker Boundary = iota
	Closer            // a marker that ends a call
	TurnEnd           // a token that ends the model's turn
	Other             // any other marker
)

// Markers tells a [Reader] of the markup around the values. No marker counts inside a well-formed string.
type Markers interface {
	// Boundary looks at what comes next, and does not move the cursor.
	Boundary() Boundary
}

// Reader reads values from a cursor. After an error the cursor is where reading failed.
type Reader struct {
	Cursor  *cursor.Cursor
	Markers Markers // may be nil
	// Undelimited allows, after a bare key, strings that have lost their delimiters and may hold commas and newlines.
	Undelimited bool
	// SingleLine is for text that may be prose: a string that has needed mending may not span lines.
	SingleLine bool

	// Repairs gathers what was mended.
	Repairs Repairs
	// Unclosed is set when closing brackets were supplied at the end of the text or of the turn.
	Unclosed bool

	open       []byte // the closers that are awaited, outermost first
	siblings   Schema // of the object that holds the value being read
	lacksComma bool   // none stands before the item that comes next
	elements   int    // of all arrays so far
	spaced     bool   // white space has come before an item, so it is layout after one too
}

const longestKey = 256

var (
	keyBytes = cursor.LettersAnd("0123456789_-.$@")
	closers  = cursor.NewSet("}])")
)

// Parse reads a text that holds one closed value and nothing else.
func Parse(text string) (Value, Repairs, error) { return parse(&Reader{Cursor: cursor.Over(text)}) }

func parse(r *Reader) (Value, Repairs, error) {
	v, err := r.Value(nil)
	if err == nil && r.Unclosed {
		err = ErrOpen
	} else if err == nil && r.Cursor.SkipSpace() != cursor.EOF {
		err = ErrSyntax
	}
	return v, r.Repairs, err
}

// Value reads one value. The schema, which may be nil, only helps to tell where bare words end.
func (r *Reader) Value(s Schema) (Value, error) {
	r.Cursor.SkipSpace()
	return r.withSource(r.value(slot{schema: s, top: true}))
}

// Arguments reads the parentheses of a Python call as an object, in which positional arguments have no key.
func (r *Reader) Arguments(s Schema) (Value, error) {
	return r.withSource(r.container(Object, ')', slot{schema: s, top: true}))
}

func (r *Reader) withSource(v Value, err error) (Value, error) {
	if err == nil && !v.IsScalar() && !r.Cursor.Escaped() {
		v.attachSource(r.Cursor.Text(v.from, v.to), v.from)
	}
	return v, err
}

// slot describes the place of a value.
type slot struct {
	schema, parent Schema
	top            bool // no container that this reader is reading holds it
	undelimited    bool
	key            string
	indent         string // the white space between the colon and the value
}

func (r *Reader) value(at slot) (Value, error) {
	c := r.Cursor
	r.siblings = at.parent
	delimiter := c.TakeAny(Delimiters...)
	if delimiter != "" {
		return r.delimited(delimiter, at)
	}
	b := c.Peek()
	if at.undelimited && at.schema.OnlyString() && b != cursor.EOF {
		return r.undelimited(at)
	}
	switch b {
	case cursor.EOF:
		return Value{}, ErrOpen
	case '{':
		return r.object(at)
	case '[':
		return r.container(Array, ']', at)
	case '(':
		return r.tuple(at)
	case '"', '\'':
		return r.quoted(false)
	}
	if c.At(`r"`, `r'`) {
		c.Next()
		return r.quoted(true)
	}
	if !at.undelimited && c.Take(openingQuote) {
		text, err := r.typographic()
		return Value{Kind: String, Text: text}, err
	}
	if r.inPython() && c.At("dict(") {
		c.Take("dict")
		return r.dictionary(at)
	}
	if at.undelimited && !at.schema.Typed() {
		return r.undelimited(at)
	}
	return r.word(at)
}

// tuple reads round brackets, which make no list of one value without a comma.
func (r *Reader) tuple(at slot) (Value, error) {
	r.Repairs |= PythonLiterals
	v, err := r.container(Array, ')', at)
	if err != nil || len(v.Items) != 1 || at.schema.types() == arrayType {
		return v, err
	}
	if bytes.HasSuffix(bytes.TrimRight(r.Cursor.Bytes(v.from, v.to), ") \r\n"), []byte(",")) {
		return v, nil
	}
	return v.Items[0], nil
}

func (r *Reader) object(at slot) (Value, error) {
	c := r.Cursor
	doubled := c.At("{{")
	if doubled {
		c.Next()
		r.Repairs |= DoubledBraces
	}
	v, err := r.container(Object, '}', at)
	if doubled && err == nil {
		c.Take("}")
	}
	return v, err
}

// dictionary reads the parentheses of dict(key=value).
func (r *Reader) dictionary(at slot) (Value, error) {
	v, err := r.container(Object, ')', at)
	if err == nil && v.Has("") {
		err = ErrSyntax
	}
	return v, err
}

func (r *Reader) container(kind Kind, closer byte, at slot) (Value, error) {
	v := Value{Kind: kind, from: r.Cursor.Pos()}
	if err := r.Enter(closer); err != nil {
		return v, err
	}
	defer r.Leave()
	var runs packer
	for position := 0; ; position++ {
		more, err := r.More(len(v.Items) == 0)
		if err == nil && r.Unclosed && len(v.Items) == 0 && !at.top {
			err = ErrOpen // an empty container would be made up
		}
		if err != nil || !more {
			v.to = r.Cursor.Pos()
			return v, err
		}
		var item Value
		start := r.Cursor.Pos()
		switch {
		case kind == Array:
			item, err = r.value(slot{schema: at.schema.Item(position), undelimited: at.undelimited})
		case closer == ')' && r.lacksComma && !r.keywordFollows():
			err = ErrSyntax
		case closer == ')':
			item, err = r.argument(at.schema, len(v.Items))
		default:
			item, err = r.member(at.schema)
		}
		if err != nil {
			return v, err
		}
		if kind == Array {
			v.Items = runs.add(r, v.Items, item, start)
		} else {
			v.Items = append(v.Items, item)
		}
	}
}

// Enter moves past the bracket that opens a container. Unless it fails, [Reader.Leave] must follow.
func (r *Reader) Enter(closer byte) error {
	// The limit on arguments is applied when they are typed. This one leaves room for what is wrapped around them.
	const wrappers = 8
	if len(r.open) >= MaxDepth+wrappers {
		return ErrDeep
	}
	r.Cursor.Next()
	r.open = append(r.open, closer)
	return nil
}

// Leave ends what [Reader.Enter] began.
func (r *Reader) Leave() { r.open = r.open[:len(r.open)-1] }

// More moves to the next item of the innermost container, or past its end.
func (r *Reader) More(first bool) (bool, error) {
	c := r.Cursor
	end := c.Pos()
	err := r.SkipComments()
	comma := !first && c.Take(",")
	if err := cmp.Or(err, r.SkipComments()); err != nil {
		return false, err
	}
	b := c.Peek()
	r.spaced = r.spaced || c.Pos() > end+1 || c.Pos() > end && !comma
	if closers.Has(b) && r.boundary() == NoMarker {
		r.close(byte(b))
		if comma {
			r.Repairs |= TrailingComma
		}
		return false, nil
	}
	boundary := r.boundary()
	switch {
	case b == cursor.EOF && !c.Stopped(), comma && (b == cursor.EOF || boundary == TurnEnd):
		return false, ErrOpen
	case b == cursor.EOF, boundary == TurnEnd:
		r.Unclosed = true
	case boundary == NoMarker:
		r.lacksComma = !first && !comma
		if r.lacksComma {
			r.Repairs |= MissingDelimiter
		}
		return true, nil
	case comma, first, boundary == Other:
		return false, ErrSyntax
	}
	r.Repairs |= MissingCloser
	c.MoveTo(end)
	return false, nil
}

// close ends the innermost container at a closing bracket, which it leaves if an outer container awaits it.
func (r *Reader) close(b byte) {
	if b != r.closer() {
		r.Repairs |= MissingCloser
		if strings.IndexByte(string(r.open), b) >= 0 {
			return
		}
	}
	r.Cursor.Next()
}

func (r *Reader) closer() byte {
	if len(r.open) == 0 {
		return 0
	}
	return r.open[len(r.open)-1]
}

func (r *Reader) boundary() Boundary {
	if r.Markers == nil {
		return NoMarker
	}
	return r.Markers.Boundary()
}

// SkipComments moves past white space and comments. It fails at one that may be a division, as in 90 // 2, or the
// rest of a string.
func (r *Reader) SkipComments() error {
	c := r.Cursor
	for {
		b := c.SkipSpace()
		if b != '/' && b != '#' || c.TakeAny("// ", "# ") == "" {
			return nil
		}
		r.Repairs |= Comments
		start := c.Pos()
		c.Until(cursor.Newline)
		text := c.Text(start, c.Pos())
		operand := !strings.ContainsFunc(text, unicode.IsLetter) || r.inPython()
		if b == '/' && operand || strings.Count(text, `"`)%2 == 1 || strings.Contains(text, `":`) {
			c.MoveTo(start)
			return ErrSyntax
		}
	}
}

// Key reads the key of a member and the colon after it, and reports whether that was there.
func (r *Reader) Key() (key string, colon bool, err error) {
	c := r.Cursor
	b := c.Peek()
	switch {
	case b == '"' || b == '\'':
		key, err = r.quotedKey()
	case c.At(Delimiters...):
		delimiter := c.TakeAny(Delimiters...)
		key, err = r.upTo(delimiter)
	case c.Take(openingQuote):
		key, err = r.typographic()
	case keyBytes.Has(b):
		key = c.Span(keyBytes, longestKey)
		for r.Undelimited && len(key) < longestKey && c.Ahead(r.wordFollows) {
			key += c.Span(cursor.Blanks, 1) + c.Span(keyBytes, longestKey)
		}
		r.Repairs |= BareKeys
		if c.At(`":`) {
			c.Next()
			r.Repairs |= MissingDelimiter
		}
	default:
		err = ErrSyntax
	}
	if err == nil && c.SkipSpace() == cursor.EOF {
		err = ErrOpen
	}
	return key, err == nil && c.TakeAny(":", "=") != "", err
}

func (r *Reader) wordFollows() bool { return r.Cursor.Take(" ") && keyBytes.Has(r.Cursor.Peek()) }

func (r *Reader) member(parent Schema) (Value, error) {
	bare := keyBytes.Has(r.Cursor.Peek())
	key, colon, err := r.Key()
	if err != nil {
		return Value{}, err
	}
	if !colon {
		if bare || r.lacksComma || !parent.Declares(key) {
			return Value{}, ErrSyntax
		}
		return r.memberWithoutColon(parent, key)
	}
	at := slot{schema: parent.Member(key), parent: parent, undelimited: bare && r.Undelimited, key: key}
	start := r.Cursor.Pos()
	r.Cursor.SkipSpace()
	if at.undelimited {
		at.indent = r.Cursor.Text(start, r.Cursor.Pos())
	}
	v, err := r.value(at)
	v.Key = key
	return v, err
}

// memberWithoutColon reads a value whose key has no colon after it. That is one mend, and a second beside it would be a
// guess: {"location" 7 7}.
func (r *Reader) memberWithoutColon(parent Schema, key string) (Value, error) {
	c := r.Cursor
	r.Repairs |= MissingDelimiter
	c.SkipSpace()
	v, err := r.value(slot{schema: parent.Member(key), parent: parent, key: key})
	v.Key = key
	if err == nil && (v.Guessed || c.Ahead(func() bool { c.SkipSpace(); return r.keywordFollows() })) {
		err = ErrSyntax
	}
	return v, err
}

func (r *Reader) argument(parent Schema, position int) (Value, error) {
	c := r.Cursor
	c.Take("**")
	// A colon is taken for an equals sign only after a known name, because of positional words such as 12:30.
	key, separator := r.keyAhead()
	if separator == '=' || separator == ':' && parent.Declares(key) {
		return r.member(parent)
	}
	at := slot{parent: parent}
	if keys := parent.Keys(); position < len(keys) && c.Peek() != '{' {
		at.schema = parent.Member(keys[position])
	}
	return r.value(at)
}

// keyAhead returns the key that comes next and the sign after it, or zero values.
func (r *Reader) keyAhead() (key string, separator int) {
	c := r.Cursor
	defer c.MoveTo(c.Pos())
	quote := c.TakeAny(`"`, "'") // typographic quotes pass for letters
	key = c.Span(keyBytes, longestKey)
	if key == "" || quote != "" && !c.Take(quote) {
		return "", 0
	}
	c.Span(cursor.Blanks, longestKey)
	b := c.Next()
	if b == ':' || b == '=' {
		return key, b
	}
	return "", 0
}

func (r *Reader) keywordFollows() bool {
	_, separator := r.keyAhead()
	return separator != 0
}

// KeyFollows reports whether a key and its colon come next.
func (r *Reader) KeyFollows() bool {
	_, separator := r.keyAhead()
	return separator == ':'
}
