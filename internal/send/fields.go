package send

import (
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/reasoning"
)

// field is something optional in a request. shape adds it if mayUse allows, and getAround leaves it out after a refusal.
type field struct {
	backend.OptionalField
	// vague says that RefusedBy only guesses, so that the fixes of a template are tried first.
	vague bool
	// absence is what the report calls a request without it; empty if that is not worth telling.
	absence string
	// ofTools says that it is refused only beside tools, and that getting around it may take those out of the request.
	ofTools bool
}

var (
	// llama.cpp makes one grammar of all the tools' schemas, and fails on a pattern such as [a-z]+ or on a large maxLength.
	toolGrammar = field{ofTools: true, OptionalField: backend.OptionalField{
		Key:       "a grammar",
		RefusedBy: backend.RefusesSchema,
		Sample:    func(r *chat.Request) *chat.Request { return r },
		OwnTools:  true,
	}}
	// The last resort, where that happens even with tool_choice "none".
	toolSchemas = field{ofTools: true, OptionalField: backend.OptionalField{
		Key:       "schemas without a grammar",
		RefusedBy: backend.RefusesSchema,
		Sample:    func(r *chat.Request) *chat.Request { return r.Set("tool_choice", `"none"`) },
		OwnTools:  true,
	}}
	streamedTools = field{ofTools: true, OptionalField: backend.OptionalField{
		Key:       "a stream",
		RefusedBy: backend.RefusesStreamedTools,
		Sample:    func(r *chat.Request) *chat.Request { return r.Set("stream", "true") },
	}}
	streamedLogprobs = field{ofTools: true, OptionalField: backend.OptionalField{
		Key:       "logprobs in a stream",
		RefusedBy: naming("logprobs is not supported with tools + stream"),
		Sample:    func(r *chat.Request) *chat.Request { return r.Set("logprobs", "true").Set("stream", "true") },
	}}
	toolLogprobs = field{ofTools: true, OptionalField: backend.OptionalField{
		Key:       "logprobs",
		RefusedBy: naming("logprobs"),
		Sample:    withLogprobs,
	}}
	logprobs = field{OptionalField: backend.OptionalField{
		Key:       "logprobs anywhere",
		RefusedBy: naming("logprobs"),
		Sample:    func(r *chat.Request) *chat.Request { return withLogprobs(r).Delete("tools") },
	}}
	exampleGrammar = field{OptionalField: backend.OptionalField{
		Key:       "grammar",
		RefusedBy: naming("grammar"),
		Sample:    func(r *chat.Request) *chat.Request { return r.Set("grammar", `"root ::= [a-z]+"`) },
	}}
	// Groq refuses any schema beside tools.
	callSchema = field{vague: true, absence: "no_schema", OptionalField: backend.OptionalField{
		Key:       "schema",
		RefusedBy: backend.RefusesForm,
		Sample: func(r *chat.Request) *chat.Request {
			return r.Set("response_format", `{"type":"json_schema","json_schema":{"name":"any","schema":{"type":"object"}}}`)
		},
	}}
	// vLLM refuses a limit that is more than is left of the context. Without one it stops sooner than the client allowed.
	tokenLimit = field{absence: "no_max_tokens", OptionalField: backend.OptionalField{
		Key:       "max_tokens",
		RefusedBy: backend.RefusesLimit,
	}}
)

func withLogprobs(r *chat.Request) *chat.Request {
	return r.Set("logprobs", "true").Set("top_logprobs", "1")
}

func naming(words string) func(error) bool {
	return func(err error) bool { return backend.RefusesField(err, words) }
}

// thinkingOff is to blame for any refusal that a request without it does not meet.
func thinkingOff(off reasoning.Switch) field {
	return field{vague: true, OptionalField: backend.OptionalField{
		Key:       "thinking off",
		RefusedBy: backend.RefusesForm,
		Sample:    func(r *chat.Request) *chat.Request { return r.WithSwitch(off) },
	}}
}

func thinkingLevel(level reasoning.Switch) field {
	const longest = 32 // the level is the client's to choose
	return field{vague: true, absence: "no_reasoning_effort", OptionalField: backend.OptionalField{
		Key:       "thinking " + level.Value[:min(len(level.Value), longest)],
		RefusedBy: backend.RefusesLevel,
		Sample:    func(r *chat.Request) *chat.Request { return r.WithSwitch(level) },
	}}
}
