package backend

import (
	"context"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Kind returns the server's kind, without probing a model. A server that cannot be asked is Unknown.
func (b *Profiles) Kind(header chat.Header) Kind {
	b.mu.Lock()
	kind, fresh := b.kind, b.now().Before(b.expires)
	b.mu.Unlock()
	if kind != "" && fresh {
		return kind
	}
	ctx, cancel := context.WithTimeout(b.ctx, probeTimeout) // not a caller's, since callers share the answer
	defer cancel()
	kind, _ = b.identify(ctx, header)
	return kind
}
