package responses

import (
	"fmt"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// CodeCancelled is the code of the failure that ends a response as incomplete, because its client no longer wants it.
const CodeCancelled = "cancelled"

// maxLane bounds what is repeated in every event.
const maxLane = 256

// Socket is the protocol on one WebSocket. Its encoders write each event as one line, which is to be sent as a message.
type Socket struct {
	store     *Store
	handshake api.Incoming
	unstored  *unstored
}

// Socket returns the state of a WebSocket that was opened with this request. Close must be called.
func (p Protocol) Socket(handshake api.Incoming) *Socket {
	return &Socket{p.Store, handshake, &unstored{owner: translate.NewID("socket_")}}
}

// Close forgets the responses that were kept for this socket alone. None may be running.
func (s *Socket) Close() { s.store.forget(s.unstored) }

// Message is what a client sent on a socket.
type Message struct {
	Lane       string // stream_id: responses on one lane run in turn
	Cancel     bool   // it is response.cancel, and not response.create
	ResponseID string // to cancel; if empty, whatever runs on the lane

	root *translate.Value
}

// ReadMessage reads a message as far as is needed to queue it. On an error, it holds the lane if that could be read.
func ReadMessage(body []byte) (Message, error) {
	root, err := translate.Parse(body)
	if err != nil {
		return Message{}, err
	}
	m := Message{root: root}
	if lane := root.Get("stream_id"); len(lane.Text()) > maxLane {
		lane.Fail("must be at most %d bytes long", maxLane)
	} else {
		m.Lane = strings.Clone(lane.Text())
	}
	kind := root.Get("type").Need()
	switch kind.Text() {
	case "response.create":
	case "response.cancel":
		m.Cancel, m.ResponseID = true, root.Get("response_id").Text()
	default:
		kind.Fail("must be response.create or response.cancel")
	}
	return m, root.Err()
}

// Creation is a decoded response.create.
type Creation struct {
	ID       string
	Request  *chat.Request
	Encoder  api.Encoder
	Generate bool // if false, no model is asked: the client only prepares a history to continue from
}

// Decode translates a response.create. It is called when the message's turn has come, since it may refer to the last.
func (s *Socket) Decode(m Message, memory chat.Memory) (*Creation, error) {
	d := decoder{root: m.root, caller: s.store.callerOf(s.handshake), memory: memory}
	d.caller.socket = s.unstored
	d.request.Stream = true
	generate := d.generates()
	request, e, err := d.decode(s.handshake.Header)
	if err != nil {
		return nil, err
	}
	e.onSocket, e.lane = true, appendLane(nil, m.Lane)
	return &Creation{e.draft.id, request, e, generate}, nil
}

// Interrupts reports whether this is another response's conversation after the user has spoken again. That is the only
// sign that Pipecat gives of an interruption: it leaves the old response running, and starts one on another lane.
func (c *Creation) Interrupts(other *Creation) bool {
	earlier, found := strings.CutSuffix(other.Request.Messages, "]")
	rest, continues := strings.CutPrefix(c.Request.Messages, earlier)
	isLonger := found && continues && strings.HasPrefix(rest, ",")
	isSameConversation := isLonger && c.Request.Model == other.Request.Model
	return c.Generate && isSameConversation && c.Request.LastRole() == "user"
}

// ErrorEvent is the message for a failure that comes before a response has begun.
func ErrorEvent(lane string, failure *chat.Error) []byte {
	b := appendLane(fmt.Appendf(nil, `{"type":"error","status":%d`, failure.Status), lane)
	return append(appendError(append(b, `,"error":`...), failure), '}')
}

func appendLane(b []byte, lane string) []byte {
	if lane == "" {
		return b
	}
	return append(append(b, `,"stream_id":`...), chat.Quote(lane)...)
}
