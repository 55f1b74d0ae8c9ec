package reply

import (
	"bytes"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxArguments is past the parser's limit for a call, so that it is the parser that reports one as too large.
const maxArguments = 17 << 20

// argumentText gathers the arguments of a structured call. Most backends send the next piece each time, but some send
// all that they have so far. `{"a":` and then `{"a":1}` could be either, so both readings are kept.
type argumentText struct {
	joined  []byte
	nesting completions.Nesting
	closed  bool // the brackets of joined have closed
	valid   bool // and joined is that one JSON object

	pieces  int
	latest  string // the last piece, while each has begun with the one before
	unlike  bool   // some piece has not
	growths int    // how many pieces were longer than the one before
}

// write takes a piece, and returns what of it begins another object.
func (t *argumentText) write(piece string) (rest string) {
	rest = t.writeObject(piece)
	for rest != "" && t.isEmptyObject() { // some gateways announce a call with {}
		*t = argumentText{}
		rest = t.writeObject(rest)
	}
	return rest
}

func (t *argumentText) writeObject(piece string) (rest string) {
	if piece == "" {
		return ""
	}
	if t.valid && !t.isEmptyObject() && nextObject(piece) != "" {
		return nextObject(piece)
	}
	t.noteGrowth(piece)
	for i := 0; i < len(piece) && len(t.joined) <= maxArguments; i++ {
		if t.valid {
			return t.writeAfterObject(piece[i:])
		}
		t.joined = append(t.joined, piece[i])
		t.nesting.Step(piece[i])
		closesObject := piece[i] == '}' && t.nesting.Depth == 0 && !t.nesting.InString()
		if closesObject && !t.closed {
			t.closed, t.valid = true, completions.IsJSON(t.joined)
		}
	}
	return ""
}

func (t *argumentText) writeAfterObject(piece string) (rest string) {
	rest = nextObject(piece)
	if rest == "" && strings.TrimSpace(piece) != "" {
		t.joined, t.valid = append(t.joined, piece...), false // the parser decides whether this is harmless
	}
	return rest
}

// nextObject returns the piece from its opening brace, if only space or a comma stands before one.
func nextObject(piece string) string {
	if rest := strings.TrimLeft(piece, ", \t\r\n"); strings.HasPrefix(rest, "{") {
		return rest
	}
	return ""
}

func (t *argumentText) noteGrowth(piece string) {
	t.pieces++
	t.unlike = t.unlike || !strings.HasPrefix(piece, t.latest)
	if t.unlike {
		t.latest = ""
		return
	}
	if t.pieces > 1 && len(piece) > len(t.latest) {
		t.growths++
	}
	t.latest = piece
}

// grownBy reports whether a piece is all the earlier ones and more.
func (t *argumentText) grownBy(piece string) bool {
	return !t.valid && !t.unlike && strings.HasPrefix(piece, t.latest)
}

func (t *argumentText) isEmptyObject() bool {
	return t.valid && len(t.joined) < 16 && string(bytes.Join(bytes.Fields(t.joined), nil)) == "{}"
}

// text returns the better reading. finished says that the backend sent all that it meant to: if not, a single piece that
// grew may be the start of a nested object.
func (t *argumentText) text(finished bool) string {
	accumulates := !t.valid && !t.unlike && t.pieces > 1
	if accumulates && (finished || t.growths > 1) {
		return t.latest
	}
	return chat.View(bytes.TrimSpace(t.joined))
}
