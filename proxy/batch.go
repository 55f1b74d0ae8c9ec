package proxy

import (
	"io"
	"sync"
)

// maxBatch is how much may gather before it is written all the same.
const maxBatch = 32 << 10

// batchWriter joins the writes between hold and flush into one. The WebSocket library writes each message on its own,
// and a call alone is four of them. It is safe for concurrent use.
type batchWriter struct {
	mu      sync.Mutex
	to      io.Writer
	holders int
	pending []byte
}

func (b *batchWriter) hold() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holders++
}

// flush ends a hold. It writes at once, whoever else is holding.
func (b *batchWriter) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holders--
	return b.writePending()
}

func (b *batchWriter) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.holders > 0 && len(b.pending)+len(p) <= maxBatch {
		b.pending = append(b.pending, p...)
		return len(p), nil
	}
	if err := b.writePending(); err != nil {
		return 0, err
	}
	return b.to.Write(p)
}

func (b *batchWriter) writePending() (err error) {
	if len(b.pending) > 0 {
		_, err = b.to.Write(b.pending)
	}
	b.pending = nil // an idle socket holds no buffer
	return err
}
