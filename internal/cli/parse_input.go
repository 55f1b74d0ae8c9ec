package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/toollist"
	"github.com/toolhoist/toolhoist/internal/userfile"
)

// inputReply is a reply that parse was given, with the request that it is taken to answer.
type inputReply struct {
	record.Exchange
	response     response // set if the input was a backend's whole response
	toolsUnknown bool
}

// anyTool stands for tools that were offered and are not known. A request without tools would keep its call markup.
var anyTool = json.RawMessage(`{"type": "function", "function": {"name": "\u0000"}}`)

func (c *parseCommand) read(streams *Streams) ([]inputReply, error) {
	var offer record.Exchange
	if c.Tools != "" {
		text, err := userfile.Read(c.Tools)
		if err != nil {
			return nil, err
		}
		list, err := toollist.Read(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Tools, err)
		}
		offer.Tools, offer.Request = list.Declarations(), list.Request
	}
	text, err := c.readInput(streams)
	if err != nil {
		return nil, err
	}
	replies, err := readReplies(text, streams.Err)
	for i := range replies {
		r := &replies[i]
		if offer.Tools != nil {
			r.Tools = offer.Tools
		}
		if offer.Request != nil {
			r.Request = offer.Request
		}
		if r.Tools == nil {
			r.Tools, r.toolsUnknown = []json.RawMessage{anyTool}, true
		}
		if c.CutOff {
			r.Finish = chat.Length
		}
	}
	return replies, err
}

func (c *parseCommand) readInput(streams *Streams) ([]byte, error) {
	if c.File != "" && c.File != "-" {
		return userfile.Read(c.File)
	}
	if file, ok := streams.In.(*os.File); ok && term.Is(file) {
		fmt.Fprintln(streams.Err, "Paste the reply, then press Ctrl-D on a line of its own.")
	}
	data, err := io.ReadAll(streams.In)
	if err != nil {
		return nil, err
	}
	return userfile.Text(data)
}

// readReplies tells a recording and a backend's response from a model's own text by the fields that they must have:
// {"id": ..., "reply": ...} is a recording, {"choices": [{"message": ...}]} a response, and data: {"choices": ...} a stream.
func readReplies(text []byte, warnings io.Writer) ([]inputReply, error) {
	trimmed := bytes.TrimSpace(text)
	first, _, _ := bytes.Cut(trimmed, []byte("\n"))
	event, isEvent := bytes.CutPrefix(first, []byte("data:"))
	switch {
	case len(trimmed) == 0:
		return nil, errors.New("the input is empty")
	case has(first, "id") && has(first, "reply"), record.IsRecording(text):
		exchanges, torn, err := record.Salvage(text)
		for _, line := range torn {
			fmt.Fprintf(warnings, "Skipped an exchange in line %d that was cut short, as by a full disk.\n", line)
		}
		replies := make([]inputReply, len(exchanges))
		for i, x := range exchanges {
			replies[i].Exchange = x
		}
		return replies, err
	case has(trimmed, "choices.0.message"):
		return []inputReply{{response: func(emit chat.Emit) error { return completions.DecodeBody(trimmed, emit) }}}, nil
	case isEvent && has(event, "choices"):
		stream := bytes.NewReader(text)
		return []inputReply{{response: func(emit chat.Emit) error { return completions.DecodeStream(stream, emit) }}}, nil
	}
	// The last line break is the editor's or the shell's, and would close a value that the model left open.
	reply := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	return []inputReply{{Exchange: record.Exchange{Reply: string(reply)}}}, nil
}

func has(object []byte, path string) bool {
	return completions.IsJSON(object) && gjson.GetBytes(object, path).Exists()
}

func (p inputReply) raw() chat.Stream {
	switch {
	case p.response != nil:
		return p.response
	case p.Stream != nil && *p.Stream:
		return p.Play(func(text string) []string { return []string{text} })
	}
	return p.Play(nil)
}

// response is the stream of a backend that has already answered.
type response func(chat.Emit) error

func (r response) Play(emit chat.Emit) error { return r(emit) }
func (response) Header() chat.Header         { return nil }
func (response) Close()                      {}
