package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Response is a reply whose body is still to be read. Close must be called.
type Response struct {
	Status int

	client   *Client
	ctx      context.Context
	conn     *conn
	raw      *fasthttp.Response
	body     io.Reader
	unwatch  func() bool
	ended    bool // the body has been read to its end
	reusable bool
}

// readHeader reads up to the body of the final reply, past any of status 1xx.
func (r *Response) readHeader(method string) error {
	for r.Status < http.StatusOK {
		r.raw.Header.Reset()
		r.raw.Header.SetNoDefaultContentType(true)
		if err := r.raw.Header.Read(r.conn.borrow()); err != nil {
			return err
		}
		r.Status = r.raw.StatusCode()
	}
	bodiless := method == http.MethodHead || r.Status == http.StatusNoContent || r.Status == http.StatusNotModified
	r.ended = bodiless || r.Length() == 0
	if r.ended {
		return nil
	}
	r.raw.StreamBody = true
	err := r.raw.ReadBody(r.conn.reader, 0)
	r.body = r.raw.BodyStream()
	return err
}

// Header returns the reply's end-to-end headers, with the client's key hidden in them.
func (r *Response) Header() chat.Header {
	header := EndToEnd(r.raw.Header.All())
	for i, field := range header {
		if field.Name != "Content-Type" {
			header[i].Value = r.client.secret.Hide(field.Value)
		}
	}
	return header
}

// Length is the size of the body, or negative if it is not known beforehand.
func (r *Response) Length() int { return r.raw.Header.ContentLength() }

func (r *Response) Read(p []byte) (int, error) {
	if r.ended {
		return 0, io.EOF
	}
	n, err := r.body.Read(p)
	if err == nil {
		return n, nil
	}
	r.ended = errors.Is(err, io.EOF)
	if r.ended {
		return n, io.EOF
	}
	return n, r.client.explain(r.ctx, err)
}

// Close gives the connection back if the body was read to its end, and otherwise closes it, which stops the backend.
func (r *Response) Close() {
	if r.raw == nil {
		return
	}
	fasthttp.ReleaseResponse(r.raw)
	r.raw, r.conn.beforeWait = nil, nil
	r.conn.giveBackIfEmpty()
	isClean := r.ended && r.reusable && r.conn.buffered() == 0
	if r.unwatch() && isClean {
		r.client.pool.put(r.conn)
	} else {
		_ = r.conn.Close()
	}
}

// closeAfterTail waits, without holding up the client, for the few bytes that follow a stream's last event.
func (r *Response) closeAfterTail() {
	if !r.unwatch() {
		r.Close()
		return
	}
	r.unwatch = func() bool { return true }
	r.conn.beforeWait, r.conn.timeout, r.conn.deadline = nil, time.Second, time.Time{}
	finish := func() {
		var tail [16]byte
		_, _ = io.ReadFull(r, tail[:]) // Close goes by whether this reached the end
		r.Close()
	}
	if next, _ := r.conn.reader.Peek(r.conn.reader.Buffered()); r.ended || string(next) == "0\r\n\r\n" {
		finish()
	} else {
		go finish()
	}
}

// EndToEnd copies the headers that a proxy passes on.
func EndToEnd(all func(yield func(name, value []byte) bool)) chat.Header {
	header := make(chat.Header, 0, 4)
	var listed string // the names that Connection declares to be hop-by-hop
	for name, value := range all {
		switch canonical := http.CanonicalHeaderKey(string(name)); canonical {
		case "Connection":
			listed += "," + strings.ReplaceAll(strings.ToLower(string(value)), " ", "") + ","
		case "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization", "Te", "Trailer",
			"Transfer-Encoding", "Upgrade", "Host", "Content-Length", "Expect", "Date":
		default:
			header = append(header, chat.HeaderField{Name: canonical, Value: string(value)})
		}
	}
	if listed == "" {
		return header
	}
	return header.Without(func(name string) bool { return strings.Contains(listed, ","+strings.ToLower(name)+",") })
}
