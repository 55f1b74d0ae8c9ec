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
	// RawRoute is how to get the model's text past the server's own call parser.
	RawRoute RawRoute
}

// RawRoute is a way to get a model's text unparsed.
type RawRoute uint8

// The ways, of which the first is for any server.
const (
	RawWithToolsInPrompt RawRoute = iota // a request without tools is not parsed
	RawUnderChoiceNone                   // tool_choice "none" keeps the tools in the prompt and the parser off
	RawByCompletion                      // Server.CompleteRaw
)

// Quirks returns those of the kind.
func (k Kind) Quirks() Quirks {
	inTemplate := func(names ...string) chat.ThinkingSwitch {
		return chat.ThinkingSwitch{Field: chat.TemplateArguments, Members: names, Value: "false"}
	}
	switch k {
	case LlamaCpp:
		return Quirks{ThinkingOff: inTemplate("enable_thinking"), RawRoute: RawUnderChoiceNone}
	case Ollama:
		return Quirks{
			ThinkingOff: chat.ThinkingSwitch{Field: "reasoning_effort", Value: `"none"`},
			Fixes:       prompt.DeveloperRole, // its templates skip a role that they do not know, without a word
			RawRoute:    RawByCompletion,
		}
	case VLLM, SGLang:
		return Quirks{ThinkingOff: inTemplate("thinking", "enable_thinking")}
	}
	return Quirks{ThinkingOff: inTemplate("enable_thinking")}
}
