package backend

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

func TestUnparsedOnOllama(t *testing.T) {
	const (
		text      = `{"messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}]}`
		image     = `{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`
		rendered  = `{"_debug_info":{"rendered_template":"PROMPT"}}`
		generated = `{"response":"raw text","done_reason":"stop"}`
	)
	tools, broken := []parsers.Tool{{Name: "f"}}, errors.New("broken")
	type answer struct {
		status int
		body   string
		err    error
	}
	ok := func(body string) answer { return answer{status: http.StatusOK, body: body} }
	for name, c := range map[string]struct {
		request          chat.Request
		render, generate answer
		want             string // the text, or the error
	}{
		"works":          {chat.Request{Body: []byte(text), Tools: tools}, ok(rendered), ok(generated), "raw text"},
		"a format":       {chat.Request{Body: []byte(text), Tools: tools, JSONFormat: true}, ok(rendered), ok(generated), ErrNoPrompt.Error()},
		"an image":       {chat.Request{Body: []byte(image), Tools: tools}, ok(rendered), ok(generated), ErrNoPrompt.Error()},
		"old version":    {chat.Request{Body: []byte(text), Tools: tools}, ok(`{"choices":[]}`), ok(generated), ErrNoPrompt.Error()},
		"render refused": {chat.Request{Body: []byte(text), Tools: tools}, answer{status: 400}, ok(generated), "the server answered 400"},
		"server error":   {chat.Request{Body: []byte(text), Tools: tools}, ok(rendered), answer{status: 500}, ErrGeneration.Error() + ": the server answered 500"},
		"unfinished":     {chat.Request{Body: []byte(text), Tools: tools}, ok(rendered), ok(`{"response":"ra"}`), ErrGeneration.Error()},
		"broken":         {chat.Request{Body: []byte(text), Tools: tools}, ok(rendered), answer{err: broken}, "broken"},
	} {
		server := Server{Fetch: func(_ context.Context, path string, _ []byte) (int, []byte, error) {
			a := c.render
			if path == "/api/generate" {
				a = c.generate
			}
			return a.status, []byte(a.body), a.err
		}}
		generated, err := server.Unparsed(context.Background(), Ollama, &c.request)
		got := generated.Text
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
