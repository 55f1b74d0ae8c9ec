package backend

import (
	"context"
	"errors"
	"net/http"
)

// IsUp reports whether the server answers a request for its models. A refusal is an answer.
func (s Server) IsUp(ctx context.Context) bool {
	_, err := s.Models(ctx)
	return isAnswer(err)
}

// Slots returns how many requests the server works on at once, or zero if it does not tell. Only llama-server does.
func (s Server) Slots(ctx context.Context) (slots int, answered bool) {
	props, err := s.ask(ctx, s.URL.Root+"/props", nil)
	return int(props.Get("total_slots").Int()), isAnswer(err)
}

// RefusesKey reports whether the server turns a chat request away for its key. The request is empty, so no model runs. The
// list of models would not do: llama-server shows it to anyone, and a provider may hide it from a key that can chat.
func (s Server) RefusesKey(ctx context.Context) bool {
	_, err := s.ask(ctx, s.URL.ChatPath(), []byte("{}"))
	return errors.Is(err, ErrDenied)
}

func isAnswer(err error) bool {
	failed, hasStatus := errors.AsType[*StatusError](err)
	return err == nil || hasStatus && failed.Status < http.StatusInternalServerError
}
