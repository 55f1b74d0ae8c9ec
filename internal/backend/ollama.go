package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ParserIsSilent reports whether a reply comes from a server whose parser gives no error. Ollama's swallows a call
// that it cannot read, or breaks the reply off.
func ParserIsSilent(reply *chat.Head) bool { return reply != nil && reply.Fingerprint == ollamaFingerprint }

// renderOllama loads the model.
func (s Server) renderOllama(ctx context.Context, request []byte) (gjson.Result, error) {
	// The token limit stops a version that ignores the debugging field.
	request, _ = sjson.SetBytes(request, "_debug_render_only", true)
	request, _ = sjson.SetBytes(request, "max_tokens", 1)
	request, _ = sjson.SetBytes(request, "stream", false)
	reply, err := s.askOllamaChat(ctx, request)
	return reply.Get("_debug_info.rendered_template"), err
}

func (s Server) toolsOnOllama(ctx context.Context, model string) (Support, error) {
	shown, err := s.showOllama(ctx, model)
	can := shown.Get("capabilities")
	if can.IsArray() && !can.Get(`#(=="tools")`).Exists() {
		return Refused, nil
	}
	return Native, err
}

// Generated is a reply of Ollama's /api/generate.
type Generated struct {
	Text, Reason               string
	PromptTokens, OutputTokens int64

	nativeUsage string // with the durations, for a client of Ollama's own API
}

// ReadGenerated reads the body of such a reply, and reports whether it is one.
func ReadGenerated(body []byte) (Generated, bool) {
	reply := gjson.ParseBytes(body)
	g := Generated{
		Text: reply.Get("response").Str, Reason: reply.Get("done_reason").Str,
		PromptTokens: reply.Get("prompt_eval_count").Int(), OutputTokens: reply.Get("eval_count").Int(),
	}
	return g, g.Reason != ""
}

// Usage gives the token counts as a chat completion has them.
func (g Generated) Usage() string {
	if g.nativeUsage != "" {
		return g.nativeUsage
	}
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`,
		g.PromptTokens, g.OutputTokens, g.PromptTokens+g.OutputTokens)
}

// Generate has Ollama continue a rendered prompt as raw text, with no template and no parser.
func (s Server) Generate(ctx context.Context, model, prompt string, options map[string]any) (Generated, error) {
	body, err := json.Marshal(s.asClient(object{"model": model, "prompt": prompt, "raw": true, "stream": false}, options))
	if err != nil {
		return Generated{}, err
	}
	status, body, err := s.Fetch(ctx, s.URL.Root+"/api/generate", body)
	if err != nil {
		return Generated{}, err
	}
	generated, ok := ReadGenerated(body)
	if status != http.StatusOK || !ok {
		return Generated{}, &StatusError{Status: status, Body: body}
	}
	if s.native != nil {
		generated.nativeUsage = string(ollamaUsage(gjson.ParseBytes(body)))
	}
	return generated, nil
}

// CompleteRaw gets a model's text past Ollama's built-in parsers, which no field of a chat request switches off: it
// has the prompt rendered, and completes that as raw text.
func (s Server) CompleteRaw(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	hasImage := r.Get(`messages.#.content.#(type!="text")|@flatten|0`).Exists()
	if len(r.Tools) == 0 || r.JSONFormat || hasImage {
		return nil, ErrNoPrompt // nothing to gain, or a format or an image to lose
	}
	s = s.For(r)
	rendered, err := s.Render(ctx, Ollama, r.Delete("stream_options").Body)
	if err != nil {
		return nil, err
	}
	generated, err := s.Generate(ctx, r.Model, rendered, ollamaOptions(r))
	if err != nil {
		return nil, err
	}
	return chat.Events{
		{Kind: chat.Start, Head: &chat.Head{Model: r.Model, Whole: true}},
		{Kind: chat.Text, Text: []byte(generated.Text)},
		{Kind: chat.Finish, Reason: generated.Reason},
		{Kind: chat.Trailer, Usage: generated.Usage()},
	}, nil
}

// ollamaOptionOf maps a chat request's fields to the options of Ollama's own API.
var ollamaOptionOf = map[string]string{
	"temperature": "temperature", "top_p": "top_p", "seed": "seed", "max_tokens": "num_predict",
	"frequency_penalty": "frequency_penalty", "presence_penalty": "presence_penalty",
}

func ollamaOptions(r *chat.Request) map[string]any {
	options := map[string]any{}
	for field, option := range ollamaOptionOf {
		if value := r.Get(field); value.Type == gjson.Number {
			options[option] = value.Num
		}
	}
	if r.Get("stop").Type != gjson.Null {
		options["stop"] = r.Get("[stop]|@flatten").Value()
	}
	return options
}

// OllamaParser returns the name on the PARSER line of a model's Modelfile, or "" if there is none or it cannot be read.
func (s Server) OllamaParser(ctx context.Context, model string) (name string) {
	shown, _ := s.showOllama(ctx, model)
	for line := range strings.Lines(shown.Get("modelfile").Str) {
		if rest, found := strings.CutPrefix(line, "PARSER "); found {
			name = strings.TrimSpace(rest)
		}
	}
	return name
}

// showOllama describes a model without loading it.
func (s Server) showOllama(ctx context.Context, model string) (gjson.Result, error) {
	return s.ask(ctx, s.URL.Root+"/api/show", fmt.Appendf(nil, `{"model":%s}`, chat.Quote(model)))
}
