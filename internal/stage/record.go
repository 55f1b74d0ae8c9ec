package stage

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
)

// Record saves each request with the backend's reply as it was before any parsing. Of several choices it keeps the first.
// It belongs below Hoist.
type Record struct {
	To     *record.Writer
	Strict bool // as in Hoist
	Log    zerolog.Logger
}

// recordedFields is a list of what to keep, so that no key that a client puts in a body can reach the file.
var recordedFields = []string{"model", "messages", "tool_choice", "parallel_tool_calls", "response_format"}

// Complete implements Stage.
func (t *Record) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	stream, err := next.Complete(ctx, r)
	if err != nil {
		return nil, err
	}
	return &recorded{stream, t, r}, nil
}

type recorded struct {
	chat.Stream
	*Record
	request *chat.Request
}

func (s *recorded) Play(emit chat.Emit) error {
	x := s.exchange()
	var reply, reasoning []byte
	err := s.Stream.Play(func(e *chat.Event) error {
		switch {
		case e.Choice != 0:
		case e.Kind == chat.Start:
			x.Stream = new(!e.Head.Whole)
		case e.Kind == chat.Text:
			reply = append(reply, e.Text...)
		case e.Kind == chat.Thought:
			reasoning = append(reasoning, e.Text...)
		case e.Kind == chat.Fragment:
			x.Calls = append(x.Calls, fragmentJSON(e.Fragment))
		case e.Kind == chat.Finish:
			x.Finish = e.Reason
		}
		return emit(e)
	})
	x.Reply, x.Reasoning = string(reply), string(reasoning)
	x.Broken = x.Finish == "" && err != nil && !errors.Is(err, chat.ErrEnough)
	if s.request.Reading.ThinkOpen {
		x.Flags = append(x.Flags, "--think-open")
	}
	if failure := s.To.Write(x); failure != nil {
		s.Log.Error().Err(failure).Msg("cannot record the exchange")
	}
	return err
}

func (s *recorded) exchange() *record.Exchange {
	x := &record.Exchange{
		ID: "recorded-" + chat.NewID(), Time: time.Now().UTC().Format(time.RFC3339),
		Tools: []json.RawMessage{}, Request: map[string]json.RawMessage{},
	}
	if s.Strict {
		x.Flags = []string{"--strict"}
	}
	for _, tool := range s.request.Get("tools").Array() {
		x.Tools = append(x.Tools, json.RawMessage(tool.Raw))
	}
	for _, field := range recordedFields {
		if value := s.request.Get(field); value.Exists() {
			x.Request[field] = json.RawMessage(value.Raw)
		}
	}
	if s.request.Constrained { // on replay it would pass for the client's own, which turns bare JSON into prose
		delete(x.Request, "response_format")
	}
	return x
}

func fragmentJSON(f *chat.CallFragment) json.RawMessage {
	entry := map[string]any{"function": map[string]string{"name": f.Name, "arguments": f.Arguments}}
	if f.Index >= 0 {
		entry["index"] = f.Index
	}
	if f.ID != "" {
		entry["id"] = f.ID
	}
	encoded, _ := json.Marshal(entry) // holds only strings and a number
	return encoded
}
