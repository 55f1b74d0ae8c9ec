package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// CompleteOllama is Complete by Ollama's own route, for a request that has a Native form. If the backend turns out not to
// have that route, the request goes to OpenAI's.
func (c *Client) CompleteOllama(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	request, err := backend.OllamaRequest(r.Body, r.Native)
	if err != nil {
		return nil, chat.BadRequest("the request cannot be written for Ollama: %v", err)
	}
	response, err := c.Do(ctx, Request{http.MethodPost, c.URL.Root + backend.OllamaChatPath, r.Header, request})
	if err != nil {
		return nil, err
	}
	reply := response.text(response.Header())
	header, body := reply.Header, metered(reply.Body, r.Memory)
	succeeded := response.Status/100 == 2
	if succeeded && r.Stream {
		return &eventStream{response: response, header: header, body: newOllamaEvents(body)}, nil
	}

	whole, err := readAll(body)
	response.Close()
	switch {
	case err != nil:
		return nil, err
	case backend.LacksOllamaRoute(response.Status, whole):
		return c.Complete(ctx, backend.ForOllamaCompletions(r))
	case !succeeded || !completions.IsJSON(whole):
		return nil, c.failure(response.Status, header, whole)
	}
	whole, err = new(backend.OllamaReply).Body(chat.View(whole))
	if err != nil {
		return nil, err
	}
	return wholeStream{header, whole}, nil
}

// ollamaEvents reads Ollama's lines of JSON as the event stream of a chat completion.
type ollamaEvents struct {
	lines          *bufio.Scanner
	reply          backend.OllamaReply
	events, unread []byte
}

func newOllamaEvents(body io.Reader) *ollamaEvents {
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 512), completions.MaxBody)
	return &ollamaEvents{lines: lines}
}

func (o *ollamaEvents) Read(p []byte) (int, error) {
	for len(o.unread) == 0 {
		if err := o.translateLine(); err != nil {
			return 0, err
		}
	}
	n := copy(p, o.unread)
	o.unread = o.unread[n:]
	return n, nil
}

func (o *ollamaEvents) translateLine() (err error) {
	more := o.lines.Scan()
	line := bytes.TrimSpace(o.lines.Bytes())
	switch {
	case errors.Is(o.lines.Err(), bufio.ErrTooLong):
		return chat.BadBackendReply("the backend sent a line of more than %d bytes", completions.MaxBody)
	case !more:
		return cmp.Or(o.lines.Err(), io.EOF)
	case len(line) == 0:
		return nil
	case !completions.IsJSON(line): // as is the half line that a lost connection leaves
		return cmp.Or[error](o.lines.Err(), chat.BadBackendReply("the backend sent a line that is not JSON"))
	}
	o.events, err = o.reply.AppendEvents(o.events[:0], chat.View(line))
	o.unread = o.events
	return err
}
