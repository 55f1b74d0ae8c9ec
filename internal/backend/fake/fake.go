// Package fake is a scripted OpenAI-compatible backend that parses nothing, for demos, replays and tests.
package fake

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Reply is what the backend answers to one chat request.
type Reply struct {
	Content   string
	Reasoning string            // sent first, as reasoning_content
	Calls     []json.RawMessage // sent last, as they stand, in tool_calls
	Finish    string            // "stop" if empty
	Piece     int               // characters in a streamed piece; 4 if zero
	Tokens    []chat.Token      // sent as logprobs beside the finish reason, if the request asks for them
	Pause     time.Duration     // before each streamed piece
	Status    int               // if not zero, Content is sent as the whole body with this status
}

// Backend answers /v1/models and the chat route, and 404 to everything else.
type Backend struct {
	Models  []string
	Respond func(request gjson.Result) Reply
}

// Start serves a handler on a loopback port until stop is called. base ends in /v1.
func Start(handler http.Handler) (base string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("cannot start the scripted backend: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // ends only through stop
	return "http://" + listener.Addr().String() + "/v1", func() { _ = server.Close() }, nil
}

type object = map[string]any

func (b Backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/models"):
		list := []object{}
		for _, name := range b.Models {
			list = append(list, object{"id": name, "object": "model", "owned_by": "scripted"})
		}
		write(w, "", object{"object": "list", "data": list})
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		request := readRequest(r)
		b.Respond(request).Send(w, request)
	default:
		w.WriteHeader(http.StatusNotFound)
		write(w, "", object{"error": object{"message": "not found"}})
	}
}

// readRequest takes a broken request for an empty one.
func readRequest(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body)
	return gjson.ParseBytes(body)
}

// Send writes the reply in the form that the request asks for. Usage counts four bytes as a token.
func (r Reply) Send(w http.ResponseWriter, request gjson.Result) {
	w.Header().Set("Content-Type", "application/json")
	if r.Status != 0 {
		w.WriteHeader(r.Status)
		_, _ = io.WriteString(w, r.Content)
		return
	}
	if r.Finish == "" {
		r.Finish = "stop"
	}
	if !request.Get("logprobs").Bool() && !request.Get("n_probs").Bool() {
		r.Tokens = nil
	}
	prompt := (len(request.Get("messages").Raw) + len(request.Get("tools").Raw)) / 4
	completion := (len(r.Content)+len(r.Reasoning))/4 + 1
	usage := object{"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
	body := object{"id": "chatcmpl-scripted", "created": time.Now().Unix(), "model": request.Get("model").String()}
	if request.Get("stream").Bool() {
		if !request.Get("stream_options.include_usage").Bool() {
			usage = nil
		}
		r.stream(w, body, usage)
		return
	}
	message := object{"role": "assistant", "content": r.Content}
	if r.Reasoning != "" {
		message["reasoning_content"] = r.Reasoning
	}
	if len(r.Calls) > 0 {
		message["tool_calls"] = r.Calls
	}
	body["object"], body["usage"] = "chat.completion", usage
	body["choices"] = r.choices("message", message, r.Finish)
	write(w, "", body)
}

func (r Reply) choices(field string, message object, finish any) []object {
	choice := object{"index": 0, field: message, "finish_reason": finish}
	if finish != nil && len(r.Tokens) > 0 {
		var content []object
		for _, token := range r.Tokens {
			content = append(content, object{"token": token.Text, "logprob": token.Logprob})
		}
		choice["logprobs"] = object{"content": content}
	}
	return []object{choice}
}

func (r Reply) stream(w http.ResponseWriter, chunk, usage object) {
	w.Header().Set("Content-Type", "text/event-stream")
	chunk["object"] = "chat.completion.chunk"
	send := func(delta object, finish any) {
		if flusher, ok := w.(http.Flusher); ok && r.Pause > 0 {
			flusher.Flush()
			time.Sleep(r.Pause)
		}
		chunk["choices"] = r.choices("delta", delta, finish)
		write(w, "data: ", chunk)
	}
	send(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range Pieces(r.Reasoning, r.Piece) {
		send(object{"reasoning_content": piece}, nil)
	}
	for _, piece := range Pieces(r.Content, r.Piece) {
		send(object{"content": piece}, nil)
	}
	for _, call := range r.Calls {
		send(object{"tool_calls": []json.RawMessage{call}}, nil)
	}
	send(object{}, r.Finish)
	if usage != nil {
		chunk["choices"], chunk["usage"] = []object{}, usage
		write(w, "data: ", chunk)
	}
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// Pieces cuts text into pieces of size characters, or of 4 if size is zero.
func Pieces(text string, size int) []string {
	if size <= 0 {
		size = 4
	}
	var pieces []string
	start, count := 0, 0
	for at := range text {
		if count == size {
			pieces, start, count = append(pieces, text[start:at]), at, 0
		}
		count++
	}
	if start < len(text) {
		pieces = append(pieces, text[start:])
	}
	return pieces
}

// write sends one JSON value, as an event if it has a prefix. A client that has gone is no concern of a script.
func write(w io.Writer, prefix string, value any) {
	_, _ = io.WriteString(w, prefix)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	if prefix != "" {
		_, _ = io.WriteString(w, "\n")
	}
}
