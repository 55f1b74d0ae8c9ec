package diagnose

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// reply is the first choice of a chat response, as it was sent.
type reply struct {
	*direct.RoundTrip
	streamed bool   // a stream was asked for
	failure  string // the server's error message, from a body or an event
	notChat  bool   // the status is good but the body is no chat response

	content, reasoning string
	calls              []call
	finish             string
	usage              gjson.Result
	proxyNote          gjson.Result // the proxy's toolhoist field

	firstToken  time.Duration // of any kind
	firstAnswer time.Duration // text or a call
	flaws       []string      // of the stream's shape
	text        markup
}

// call is a tool call. Its arguments are whatever was sent.
type call struct {
	id, name, arguments string
	notString           bool // arguments came as a JSON value, not inside a string
}

func isStream(trip *direct.RoundTrip) bool {
	kind := trip.Header.Get("Content-Type")
	return strings.Contains(kind, "event-stream") || strings.Contains(kind, "ndjson") ||
		bytes.HasPrefix(trip.Body, []byte("data:"))
}

func readReply(trip *direct.RoundTrip) *reply {
	r := &reply{RoundTrip: trip, streamed: gjson.GetBytes(trip.Request, "stream").Bool()}
	body := gjson.ParseBytes(trip.Body)
	switch {
	case trip.Status == 0:
	case trip.Status/100 != 2:
		r.failure = cmp.Or(chat.ErrorMessage(trip.Body), "no message")
	case protocolAt(trip.URL) != chatProtocol:
		protocolAt(trip.URL).read(r)
	case isStream(trip):
		r.readStream()
	case !gjson.ValidBytes(trip.Body) || !body.Get("choices.0.message").IsObject():
		r.failure, r.notChat = cmp.Or(chat.ErrorMessage(trip.Body), "no body"), trip.Err == nil
	default:
		message := body.Get("choices.0.message")
		r.content, r.reasoning = textOf(message), reasoningOf(message)
		r.finish = body.Get("choices.0.finish_reason").Str
		r.usage, r.proxyNote = body.Get("usage"), body.Get("toolhoist")
		for _, part := range message.Get("tool_calls").Array() {
			r.calls = append(r.calls, call{})
			r.calls[len(r.calls)-1].add(part)
		}
	}
	return r
}

func textOf(message gjson.Result) string {
	content := message.Get("content")
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

func reasoningOf(message gjson.Result) string {
	return cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
}

// add takes in a whole call or one fragment of it.
func (c *call) add(part gjson.Result) {
	c.id = cmp.Or(c.id, part.Get("id").Str)
	c.name = cmp.Or(c.name, part.Get("function.name").Str)
	arguments := part.Get("function.arguments")
	c.arguments += arguments.String()
	c.notString = c.notString || arguments.Type != gjson.String && arguments.Type != gjson.Null
}

// event is one server-sent event. end is where it ends in the body.
type event struct {
	name, data string
	end        int
}

func events(body []byte) (all []event) {
	var name string
	var data []string
	end := 0
	// Two more line ends close an event that the server left open.
	for line := range strings.Lines(string(body) + "\n\n") {
		end += len(line)
		field, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case field == "event":
			name = value
		case field == "data":
			data = append(data, value)
		case strings.TrimSpace(line) == "":
			if data != nil {
				all = append(all, event{name, strings.Join(data, "\n"), end})
			}
			name, data = "", nil
		}
	}
	return all
}

func (r *reply) readStream() {
	var (
		content, reasoning strings.Builder
		shape              shape
		indexes            []int64 // of r.calls
	)
	for _, event := range events(r.Body) {
		if event.data == "[DONE]" {
			break
		}
		chunk := gjson.Parse(event.data)
		if chunk.Get("error").Type != gjson.Null {
			r.failure = chat.ErrorMessage([]byte(event.data))
			break
		}
		shape.event(event, chunk)
		usage := chunk.Get("usage")
		if usage.IsObject() {
			r.usage = usage
		}
		note := chunk.Get("toolhoist")
		if note.Exists() {
			r.proxyNote = note
		}
		choice := chunk.Get("choices.0")
		if !choice.Exists() || choice.Get("index").Int() != 0 {
			continue
		}
		text, thought := textOf(choice.Get("delta")), reasoningOf(choice.Get("delta"))
		content.WriteString(text)
		reasoning.WriteString(thought)
		parts, before := choice.Get("delta.tool_calls").Array(), len(r.calls)
		for _, part := range parts {
			at := r.callFor(part, indexes)
			if at == len(r.calls) {
				shape.call(part, r.calls)
				r.calls, indexes = append(r.calls, call{}), append(indexes, part.Get("index").Int())
			}
			r.calls[at].add(part)
		}
		shape.choice(choice, before, len(r.calls)-before)
		r.finish = cmp.Or(r.finish, choice.Get("finish_reason").Str)
		if text != "" || len(parts) > 0 {
			r.firstAnswer = cmp.Or(r.firstAnswer, r.Arrived(event.end))
		}
		if text != "" || len(parts) > 0 || thought != "" {
			r.firstToken = cmp.Or(r.firstToken, r.Arrived(event.end))
		}
	}
	r.content, r.reasoning = content.String(), reasoning.String()
	r.flaws = shape.end(r)
}

// callFor returns which call a fragment continues, or len(r.calls) if it begins one. It is lenient, so that a call is
// still judged when its stream is badly shaped.
func (r *reply) callFor(part gjson.Result, indexes []int64) int {
	id, named := part.Get("id").Str, part.Get("function.name").Str != ""
	for at, index := range slices.Backward(indexes) {
		if index != part.Get("index").Int() {
			continue
		}
		// Two calls may share index 0. A second name begins one if its id differs, or if the first has whole arguments.
		earlier := r.calls[at]
		earlierEnded := id != earlier.id || gjson.Valid(earlier.arguments)
		if named && earlier.name != "" && earlierEnded {
			break
		}
		return at
	}
	return len(r.calls)
}

// cut reports whether the token cap ended the reply.
func (r *reply) cut() bool { return r.finish == "length" || r.proxyNote.Get("cut_off").Bool() }

// reasons reports whether the model reasoned, in whichever field.
func (r *reply) reasons() bool { return strings.TrimSpace(r.reasoning) != "" || r.text.thought }

// written returns the calls that the model made, whether or not the server delivered them.
func (r *reply) written() []call {
	if len(r.calls) > 0 {
		return r.calls
	}
	return r.text.calls
}
