package stage

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Route sends each request to the chain of the model that it names.
type Route map[string]chat.Completer

// Complete implements chat.Completer.
func (routes Route) Complete(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	next, known := routes[r.Model]
	if !known {
		return nil, routes.Unknown(r.ShortModel())
	}
	stream, err := next.Complete(ctx, r)
	if err != nil {
		return nil, err
	}
	return tapped{stream, func(e *chat.Event) {
		if e.Kind == chat.Start {
			head := *e.Head
			head.Model, e.Head = r.Model, &head
		}
	}}, nil
}

// Names lists the models in order.
func (routes Route) Names() []string { return slices.Sorted(maps.Keys(routes)) }

// Unknown is the error for a model that has no route.
func (routes Route) Unknown(name string) *chat.Error {
	return chat.Errorf(http.StatusNotFound, "model_not_found", "there is no model %.128q here; the models are %s",
		name, strings.Join(routes.Names(), ", "))
}

// Rename asks for a model under the name that its backend knows.
type Rename struct {
	Model string
}

// Complete implements Stage.
func (n *Rename) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	return next.Complete(ctx, r.ForModel(n.Model))
}
