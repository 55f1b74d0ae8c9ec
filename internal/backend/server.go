// Package backend holds what is known about servers: how to tell them apart, how to probe them, what their errors
// mean, and each one's quirks. [Profiles] remembers what the probes have shown of a server's models.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Kind names a server.
type Kind string

// The servers that can be told apart.
const (
	Unknown   Kind = "unknown"
	LlamaCpp  Kind = "llama.cpp"
	LlamaSwap Kind = "llama-swap" // stands before servers of any kind, and loads a model for whatever names it
	Ollama    Kind = "ollama"
	VLLM      Kind = "vllm"
	SGLang    Kind = "sglang"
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
	kind   func() Kind  // set by Profiles
}

// Models lists the names that the server offers.
func (s Server) Models(ctx context.Context) ([]string, error) {
	reply, err := s.ask(ctx, s.URL.API+"/models", nil)
	return idsOf(reply.Get("data.#.id")), err
}

// Ready lists the models that can be probed without making the server load one, which may evict another. all is true
// if that holds for any name.
func (s Server) Ready(ctx context.Context, kind Kind) (names []string, all bool) {
	listing, _ := s.ask(ctx, s.URL.API+"/models", nil) // without the list, each model is probed at its first request
	if kind == LlamaCpp && s.loadsOnDemand(ctx) {
		return idsOf(listing.Get(`data.#(status.value=="loaded")#.id`)), false
	}
	return idsOf(listing.Get("data.#.id")), true
}

// probeable returns the models to probe before any request has named one: the configured one if there is one, and never one
// that the server might have to load.
func (s Server) probeable(ctx context.Context, kind Kind, configured string) []string {
	names, anyName := s.Ready(ctx, kind)
	switch {
	case kind == LlamaSwap:
		return nil
	case configured != "" && (anyName || slices.Contains(names, configured)):
		return []string{configured}
	case configured != "", kind == Unknown && len(names) > 1: // as LM Studio, which lists what it could load
		return nil
	}
	return names[:min(len(names), maxAtStart)]
}

// Responds reports whether the server answers a short request of the proxy's own for the request's model. A refusal is an
// answer. Nothing else is taken from the request, which may be what made the server fail.
func (s Server) Responds(ctx context.Context, r *chat.Request) bool {
	if r.Native != nil { // without that client's options, Ollama would load the model anew
		return s.IsUp(ctx)
	}
	_, err := s.runBriefly(ctx, Sample(r.Model, ""))
	return isAnswer(err)
}

func idsOf(list gjson.Result) (names []string) {
	for _, id := range list.Array() {
		names = append(names, id.String())
	}
	return names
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
	fetch := s.Fetch
	if s.isNativeChat(path) {
		fetch = s.fetchNativeChat
	}
	status, reply, err := fetch(ctx, path, body)
	if err != nil {
		return gjson.Result{}, err
	}
	if status != http.StatusOK {
		return gjson.Result{}, &StatusError{status, reply}
	}
	return gjson.ParseBytes(reply), nil
}
