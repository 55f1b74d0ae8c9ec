package messages

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// signature ends a thought. Clients need one to be there, and only Anthropic could check it.
const signature = "toolhoist"

// message is what both encoders know of a reply, apart from its blocks.
type message struct {
	id, model string
	report    *chat.Report

	called               bool
	reason, stopSequence string
	usage                string
}

func (m *message) note(e *chat.Event) {
	m.usage = cmp.Or(e.Usage, m.usage)
	switch e.Kind {
	case chat.Call:
		m.called = true
	case chat.Finish:
		// vLLM and SGLang name the stop sequence that they met.
		m.reason, m.stopSequence = e.Reason, translate.Member(e.Extra.Choice, "[stop_reason,matched_stop].0").Str
	}
}

// appendHead writes the message up to its content.
func (m *message) appendHead(out []byte) []byte {
	return fmt.Appendf(out, `{"id":%q,"type":"message","role":"assistant","model":%s,"content":[`, m.id, chat.Quote(m.model))
}

func (m *message) appendStop(out []byte) []byte {
	reason, sequence := "end_turn", "null"
	switch {
	case m.called:
		reason = "tool_use"
	case m.reason == chat.Length:
		reason = "max_tokens"
	case m.reason == "content_filter":
		reason = "refusal"
	case m.stopSequence != "":
		reason, sequence = "stop_sequence", chat.Quote(m.stopSequence)
	}
	return fmt.Appendf(out, `"stop_reason":%q,"stop_sequence":%s`, reason, sequence)
}

// appendUsage counts cached tokens apart from the other input, as Anthropic does.
func (m *message) appendUsage(out []byte) []byte {
	usage := translate.ReadUsage(m.usage)
	cached := min(usage.Cached, usage.Input)
	return fmt.Appendf(out,
		`,"usage":{"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":%d,"output_tokens":%d}`,
		usage.Input-cached, cached, usage.Output)
}

func appendToolUse(out []byte, call *chat.ToolCall, input string) []byte {
	return fmt.Appendf(out, `{"type":"tool_use","id":%s,"name":%s,"input":%s}`, chat.Quote(call.ID), chat.Quote(call.Name), input)
}

// bodyEncoder writes a reply as one message.
type bodyEncoder struct {
	message
	blocks []block
}

// block is one content block of an unstreamed reply.
type block struct {
	kind chat.Kind
	text []byte
	call *chat.ToolCall
}

func (*bodyEncoder) ContentType() string               { return "application/json" }
func (*bodyEncoder) AppendHeartbeat(out []byte) []byte { return out }

func (b *bodyEncoder) Append(out []byte, e *chat.Event) []byte {
	b.note(e)
	last := len(b.blocks) - 1
	switch {
	case e.Kind == chat.Call:
		b.blocks = append(b.blocks, block{kind: chat.Call, call: e.Call})
	case e.Kind != chat.Text && e.Kind != chat.Thought, len(e.Text) == 0:
	case last >= 0 && b.blocks[last].kind == e.Kind:
		b.blocks[last].text = append(b.blocks[last].text, e.Text...)
	default:
		b.blocks = append(b.blocks, block{kind: e.Kind, text: bytes.Clone(e.Text)})
	}
	return out
}

func (b *bodyEncoder) AppendEnd(out []byte, _ *chat.Error) []byte {
	out = b.appendHead(out)
	for i, block := range b.blocks {
		if i > 0 {
			out = append(out, ',')
		}
		switch block.kind {
		case chat.Call:
			out = appendToolUse(out, block.call, completions.Compact(block.call.Arguments))
		case chat.Thought:
			out = gjson.AppendJSONString(append(out, `{"type":"thinking","thinking":`...), chat.View(block.text))
			out = append(out, `,"signature":"`+signature+`"}`...)
		default:
			out = append(gjson.AppendJSONString(append(out, `{"type":"text","text":`...), chat.View(block.text)), '}')
		}
	}
	out = b.appendUsage(b.appendStop(append(out, "],"...)))
	return append(completions.AppendReport(out, b.report), "}\n"...)
}
