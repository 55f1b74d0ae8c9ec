package completions

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// streamEncoder writes events as the one shape of stream that suits every client.
type streamEncoder struct {
	out     []byte // the caller's buffer, during a call
	request *chat.Request
	head    []byte
	choices []streamedChoice
	// Unknown members wait here for the next chunk.
	waiting       chat.Extra
	waitingChoice int
	// The chunk without choices goes last, whenever it came.
	usage   string
	trailer []byte
}

// streamedChoice is what has gone out for one choice: how many calls, and whether its role has.
type streamedChoice struct {
	calls  int
	opened bool
}

func (*streamEncoder) ContentType() string { return "text/event-stream" }

func (*streamEncoder) AppendHeartbeat(out []byte) []byte { return append(out, ": keep-alive\n\n"...) }

func (s *streamEncoder) Append(out []byte, e *chat.Event) []byte {
	s.out = out
	s.add(e)
	out, s.out = s.out, nil
	return out
}

func (s *streamEncoder) add(e *chat.Event) {
	switch e.Kind {
	case chat.Start:
		s.head = appendHead(append(make([]byte, 0, 192), "data: "...), e.Head, "chat.completion.chunk")
		s.open(0)
	case chat.Text:
		s.begin(e.Choice)
		s.out = gjson.AppendJSONString(append(s.out, `"content":`...), chat.View(e.Text))
		s.end()
	case chat.Thought:
		s.begin(e.Choice)
		s.out = appendThought(s.out, e.Field, e.Text)
		s.end()
	case chat.Call:
		s.call(e)
	case chat.Unknown:
		s.releaseWaiting()
		s.waitingChoice, s.waiting.NonNull = e.Choice, s.waiting.NonNull || e.Extra.NonNull
		s.waiting.Top = mergeMembers(s.waiting.Top, e.Extra.Top)
		s.waiting.Choice = append(s.waiting.Choice[:0], e.Extra.Choice...)
		s.waiting.Delta = append(s.waiting.Delta[:0], e.Extra.Delta...)
	case chat.Finish:
		s.finish(e)
	case chat.Trailer:
		s.trailer = mergeMembers(s.trailer, e.Extra.Top)
		if e.Usage != "" {
			s.usage = e.Usage
		}
	case chat.Flush:
		s.releaseWaiting()
	}
}

// open writes the chunk with the role, if the choice has not had it.
func (s *streamEncoder) open(choice int) {
	for len(s.choices) <= choice {
		s.choices = append(s.choices, streamedChoice{})
	}
	if !s.choices[choice].opened {
		s.choices[choice].opened = true
		s.out = append(s.appendChoice(choice), `"role":"assistant","content":""},"finish_reason":null}]}`+"\n\n"...)
	}
}

func (s *streamEncoder) appendChoice(choice int) []byte {
	b := append(append(s.out, s.head...), `,"choices":[{"index":`...)
	return append(strconv.AppendInt(b, int64(choice), 10), `,"delta":{`...)
}

// begin writes a chunk up to the inside of its delta.
func (s *streamEncoder) begin(choice int) {
	if choice != s.waitingChoice {
		s.releaseWaiting()
	}
	s.open(choice)
	s.out = s.appendChoice(choice)
}

// end closes the chunk that begin began.
func (s *streamEncoder) end() {
	delta := s.waiting.Delta
	if len(delta) > 0 && s.out[len(s.out)-1] == '{' {
		delta = delta[1:]
	}
	s.out = append(append(append(s.out, delta...), `},"finish_reason":null`...), s.waiting.Choice...)
	s.out = append(append(append(s.out, "}]"...), s.waiting.Top...), "}\n\n"...)
	s.waiting.Clear()
}

// releaseWaiting gives unknown members a chunk of their own, unless they say nothing.
func (s *streamEncoder) releaseWaiting() {
	switch {
	case s.head == nil:
	case s.waiting.NonNull:
		s.begin(s.waitingChoice)
		s.end()
	default:
		s.waiting.Clear()
	}
}

func (s *streamEncoder) call(e *chat.Event) {
	s.begin(e.Choice)
	s.out = strconv.AppendInt(append(s.out, `"tool_calls":[{"index":`...), int64(s.choices[e.Choice].calls), 10)
	s.out = append(appendCall(append(s.out, ','), e.Call), "}]"...)
	s.end()
	s.choices[e.Choice].calls++
	s.begin(e.Choice) // an empty delta makes openai-go release the call at once
	s.end()
}

func (s *streamEncoder) finish(e *chat.Event) {
	s.releaseWaiting()
	s.begin(e.Choice)
	b := gjson.AppendJSONString(append(s.out, `},"finish_reason":`...), e.Reason)
	b = append(append(append(b, e.Extra.Choice...), "}]"...), e.Extra.Top...)
	if !s.request.IncludeUsage {
		b = appendUsage(b, e.Usage)
	} else if e.Usage != "" {
		s.usage = e.Usage
	}
	if report := s.request.Report; !report.Empty() {
		b = AppendReport(b, report.OfChoice(e.Choice))
	}
	b = append(b, "}\n\n"...)
	s.out = b
}

// AppendEnd ends a broken reply with an error event, and without [DONE].
func (s *streamEncoder) AppendEnd(out []byte, failure *chat.Error) []byte {
	if failure != nil {
		body := failure.Body
		if !IsJSON(body) || !gjson.GetBytes(body, "error").IsObject() {
			body = errorJSON(failure)
		}
		return append(append(append(out, "data: "...), Compact(chat.View(body))...), "\n\n"...)
	}
	if s.usage != "" || len(s.trailer) > 0 {
		out = appendUsage(append(append(out, s.head...), `,"choices":[]`...), s.usage)
		out = append(append(out, s.trailer...), "}\n\n"...)
	}
	return append(out, "data: [DONE]\n\n"...)
}
