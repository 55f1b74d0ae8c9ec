package backend

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// OllamaDetails is the member of a usage object that holds the rest of Ollama's last line, such as its durations. There
// they go through retries as the token counts do.
const OllamaDetails = "ollama"

const ollamaFingerprint = "fp_ollama"

// OllamaReply rewrites a reply of Ollama's own chat route as its OpenAI route would give it, so that one decoder reads
// both. Its input must be valid JSON.
type OllamaReply struct {
	calls int // so far
}

// ollamaLine holds the members of one line, as JSON.
type ollamaLine struct {
	model, message, logprobs, reason, failure string
	done                                      bool
}

func readOllamaLine(text string) (line ollamaLine) {
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "model":
			line.model = value.Raw
		case "message":
			line.message = value.Raw
		case "logprobs":
			line.logprobs = value.Raw
		case "done":
			line.done = value.Type == gjson.True
		case "done_reason":
			line.reason = value.Raw
		case "error":
			line.failure = value.String()
		}
		return true
	})
	return line
}

// AppendEvents appends the server-sent events that stand for one line of a stream.
func (r *OllamaReply) AppendEvents(out []byte, text string) ([]byte, error) {
	line := readOllamaLine(text)
	if line.failure != "" {
		// The OpenAI route breaks off here without a word. Often it was Ollama's parser that failed, so this is retried too.
		failure := chat.Errorf(http.StatusBadGateway, chat.CodeBrokeOff, "%s", line.failure)
		failure.Body, failure.Reply = []byte(text), &chat.Head{Fingerprint: ollamaFingerprint}
		return out, failure
	}
	out = append(r.appendChoice(append(out, "data: "...), &line, "delta"), "}]}\n\n"...)
	if line.done {
		out = appendOllamaEnd(append(out, `data: {"choices":[{"delta":{}`...), &line, text)
		out = append(out, "\n\ndata: [DONE]\n\n"...)
	}
	return out, nil
}

// Body returns the chat completion that stands for an unstreamed reply.
func (r *OllamaReply) Body(text string) ([]byte, error) {
	line := readOllamaLine(text)
	switch {
	case line.failure != "":
		return nil, chat.BackendError(http.StatusBadGateway, []byte(text))
	case line.message == "":
		return nil, chat.BadBackendReply(`the backend's reply on %s has no "message"`, OllamaChatPath)
	}
	out := r.appendChoice(nil, &line, "message")
	if !line.done {
		return append(out, "}]}"...), nil
	}
	return appendOllamaEnd(out, &line, text), nil
}

// appendChoice writes a chunk or a reply, and leaves its one choice open.
func (r *OllamaReply) appendChoice(out []byte, line *ollamaLine, key string) []byte {
	out = append(append(out, `{"system_fingerprint":"`+ollamaFingerprint+`","model":`...), cmp.Or(line.model, `""`)...)
	out = append(append(append(out, `,"choices":[{"`...), key...), `":{"role":"assistant"`...)
	gjson.Parse(line.message).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content":
			out = append(append(out, `,"content":`...), value.Raw...)
		case "thinking":
			out = append(append(out, `,"reasoning":`...), value.Raw...)
		case "tool_calls":
			out = r.appendCalls(out, value)
		}
		return true
	})
	out = append(out, '}')
	if line.logprobs != "" {
		out = append(append(append(out, `,"logprobs":{"content":`...), line.logprobs...), '}')
	}
	return out
}

// appendCalls numbers the calls itself, since some of Ollama's parsers give every call the index 0.
func (r *OllamaReply) appendCalls(out []byte, calls gjson.Result) []byte {
	out = append(out, `,"tool_calls":[`...)
	for i, call := range calls.Array() {
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, `{"index":%d,"id":%s,"function":{"name":%s,"arguments":%s}}`, r.calls,
			chat.Quote(call.Get("id").Str), chat.Quote(call.Get("function.name").Str),
			chat.Quote(cmp.Or(call.Get("function.arguments").String(), "{}")))
		r.calls++
	}
	return append(out, ']')
}

// appendOllamaEnd closes an open choice with the finish reason, and adds the usage.
func appendOllamaEnd(out []byte, line *ollamaLine, text string) []byte {
	out = append(append(out, `,"finish_reason":`...), cmp.Or(line.reason, strconv.Quote(chat.Stop))...)
	return append(append(append(out, `}],"usage":`...), ollamaUsage(gjson.Parse(text))...), '}')
}

// ollamaUsage makes a usage object of the last line of a reply on /api/chat or /api/generate.
func ollamaUsage(last gjson.Result) []byte {
	prompt, output := last.Get("prompt_eval_count").Int(), last.Get("eval_count").Int()
	usage := fmt.Appendf(nil, `{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,%q:{`,
		prompt, output, prompt+output, OllamaDetails)
	separator := ""
	last.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "model", "created_at", "message", "response", "context", "logprobs", "done", "done_reason",
			"prompt_eval_count", "eval_count":
		default:
			usage, separator = fmt.Appendf(usage, "%s%s:%s", separator, chat.Quote(key.Str), value.Raw), ","
		}
		return true
	})
	return append(usage, "}}"...)
}
