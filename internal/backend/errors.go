package backend

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Refusal reads the body of an error. It returns Native if the error is not about tools being unsupported.
func Refusal(body []byte) Support {
	message := strings.ToLower(chat.ErrorMessage(body))
	switch {
	case strings.Contains(message, "--tool-call-parser"), strings.Contains(message, "--enable-auto-tool-choice"):
		return NeedsParser
	case strings.Contains(message, "requires --jinja"), strings.Contains(message, "does not support tools"),
		strings.Contains(message, "unsupported param: tool"), strings.Contains(message, "tools are not supported"):
		return Refused
	}
	return Native
}

var (
	// What llama-server, Ollama and vLLM say when their own parsers fail on a model's text.
	aboutParser = regexp.MustCompile(`(?i)failed to parse (input|json|xml)|match the expected|xml syntax error|` +
		`error parsing tool|pars(e|ing) tool call|tool call parsing|unexpected end of json input|invalid character '|` +
		`harmonyerror|remaining in message header`)
	// llama-server says "Failed to parse tool call arguments as JSON" of a call in the history too.
	aboutArguments = regexp.MustCompile(`(?i)tool call arguments`)
	aboutLength    = regexp.MustCompile(`(?i)context (size|length|window)|exceed_context|too many tokens`)
	aboutThinking  = regexp.MustCompile(`(?i)reasoning|effort|think`)
	// What llama.cpp, in whichever server, and vLLM say of a schema that they can make no grammar of.
	aboutGrammar = regexp.MustCompile(`(?i)(failed to|error) pars(e|ing) grammar|json schema conversion failed|` +
		`failed to transform json schema|not supported by xgrammar|grammar error`)
	aboutStreamedTools = regexp.MustCompile(`(?i)cannot use tools with stream|support tool use in streaming|` +
		`stream\w* (of|with|for) (tool|function)[\w ]* not supported|(tool|function)[\w ]* not supported [\w ]*stream`)
	aboutTemplate = regexp.MustCompile(`(?i)template|jinja|role|system message|arguments|nonetype|call ids?\b|tool_choice`)
)

// ParserFailed reports whether the error of a request, or of its stream, means that the server's own parser failed on
// what the model wrote.
func ParserFailed(err error) bool {
	failure, ok := errors.AsType[*chat.Error](err)
	switch {
	case !ok:
		return false
	case failure.Code == chat.CodeBrokeOff:
		return ParserIsSilent(failure.Reply)
	case isFailedCall(failure.Body):
		return true
	}
	return failure.Body != nil && failure.Status >= http.StatusInternalServerError && aboutParser.MatchString(failure.Message)
}

// RefusesField reports whether an error is a server's objection to a field of the request.
func RefusesField(err error, field string) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError && strings.Contains(string(refusal.Body), field)
}

// RefusesSchema reports whether an error says that the server could make no grammar of a schema in the request.
func RefusesSchema(err error) bool { return refusesInWords(err, aboutGrammar) }

// RefusesStreamedTools reports whether an error says that tools are taken only unstreamed, as older llama-servers do.
func RefusesStreamedTools(err error) bool { return refusesInWords(err, aboutStreamedTools) }

func refusesInWords(err error, words *regexp.Regexp) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	return ok && words.Match(refusal.Body)
}

// isFailedCall reports whether an error is Groq's for a call that it could not parse, which has the status 400.
func isFailedCall(body []byte) bool {
	return gjson.GetBytes(body, "error.code").Str == "tool_use_failed"
}

// FailedGeneration returns what such an error gives as the model's text, or "".
func FailedGeneration(err error) string {
	failure, ok := errors.AsType[*chat.Error](err)
	if !ok || !isFailedCall(failure.Body) {
		return ""
	}
	return gjson.GetBytes(failure.Body, "error.failed_generation").Str
}

// RefusesForm is ObjectsToForm for any error.
func RefusesForm(err error) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	return ok && refusal.Body != nil && ObjectsToForm(refusal)
}

// RefusesLevel reports whether an error is a server's or a template's objection to a level of reasoning.
func RefusesLevel(err error) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	if !ok || ParserFailed(err) {
		return false
	}
	objects := refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity ||
		refusal.Status == http.StatusInternalServerError
	return objects && aboutThinking.Match(refusal.Body)
}

// ObjectsToForm reports whether an error could be a template's or a validator's objection to the request.
func ObjectsToForm(refusal *chat.Error) bool {
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return !aboutLength.Match(refusal.Body) && !isFailedCall(refusal.Body)
	case http.StatusInternalServerError:
		aboutReply := ParserFailed(refusal) && !aboutArguments.MatchString(refusal.Message)
		return aboutTemplate.MatchString(refusal.Message) && !aboutReply
	}
	return false
}

// ContextIsFull reports whether a backend refused a request for being longer than the model's context.
func ContextIsFull(failure *chat.Error) bool {
	return failure.Status != http.StatusTooManyRequests && aboutLength.Match(failure.Body)
}

// aboutHighLimit matches vLLM's "max_tokens=16384 cannot be greater than max_model_len" and providers' like it.
var aboutHighLimit = regexp.MustCompile(`(?i)max_(completion_)?tokens.*(too (large|big|high)|greater than|less than|at most)`)

// RefusesLimit reports whether a request may have failed because its max_tokens is more than the model has room for.
func RefusesLimit(err error) bool {
	refusal, ok := errors.AsType[*chat.Error](err)
	return ok && refusal.Status == http.StatusBadRequest && (ContextIsFull(refusal) || aboutHighLimit.Match(refusal.Body))
}
