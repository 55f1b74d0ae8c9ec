// Package api is the proxy's edge towards its clients. Each client protocol is a codec in a package below this one,
// and all of them meet in one form, Chat Completions.
package api

import "github.com/toolhoist/toolhoist/internal/chat"

// Protocol is one way in which clients ask for a chat reply.
type Protocol interface {
	// Name is the protocol's word in logs and metrics.
	Name() string
	// Path is the end of the path of its chat route, which takes a POST.
	Path() string
	// Decode translates a client's request into that form, and returns the encoder of its reply. The request may refer
	// to the body, which must not change afterwards. Errors are *chat.Error, and name the field at fault.
	Decode(in Incoming) (*chat.Request, Encoder, error)
	// ErrorBody is the JSON of a failure that comes before the reply has begun.
	ErrorBody(failure *chat.Error) []byte
}

// Partial is a Protocol of which some requests cannot be translated.
type Partial interface {
	// NeedsBackend reports whether a request, which may be malformed, uses what only a provider's own route can do.
	NeedsBackend(body []byte) bool
}

// Incoming is a client's request as it arrived, without the proxy's own key.
type Incoming struct {
	Body   []byte
	Header chat.Header
	Path   string
	Query  string
	// Key is the name of the caller's key in the configuration. It is empty for --api-key, and where no key is needed.
	Key    string
	Memory chat.Memory // nil if nothing is counted
}

// Encoder writes one reply, by appending to a buffer that the caller owns. Its methods are never called at the same time.
// An encoder for a request that is not streamed gathers the events, and appends nothing before the end.
type Encoder interface {
	// ContentType is that of the reply.
	ContentType() string
	// Append encodes an event. It skips the kinds that the protocol has no place for.
	Append(out []byte, e *chat.Event) []byte
	// AppendHeartbeat encodes what keeps this protocol's clients waiting while a stream is quiet.
	AppendHeartbeat(out []byte) []byte
	// AppendEnd ends the reply. Usage may come after Finish, so a protocol's last event belongs here. failure is nil
	// unless a stream broke.
	AppendEnd(out []byte, failure *chat.Error) []byte
}

// LateFailer is an Encoder whose client understands some failures only as the end of a stream.
type LateFailer interface {
	// FailsInStream reports whether a failure that comes before the reply has begun is to go to AppendEnd all the same.
	FailsInStream(failure *chat.Error) bool
}

// Keeper is an Encoder whose reply is stored, which has to be done before the client hears of its end.
type Keeper interface {
	// Keep stores a reply that has come whole. It is called before AppendEnd, and its error is the reply's.
	Keep() error
}
