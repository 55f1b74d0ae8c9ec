package upstream

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// secretOf returns the key as something to hide, unless it is a placeholder such as "1" or "null", whose hiding would only
// damage an error's JSON.
func secretOf(key string) secret.Set {
	if len(key) < 4 || key == "null" {
		return secret.Set{}
	}
	return secret.New(key)
}

// Reply is a response as it may be shown to a caller.
type Reply struct {
	Header chat.Header
	Body   io.Reader
	// Length is about the size of the body, or negative if it is not known beforehand.
	Length int
}

// Reply returns the response with the client's key hidden in its errors, those that come in the course of a successful
// reply included. What a model says is left alone, since a key may be as plain a word as "ollama".
func (r *Response) Reply() Reply {
	header := r.Header()
	kind := header.Get("Content-Type")
	mayHoldError := r.failed() || strings.Contains(kind, "json") || strings.HasPrefix(kind, "text/event-stream")
	if r.client.secret.Empty() || r.ended || !mayHoldError {
		return Reply{header, r, r.Length()}
	}
	return r.text(header)
}

// text is Reply for a body that is going to be read as text, whatever its type. It undoes gzip, which some gateways apply
// although it was not asked for.
func (r *Response) text(header chat.Header) Reply {
	reply := Reply{header, r, r.Length()}
	if strings.EqualFold(header.Get("Content-Encoding"), "gzip") {
		reply = Reply{header.Without(func(name string) bool { return name == "Content-Encoding" }), &gunzip{source: r}, -1}
	}
	if !r.client.secret.Empty() {
		reply.Body = &redactor{source: reply.Body, secret: &r.client.secret, failed: r.failed()}
	}
	return reply
}

func (r *Response) failed() bool { return r.Status >= http.StatusMultipleChoices }

// errorMark matches an error in the events and bodies of all four protocols. Inside a model's text the quotes are escaped.
var errorMark = regexp.MustCompile(`"error"\s*:\s*[{"]|"(type|object)"\s*:\s*"error"|(?m:^(event: ?error\b|error:))`)

// maxHeldLine is how much of a line waits for its end.
const maxHeldLine = 16 << 10

// redactor hides a secret from the first error of a body on. It passes on whole lines, so that a secret that comes in two
// reads is still found, and since an event is a line, that delays none.
type redactor struct {
	source io.Reader
	secret *secret.Set
	failed bool

	buffer      []byte // reused for held
	ready, held []byte // what may go, and the start of a line after it
	err         error  // from source, due once ready is used up
}

func (r *redactor) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.source.Read(p)
		isWholeLines := len(r.held) == 0 && n > 0 && p[n-1] == '\n'
		if isWholeLines && !r.hasFailed(p[:n]) { // as nearly every token is, which then needs no copy
			return n, nil
		}
		r.take(p[:n])
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *redactor) hasFailed(text []byte) bool {
	r.failed = r.failed || bytes.Contains(text, []byte("error")) && errorMark.Match(text)
	return r.failed
}

// take adds what has been read, and makes ready as much as cannot end inside a secret.
func (r *redactor) take(more []byte) {
	r.buffer = append(append(r.buffer[:0], r.held...), more...)
	text, end := r.buffer, 0
	switch lineEnd := bytes.LastIndexAny(more, "\r\n"); {
	case r.err != nil:
		end = len(text)
	case lineEnd >= 0:
		end = len(text) - len(more) + lineEnd + 1
	case len(text) > maxHeldLine:
		end = cmp.Or(bytes.LastIndexAny(text, ",}>")+1, bytes.LastIndexByte(text, ' ')+1, len(text))
	}
	r.ready, r.held = text[:end], text[end:]
	if r.hasFailed(r.ready) {
		r.ready = []byte(r.secret.Hide(string(r.ready)))
	}
}
