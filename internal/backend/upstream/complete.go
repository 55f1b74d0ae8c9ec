package upstream

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Complete sends a chat request. It reads the reply in whichever form the backend chose, streamed or not.
func (c *Client) Complete(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	target := c.URL.ChatPath()
	if r.Query != "" {
		target += "?" + r.Query
	}
	response, err := c.Do(ctx, Request{http.MethodPost, target, r.Header, r.Body})
	if err != nil {
		return nil, err
	}
	reply := response.text(response.Header())
	header, body := reply.Header, metered(reply.Body, r.Memory)
	kind := header.Get("Content-Type")
	succeeded := response.Status/100 == 2
	if succeeded && !strings.HasPrefix(kind, "text/event-stream") {
		buffered := bufio.NewReaderSize(body, 16)
		if opening, _ := buffered.Peek(5); string(opening) == "data:" {
			kind = "text/event-stream"
		}
		body = buffered
	}
	if succeeded && strings.HasPrefix(kind, "text/event-stream") {
		return &eventStream{response: response, header: header, body: body}, nil
	}

	defer response.Close()
	whole, err := readAll(body)
	if err == nil {
		err = c.failure(response.Status, header, whole)
	}
	if err != nil {
		return nil, err
	}
	return wholeStream{header, whole}, nil
}

// failure returns the error that an unstreamed answer amounts to, if any.
func (c *Client) failure(status int, header chat.Header, body []byte) error {
	switch isHTML := bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")); {
	case status/100 == 3:
		return chat.BadBackendReply("the backend redirects to %.200q: give that address as the backend", header.Get("Location"))
	case isHTML:
		err := chat.BadBackendReply("the backend answered %d with HTML, not JSON: is %s an OpenAI-compatible API?", status, c.URL)
		switch status { // a gateway's page may still tell a client to log in or to wait
		case http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests,
			http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			err.Status = status
		}
		return err
	case status/100 == 2:
		return completions.CheckBody(body)
	case len(body) == 0 || completions.TooDeep(body):
		return chat.Errorf(status, chat.CodeBackend, "the backend answered %d %s", status, http.StatusText(status))
	}
	err := chat.BackendError(status, body)
	err.Header = header
	return err
}

// Server returns the backend as something to probe, with a caller's headers, since they may hold its key.
func (c *Client) Server(header chat.Header) backend.Server {
	return backend.Server{URL: c.URL, Fetch: func(ctx context.Context, path string, body []byte) (int, []byte, error) {
		request := Request{http.MethodGet, path, header, body}
		if body != nil {
			request.Method = http.MethodPost
			if header.Get("Content-Type") == "" {
				request.Header = append(chat.Header{{Name: "Content-Type", Value: "application/json"}}, header...)
			}
		}
		response, err := c.Do(ctx, request)
		if err != nil {
			return 0, nil, err
		}
		defer response.Close()
		reply, err := readAll(response.text(response.Header()).Body)
		if completions.TooDeep(reply) {
			reply = nil
		}
		return response.Status, reply, err
	}}
}

func readAll(body io.Reader) ([]byte, error) {
	whole, err := io.ReadAll(io.LimitReader(body, completions.MaxBody+1))
	if len(whole) > completions.MaxBody {
		return nil, chat.BadBackendReply("the backend's reply is longer than %d MiB", completions.MaxBody>>20)
	}
	return whole, err
}

// gunzip starts at the first read, because gzip.NewReader would wait for the body.
type gunzip struct {
	source io.Reader
	reader *gzip.Reader
}

func (g *gunzip) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		g.reader, err = gzip.NewReader(g.source)
	}
	if err == nil {
		n, err = g.reader.Read(p)
	}
	if _, explained := errors.AsType[*chat.Error](err); err == nil || explained || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, chat.BadBackendReply("the backend's reply is not valid gzip: %v", err)
}

// wholeStream is a reply that came as one body, which has been read and checked.
type wholeStream struct {
	header chat.Header
	body   []byte
}

func (s wholeStream) Header() chat.Header { return s.header }
func (s wholeStream) Play(emit chat.Emit) error {
	return completions.DecodeBody(s.body, emit)
}
func (s wholeStream) Close() {}

// eventStream is a reply that is read as it is played. It emits a Flush whenever it is about to wait for the backend.
type eventStream struct {
	response *Response // nil once closed
	header   chat.Header
	body     io.Reader
	done     bool // [DONE] has come
}

func (s *eventStream) Header() chat.Header { return s.header }

func (s *eventStream) Play(emit chat.Emit) error {
	var flushErr error
	flush := &chat.Event{Kind: chat.Flush}
	s.response.conn.beforeWait = func() error {
		flushErr = emit(flush)
		return flushErr
	}
	err := completions.DecodeStream(s.body, emit)
	s.done = err == nil
	if flushErr != nil {
		return flushErr
	}
	return err
}

func (s *eventStream) Close() {
	switch {
	case s.response == nil:
	case s.done:
		s.response.closeAfterTail()
	default:
		s.response.Close()
	}
	s.response = nil
}
