package backend

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// SeparatesReasoning reports whether the server itself moves reasoning out of the content, for a sample request whose
// prompt opens a think block. It costs one token, which is forced to be a word, since the model might close the block.
func (s Server) SeparatesReasoning(ctx context.Context, kind Kind, sample []byte) bool {
	model := gjson.GetBytes(sample, "model").Str
	var bias []byte
	switch kind {
	case Ollama:
		shown, _ := s.showOllama(ctx, model)
		return shown.Get(`capabilities.#(=="thinking")`).Exists()
	case LlamaCpp:
		bias = []byte(`{"a":1000}`)
	case VLLM:
		word, _ := s.tokenizeOnVLLM(ctx, model, "a")
		bias = fmt.Appendf(nil, `{%s:100}`, chat.Quote(word.Get("tokens.0").Raw))
	default:
		return false
	}
	request, _ := sjson.SetRawBytes(sample, "logit_bias", bias)
	request, _ = sjson.SetBytes(request, "max_tokens", 1)
	reply, _ := s.ask(ctx, s.URL.ChatPath(), request)
	message := reply.Get("choices.0.message")
	return message.Get("reasoning_content").Str+message.Get("reasoning").Str != ""
}
