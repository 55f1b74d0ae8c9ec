package backend

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

// separation is whether the server itself moves reasoning out of the content. Then a reply that has only content is an
// answer after an empty thought, and must not be held back as reasoning.
type separation struct {
	separates bool
	found     time.Time
}

// separates answers for a sample request whose prompt opens a think block.
func (m *Model) separates(ctx context.Context, server Server, key uint64, sample []byte) (bool, error) {
	m.mu.Lock()
	known, kind := m.separations[key], m.kind
	m.mu.Unlock()
	if m.backend.now().Sub(known.found) < longLife {
		return known.separates, nil
	}
	separates, err := server.separatesReasoning(ctx, kind, sample)
	if err != nil {
		return false, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.separations == nil {
		m.separations = map[uint64]separation{}
	}
	makeRoom(m.separations, maxSettings)
	m.separations[key] = separation{separates, m.backend.now()}
	return separates, nil
}

func (m *Model) forgetSeparations() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.separations)
}

// separatesReasoning sees in which field one token arrives. That is forced to be a word, since the model might close the
// block at once.
func (s Server) separatesReasoning(ctx context.Context, kind Kind, sample []byte) (bool, error) {
	model := gjson.GetBytes(sample, "model").Str
	bias := `{"a":1000}` // llama-server takes text
	switch kind {
	case Ollama: // has no logit_bias, but says so itself
		shown, err := s.showOllama(ctx, model)
		switchedOff := gjson.GetBytes(sample, "reasoning_effort").Str == "none"
		return shown.Get(`capabilities.#(=="thinking")`).Exists() && !switchedOff, err
	case VLLM:
		word, err := s.tokenizeOnVLLM(ctx, model, "a")
		if err != nil {
			return false, err
		}
		bias = fmt.Sprintf(`{"%d":100}`, word.Get("tokens.0").Int())
	}
	reply, err := s.ask(ctx, s.URL.ChatPath(), append([]byte(`{"max_tokens":1,"logit_bias":`+bias+`,`), sample[1:]...))
	message := reply.Get("choices.0.message")
	return message.Get("reasoning_content").Str+message.Get("reasoning").Str != "", err
}
