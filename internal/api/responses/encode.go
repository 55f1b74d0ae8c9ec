package responses

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// encoder gathers a reply into items. If the request is streamed, it also writes an event for each step.
type encoder struct {
	request  *chat.Request
	tools    map[string]origin
	head     []byte
	draft    *draft
	forCodex bool

	onSocket bool   // each event is a line of JSON
	lane     []byte // the stream_id member, if the client gave one

	started  bool
	sequence int64
	output   []*outputItem
	open     *outputItem // the last item, while more text may join it
	delta    []byte      // how each delta of the open item begins
	finish   string
	usage    translate.Usage
}

func (e *encoder) ContentType() string {
	if e.request.Stream {
		return "text/event-stream"
	}
	return "application/json"
}

// FailsInStream implements api.LateFailer.
func (e *encoder) FailsInStream(failure *chat.Error) bool {
	return e.request.Stream && e.forCodex && backend.ContextIsFull(failure)
}

func (e *encoder) Append(out []byte, event *chat.Event) []byte {
	if event.Choice != 0 {
		return out
	}
	switch event.Kind {
	case chat.Start:
		return e.start(out)
	case chat.Text:
		return e.addText(out, messageItem, event.Text)
	case chat.Thought:
		return e.addText(out, reasoningItem, event.Text)
	case chat.Call:
		return e.addCall(out, event.Call)
	case chat.Finish:
		e.finish = event.Reason
	}
	if event.Usage != "" {
		e.usage = translate.ReadUsage(event.Usage)
	}
	return out
}

// AppendHeartbeat writes an event, since Codex does not count a comment and a socket has none.
func (e *encoder) AppendHeartbeat(out []byte) []byte {
	if !e.started {
		return e.start(out)
	}
	return e.responseEvent(out, inProgress, ending{status: inProgress})
}

func (e *encoder) AppendEnd(out []byte, failure *chat.Error) []byte {
	end := e.ending(failure)
	out = e.start(out)
	_ = e.keep(end) // unless Keep has. If this fails, the response says that it is not stored
	out = e.closeItem(out, end.ofLastItem())
	if !e.request.Stream {
		return append(e.appendResponse(out, end), '\n')
	}
	return e.responseEvent(out, end.status, end)
}

// Keep implements api.Keeper. A stream that has delivered a call ends normally all the same, with "store": false, since its
// client would otherwise ask again and act twice.
func (e *encoder) Keep() error {
	err := e.keep(e.ending(nil))
	if e.request.Stream && e.hasCalled() {
		return nil
	}
	return err
}

func (e *encoder) keep(end ending) error {
	if end.status == failed {
		e.draft.abandon()
	}
	if !e.draft.wanted {
		return nil
	}
	if e.open != nil {
		e.open.status = end.ofLastItem()
	}
	return e.draft.keep(append(e.appendOutput([]byte("{")), '}'), e.appendState(slices.Clone(e.head), end))
}

func (e *encoder) hasCalled() bool {
	return slices.ContainsFunc(e.output, func(it *outputItem) bool { return it.call != nil })
}

func (e *encoder) newItemID(prefix string) string { return itemID(prefix, e.draft.id, len(e.output)) }

func (e *encoder) ending(failure *chat.Error) ending {
	switch {
	case failure != nil && failure.Code == CodeCancelled:
		return ending{status: incomplete}
	case failure != nil:
		return ending{status: failed, failure: failure}
	case e.hasCalled(): // clients raise on any other ending, and would not run the call
	case e.finish == chat.Length:
		return ending{status: incomplete, reason: "max_output_tokens"}
	case e.finish == "content_filter":
		return ending{status: incomplete, reason: e.finish}
	}
	return ending{status: completed}
}

func (e *encoder) start(out []byte) []byte {
	if e.started {
		return out
	}
	e.started = true
	out = e.responseEvent(out, "created", ending{status: inProgress})
	return e.responseEvent(out, inProgress, ending{status: inProgress})
}

func (e *encoder) addText(out []byte, kind string, text []byte) []byte {
	if len(text) == 0 {
		return out
	}
	if e.open == nil || e.open.kind != kind {
		out = e.openText(out, kind)
	}
	e.open.text = append(e.open.text, text...)
	if !e.request.Stream {
		return out
	}
	return e.end(gjson.AppendJSONString(append(out, e.delta...), chat.View(text)))
}

// textEvents holds what differs between the events of a message and those of reasoning.
var textEvents = map[string]struct{ idPrefix, part, text, index, beside string }{
	messageItem:   {"msg_", "content_part", "output_text", `,"content_index":0`, `,"logprobs":[]`},
	reasoningItem: {"rs_", "reasoning_summary_part", "reasoning_summary_text", `,"summary_index":0`, ""},
}

func (e *encoder) openText(out []byte, kind string) []byte {
	names := textEvents[kind]
	out = e.openItem(out, &outputItem{id: e.newItemID(names.idPrefix), kind: kind})
	if !e.request.Stream {
		return out
	}
	e.delta = fmt.Appendf(e.beginInItem(e.delta[:0], names.text+".delta"), `%s%s,"delta":`, names.index, names.beside)
	return e.partEvent(out, ".added")
}

func (e *encoder) partEvent(out []byte, step string) []byte {
	names := textEvents[e.open.kind]
	out = append(append(e.beginInItem(out, names.part+step), names.index...), `,"part":`...)
	return e.end(e.open.appendPart(out))
}

func (e *encoder) addCall(out []byte, call *chat.ToolCall) []byte {
	own := *call
	it := &outputItem{id: e.newItemID("fc_"), kind: functionItem, call: &own, text: []byte(call.Arguments)}
	events := "function_call_arguments"
	it.tool = origin{name: call.Name}
	if from, offered := e.tools[call.Name]; offered {
		it.tool = from
	}
	switch it.tool.callType {
	case searchItem:
		it.id, it.kind = e.newItemID("tsc_"), searchItem
		return e.closeItem(e.openItem(out, it), completed)
	case customItem:
		it.id, it.kind, it.text = e.newItemID("ctc_"), customItem, []byte(customInput(call.Arguments))
		events = "custom_tool_call_input"
	}
	out = e.openItem(out, it)
	if e.request.Stream {
		text := chat.Quote(chat.View(it.text))
		out = e.end(fmt.Appendf(e.beginInItem(out, events+".delta"), `,"delta":%s`, text))
		out = fmt.Appendf(e.beginInItem(out, events+".done"), `,"name":%s,%q:%s`, chat.Quote(it.tool.name), it.callField(), text)
		out = e.end(out)
	}
	return e.closeItem(out, completed)
}

func (e *encoder) openItem(out []byte, it *outputItem) []byte {
	out = e.closeItem(e.start(out), completed)
	it.status, e.open, e.output = inProgress, it, append(e.output, it)
	return e.itemEvent(out, "output_item.added", true)
}

func (e *encoder) closeItem(out []byte, status string) []byte {
	it := e.open
	if it == nil {
		return out
	}
	if names, isText := textEvents[it.kind]; isText && e.request.Stream {
		out = fmt.Appendf(e.beginInItem(out, names.text+".done"), `%s%s,"text":`, names.index, names.beside)
		out = e.partEvent(e.end(gjson.AppendJSONString(out, chat.View(it.text))), ".done")
	}
	it.status = status
	out = e.itemEvent(out, "output_item.done", false)
	e.open = nil
	return out
}

func (e *encoder) itemEvent(out []byte, name string, empty bool) []byte {
	if !e.request.Stream {
		return out
	}
	out = fmt.Appendf(e.begin(out, name), `,"output_index":%d,"item":`, len(e.output)-1)
	return e.end(e.open.appendJSON(out, empty))
}

func (e *encoder) responseEvent(out []byte, name string, end ending) []byte {
	if !e.request.Stream {
		return out
	}
	return e.end(e.appendResponse(append(e.begin(out, name), `,"response":`...), end))
}

// begin writes an event up to where its own members follow, each with a comma in front.
func (e *encoder) begin(out []byte, name string) []byte {
	if !e.onSocket {
		out = append(append(append(out, "event: response."...), name...), "\ndata: "...)
	}
	return append(append(append(append(out, `{"type":"response.`...), name...), '"'), e.lane...)
}

func (e *encoder) beginInItem(out []byte, name string) []byte {
	return fmt.Appendf(e.begin(out, name), `,"item_id":"%s","output_index":%d`, e.open.id, len(e.output)-1)
}

func (e *encoder) end(out []byte) []byte {
	out = append(strconv.AppendInt(append(out, `,"sequence_number":`...), e.sequence, 10), "}\n"...)
	e.sequence++
	if e.onSocket {
		return out
	}
	return append(out, '\n')
}
