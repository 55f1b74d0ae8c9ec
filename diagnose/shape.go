package diagnose

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// shape watches a stream for what makes a real client throw or lose a call. Each flaw names a client that it breaks.
type shape struct {
	flaws    []string
	id       string
	hasRole  bool
	finishes int
}

func (s *shape) flaw(found bool, what string) {
	if found && !slices.Contains(s.flaws, what) {
		s.flaws = append(s.flaws, what)
	}
}

func (s *shape) event(e event, chunk gjson.Result) {
	if !gjson.Valid(e.data) || !chunk.Get("choices").IsArray() {
		s.flaw(true, "an event without choices (LiveKit and the SDKs fail)")
		return
	}
	s.flaw(e.name != "" && e.name != "message", "a named event (clients expect plain data events)")
	id := chunk.Get("id").Str
	if s.id == "" {
		s.id = id
	}
	s.flaw(id != s.id, "the chunk id changes (openai-go refuses those chunks)")
}

// call looks at the first fragment of a call.
func (s *shape) call(part gjson.Result, earlier []call) {
	index, id := part.Get("index"), part.Get("id").Str
	s.flaw(index.Type != gjson.Number, "a call without an index (openai for Node loses it)")
	s.flaw(index.Type == gjson.Number && index.Int() != int64(len(earlier)),
		"call indexes do not count up from 0 (the SDKs join calls or throw)")
	s.flaw(id == "", "a call without an id (LiveKit loses it)")
	s.flaw(id != "" && slices.ContainsFunc(earlier, func(c call) bool { return c.id == id }),
		"two calls with one id (their results cannot be told apart)")
	s.flaw(part.Get("type").Str != "function", "a call without a type (openai for Node throws)")
}

// choice looks at a chunk's choice, in which begun calls begin. before is the number of calls in earlier chunks.
func (s *shape) choice(choice gjson.Result, before, begun int) {
	delta := choice.Get("delta")
	hasText := textOf(delta) != ""
	s.hasRole = s.hasRole || delta.Get("role").Str != ""
	s.flaw(begun > 1, "several calls in one delta (Home Assistant reads only the first)")
	s.flaw(begun > 0 && hasText, "a call and text in one delta (Pipecat loses the text)")
	if choice.Get("finish_reason").Str == "" {
		return
	}
	s.finishes++
	s.flaw(!delta.IsObject(), "a finish chunk without a delta (LiveKit loses the last call)")
	s.flaw(begun > 0 && before+begun > 1, "a later call in the finish chunk (LiveKit loses it)")
	s.flaw(before > 0 && hasText, "text in the finish chunk after a call (LiveKit loses it)")
}

// end returns the flaws of a stream that has been read.
func (s *shape) end(r *reply) []string {
	if r.failure != "" || r.Err != nil {
		return nil // the check that made the request reports this
	}
	whole := slices.ContainsFunc(r.calls, func(c call) bool { return gjson.Valid(c.arguments) })
	s.flaw(!s.hasRole, "no role in any delta (openai for Node throws)")
	s.flaw(s.finishes == 0, "no finish chunk (LiveKit loses the last call)")
	s.flaw(s.finishes > 1, "two finish chunks (openai for Node repeats its events)")
	s.flaw(whole && r.finish == "length", "finish reason length after a whole call (LiveKit loses it)")
	s.flaw(slices.ContainsFunc(r.calls, func(c call) bool { return c.notString }),
		"arguments that are not a string (LiveKit and the Node SDKs fail)")
	if len(s.flaws) == 0 {
		s.flaw(!acceptedBySDK(r), "openai-go reads other text or calls than were sent")
	}
	return s.flaws
}

// acceptedBySDK replays the stream to a real client, for the flaws that have no rule above.
func acceptedBySDK(r *reply) bool {
	response := &http.Response{Body: io.NopCloser(bytes.NewReader(r.Body))}
	stream := ssestream.NewStream[openai.ChatCompletionChunk](ssestream.NewDecoder(response), nil)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			return false
		}
	}
	if stream.Err() != nil || len(whole.Choices) == 0 {
		return false
	}
	message := whole.Choices[0].Message
	return strings.ToValidUTF8(message.Content, "") == strings.ToValidUTF8(r.content, "") &&
		slices.EqualFunc(message.ToolCalls, r.calls, func(got openai.ChatCompletionMessageToolCallUnion, sent call) bool {
			return got.Function.Name == sent.name && got.Function.Arguments == sent.arguments
		})
}
