package reply

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/internal/prompt"
)

// recital keeps the proxy's own words out of a reply's prose. It holds the beginning of a sentence for as long as that could
// become one of them, which is seldom more than a word.
type recital struct {
	own *prompt.OwnWords

	held, out   []byte
	midSentence bool
	afterStop   bool // the last byte may end a sentence
	dropsSpace  bool // a sentence has just been dropped

	recited  bool
	invented bool // a result's label came, and nothing is let out after it
}

// filter returns what may be spoken now. That is valid until the next call.
func (r *recital) filter(text []byte) []byte {
	r.out = r.out[:0]
	r.scan(text)
	return r.out
}

func (r *recital) scan(text []byte) {
	for _, b := range text {
		isSpace := b <= ' '
		switch {
		case r.invented, isSpace && r.dropsSpace:
		case r.midSentence, isSpace && len(r.held) == 0:
			r.pass(b)
		default:
			r.hold(b)
		}
	}
}

func (r *recital) pass(b byte) {
	r.out = append(r.out, b)
	if b == '\n' || b <= ' ' && r.afterStop {
		r.midSentence = false
	}
	r.afterStop = strings.IndexByte(".!?:", b) >= 0
}

func (r *recital) hold(b byte) {
	r.held, r.dropsSpace = append(r.held, b), false
	held := strings.ToLower(strings.ToValidUTF8(string(r.held), "")) // without the first bytes of a character
	held = strings.TrimLeft(held, prompt.LeadingMarks)
	mayBeLabel, isLabel := lookUp(r.own.Labels, held)
	mayBeSentence, isSentence := lookUp(r.own.Sentences, held)
	if r.recited && !mayBeSentence {
		mayBeSentence, isSentence = lookUp(r.own.Markup, held)
	}
	switch {
	case isLabel:
		r.held, r.invented = nil, true
	case isSentence:
		r.held, r.recited, r.dropsSpace = nil, true, true
	case !mayBeLabel && !mayBeSentence, len(r.held) > len(held)+utf8.UTFMax:
		failed := r.held
		r.held, r.midSentence = nil, true
		r.scan(failed) // its last byte may end the sentence
	}
}

// lookUp reports whether some entry of a sorted list begins with a text, and whether one is that text.
func lookUp(sorted []string, text string) (begins, equals bool) {
	at, equals := slices.BinarySearch(sorted, text)
	return at < len(sorted) && strings.HasPrefix(sorted[at], text), equals
}

// flush returns what is still held when the prose ends, or gives way to a call.
func (r *recital) flush() []byte {
	held := r.held
	r.held, r.midSentence = nil, false
	if len(bytes.Fields(held)) >= prompt.FewestWords { // it broke off in the middle of one
		r.recited = true
		return nil
	}
	return held
}
