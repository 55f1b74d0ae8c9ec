package proxy

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/record"
)

var (
	errRecordingFull    = errors.New("the recording is not being read, and too much is waiting for it")
	errRecordingStopped = errors.New("the recording was not read before toolhoist stopped")
)

// recorder writes requests to Config.Record one at a time, from a goroutine of its own, so that a stalled pipe or disk holds
// up no request. What it cannot write it counts and logs. It is safe for concurrent use.
type recorder struct {
	log  *zerolog.Logger
	lost *metrics.Counter
	// maxWaiting is how many bytes may wait. A larger request is taken only if it is alone.
	maxWaiting int
	// patience is how long a request waits for its lines, so that a client that has its reply finds them in a healthy file.
	patience time.Duration
	// stopTimeout is how long a shutdown waits for the rest.
	stopTimeout time.Duration

	mu      sync.Mutex
	queue   []*recording // the first is being written
	waiting int          // bytes in queue
	behind  bool         // a request has waited in vain, so no other does until queue is empty
}

// recording is the lines of one request.
type recording struct {
	to        io.Writer
	requestID string
	lines     bytes.Buffer
	done      chan struct{}
}

func newRecorder(log *zerolog.Logger, lost *metrics.Counter) *recorder {
	return &recorder{log: log, lost: lost, maxWaiting: 16 << 20, patience: 100 * time.Millisecond, stopTimeout: time.Second}
}

// record writes a request's exchanges together.
func (r *recorder) record(to io.Writer, requestID string, exchanges []*record.Exchange) {
	if len(exchanges) == 0 {
		return
	}
	next := &recording{to: to, requestID: requestID, done: make(chan struct{})}
	if err := record.Write(&next.lines, exchanges...); err != nil {
		r.lose(next, err)
		return
	}
	switch queued, behind := r.enqueue(next); {
	case !queued:
		r.lose(next, errRecordingFull)
	case !behind && !next.wait(r.patience):
		r.mu.Lock()
		defer r.mu.Unlock()
		r.behind = len(r.queue) > 0
	}
}

func (r *recorder) enqueue(next *recording) (queued, behind bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		go r.drain(next)
	} else if r.waiting+next.lines.Cap() > r.maxWaiting {
		return false, r.behind
	}
	r.queue, r.waiting = append(r.queue, next), r.waiting+next.lines.Cap()
	return true, r.behind
}

// drain writes the queue, of which first is the head, until it is empty or has been given up.
func (r *recorder) drain(first *recording) {
	for first != nil {
		_, err := first.to.Write(first.lines.Bytes())
		next, wasQueued := r.dequeue(first)
		if err != nil && wasQueued {
			r.lose(first, err)
		}
		close(first.done)
		first = next
	}
}

func (r *recorder) dequeue(first *recording) (next *recording, wasQueued bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 || r.queue[0] != first {
		return nil, false
	}
	r.queue[0], r.queue, r.waiting = nil, r.queue[1:], r.waiting-first.lines.Cap()
	if len(r.queue) == 0 {
		r.behind = false
		return nil, true
	}
	return r.queue[0], true
}

// stop waits briefly for the queue, and gives up what is left.
func (r *recorder) stop() {
	r.mu.Lock()
	if n := len(r.queue); n > 0 {
		last := r.queue[n-1]
		r.mu.Unlock()
		last.wait(r.stopTimeout)
		r.mu.Lock()
	}
	defer r.mu.Unlock()
	if len(r.queue) > 0 {
		r.lost.Add(len(r.queue))
		r.log.Error().Err(errRecordingStopped).Int("requests", len(r.queue)).Msg("cannot record the last exchanges")
	}
	r.queue, r.waiting = nil, 0
}

func (r *recorder) lose(lost *recording, err error) {
	r.lost.Inc()
	r.log.Error().Err(err).Str("request_id", lost.requestID).Msg("cannot record the exchange")
}

func (r *recording) wait(limit time.Duration) (done bool) {
	select {
	case <-r.done:
		return true
	case <-time.After(limit):
		return false
	}
}
