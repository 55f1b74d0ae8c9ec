package ollama

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// encoder writes a reply as lines of JSON. An unstreamed reply is the last line alone, with everything in it.
type encoder struct {
	model                 string // JSON
	stream, wantsLogprobs bool
	report                *chat.Report
	began                 time.Time

	// What the next line will hold. The lists are JSON items, each with a comma in front.
	content, thinking, calls, logprobs []byte

	called         int
	cut            bool
	usage, timings string
}

func (o *encoder) ContentType() string {
	if o.stream {
		return "application/x-ndjson"
	}
	return "application/json"
}

func (o *encoder) Append(out []byte, e *chat.Event) []byte {
	o.noteExtra(e)
	switch e.Kind {
	case chat.Text:
		o.content = append(o.content, e.Text...)
	case chat.Thought:
		o.thinking = append(o.thinking, e.Text...)
	case chat.Call:
		o.calls = fmt.Appendf(o.calls, `,{"id":%s,"function":{"index":%d,"name":%s,"arguments":%s}}`,
			chat.Quote(e.Call.ID), o.called, chat.Quote(e.Call.Name), completions.Compact(e.Call.Arguments))
		o.called++
	case chat.Finish:
		o.cut = e.Reason == chat.Length
	}
	due := len(o.content)+len(o.thinking)+len(o.calls) > 0 || e.Kind == chat.Flush && len(o.logprobs) > 0
	if !o.stream || !due {
		return out
	}
	return o.AppendHeartbeat(out)
}

// noteExtra keeps what Ollama's API has a place for, of the fields that the proxy does not read.
func (o *encoder) noteExtra(e *chat.Event) {
	o.usage = cmp.Or(e.Usage, o.usage)
	if e.Kind == chat.Finish || e.Kind == chat.Trailer {
		o.timings = cmp.Or(translate.Member(e.Extra.Top, "timings").Raw, o.timings)
	}
	if o.wantsLogprobs && len(e.Extra.Choice) > 0 {
		for _, token := range translate.Member(e.Extra.Choice, "logprobs.content").Array() {
			o.logprobs = append(append(o.logprobs, ','), token.Raw...)
		}
	}
}

// AppendHeartbeat writes a line that is not the last. With empty content it is the only filler that every client takes.
func (o *encoder) AppendHeartbeat(out []byte) []byte {
	return append(o.appendLine(out), `,"done":false}`+"\n"...)
}

// appendLine writes what has gathered, and leaves the object open.
func (o *encoder) appendLine(out []byte) []byte {
	out = append(append(append(out, `{"model":`...), o.model...), `,"created_at":"`...)
	out = append(time.Now().UTC().AppendFormat(out, time.RFC3339Nano), `","message":{"role":"assistant","content":`...)
	out = gjson.AppendJSONString(out, chat.View(o.content))
	if len(o.thinking) > 0 {
		out = gjson.AppendJSONString(append(out, `,"thinking":`...), chat.View(o.thinking))
	}
	out = append(appendList(out, "tool_calls", o.calls), '}')
	out = appendList(out, "logprobs", o.logprobs)
	o.content, o.thinking, o.calls, o.logprobs = o.content[:0], o.thinking[:0], nil, o.logprobs[:0]
	return out
}

func appendList(out []byte, key string, items []byte) []byte {
	if len(items) == 0 {
		return out
	}
	return append(append(append(append(append(out, `,"`...), key...), `":[`...), items[1:]...), ']')
}

func (o *encoder) AppendEnd(out []byte, failure *chat.Error) []byte {
	if failure != nil {
		return append(append(out, Protocol{}.ErrorBody(failure)...), '\n')
	}
	reason, usage := chat.Stop, translate.ReadUsage(o.usage)
	if o.cut && o.called == 0 {
		reason = chat.Length
	}
	out = fmt.Appendf(o.appendLine(out), `,"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d`,
		reason, usage.Input, usage.Output)
	return append(completions.AppendReport(o.appendDurations(out), o.report), "}\n"...)
}

// appendDurations writes Ollama's own, or else what is known of them, in nanoseconds.
func (o *encoder) appendDurations(out []byte) []byte {
	details := gjson.Get(o.usage, backend.OllamaDetails)
	if details.IsObject() {
		for key, value := range details.ForEach {
			out = fmt.Appendf(out, ",%s:%s", chat.Quote(key.Str), value.Raw)
		}
	}
	if !details.Get("total_duration").Exists() {
		out = strconv.AppendInt(append(out, `,"total_duration":`...), max(int64(time.Since(o.began)), 1), 10)
	}
	if llamaCpp := gjson.Parse(o.timings); llamaCpp.IsObject() && !details.Exists() {
		out = fmt.Appendf(out, `,"prompt_eval_duration":%d,"eval_duration":%d`,
			int64(llamaCpp.Get("prompt_ms").Num*1e6), int64(llamaCpp.Get("predicted_ms").Num*1e6))
	}
	return out
}
