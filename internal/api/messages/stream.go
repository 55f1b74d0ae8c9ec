package messages

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// streamEncoder writes a reply as named events. A block ends before the next begins: LiveKit releases a call at the
// next content_block_stop, whichever block that ends.
type streamEncoder struct {
	message
	started bool
	index   int       // of the open block, or else of the next
	open    chat.Kind // Text, Thought, or noBlock
}

const (
	noBlock  = chat.Start
	eventEnd = "}\n\n"
)

func (*streamEncoder) ContentType() string { return "text/event-stream" }

func (s *streamEncoder) AppendHeartbeat(out []byte) []byte {
	return append(appendEvent(s.start(out), "ping"), eventEnd...)
}

func (s *streamEncoder) Append(out []byte, e *chat.Event) []byte {
	s.note(e)
	switch {
	case e.Kind == chat.Start:
		return s.start(out)
	case e.Kind == chat.Call:
		out = append(appendToolUse(s.beginBlock(out), e.Call, "{}"), eventEnd...)
		out = s.appendDelta(out, `input_json_delta","partial_json":`, e.Call.Arguments)
		return s.stopBlock(out)
	case e.Kind == chat.Text && len(e.Text) > 0:
		out = s.enter(out, chat.Text, `{"type":"text","text":""}`)
		return s.appendDelta(out, `text_delta","text":`, chat.View(e.Text))
	case e.Kind == chat.Thought && len(e.Text) > 0:
		out = s.enter(out, chat.Thought, `{"type":"thinking","thinking":"","signature":""}`)
		return s.appendDelta(out, `thinking_delta","thinking":`, chat.View(e.Text))
	case e.Kind == chat.Finish:
		return s.leave(out)
	}
	return out
}

func (s *streamEncoder) AppendEnd(out []byte, failure *chat.Error) []byte {
	if failure != nil {
		return append(append(append(out, "event: error\ndata: "...), Protocol{}.ErrorBody(failure)...), "\n\n"...)
	}
	out = append(appendEvent(s.leave(s.start(out)), "message_delta"), `,"delta":{`...)
	out = s.appendUsage(append(s.appendStop(out), '}'))
	out = append(completions.AppendReport(out, s.report), eventEnd...)
	return append(appendEvent(out, "message_stop"), eventEnd...)
}

// appendEvent writes an event up to the members after its type.
func appendEvent(out []byte, name string) []byte {
	return append(append(append(append(append(out, "event: "...), name...), "\ndata: {\"type\":\""...), name...), '"')
}

func (s *streamEncoder) appendBlockEvent(out []byte, name string) []byte {
	return strconv.AppendInt(append(appendEvent(out, name), `,"index":`...), int64(s.index), 10)
}

// appendDelta writes a delta. typeAndKey runs from inside the quotes of its type up to the value.
func (s *streamEncoder) appendDelta(out []byte, typeAndKey, text string) []byte {
	out = append(append(s.appendBlockEvent(out, "content_block_delta"), `,"delta":{"type":"`...), typeAndKey...)
	return append(gjson.AppendJSONString(out, text), "}"+eventEnd...)
}

// start writes message_start, if that is still due. The tokens are counted only at the end.
func (s *streamEncoder) start(out []byte) []byte {
	if s.started {
		return out
	}
	s.started = true
	out = s.appendHead(append(appendEvent(out, "message_start"), `,"message":`...))
	return append(out, `],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}`+eventEnd...)
}

// enter makes the open block one of this kind.
func (s *streamEncoder) enter(out []byte, kind chat.Kind, empty string) []byte {
	if s.open == kind {
		return out
	}
	out = append(append(s.beginBlock(out), empty...), eventEnd...)
	s.open = kind
	return out
}

// leave ends the open block, if there is one.
func (s *streamEncoder) leave(out []byte) []byte {
	switch s.open {
	case noBlock:
		return out
	case chat.Thought:
		out = s.appendDelta(out, `signature_delta","signature":`, signature)
	}
	return s.stopBlock(out)
}

// beginBlock writes content_block_start up to the block.
func (s *streamEncoder) beginBlock(out []byte) []byte {
	return append(s.appendBlockEvent(s.leave(s.start(out)), "content_block_start"), `,"content_block":`...)
}

func (s *streamEncoder) stopBlock(out []byte) []byte {
	out = append(s.appendBlockEvent(out, "content_block_stop"), eventEnd...)
	s.index, s.open = s.index+1, noBlock
	return out
}
