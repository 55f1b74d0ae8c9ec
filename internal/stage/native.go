package stage

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Native keeps a request that came in Ollama's own API in that API, if the backend is Ollama. Its OpenAI route would
// reload the model at another context size. The stage stands last, so that every retry takes the same route.
type Native struct {
	Profiles *backend.Profiles
	Ollama   chat.CompleterFunc
}

// Complete implements Stage.
func (n *Native) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	if r.Native != nil && n.Profiles.Kind(r.Header) == backend.Ollama {
		return n.Ollama(ctx, r)
	}
	return next.Complete(ctx, r)
}
