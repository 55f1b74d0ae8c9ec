// Package upstream talks to one backend over HTTP/1.1, and drops the connection as soon as a request is cancelled.
package upstream

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// Client is a backend. It dials the address of its URL and no other, whatever a request or a reply says. Its key
// goes to that server alone, and comes back in no header or error. It is safe for concurrent use.
type Client struct {
	URL     endpoint.URL
	key     string
	secret  secret.Set // the key
	timeout time.Duration
	pool    pool
}

// New returns a client that sends key, if there is one, in place of the caller's, and gives up after timeout of silence.
func New(url endpoint.URL, key string, settings *tls.Config, timeout time.Duration) *Client {
	c := &Client{URL: url, key: key, secret: secretOf(key), timeout: timeout, pool: pool{address: url.Address()}}
	if url.Scheme == "https" {
		c.pool.tls = settings.Clone()
		if settings == nil {
			c.pool.tls = &tls.Config{}
		}
		c.pool.tls.NextProtos = []string{"http/1.1"}
	}
	return c
}

// Anonymous returns a client of the same backend that sends no key, for a caller who has shown none. It must be closed.
func (c *Client) Anonymous(timeout time.Duration) *Client { return New(c.URL, "", c.pool.tls, timeout) }

// Close closes the idle connections, and the others as they fall idle.
func (c *Client) Close() { c.pool.close() }

// Request is an HTTP request. Target is an escaped path and query, which is sent as it stands.
type Request struct {
	Method, Target string
	Header         chat.Header
	Body           []byte
}

// Do sends a request and returns when the reply's headers have come. Errors are *chat.Error, or ctx's.
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	if reused := c.pool.take(); reused != nil {
		// Servers close idle connections without notice. Then no byte comes back, and the request is safe to repeat.
		response, err := c.exchange(ctx, reused, &request)
		wasCut := ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded)
		if wasClosed := err != nil && !reused.answered && !wasCut; !wasClosed {
			return response, c.explain(ctx, err)
		}
	}
	fresh, err := c.pool.dial(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, chat.Errorf(http.StatusBadGateway, chat.CodeUnreachable,
			"cannot connect to the backend at %s: %v", c.URL.Origin(), innermost(err))
	}
	if err != nil {
		return nil, ctx.Err()
	}
	response, err := c.exchange(ctx, fresh, &request)
	return response, c.explain(ctx, err)
}

func (c *Client) exchange(ctx context.Context, over *conn, request *Request) (*Response, error) {
	over.timeout, over.answered = c.timeout, false
	over.extendDeadline()
	r := &Response{client: c, ctx: ctx, conn: over, raw: fasthttp.AcquireResponse()}
	r.unwatch = context.AfterFunc(ctx, func() { _ = over.Close() })

	writeErr := c.write(over, request)
	// A server may refuse a request before it has read it all, so a failed write does not end the exchange.
	if err := r.readHeader(request.Method); err != nil {
		r.Close()
		return nil, errors.Join(err, writeErr)
	}
	if c.isStranger(request.Header) {
		r.raw.Header.DelAllCookies()
	}
	r.reusable = writeErr == nil && !r.raw.ConnectionClose()
	return r, nil
}

// writers send the headers and an ordinary body in one packet.
var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, largeBuffer) }}

func (c *Client) write(over *conn, request *Request) error {
	outgoing := fasthttp.AcquireRequest()
	defer fasthttp.ReleaseRequest(outgoing)
	header := &outgoing.Header
	header.SetNoDefaultContentType(true)
	header.SetMethod(request.Method)
	header.SetRequestURI(request.Target)
	header.SetHost(c.URL.Host)
	isStranger := c.isStranger(request.Header)
	if isStranger {
		header.SetRequestURI(publicTarget(request.Target))
	}
	for _, field := range request.Header {
		if field.Name != addresseeField && (!isStranger || isPublic(field.Name)) {
			header.Add(field.Name, field.Value)
		}
	}
	if c.key != "" {
		header.Del("Accept-Encoding") // the key could not be found in a compressed error
		header.Del("Authorization")
		header.Set("Authorization", "Bearer "+c.key)
	}
	if len(request.Body) > 0 || request.Method != http.MethodGet && request.Method != http.MethodHead {
		header.SetContentLength(len(request.Body))
	}
	w := writers.Get().(*bufio.Writer)
	defer writers.Put(w)
	defer w.Reset(nil)
	w.Reset(over.Conn)
	_, _ = w.Write(header.Header()) // Flush reports the first error
	_, _ = w.Write(request.Body)
	return w.Flush()
}

// explain says in the client's terms why an exchange failed.
func (c *Client) explain(ctx context.Context, err error) error {
	_, isSocket := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, fasthttp.ErrTimeout):
		return chat.Errorf(http.StatusGatewayTimeout, "backend_timeout", "the backend sent nothing for %v", c.timeout)
	case isSocket, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return chat.Errorf(http.StatusBadGateway, chat.CodeUnreachable,
			"the backend at %s closed the connection before its reply was complete", c.URL.Origin())
	}
	return chat.BadBackendReply("the backend at %s does not answer in valid HTTP; check the URL's scheme and port",
		c.URL.Origin())
}

func innermost(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err
	}
	return err
}
