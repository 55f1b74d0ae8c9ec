package translate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/fields"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxPassed bounds the requests that it takes to find out which of the fields a server refuses.
const maxPassed = 64

// shaping lists the fields of Chat Completions that would change the form of the reply, or that only the codec may write.
var shaping = []string{
	"model", "messages", "stream", "stream_options", "n",
	"tools", "tool_choice", "parallel_tool_calls", "functions", "function_call",
}

// sampling lists the options of Ollama's API that Chat Completions lacks, and that llama-server takes under the same names.
var sampling = []string{
	"top_k", "min_p", "typical_p", "repeat_penalty", "repeat_last_n", "mirostat", "mirostat_tau", "mirostat_eta",
}

// Pass hands on the fields of a request that its protocol's codec has no use for, since the backend may have.
func (r *Request) Pass(root *Value, protocol fields.Protocol) {
	for _, m := range root.allMembers() {
		// Servers that are written in Go read "Model" as "model".
		isShaping := slices.ContainsFunc(shaping, func(name string) bool { return strings.EqualFold(name, m.key) })
		if isShaping || !protocol.Passes(m.key) {
			continue
		}
		r.pass(m)
		if len(r.passed) > maxPassed {
			root.Get(m.key).Fail("is one more than the %d unknown fields that a request may have", maxPassed)
			return
		}
	}
}

// PassSampling hands on those of Ollama's options that other servers have too.
func (r *Request) PassSampling(options *Value) {
	for _, name := range sampling {
		if value := options.Get(name).Number(); value != "" {
			r.pass(member{name, value})
		}
	}
}

func (r *Request) pass(m member) {
	r.passed = slices.DeleteFunc(r.passed, func(earlier member) bool { return earlier.key == m.key })
	if m.raw != "null" {
		r.passed = append(r.passed, m)
	}
}

// appendPassed adds the passed fields to a request's open object, and names them. What the codec has written stands.
func (r *Request) appendPassed(b []byte) (_ []byte, names []string) {
	for _, m := range r.passed {
		if !r.writes(m.key) {
			b = append(append(gjson.AppendJSONString(append(b, ','), m.key), ':'), completions.Compact(m.raw)...)
			names = append(names, m.key)
		}
	}
	return b, names
}

func (r *Request) writes(field string) bool {
	switch field {
	case "max_tokens":
		return r.MaxTokens > 0
	case "response_format":
		return r.Format.JSON || r.Format.Schema != ""
	}
	return Member(r.more, gjson.Escape(field)).Exists()
}

// native gives Ollama the passed fields that it takes only as options.
func (r *Request) native() *chat.Native {
	body := []byte(`{"options":{`)
	separator := ""
	for _, m := range r.passed {
		if slices.Contains(sampling, m.key) {
			body, separator = append(body, separator+`"`+m.key+`":`+m.raw...), ","
		}
	}
	return &chat.Native{Body: string(body) + "}}"}
}
