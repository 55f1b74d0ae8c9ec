// Package inspect is the page of serve --inspect: it keeps the latest requests, and answers the page's questions about them.
package inspect

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolhoist/toolhoist/internal/record"
)

// What is kept.
const (
	MaxText     = 256 << 10 // of each text in a reply
	maxRequests = 500
	maxBytes    = 32 << 20
	maxEntry    = maxBytes / 8 // past this, a request is kept without its conversation
)

// Inspector holds the latest requests. The page polls it, so a request never waits for a browser.
type Inspector struct {
	started time.Time

	mu      sync.Mutex
	entries []*Entry // the oldest first
	bytes   int
	last    int64 // the latest number
}

// New returns an empty inspector.
func New() *Inspector { return &Inspector{started: time.Now()} }

// Entry is one request.
type Entry struct {
	number int64
	key    string                       // the name of the caller's
	trace  atomic.Pointer[record.Trace] // nil once finished
	final  atomic.Pointer[request]
	size   int // counted in the inspector's bytes
	gone   bool
}

// Add shows a request from now on. Its number is the time in microseconds, so that no link to it can ever lead to another
// request, of a later run or of another replica.
func (in *Inspector) Add(trace *record.Trace) *Entry {
	e := &Entry{key: trace.History().Key}
	e.trace.Store(trace)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.last = max(in.last+1, time.Now().UnixMicro())
	e.number, in.entries = in.last, append(in.entries, e)
	in.evict()
	return e
}

// Finish takes over what is to be kept of a request whose trace has ended.
func (in *Inspector) Finish(e *Entry) {
	r := e.request()
	if r.size() > maxEntry {
		r.trim()
	}
	e.final.Store(r)
	e.trace.Store(nil)
	in.mu.Lock()
	defer in.mu.Unlock()
	if !e.gone {
		e.size = r.size()
		in.bytes += e.size
		in.evict()
	}
}

func (in *Inspector) evict() {
	for len(in.entries) > maxRequests || in.bytes > maxBytes {
		oldest := in.entries[0]
		in.entries[0], in.entries = nil, in.entries[1:]
		in.bytes, oldest.gone = in.bytes-oldest.size, true
	}
}

// latest returns the entries that a viewer may see, the newest first.
func (in *Inspector) latest(viewer string) []*Entry {
	in.mu.Lock()
	entries := slices.Clone(in.entries)
	in.mu.Unlock()
	slices.Reverse(entries)
	return slices.DeleteFunc(entries, func(e *Entry) bool { return viewer != "" && e.key != viewer })
}

func (e *Entry) request() *request {
	if trace := e.trace.Load(); trace != nil {
		return newRequest(e.number, trace.History())
	}
	return e.final.Load()
}
