package responses

import (
	"container/list"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// caller tells clients apart by their keys, without keeping those.
type caller [sha256.Size]byte

func callerOf(header chat.Header) caller {
	return sha256.Sum256([]byte(header.Get("Authorization") + "\n" + header.Get("X-Api-Key") + "\n" + header.Get("Api-Key")))
}

// Store keeps responses in memory. When it is full, those that were used longest ago go first.
//
// To use a turn is to use all the turns before it, and they count as used later. So no turn goes while a kept one still
// refers to it, and the bytes that are counted are the bytes that are held.
type Store struct {
	limit    int64
	lifetime time.Duration

	mu       sync.Mutex
	size     int64
	order    list.List        // of *turn, the last used first
	byID     map[string]*turn // by its own id, and by that of each item of its output
	bySocket map[*Socket]map[*turn]struct{}
	timer    *time.Timer // set while anything is kept
}

// NewStore returns a store of at most limit bytes, which forgets a response that has not been used for the lifetime.
func NewStore(limit int64, lifetime time.Duration) *Store {
	return &Store{limit: limit, lifetime: lifetime, byID: map[string]*turn{}, bySocket: map[*Socket]map[*turn]struct{}{}}
}

// Size is the number of bytes that are kept.
func (s *Store) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Close forgets everything, and keeps nothing more.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = 0
	s.trim()
	if s.timer != nil {
		s.timer.Stop()
	}
}

// response returns the turn of that id, if it is the caller's, or else nil.
func (s *Store) response(who caller, socket *Socket, id string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.find(who, socket, id); t != nil && t.id == id {
		s.use(t)
		return t
	}
	return nil
}

// item returns an item of output, if it is the caller's.
func (s *Store) item(who caller, socket *Socket, id string) (item, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.find(who, socket, id)
	if t == nil || t.id == id {
		return item{}, false
	}
	if time.Since(t.used) > time.Second { // or each of a request's many references would walk the whole conversation
		s.use(t)
	}
	return t.output[slices.IndexFunc(t.output, func(it item) bool { return it.id == id })], true
}

// isOpenTo reports whether a caller may refer to the turn. socket is nil over HTTP.
func (t *turn) isOpenTo(who caller, socket *Socket) bool {
	return t.caller == who && (t.socket == nil || t.socket == socket)
}

func (s *Store) find(who caller, socket *Socket, id string) *turn {
	t := s.byID[id]
	if t == nil || !t.isOpenTo(who, socket) {
		return nil
	}
	return t
}

// keep stores a finished turn, unless its conversation alone would not fit.
func (s *Store) keep(t *turn) {
	if t.socket == nil && t.parent != nil && t.parent.socket != nil { // its parent goes when the socket closes
		t.input, t.parent = t.history(), nil
	}
	t.input, t.output = detached(t.input), detached(t.output)
	t.size = t.ownSize()
	whole := t.wholeSize()
	s.mu.Lock()
	defer s.mu.Unlock()
	if whole > s.limit {
		return
	}
	s.use(t)
	s.trim()
	if s.timer == nil {
		s.timer = time.AfterFunc(s.lifetime, s.expire)
	}
}

// use moves a conversation to the front. That brings back any turn that went while a later one was being answered.
func (s *Store) use(t *turn) {
	for now := time.Now(); t != nil; t = t.parent {
		t.used = now
		if t.place != nil {
			s.order.MoveToFront(t.place)
		} else {
			s.add(t)
		}
	}
}

func (s *Store) add(t *turn) {
	t.place, s.byID[t.id] = s.order.PushFront(t), t
	s.size += t.size
	for _, it := range t.output {
		s.byID[it.id] = t
	}
	if t.socket != nil {
		if s.bySocket[t.socket] == nil {
			s.bySocket[t.socket] = map[*turn]struct{}{}
		}
		s.bySocket[t.socket][t] = struct{}{}
	}
}

func (s *Store) remove(t *turn) {
	s.order.Remove(t.place)
	t.place = nil
	s.size -= t.size
	delete(s.byID, t.id)
	for _, it := range t.output {
		delete(s.byID, it.id)
	}
	delete(s.bySocket[t.socket], t)
}

// trim removes what has expired or does not fit, and returns the oldest turn that is left, or nil.
func (s *Store) trim() *turn {
	for s.order.Len() > 0 {
		oldest := s.order.Back().Value.(*turn)
		if s.size <= s.limit && time.Since(oldest.used) < s.lifetime {
			return oldest
		}
		s.remove(oldest)
	}
	return nil
}

func (s *Store) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = nil
	if oldest := s.trim(); oldest != nil {
		s.timer = time.AfterFunc(s.lifetime-time.Since(oldest.used), s.expire)
	}
}

// forget removes the turns that were kept for a socket alone.
func (s *Store) forget(socket *Socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range s.bySocket[socket] {
		s.remove(t)
	}
	delete(s.bySocket, socket)
}
