package diagnose

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// roomyContext is the least number of tokens that an agent's tools, persona and conversation seldom outgrow.
const roomyContext = 8192

var contextCheck = &check{name: "context", title: "context length", measure: (*runner).contextLength}

// contextLength looks for Ollama's silent cut: what does not fit its context loses the oldest turns, with status 200.
func (rn *runner) contextLength() outcome {
	m := rn.test
	size := m.target.client.Server().OllamaContext(m.ctx, m.model)
	asked := m.raw.deciding.reply
	switch {
	case m.prompt != "" && lacksFirstTurn(m.prompt, asked.Request):
		return withReply(fail(otherFault, "the first turn was left out of the prompt"), asked)
	case size == 0:
		return skip("the server does not show it")
	case size < roomyContext, asked.usage.Get("prompt_tokens").Int() > size/2:
		return warn(fmt.Sprintf("%d tokens; older turns are dropped", size))
	}
	return pass(fmt.Sprintf("%d tokens", size))
}

func lacksFirstTurn(prompt string, request []byte) bool {
	first := gjson.GetBytes(request, `messages.#(role=="user").[content.0.text,content].0`).Str
	return !strings.Contains(prompt, strings.TrimSpace(first))
}

// contextCaution names the setting, if the context is too small or soon will be.
func (m *modelTest) contextCaution() string {
	found := m.raw.outcomes[contextCheck].Status
	if found != warned && found != failed {
		return ""
	}
	return "When a conversation and its tools outgrow the context, Ollama drops the oldest turns without a word. No " +
		"request on /v1 can raise the limit, and so no proxy can. Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or " +
		"as much as the model and the memory allow. A \"PARAMETER num_ctx\" in the Modelfile overrides that."
}
