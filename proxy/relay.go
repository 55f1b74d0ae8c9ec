package proxy

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// relayChat has a chat request answered, and writes the events as a stream or as one body.
func (x *exchange) relayChat() error {
	if x.isCompressed() {
		return chat.Errorf(http.StatusUnsupportedMediaType, "invalid_request", "a chat request cannot be compressed")
	}
	x.header = withJSONBody(x.header)
	request, encoder, err := x.protocol.Decode(x.incoming())
	if err != nil {
		return err
	}
	stream, err := x.complete(request, encoder)
	if err != nil {
		return err
	}
	if !request.Stream {
		return x.writeBody(stream, encoder)
	}
	copyHeader(x.http, stream.Header())
	x.http.SetContentType(encoder.ContentType())
	x.http.Response.Header.Set("Cache-Control", "no-cache")
	x.http.Response.Header.Set("X-Accel-Buffering", "no") // nginx would hold the tokens back
	x.stream(func(w io.Writer) error { return x.writeEvents(w, stream, encoder) }, stream.Close)
	return nil
}

func (x *exchange) isCompressed() bool {
	encoding := x.header.Get("Content-Encoding")
	return encoding != "" && encoding != "identity"
}

// withJSONBody changes the headers in place. The reply has to be readable here, and `curl -d` calls its JSON a form.
func withJSONBody(header chat.Header) chat.Header {
	header = header.Without(func(name string) bool { return name == "Accept-Encoding" || name == "Content-Type" })
	return append(header, chat.HeaderField{Name: "Content-Type", Value: "application/json"})
}

// complete begins the turn of a decoded request.
func (x *exchange) complete(request *chat.Request, encoder api.Encoder) (chat.Stream, error) {
	x.request, request.Memory = request, &x.memory
	x.memory.arrived(x.body)
	if x.routing.routes != nil {
		request.Header = upstream.MeantFor(x.routing.serversOf(request.Model), request.Header)
	}
	x.beginTrace()
	if x.trace != nil {
		x.trace.Decoded(request)
	}
	x.beginSpan()
	terms := turn.Terms{Observer: x.observer(), Caller: x.keyName()}
	stream, err := x.routing.entry.Answer(x.ctx, request, terms)
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		if late, can := encoder.(api.LateFailer); can && late.FailsInStream(failure) {
			return failedStream{err: err}, nil
		}
	}
	return stream, err
}

// failedStream is a reply that breaks before its first event.
type failedStream struct {
	chat.Events
	err error
}

func (f failedStream) Play(chat.Emit) error { return f.err }

func (x *exchange) writeBody(stream chat.Stream, encoder api.Encoder) error {
	defer stream.Close()
	var body []byte
	err := stream.Play(func(e *chat.Event) error {
		x.note(e)
		body = encoder.Append(body, e)
		return nil
	})
	if keeper, keeps := encoder.(api.Keeper); keeps && err == nil {
		err = keeper.Keep()
	}
	if err != nil {
		return err
	}
	copyHeader(x.http, stream.Header())
	x.http.SetContentType(encoder.ContentType())
	x.http.Response.SetBodyRaw(encoder.AppendEnd(body, nil))
	return nil
}

func (x *exchange) writeEvents(w io.Writer, stream chat.Stream, encoder api.Encoder) error {
	writer := api.NewStreamWriter(w, encoder, x.server.keepAlive)
	defer writer.Stop()
	err := guard.Run(&x.server.log, func() error {
		err := stream.Play(func(e *chat.Event) error {
			x.note(e)
			return writer.Emit(e)
		})
		if err != nil {
			return err
		}
		return writer.Keep()
	})
	x.releaseKey()
	if err == nil {
		x.endTrace()
		return writer.End(nil)
	}
	x.fail(err)
	x.endTrace()
	if x.failure.Status == statusHungUp && x.failure != errCancelled {
		return err
	}
	return writer.End(x.failure)
}

// maxLoggedTools keeps a line of the log short.
const maxLoggedTools = 16

// note keeps account of an event that is going to the client.
func (x *exchange) note(e *chat.Event) {
	if e.Kind == chat.Flush {
		return
	}
	if x.trace != nil {
		x.trace.Deliver(e)
	}
	if x.span != nil {
		x.span.Deliver(e)
	}
	if x.request.Stream && len(e.Text) > 0 {
		x.noteStreamed(e)
	}
	if e.Kind == chat.Call {
		x.calls++
		// The name of a tool that was not offered is the model's own text.
		if e.Call.Offered && len(x.tools) < maxLoggedTools {
			x.tools = append(x.tools, e.Call.Name[:min(len(e.Call.Name), 128)])
		}
	}
	if x.answered || e.Kind != chat.Text && e.Kind != chat.Call {
		return
	}
	x.answered, x.firstOutput = true, time.Since(x.began)
	if !e.Since.IsZero() {
		x.delay = time.Since(e.Since)
	}
}

// noteStreamed frees the budget of text that has gone out. A recording keeps a copy, and so does the Responses API, whose
// last event repeats the reply.
func (x *exchange) noteStreamed(e *chat.Event) {
	_, repeats := x.protocol.(responses.Protocol)
	x.memory.delivered(len(e.Text), repeats || x.isRecorded())
}
