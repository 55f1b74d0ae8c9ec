// Package record is the format of recorded exchanges and of test cases, which is one and the same: a line of JSON
// with a request's tools and a backend's raw reply.
package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Version is that of the format. A line without one is read as this.
const Version = 1

// Exchange is one request and what the backend answered.
type Exchange struct {
	Version int    `json:"version,omitempty"`
	ID      string `json:"id"`
	Time    string `json:"time,omitempty"`
	Why     string `json:"why,omitempty"`

	RequestID string   `json:"request_id,omitempty"` // shared by the attempts of one request
	Attempt   int      `json:"attempt,omitempty"`    // from 1
	Protocol  string   `json:"protocol,omitempty"`   // the client's
	Route     string   `json:"route,omitempty"`      // the model that this attempt went to
	Timings   *Timings `json:"timings,omitempty"`

	Tools   []json.RawMessage          `json:"tools"` // in a case, also names from tools.json; all of those if absent
	Request map[string]json.RawMessage `json:"request,omitempty"`
	Flags   []string                   `json:"flags,omitempty"` // of serve
	Stream  *bool                      `json:"stream,omitempty"`
	// AskedDialect is the one that the proxy's own prompt showed the model, if any.
	AskedDialect string `json:"asked_dialect,omitempty"`

	Reply     string            `json:"reply"`
	Reasoning string            `json:"reply_reasoning,omitempty"`
	Calls     []json.RawMessage `json:"reply_calls,omitempty"`
	Finish    string            `json:"finish,omitempty"` // "stop" if absent
	Broken    bool              `json:"broken,omitempty"` // the stream ended without a finish reason
	Error     *Failure          `json:"error,omitempty"`  // why it did

	Dropped   []DroppedCall `json:"dropped_calls,omitempty"`
	Delivered *Delivery     `json:"delivered,omitempty"` // on a request's last attempt

	Want *Want `json:"want,omitempty"`
}

// Want is what a client must receive for a case.
type Want struct {
	Content   string `json:"content"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"calls"`
	Finish string `json:"finish,omitempty"`
	// MayDrop means that no call at all is right too, since a retry can mend it.
	MayDrop bool `json:"may_drop,omitempty"`
}

// Read parses a file of exchanges.
func Read(text []byte) ([]Exchange, error) {
	var exchanges []Exchange
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		x, err := decodeLine(line, i+1)
		if err != nil {
			return nil, err
		}
		exchanges = append(exchanges, x)
	}
	return exchanges, nil
}

// Decode parses one exchange. Its error reads on from what the text is called, as in "line 3 is not a recorded exchange".
func Decode(text []byte) (x Exchange, err error) {
	if err := json.Unmarshal(text, &x); err != nil {
		return x, fmt.Errorf("is not a recorded exchange: %w", err)
	}
	if x.Version > Version {
		return x, fmt.Errorf("has format version %d, and this toolhoist reads up to %d", x.Version, Version)
	}
	return x, nil
}

func decodeLine(line []byte, number int) (Exchange, error) {
	x, err := Decode(line)
	if err != nil {
		err = fmt.Errorf("line %d %w", number, err)
	}
	return x, err
}

// Write writes each exchange as a line.
func Write(w io.Writer, exchanges ...*Exchange) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, x := range exchanges {
		x.Version = Version
		if err := encoder.Encode(x); err != nil {
			return err
		}
	}
	return nil
}

// ChatRequest rebuilds the request. The tools must be whole objects by now.
func (x *Exchange) ChatRequest() (*chat.Request, error) {
	fields := map[string]any{"messages": []any{map[string]string{"role": "user", "content": ""}}}
	if len(x.Tools) > 0 {
		fields["tools"] = x.Tools
	}
	for key, value := range x.Request {
		fields[key] = value
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return completions.ParseRequest(body)
}

// Play gives the recorded reply again. cut divides a text into streamed pieces; nil sends the reply unstreamed.
func (x *Exchange) Play(cut func(text string) []string) chat.Stream {
	return playback{x, cut}
}

type playback struct {
	*Exchange
	cut func(string) []string
}

func (p playback) Header() chat.Header { return nil }
func (p playback) Close()              {}

func (p playback) Play(emit chat.Emit) error {
	cut := p.cut
	if cut == nil {
		cut = func(text string) []string { return []string{text} }
	}
	events := chat.Events{{Kind: chat.Start, Head: &chat.Head{Whole: p.cut == nil}}}
	add := func(kind chat.Kind, text string) {
		for _, piece := range cut(text) {
			if piece != "" {
				events = append(events, &chat.Event{Kind: kind, Text: []byte(piece)})
			}
		}
	}
	add(chat.Thought, p.Reasoning)
	add(chat.Text, p.Reply)
	for position, call := range p.Calls {
		fragment := completions.ReadFragment(string(call))
		if p.cut == nil {
			fragment.Index = position
		}
		events = append(events, &chat.Event{Kind: chat.Fragment, Fragment: fragment})
	}
	if err := events.Play(emit); err != nil {
		return err
	}
	if p.Error != nil {
		return chat.BadBackendReply("the recorded attempt ended with %s", strings.TrimSpace(p.Error.Code+" "+p.Error.Message))
	}
	if p.Broken {
		return chat.BadBackendReply("the recorded reply ended before it was finished")
	}
	reason := p.Finish
	if reason == "" {
		reason = chat.Stop
	}
	return emit(&chat.Event{Kind: chat.Finish, Reason: reason})
}
