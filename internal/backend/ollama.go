package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ParserIsSilent reports whether a reply comes from a server whose parser gives no error. Ollama's swallows a call
// that it cannot read, or breaks the reply off.
func ParserIsSilent(reply *chat.Head) bool {
	return reply != nil && reply.Fingerprint == ollamaFingerprint
}

// renderOllama loads the model.
func (s Server) renderOllama(ctx context.Context, request []byte) (gjson.Result, error) {
	// The token limit stops a version that ignores the debugging field.
	request, _ = sjson.SetBytes(request, "_debug_render_only", true)
	request, _ = sjson.SetBytes(request, "max_tokens", 1)
	request, _ = sjson.SetBytes(request, "stream", false)
	reply, err := s.ask(ctx, s.URL.ChatPath(), request)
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

// unparsedOnOllama completes the rendered prompt on /api/generate, with no template and no parser.
func (s Server) unparsedOnOllama(ctx context.Context, r *chat.Request) (Generated, error) {
	rendered, err := s.Render(ctx, Ollama, r.Delete("stream_options").Body)
	if err != nil {
		return Generated{}, err
	}
	request := object{"model": r.Model, "prompt": rendered, "raw": true, "stream": false}
	body, err := json.Marshal(s.asClient(request, ollamaOptions(r)))
	if err != nil {
		return Generated{}, err
	}
	reply, err := s.ask(ctx, s.URL.Root+"/api/generate", body)
	generated, err := generatedOf(reply, err)
	if s.native != nil {
		generated.Usage = string(ollamaUsage(reply)) // with the durations
	}
	return generated, err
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

// OllamaContext returns how many tokens of context a model has as it is loaded now, or 0 if that is not shown.
func (s Server) OllamaContext(ctx context.Context, model string) int64 {
	running, _ := s.ask(ctx, s.URL.Root+"/api/ps", nil)
	for _, loaded := range running.Get("models").Array() {
		name := loaded.Get("name").Str
		if strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			return loaded.Get("context_length").Int()
		}
	}
	return 0
}

// showOllama describes a model without loading it.
func (s Server) showOllama(ctx context.Context, model string) (gjson.Result, error) {
	return s.ask(ctx, s.URL.Root+"/api/show", fmt.Appendf(nil, `{"model":%s}`, chat.Quote(model)))
}
