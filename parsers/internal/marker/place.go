package marker

import (
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// Place is a set of places in a text. Each marker counts in some, and each position of a text is in some.
type Place uint16

// The places.
const (
	Anywhere        Place = 1 << iota
	WordStart             // not after a letter or digit
	AfterBoundary         // at the start of a line, directly after punctuation, or between sentences
	AfterStop             // directly after the end of a sentence
	InResidue             // in a harmony message that has lost its tokens
	InPhrases             // in reasoning that a phrase ends
	InJSON                // in JSON that is a part of the answer
	LineStart             // after nothing but blanks on the line
	AnswerStart           // before any prose
	ReplyStart            // before anything
	AfterCall             // before any prose since a call
	InFence               // even in a code fence or a JSON string
	InProse               // anywhere outside a call
	InQuotes              // after a quotation mark that has not closed
	AfterApostrophe       // directly after a mark that may have closed it
	InThought             // in reasoning
)

// OwnLine is the places of a marker that has nothing before it on its line.
const OwnLine = Anywhere | WordStart | AfterBoundary | LineStart

var after = func() (places [256]Place) {
	for b := range places {
		places[b] = Anywhere | InProse
		if b >= utf8.RuneSelf || !cursor.Alnums[b] && b != '_' {
			places[b] |= WordStart
		}
		if b >= utf8.RuneSelf || strings.ContainsRune(`.!?:)]}"'`, rune(b)) {
			places[b] |= AfterBoundary
		}
		if IsStop(byte(b)) {
			places[b] |= AfterStop
		}
	}
	return places
}()

// After returns the places that follow a byte in mid-line.
func After(b byte) Place { return after[b] }

// IsStop reports whether a byte ends a sentence.
func IsStop(b byte) bool { return b == '.' || b == '!' || b == '?' }

// IsWordBreak reports whether a word may begin after a byte.
func IsWordBreak(b byte) bool { return after[b]&WordStart != 0 }

// UsualPlace returns where a marker counts unless more is known: one that begins with a letter, not within a word.
func UsualPlace(text string) Place {
	if text[0] < utf8.RuneSelf && cursor.Letters[text[0]] {
		return WordStart
	}
	return Anywhere
}
