package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// ErrNoPrompt means that the server has no way to show its prompt.
var ErrNoPrompt = errors.New("the server does not show its prompt")

// Render returns the prompt that the server makes of a chat request. On Ollama this loads the model.
func (s Server) Render(ctx context.Context, kind Kind, request []byte) (string, error) {
	var (
		prompt gjson.Result
		err    error
	)
	switch kind {
	case LlamaCpp:
		prompt, err = s.renderLlamaCpp(ctx, request)
	case Ollama:
		prompt, err = s.renderOllama(ctx, request)
	case VLLM:
		prompt, err = s.renderVLLM(ctx, request)
	}
	if err == nil && prompt.Type != gjson.String {
		err = ErrNoPrompt
	}
	return prompt.Str, err
}

// Support says what becomes of the tools in a request.
type Support uint8

// What a server does with tools.
const (
	Native      Support = iota // they reach the model, as far as can be told
	Refused                    // the request fails
	Dropped                    // the request succeeds and the model never sees them
	NeedsParser                // vLLM without a tool parser: they are taken only with tool_choice "none"
)

const (
	sampleName  = "toolhoist_probe"
	sampleTools = `,"tools":[{"type":"function","function":{"name":"` + sampleName + `","description":"Does nothing.",` +
		`"parameters":{"type":"object","properties":{"note":{"type":"string"}}}}}]`
)

// Sample is the shortest chat request for a model. more is further JSON members, each with a comma in front.
func Sample(model, more string) []byte {
	return fmt.Appendf(nil, `{"model":%s,"messages":[{"role":"user","content":"Hi"}]%s}`,
		gjson.AppendJSONString(nil, model), more)
}

// Tools finds out what the server does with a model's tools, without loading or running the model. It cannot see
// NeedsParser, which only a refusal shows.
func (s Server) Tools(ctx context.Context, kind Kind, model string) (Support, error) {
	switch kind {
	case LlamaCpp:
		return s.toolsOnLlamaCpp(ctx, model)
	case Ollama:
		return s.toolsOnOllama(ctx, model)
	case VLLM:
		return s.toolsInRendering(ctx, kind, model)
	}
	return Native, nil
}

// toolsInRendering looks for a sample tool in the prompt that the server makes.
func (s Server) toolsInRendering(ctx context.Context, kind Kind, model string) (Support, error) {
	prompt, err := s.Render(ctx, kind, Sample(model, sampleTools))
	if failed, ok := errors.AsType[*StatusError](err); ok && Refusal(failed.Body) == Refused {
		return Refused, nil
	}
	if err == nil && !strings.Contains(prompt, sampleName) {
		return Dropped, nil
	}
	return Native, err
}
