// Package backend holds what is known about servers: how to tell them apart, how to probe them, what their errors
// mean, and each one's quirks. [Profiles] remembers what the probes have shown of a server's models.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Kind names a server.
type Kind string

// The servers that can be told apart.
const (
	Unknown  Kind = "unknown"
	LlamaCpp Kind = "llama.cpp"
	Ollama   Kind = "ollama"
	VLLM     Kind = "vllm"
	SGLang   Kind = "sglang"
)

// Errors that say why a server could not be asked.
var (
	ErrDenied   = errors.New("the server refused the key")
	ErrNotReady = errors.New("the server is not ready")
)

// Fetch makes one request to an absolute path on the server: a GET if body is nil, else a POST of JSON.
type Fetch func(ctx context.Context, path string, body []byte) (status int, reply []byte, err error)

// Server is a server to ask.
type Server struct {
	URL   endpoint.URL
	Fetch Fetch

	native *chat.Native // see For
}

// Identity says which server answered. Version is for people to read, and may be empty.
type Identity struct {
	Kind    Kind
	Version string
}

// Identify recognises the server. One that answers but is none of the known kinds is Unknown, with no error.
func (s Server) Identify(ctx context.Context) (Identity, error) {
	var obstacle error
	get := func(path string) (gjson.Result, error) {
		status, body, err := s.Fetch(ctx, path, nil)
		if blocked := obstacleOf(status); blocked != nil {
			obstacle = blocked
		}
		if status != http.StatusOK {
			return gjson.Result{}, err
		}
		return gjson.ParseBytes(body), err
	}
	for _, sign := range []struct {
		kind                 Kind
		path, proof, version string
	}{
		{LlamaCpp, "/props", "[chat_template_caps,chat_template,build_info].0", "build_info"},
		{Ollama, "/api/version", "version", "version"},
		{VLLM, "/version", "version", "version"},
	} {
		reply, err := get(s.URL.Root + sign.path)
		if err != nil {
			return Identity{Kind: Unknown}, err
		}
		if reply.Get(sign.proof).Exists() {
			return Identity{sign.kind, reply.Get(sign.version).String()}, nil
		}
	}
	// A gateway may pass on only the OpenAI routes.
	models, err := get(s.URL.API + "/models")
	owners := map[string]Kind{"llamacpp": LlamaCpp, "library": Ollama, "vllm": VLLM, "sglang": SGLang}
	if kind, known := owners[models.Get("data.0.owned_by").String()]; known {
		return Identity{Kind: kind}, nil
	}
	if err == nil && !models.Exists() {
		err = obstacle
	}
	return Identity{Kind: Unknown}, err
}

// Models lists the names that the server offers.
func (s Server) Models(ctx context.Context) ([]string, error) {
	reply, err := s.ask(ctx, s.URL.API+"/models", nil)
	var names []string
	for _, id := range reply.Get("data.#.id").Array() {
		names = append(names, id.String())
	}
	return names, err
}

// StatusError is an answer other than 200.
type StatusError struct {
	Status int
	Body   []byte
}

func (e *StatusError) Error() string { return fmt.Sprintf("the server answered %d", e.Status) }

// Unwrap gives ErrDenied or ErrNotReady where the status means one.
func (e *StatusError) Unwrap() error { return obstacleOf(e.Status) }

func obstacleOf(status int) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrDenied
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		return ErrNotReady
	}
	return nil
}

func (s Server) ask(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	status, reply, err := s.Fetch(ctx, path, body)
	if err != nil {
		return gjson.Result{}, err
	}
	if status != http.StatusOK {
		return gjson.Result{}, &StatusError{status, reply}
	}
	return gjson.ParseBytes(reply), nil
}
