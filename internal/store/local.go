package store

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"
)

// local is a store that one process has to itself. Its index is in memory, and so are the parts unless it has a file.
type local struct {
	limits Limits
	file   *file // nil for the memory store

	saving sync.Mutex // held while the file is written, and taken before mu

	mu      sync.Mutex
	size    int64
	order   list.List // of *entry, the last used first
	entries map[key]*entry
	unsaved map[key]struct{} // added, used or removed since the file was written
	timer   *time.Timer      // set while anything is kept
	closed  bool
}

type key struct{ owner, id string }

// entry is a record in the index.
type entry struct {
	key
	parent string
	size   int64
	used   time.Time
	parts  map[Part][]byte // nil once they are in the file
	place  *list.Element
}

// NewMemory returns a store that ends with the process, and is never out of order.
func NewMemory(limits Limits) Store { return newLocal(limits, nil) }

func newLocal(limits Limits, f *file) *local {
	return &local{limits: limits, file: f, entries: map[key]*entry{}, unsaved: map[key]struct{}{}}
}

func (s *local) Put(owner string, r Record) error {
	e := &entry{key: key{owner, r.ID}, parent: r.Parent, size: r.size(), parts: r.Parts}
	if err := s.admit(e); err != nil {
		return err
	}
	err := s.save()
	if err == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[e.key] == e {
		s.remove(e)
	}
	return err
}

func (s *local) admit(e *entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trim()
	whole := e.size
	for at := e; at.parent != ""; {
		if at = s.parentOf(at); at == nil {
			return ErrNoParent
		}
		whole += at.size
	}
	if whole > s.limits.Bytes {
		return ErrTooLarge
	}
	s.add(e)
	s.use(time.Now(), e)
	s.trim()
	return nil
}

func (s *local) Get(owner string, q Query) (map[string]Record, error) {
	records := s.find(owner, q)
	if s.file == nil {
		return records, nil
	}
	return records, s.file.read(owner, records, q.Parts)
}

// find leaves the parts that are in the file to be read.
func (s *local) find(owner string, q Query) map[string]Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trim()
	var found []*entry
	for _, id := range q.IDs {
		if e := s.entries[key{owner, id}]; e != nil {
			found = append(found, e)
		}
	}
	if withEarlier := s.use(time.Now(), found...); q.Earlier {
		found = withEarlier
	}
	records := make(map[string]Record, len(found))
	for _, e := range found {
		records[e.id] = Record{ID: e.id, Parent: e.parent, Parts: e.parts}
	}
	return records
}

func (s *local) Delete(owner, id string) (bool, error) {
	s.mu.Lock()
	s.trim()
	e := s.entries[key{owner, id}]
	if e != nil {
		s.remove(e)
		if parent := s.parentOf(e); parent != nil { // the file may know of its last use only through e
			s.changed(parent)
		}
	}
	s.mu.Unlock()
	return e != nil, s.save()
}

func (s *local) Check() error { return nil }

func (s *local) String() string {
	if s.file == nil {
		return "memory"
	}
	return "the file " + s.file.db.Path()
}

func (s *local) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

func (s *local) Close() error {
	s.mu.Lock()
	s.closed = true
	if s.timer != nil {
		s.timer.Stop()
	}
	s.mu.Unlock()
	if s.file == nil {
		return nil
	}
	defer s.file.close()
	return s.save()
}

func (s *local) parentOf(e *entry) *entry { return s.entries[key{e.owner, e.parent}] }

func (s *local) add(e *entry) {
	e.place, s.entries[e.key] = s.order.PushFront(e), e
	s.size += e.size
}

func (s *local) remove(e *entry) {
	s.order.Remove(e.place)
	delete(s.entries, e.key)
	s.size -= e.size
	s.changed(e)
}

func (s *local) changed(e *entry) {
	if s.file != nil {
		s.unsaved[e.key] = struct{}{}
	}
}

// use moves entries to the front, with those that they continue before them, and returns all that it moved. Only the
// entries themselves are saved, since the rest follows from them when the file is opened.
func (s *local) use(now time.Time, entries ...*entry) []*entry {
	var oldestFirst []*entry
	seen := map[*entry]bool{}
	for _, e := range entries {
		s.changed(e)
		start := len(oldestFirst)
		for at := e; at != nil && !seen[at]; at = s.parentOf(at) {
			seen[at], oldestFirst = true, append(oldestFirst, at)
		}
		slices.Reverse(oldestFirst[start:])
	}
	for _, e := range slices.Backward(oldestFirst) {
		e.used = now
		s.order.MoveToFront(e.place)
	}
	return oldestFirst
}

// trim removes what has expired or does not fit, and sees to it that the rest expires without a further call.
func (s *local) trim() {
	for s.order.Len() > 0 {
		oldest := s.order.Back().Value.(*entry)
		left := s.limits.Lifetime - time.Since(oldest.used)
		if s.size > s.limits.Bytes || left <= 0 {
			s.remove(oldest)
			continue
		}
		if s.timer == nil && !s.closed {
			s.timer = time.AfterFunc(left, s.expire)
		}
		return
	}
}

func (s *local) expire() {
	s.mu.Lock()
	s.timer = nil
	s.trim()
	s.mu.Unlock()
	_ = s.save() // what is unsaved stays so, and the next Put reports the failure
}

// save returns once every change so far is in the file. Changes that come during one write share the next.
func (s *local) save() error {
	if s.file == nil {
		return nil
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	changes := s.unsaved
	s.unsaved = map[key]struct{}{}
	var kept []entry
	var gone []key
	for k := range changes {
		if e := s.entries[k]; e != nil {
			kept = append(kept, *e)
		} else {
			gone = append(gone, k)
		}
	}
	s.mu.Unlock()
	if len(changes) == 0 {
		return nil
	}

	err := s.file.write(kept, gone)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		maps.Copy(s.unsaved, changes)
		return err
	}
	for _, saved := range kept {
		if e := s.entries[saved.key]; e != nil {
			e.parts = nil
		}
	}
	return nil
}
