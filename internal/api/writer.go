package api

import (
	"io"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

const (
	// maxUnflushed is how much of a stream may gather before it is written although the backend has more.
	maxUnflushed = 32 << 10
	// maxPooled keeps the buffer of one huge call from staying in memory.
	maxPooled = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, 4<<10)) }}

// StreamWriter encodes a reply's events and writes them whenever the backend pauses. While the stream is quiet it
// writes heartbeats, so that no client or balancer takes it for dead.
type StreamWriter struct {
	mu      sync.Mutex
	w       io.Writer // nil once stopped
	encoder Encoder
	buffer  *[]byte // from the pool; a stream that waits for its next token holds none
	timer   *time.Timer
	written bool // since the timer last fired
}

// NewStreamWriter starts a stream that may be quiet for the interval. Stop must be called.
func NewStreamWriter(w io.Writer, encoder Encoder, interval time.Duration) *StreamWriter {
	s := &StreamWriter{w: w, encoder: encoder}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(interval, func() { s.beat(interval) })
	return s
}

// Emit takes the next event. It is a chat.Emit.
func (s *StreamWriter) Emit(e *chat.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := s.borrow()
	*out = s.encoder.Append(*out, e)
	if e.Kind == chat.Flush || len(*out) > maxUnflushed {
		return s.flush()
	}
	return nil
}

// Keep calls a Keeper, after writing what has gathered, so that no word or call waits for a store.
func (s *StreamWriter) Keep() error {
	keeper, keeps := s.encoder.(Keeper)
	if !keeps {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrow()
	if err := s.flush(); err != nil {
		return err
	}
	return keeper.Keep()
}

// End writes the end of the reply, or of a broken one if failure is not nil.
func (s *StreamWriter) End(failure *chat.Error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := s.borrow()
	*out = s.encoder.AppendEnd(*out, failure)
	err := s.flush()
	s.w = nil // no heartbeat may follow the end
	return err
}

// Stop ends the heartbeats. Nothing is written afterwards.
func (s *StreamWriter) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	s.timer.Stop()
}

func (s *StreamWriter) beat(interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return
	}
	if !s.written {
		out := s.borrow()
		*out = s.encoder.AppendHeartbeat(*out)
		_ = s.flush() // the next event's write fails too, and reports it
	}
	s.written = false
	s.timer.Reset(interval)
}

func (s *StreamWriter) borrow() *[]byte {
	if s.buffer == nil {
		s.buffer = buffers.Get().(*[]byte)
	}
	return s.buffer
}

func (s *StreamWriter) flush() (err error) {
	out := *s.buffer
	if len(out) > 0 {
		s.written = true
		_, err = s.w.Write(out)
	}
	if cap(out) <= maxPooled {
		*s.buffer = out[:0]
		buffers.Put(s.buffer)
	}
	s.buffer = nil
	return err
}
