// Package route says which model answers a turn: the one that the request names, on one of its replicas, or its
// fallback, or a quorum of several.
package route

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// Table holds who answers under each name. Its replies carry the name that was asked for.
type Table map[string]turn.Answerer

// Answer implements turn.Answerer.
func (routes Table) Answer(ctx context.Context, r *chat.Request, terms turn.Terms) (chat.Stream, error) {
	named, known := routes[r.Model]
	if !known {
		return nil, routes.Unknown(r.ShortModel())
	}
	stream, err := named.Answer(ctx, r, terms)
	if err != nil {
		return nil, err
	}
	return chat.Tap(stream, func(e *chat.Event) {
		if e.Kind == chat.Start {
			head := *e.Head
			head.Model, e.Head = r.Model, &head
		}
	}), nil
}

// Names lists the models in order.
func (routes Table) Names() []string { return slices.Sorted(maps.Keys(routes)) }

// Unknown is the error for a model that has no route.
func (routes Table) Unknown(name string) *chat.Error {
	return chat.Errorf(http.StatusNotFound, "model_not_found", "there is no model %.128q here; the models are %s",
		name, strings.Join(routes.Names(), ", "))
}

// Member is a model or a quorum that another refers to.
type Member struct {
	Name string
	turn.Answerer
}
