package completions

import (
	"io"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// StreamEncoder writes events as the one shape of stream that suits every client.
type StreamEncoder struct {
	out      []byte
	borrowed *[]byte // out's place in the pool; a stream that waits for its next token holds no buffer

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

type streamedChoice struct {
	calls  int
	opened bool
}

// NewStreamEncoder returns an encoder for the reply to r.
func NewStreamEncoder(r *chat.Request) *StreamEncoder { return &StreamEncoder{request: r} }

// maxPooled keeps the buffer of one huge call from staying in memory.
const maxPooled = 64 << 10

var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, 4<<10)) }}

func (s *StreamEncoder) borrow() {
	if s.borrowed == nil {
		s.borrowed = buffers.Get().(*[]byte)
		s.out = (*s.borrowed)[:0]
	}
}

// Buffered is the number of bytes that wait for Flush.
func (s *StreamEncoder) Buffered() int { return len(s.out) }

// Flush writes what has gathered, if anything has.
func (s *StreamEncoder) Flush(w io.Writer) (err error) {
	if len(s.out) > 0 {
		_, err = w.Write(s.out)
	}
	if s.borrowed != nil && cap(s.out) <= maxPooled {
		*s.borrowed = s.out
		buffers.Put(s.borrowed)
	}
	s.out, s.borrowed = nil, nil
	return err
}

// Add encodes one event.
func (s *StreamEncoder) Add(e *chat.Event) {
	s.borrow()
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
		s.waitingChoice, s.waiting.Telling = e.Choice, s.waiting.Telling || e.Extra.Telling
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
func (s *StreamEncoder) open(choice int) {
	for len(s.choices) <= choice {
		s.choices = append(s.choices, streamedChoice{})
	}
	if !s.choices[choice].opened {
		s.choices[choice].opened = true
		s.out = append(s.appendChoice(choice), `"role":"assistant","content":""},"finish_reason":null}]}`+"\n\n"...)
	}
}

func (s *StreamEncoder) appendChoice(choice int) []byte {
	b := append(append(s.out, s.head...), `,"choices":[{"index":`...)
	return append(strconv.AppendInt(b, int64(choice), 10), `,"delta":{`...)
}

// begin writes a chunk up to the inside of its delta.
func (s *StreamEncoder) begin(choice int) {
	if choice != s.waitingChoice {
		s.releaseWaiting()
	}
	s.open(choice)
	s.out = s.appendChoice(choice)
}

// end closes the chunk that begin began.
func (s *StreamEncoder) end() {
	delta := s.waiting.Delta
	if len(delta) > 0 && s.out[len(s.out)-1] == '{' {
		delta = delta[1:]
	}
	s.out = append(append(append(s.out, delta...), `},"finish_reason":null`...), s.waiting.Choice...)
	s.out = append(append(append(s.out, "}]"...), s.waiting.Top...), "}\n\n"...)
	s.waiting.Clear()
}

// releaseWaiting gives unknown members a chunk of their own, unless they say nothing.
func (s *StreamEncoder) releaseWaiting() {
	switch {
	case s.head == nil:
	case s.waiting.Telling:
		s.begin(s.waitingChoice)
		s.end()
	default:
		s.waiting.Clear()
	}
}

func (s *StreamEncoder) call(e *chat.Event) {
	s.begin(e.Choice)
	s.out = strconv.AppendInt(append(s.out, `"tool_calls":[{"index":`...), int64(s.choices[e.Choice].calls), 10)
	s.out = append(appendCall(append(s.out, ','), e.Call), "}]"...)
	s.end()
	s.choices[e.Choice].calls++
	s.begin(e.Choice) // an empty delta makes openai-go release the call at once
	s.end()
}

func (s *StreamEncoder) finish(e *chat.Event) {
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
		b = appendReport(b, report.OfChoice(e.Choice))
	}
	b = append(b, "}\n\n"...)
	s.out = b
}

// Done ends a complete reply.
func (s *StreamEncoder) Done() {
	s.borrow()
	if s.usage != "" || len(s.trailer) > 0 {
		s.out = appendUsage(append(append(s.out, s.head...), `,"choices":[]`...), s.usage)
		s.out = append(append(s.out, s.trailer...), "}\n\n"...)
	}
	s.out = append(s.out, "data: [DONE]\n\n"...)
}

// Fail ends a broken reply with an error event, and without [DONE].
func (s *StreamEncoder) Fail(err *chat.Error) {
	body := err.JSON()
	if !isJSON(body) || !gjson.GetBytes(body, "error").IsObject() {
		body = chat.Errorf(err.Status, err.Code, "%s", err.Message).JSON()
	}
	s.out = append(append(append(s.out, "data: "...), compact(chat.View(body))...), "\n\n"...)
}
