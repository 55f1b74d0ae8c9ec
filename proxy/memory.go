package proxy

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// replyWeight is about how many bytes one byte of a call takes while it is held, parsed, checked and encoded.
	replyWeight = 16
	// copyWeight is the same for a plain copy of text, whose buffer grows by doubling.
	copyWeight = 2
	// freeReply is how much a reply may take without asking the budget, so that an ordinary one is never refused.
	freeReply = 128 << 10
)

// share is what one request has of the budget of memory: for its body, each edited copy, and the most of its reply that was
// held at once. No request is charged more than the whole budget, so any can be served alone. It is a chat.Memory.
type share struct {
	budget *budget

	held    atomic.Int64 // bytes that the reply takes: text that has not gone on, calls, and copies that stay
	covered atomic.Int64 // how many of those are paid for

	mu                   sync.Mutex
	body, copies, buffer int64
	counted              []uintptr // addresses, since pointers would keep the copies alive
	taken                int64
	released             bool
}

// grow applies a change, and takes what it adds from the budget.
func (s *share) grow(change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released { // a quorum's cancelled member may outlive the request for a moment
		return nil
	}
	change()
	more := min(s.body+s.copies+s.buffer+s.covered.Load(), s.budget.limit) - s.taken
	if more <= 0 {
		return nil
	}
	if !s.budget.take(more) {
		return overloaded("the open requests and their replies would take more than the limit of %d bytes", s.budget.limit)
	}
	s.taken += more
	return nil
}

// reserve makes room for the client's body, as it arrives.
func (s *share) reserve(size int) error { return s.grow(func() { s.body = int64(size) }) }

// arrived tells Keep which body has been reserved for.
func (s *share) arrived(body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counted = append(s.counted, reflect.ValueOf(body).Pointer())
}

func (s *share) Expand(size int) error { return s.grow(func() { s.body = max(s.body, int64(size)) }) }

func (s *share) Keep(body []byte) error {
	address := reflect.ValueOf(body).Pointer()
	return s.grow(func() {
		if !slices.Contains(s.counted, address) {
			s.counted, s.copies = append(s.counted, address), s.copies+int64(len(body))
		}
	})
}

func (s *share) Buffer(size int) error {
	return s.grow(func() { s.buffer = max(s.buffer, 2*int64(size)) }) // buffers grow by doubling
}

// receive counts text of the model's until it is delivered. A call stays counted, since it is kept to find its repeats.
func (s *share) receive(size int) error { return s.hold(replyWeight * size) }

func (s *share) Retain(size int) error { return s.hold(copyWeight * size) }

func (s *share) hold(size int) error {
	held := s.held.Add(int64(size)) - freeReply
	if held <= s.covered.Load() {
		return nil
	}
	covered := s.covered.Load()
	err := s.grow(func() { s.covered.Store(held + held/8) })
	if err != nil {
		s.covered.Store(covered)
	}
	return err
}

// delivered notes that text has gone out in a stream. Whatever else is held back stays counted.
func (s *share) delivered(size int, copyStays bool) {
	weight := replyWeight
	if copyStays {
		weight -= copyWeight
	}
	s.held.Add(-int64(weight * size))
}

func (s *share) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken > 0 {
		s.budget.give(s.taken)
	}
	s.taken, s.released = 0, true
}
