package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ErrGeneration means that a route for raw text ran the model, and gave no whole reply.
var ErrGeneration = errors.New("the server's reply is not a finished one")

// Generated is a model's text as no parser has seen it.
type Generated struct {
	Text, Reason string
	Usage        string // a JSON object, as a chat completion has it
}

// ReadGenerated reads a reply of /v1/completions or of Ollama's /api/generate, and reports whether it is a whole one.
func ReadGenerated(reply gjson.Result) (Generated, bool) {
	first := func(paths string) gjson.Result { return reply.Get("[" + paths + "].0") }
	prompt, output := first("usage.prompt_tokens,prompt_eval_count").Int(), first("usage.completion_tokens,eval_count").Int()
	text := first("choices.0.text,response")
	g := Generated{
		Text: text.Str, Reason: first("choices.0.finish_reason,done_reason").Str,
		Usage: fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, prompt, output, prompt+output),
	}
	return g, text.Exists() && g.Reason != ""
}

// Events returns the text as an unstreamed reply.
func (g Generated) Events(model string) chat.Events {
	events := chat.Events{
		{Kind: chat.Start, Head: &chat.Head{Model: model, Whole: true}},
		{Kind: chat.Text, Text: []byte(g.Text)},
		{Kind: chat.Finish, Reason: g.Reason},
	}
	if g.Usage != "" {
		events = append(events, &chat.Event{Kind: chat.Trailer, Usage: g.Usage})
	}
	return events
}

// Unparsed gets a model's text past parsers that no field of a chat request switches off: it has the prompt rendered,
// and completes that as raw text.
func (s Server) Unparsed(ctx context.Context, kind Kind, r *chat.Request) (Generated, error) {
	hasImage := r.Get(`messages.#.content.#(type!="text")|@flatten|0`).Exists()
	switch {
	case r.JSONFormat || hasImage: // either would be lost
	case kind == Ollama:
		return s.For(r).unparsedOnOllama(ctx, r)
	case kind == LlamaCpp:
		return s.unparsedOnLlamaCpp(ctx, r)
	case kind == VLLM:
		return s.unparsedOnVLLM(ctx, r)
	}
	return Generated{}, ErrNoPrompt
}

func (s Server) generate(ctx context.Context, path string, request object) (Generated, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Generated{}, err
	}
	return generatedOf(s.ask(ctx, path, body))
}

// generatedOf reads the answer of a route for raw text.
func generatedOf(reply gjson.Result, err error) (Generated, error) {
	generated, whole := ReadGenerated(reply)
	failed, _ := errors.AsType[*StatusError](err)
	switch {
	case whole:
		return generated, nil
	case err == nil:
		return Generated{}, ErrGeneration
	case failed != nil && failed.Status == http.StatusInternalServerError:
		return Generated{}, fmt.Errorf("%w: %w", ErrGeneration, err)
	}
	return Generated{}, err
}

// MaySwallow reports whether a reply comes from a server whose parser drops what it cannot read, without a word. The
// reply's own mark counts too, since a gateway may hide the server's kind.
func MaySwallow(kind Kind, reply *chat.Head) bool {
	return kind.Quirks().Swallows || ParserIsSilent(reply) || strings.HasPrefix(reply.Fingerprint, "vllm-")
}

const (
	unprinted    = 4  // tokens that any reply may lack: the end of the turn, and the tags of a think block
	shortestCall = 12 // tokens; the headers of a harmony reply with reasoning have ten
)

// Swallowed reports whether a reply that ended by itself, without a call, took more tokens than its text accounts for.
// text is all that the server sent, reasoning included.
func (s Server) Swallowed(ctx context.Context, kind Kind, r *chat.Request, text []byte, tokens int64) bool {
	if r.Get("include_reasoning").Raw == "false" {
		return false // vLLM then withholds tokens on purpose
	}
	size := int64(len(text))
	if stop := r.Get("stop"); stop.Exists() {
		tokens -= int64(len(stop.Raw)) // the sequence that ended the reply is counted and not sent
	}
	switch {
	case tokens > size+unprinted: // as 25 for "One moment.": a token is at least a byte long
		return true
	case kind != VLLM || tokens <= size/4+shortestCall: // most prose has over four bytes to a token
		return false
	}
	counted, ok := s.countOnVLLM(ctx, r.Model, text)
	// A model may spell a word in more tokens than the tokenizer would.
	return ok && tokens > counted+counted/32+shortestCall
}
