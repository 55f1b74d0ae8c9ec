package completions

import (
	"bytes"
	"errors"
	"io"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// errDone is the [DONE] event.
var errDone = errors.New("done")

const firstBuffer = 512

// eventReader frames server-sent events whose data is JSON.
type eventReader struct {
	source  io.Reader
	limit   int
	buf     []byte
	start   int    // where the unread part of buf begins
	scanned int    // how much of the unread part is known to hold no line end
	afterCR bool   // the last line ended with a carriage return, which a line feed may still follow
	joined  []byte // the data lines of an event that spans several
	err     error  // from source, due once buf is used up

	pattern tokenPattern
	token   string // set if the last event matched the pattern
}

// next returns the data of the next event, which is valid JSON and lasts until the next call. A line that is a whole
// value is returned at once: waiting for the blank line would add delay, and some servers never send it.
func (r *eventReader) next() ([]byte, error) {
	r.token = ""
	for {
		line, err := r.line()
		if len(line) == 0 && len(r.joined) > 0 {
			data := r.joined
			r.joined = r.joined[:0]
			if IsJSON(data) {
				return data, nil
			}
			if err == nil {
				err = chat.BadBackendReply("the backend sent an event that is not JSON")
			}
		}
		if err != nil {
			return nil, err
		}
		data, isData := bytes.CutPrefix(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte("data:"))
		if message, isError := bytes.CutPrefix(line, []byte("error:")); isError && IsJSON(message) { // older llama-server
			return append(append([]byte(`{"error":`), message...), '}'), nil
		}
		data = bytes.TrimSpace(data)
		switch {
		case !isData || len(data) == 0:
		case len(r.joined) == 0 && string(data) == "[DONE]":
			return nil, errDone
		case len(r.joined) == 0 && (r.matches(data) || IsJSON(data)):
			return data, nil
		case len(r.joined)+len(data) > r.limit:
			return nil, r.tooLong()
		default:
			r.joined = append(append(r.joined, data...), '\n')
		}
	}
}

func (r *eventReader) matches(data []byte) bool {
	r.token = r.pattern.match(chat.View(data))
	return r.token != ""
}

func (r *eventReader) tooLong() error {
	return chat.BadBackendReply("the backend sent an event of more than %d bytes", r.limit)
}

// line returns the next line without its end. The last one needs none.
func (r *eventReader) line() ([]byte, error) {
	for {
		if r.afterCR && r.start < len(r.buf) {
			r.afterCR = false
			if r.buf[r.start] == '\n' {
				r.start++
			}
		}
		unread := r.buf[r.start:]
		if at := lineEnd(unread[r.scanned:]); at >= 0 {
			at += r.scanned
			if at > r.limit {
				return nil, r.tooLong()
			}
			r.start, r.scanned, r.afterCR = r.start+at+1, 0, unread[at] == '\r'
			return unread[:at], nil
		}
		r.scanned = len(unread)
		switch {
		case len(unread) > r.limit:
			return nil, r.tooLong()
		case r.err != nil && len(unread) == 0:
			return nil, r.err
		case r.err != nil:
			r.start, r.scanned = len(r.buf), 0
			return unread, nil
		}
		r.fill()
	}
}

func lineEnd(text []byte) int {
	feed := bytes.IndexByte(text, '\n')
	if feed >= 0 {
		text = text[:feed]
	}
	if at := bytes.IndexByte(text, '\r'); at >= 0 {
		return at
	}
	return feed
}

func (r *eventReader) fill() {
	unread := r.buf[r.start:]
	switch {
	case len(unread) == cap(r.buf):
		r.buf = append(make([]byte, 0, min(max(firstBuffer, 2*len(unread)), r.limit+firstBuffer)), unread...)
	case r.start > 0:
		r.buf = r.buf[:copy(r.buf, unread)]
	}
	r.start = 0
	var n int
	n, r.err = r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
}
