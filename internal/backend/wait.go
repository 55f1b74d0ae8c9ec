package backend

import (
	"context"
	"sync"
	"time"
)

// wait is the end of a probe. Callers wait for it until the first of them has run out of patience.
type wait struct {
	done   chan struct{}
	until  func() time.Time
	finish func()
}

func newWait(limit time.Duration) *wait {
	done := make(chan struct{})
	return &wait{
		done:   done,
		until:  sync.OnceValue(func() time.Time { return time.Now().Add(limit) }),
		finish: sync.OnceFunc(func() { close(done) }),
	}
}

// await returns at once for a nil wait.
func (w *wait) await(ctx context.Context) {
	if w == nil {
		return
	}
	select {
	case <-w.done:
		return
	default:
	}
	ctx, cancel := context.WithDeadline(ctx, w.until())
	defer cancel()
	w.awaitEnd(ctx)
}

// awaitEnd is await for another probe, which has no caller to keep waiting.
func (w *wait) awaitEnd(ctx context.Context) {
	select {
	case <-w.done:
	case <-ctx.Done():
	}
}
