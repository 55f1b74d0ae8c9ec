package backend

import (
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// Quirks are the ways in which one kind of server has to be asked. The stages read these and never the kind itself.
type Quirks struct {
	ThinkingOff chat.ThinkingSwitch
	// Fixes are needed although the server refuses nothing.
	Fixes prompt.Fixes
	// Swallows says that the server's call parser may drop what it cannot read, and finish as if all were well.
	Swallows bool
	// RawRoute is how to get the model's text past the server's own call parser.
	RawRoute RawRoute
	// ParserWithholdsLogprobs says that a stream lacks those of the tokens that the server's call parser holds back.
	ParserWithholdsLogprobs bool
	// TakesGrammar says that a chat request without tools may have a "grammar" in GBNF.
	TakesGrammar bool
}

// RawRoute is a way to get a model's text unparsed.
type RawRoute uint8

// The ways, of which the first is for any server.
const (
	RawWithToolsInPrompt RawRoute = iota // a request without tools is not parsed
	RawUnderChoiceNone                   // tool_choice "none" keeps the tools in the prompt and the parser off
	RawByCompletion                      // Server.Unparsed
)

// Quirks returns those of the kind.
func (k Kind) Quirks() Quirks {
	inTemplate := func(names ...string) chat.ThinkingSwitch {
		return chat.ThinkingSwitch{Field: chat.TemplateArguments, Members: names, Value: "false"}
	}
	switch k {
	case LlamaCpp:
		return Quirks{ThinkingOff: inTemplate("enable_thinking"), RawRoute: RawUnderChoiceNone,
			ParserWithholdsLogprobs: true, TakesGrammar: true}
	case Ollama:
		return Quirks{
			ThinkingOff: chat.ThinkingSwitch{Field: "reasoning_effort", Value: `"none"`},
			// It ignores the role developer, reasoning_content and max_completion_tokens, without a word.
			Fixes:    prompt.DeveloperRole | prompt.ReasoningField | prompt.MaxTokens,
			Swallows: true,
			RawRoute: RawByCompletion,
		}
	case VLLM:
		return Quirks{ThinkingOff: inTemplate("thinking", "enable_thinking"), Swallows: true, RawRoute: RawByCompletion}
	case SGLang:
		return Quirks{ThinkingOff: inTemplate("thinking", "enable_thinking")}
	}
	return Quirks{ThinkingOff: inTemplate("enable_thinking")}
}
