package backend

import (
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Quirks are the ways in which one kind of server has to be asked. The proxy reads these and never the kind itself.
type Quirks struct {
	ThinkingOff reasoning.Switch
	// ThinkingBudget is the field that limits the tokens of reasoning, if there is one.
	ThinkingBudget string
	// RefusesBudgetLate says that a server which is not set up for that field says so only inside the stream.
	RefusesBudgetLate bool
	// Fixes are needed although the server refuses nothing.
	Fixes prompt.Fixes
	// Swallows says that the server's call parser may drop what it cannot read, and finish as if all were well.
	Swallows bool
	// NoneStopsParser says that tool_choice "none" keeps the tools in the prompt, and that parser off. Elsewhere a chat
	// request gets past it only without tools, if at all.
	NoneStopsParser bool
	// ParserWithholdsLogprobs says that a stream lacks those of the tokens that the server's call parser holds back.
	ParserWithholdsLogprobs bool
	// RawLogprobs says that logprobs are taken before any sampler or grammar, so that no probe has to run the model.
	RawLogprobs bool
	// Logprobs is what holds of them until a probe shows otherwise.
	Logprobs Logprobs
	// TakesGrammar says that a chat request without tools may have a "grammar" in GBNF.
	TakesGrammar bool
}

// Quirks returns those of the kind.
func (k Kind) Quirks() Quirks {
	switch k {
	case LlamaCpp:
		return Quirks{ThinkingOff: reasoning.OffInTemplate("enable_thinking"), NoneStopsParser: true,
			ParserWithholdsLogprobs: true, RawLogprobs: true, TakesGrammar: true, ThinkingBudget: "thinking_budget_tokens"}
	case Ollama:
		return Quirks{
			ThinkingOff: reasoning.Effort("none"),
			// It ignores the role developer, reasoning_content and max_completion_tokens, without a word.
			Fixes:    prompt.DeveloperRole | prompt.ReasoningField | prompt.MaxTokens,
			Swallows: true, RawLogprobs: true,
		}
	case VLLM:
		return Quirks{ThinkingOff: reasoning.OffInTemplate("thinking", "enable_thinking"), Swallows: true,
			ThinkingBudget: "thinking_token_budget", RefusesBudgetLate: true, Logprobs: Logprobs{Masked: true}}
	case SGLang:
		return Quirks{ThinkingOff: reasoning.OffInTemplate("thinking", "enable_thinking"),
			Logprobs: Logprobs{Masked: true, Tempered: true}}
	}
	return Quirks{ThinkingOff: reasoning.OffInTemplate("enable_thinking")}
}
