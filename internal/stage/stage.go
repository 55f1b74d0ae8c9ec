// Package stage holds the links of the proxy's chain. A request goes down through them, and the events of its reply
// come back up. proxy/chain.go lists them in order.
package stage

import (
	"context"
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Stage is one link. It may change the request, ask next any number of times, and change the events of the replies.
type Stage interface {
	Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error)
}

// Chain puts stages, the outermost first, in front of a backend. It skips those that are nil.
func Chain(backend chat.Completer, stages ...Stage) chat.Completer {
	chain := backend
	for _, stage := range slices.Backward(stages) {
		if stage != nil {
			chain = &link{stage, chain}
		}
	}
	return chain
}

// When returns the stage if it is wanted, and otherwise nil.
func When(wanted bool, stage Stage) Stage {
	if !wanted {
		return nil
	}
	return stage
}

type link struct {
	stage Stage
	next  chat.Completer
}

// Complete counts whatever copy of the body the stage before has made.
func (l *link) Complete(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	if r.Memory != nil {
		if err := r.Memory.Keep(r.Body); err != nil {
			return nil, err
		}
	}
	return l.stage.Complete(ctx, r, l.next)
}

// tapped shows each event of a stream to a function, which may change it, before passing it on.
type tapped struct {
	chat.Stream
	see func(*chat.Event)
}

func (t tapped) Play(emit chat.Emit) error {
	return t.Stream.Play(func(e *chat.Event) error {
		t.see(e)
		return emit(e)
	})
}

// visible counts the bytes that are not white space.
func visible(text []byte) (n int) {
	for _, b := range text {
		if b > ' ' {
			n++
		}
	}
	return n
}
