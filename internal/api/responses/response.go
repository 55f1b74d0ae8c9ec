package responses

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// The statuses of a response, and of an item.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// head returns the opening of the response object: the members that stay the same from the first event to the last.
func (d *decoder) head(id string, created time.Time) []byte {
	size := 384
	for _, tool := range d.tools.echo {
		size += len(tool) + 1
	}
	b := fmt.Appendf(make([]byte, 0, size), `{"id":"%s","object":"response","created_at":%d,"model":`, id, created.Unix())
	b = append(gjson.AppendJSONString(b, d.request.Model), `,"tools":[`...)
	for i, tool := range d.tools.echo {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, tool...)
	}
	b = fmt.Appendf(b, `],"tool_choice":%s,"parallel_tool_calls":%t`, completions.Compact(d.tools.choice), !d.request.SingleCall)
	for _, name := range []string{"previous_response_id", "max_output_tokens", "temperature", "top_p", "metadata"} {
		b = append(append(append(b, `,"`...), name...), `":`...)
		b = append(b, cmp.Or(completions.Compact(d.root.Get(name).Raw()), "null")...)
	}
	return b
}

// outputItem is an item of the reply.
type outputItem struct {
	id, kind, status string // kind is the item's type
	text             []byte // of a message or of reasoning; a call's arguments or input
	call             *chat.ToolCall
	tool             origin
}

// The types of output.
const (
	messageItem   = "message"
	reasoningItem = "reasoning"
	functionItem  = "function_call"
	customItem    = "custom_tool_call"
	searchItem    = "tool_search_call"
)

// appendJSON writes the item, without its content if that is still to come in deltas.
func (it *outputItem) appendJSON(b []byte, empty bool) []byte {
	b = fmt.Appendf(b, `{"id":"%s","type":"%s","status":"%s"`, it.id, it.kind, it.status)
	if it.call != nil {
		return it.appendCall(b, empty)
	}
	if it.kind == messageItem {
		b = append(b, `,"role":"assistant","content":[`...)
	} else {
		b = append(b, `,"summary":[`...)
	}
	if !empty {
		b = it.appendPart(b)
	}
	return append(b, "]}"...)
}

func (it *outputItem) appendPart(b []byte) []byte {
	if it.kind == messageItem {
		b = append(b, `{"type":"output_text","annotations":[],"logprobs":[],"text":`...)
	} else {
		b = append(b, `{"type":"summary_text","text":`...)
	}
	return append(gjson.AppendJSONString(b, chat.View(it.text)), '}')
}

func (it *outputItem) appendCall(b []byte, empty bool) []byte {
	b = gjson.AppendJSONString(append(b, `,"call_id":`...), it.call.ID)
	if it.kind == searchItem { // its arguments are an object, and have no deltas
		return append(append(append(b, `,"execution":"client","arguments":`...), completions.Compact(chat.View(it.text))...), '}')
	}
	b = gjson.AppendJSONString(append(b, `,"name":`...), it.tool.name)
	if it.tool.namespace != "" {
		b = gjson.AppendJSONString(append(b, `,"namespace":`...), it.tool.namespace)
	}
	b = append(append(append(b, `,"`...), it.callField()...), `":`...)
	if empty {
		return append(b, `""}`...)
	}
	return append(gjson.AppendJSONString(b, chat.View(it.text)), '}')
}

func (it *outputItem) callField() string {
	if it.kind == customItem {
		return "input"
	}
	return "arguments"
}

// ending is how a response stands.
type ending struct {
	status  string
	reason  string // why it is incomplete; empty if it was cancelled
	failure *chat.Error
}

// ofLastItem is the status of an item that is still open at the end.
func (end ending) ofLastItem() string {
	if end.status == completed {
		return completed
	}
	return incomplete
}

// appendResponse writes the response as far as it has come. Some clients replace all that they have gathered by it.
func (e *encoder) appendResponse(b []byte, end ending) []byte {
	return e.appendState(e.appendOutput(append(append(b, e.head...), ',')), end)
}

func (e *encoder) appendOutput(b []byte) []byte {
	b = append(b, `"output":[`...)
	for i, it := range e.output {
		if i > 0 {
			b = append(b, ',')
		}
		b = it.appendJSON(b, false)
	}
	return append(b, ']')
}

// appendState writes the rest of the response, after its head and its output.
func (e *encoder) appendState(b []byte, end ending) []byte {
	b = fmt.Appendf(b, `,"status":"%s","store":%t,"incomplete_details":`, end.status, e.draft.stored)
	if end.reason == "" {
		b = append(b, "null"...)
	} else {
		b = strconv.AppendQuote(append(b, `{"reason":`...), end.reason)
		b = append(b, '}')
	}
	b = e.appendFailure(append(b, `,"error":`...), end.failure)
	if end.status == inProgress {
		return append(b, `,"usage":null}`...)
	}
	u := e.usage
	b = fmt.Appendf(b, `,"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":0},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}`,
		u.Input, u.Cached, u.Output, u.Reasoning, u.Input+u.Output)
	return append(completions.AppendReport(b, e.request.Report), '}')
}

func (e *encoder) appendFailure(b []byte, failure *chat.Error) []byte {
	if failure == nil {
		return append(b, "null"...)
	}
	code := "server_error" // clients that validate events take only a few codes
	if e.forCodex && backend.ContextIsFull(failure) {
		code = codeContextFull
	}
	return fmt.Appendf(b, `{"code":%q,"message":%s}`, code, chat.Quote(failure.Message))
}
