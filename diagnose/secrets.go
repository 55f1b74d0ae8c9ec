package diagnose

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/secret"
	"github.com/toolhoist/toolhoist/internal/term"
)

// Lengths in characters at which the server's and the model's words are cut.
const (
	shortLine = 60
	longLine  = 300
	excerpt   = 600
)

// secretHeader matches the names of headers whose values are kept out of the output.
var secretHeader = regexp.MustCompile(`(?i)auth|key|token|secret|cookie|passw|sign|credential|session|jwt`)

// secrets makes text from the server fit to print. All such text passes through it before it is cut or wrapped.
type secrets struct{ secret.Set }

func newSecrets(key string, header http.Header) secrets {
	values := []string{key}
	for name, given := range header {
		if secretHeader.MatchString(name) {
			for _, value := range given {
				_, credential, _ := strings.Cut(value, " ") // what follows a scheme such as Basic
				values = append(values, value, credential)
			}
		}
	}
	return secrets{secret.New(values...)}
}

// text returns at most about limit characters, from both ends, that are safe on a terminal.
func (s secrets) text(text string, limit int) string {
	runes := []rune(s.Hide(strings.TrimSpace(text)))
	if len(runes) > limit {
		runes = slices.Concat(runes[:limit/2], []rune(" ... "), runes[len(runes)-limit/2:])
	}
	return term.Safe(string(runes))
}

// line is text on one line.
func (s secrets) line(text string, limit int) string {
	return s.text(strings.Join(strings.Fields(s.Hide(text)), " "), limit)
}

// withoutSplit returns the body, unless it is a stream that spells a secret across chunks, where Hide cannot see it:
// "sk-12" in one and "34" in the next.
func (s secrets) withoutSplit(trip *direct.RoundTrip) []byte {
	if s.Empty() || !isStream(trip) {
		return trip.Body
	}
	r := readReply(trip)
	whole := r.reasoning + "\n" + r.content
	for _, call := range r.calls {
		whole += "\n" + call.arguments
	}
	if s.In(whole) {
		return []byte("[the stream repeats a key, so its text is shown joined]\n" + whole)
	}
	return trip.Body
}
