package cli

import (
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/term"
)

const (
	maxUnwrittenLog = 1 << 20
	logFlushTimeout = 2 * time.Second
	// logPause lets lines gather after a write. Waking a thread for each took a fifth of a short request's CPU time.
	logPause = 10 * time.Millisecond
)

// logger returns the log, and a function that waits briefly until it has been written.
func (c *serveCommand) logger(w io.Writer) (log zerolog.Logger, flush func()) {
	queue := &logQueue{to: w}
	format := func(to io.Writer) zerolog.Logger {
		autoOnTerminal := c.LogFormat == "auto" && term.Is(w)
		if c.LogFormat == "text" || autoOnTerminal {
			to = zerolog.ConsoleWriter{Out: to, NoColor: !term.Colour(w), TimeFormat: time.TimeOnly}
		}
		return zerolog.New(to).With().Timestamp().Logger()
	}
	queue.direct = format(w)
	level, _ := zerolog.ParseLevel(c.LogLevel) // the flag takes only valid ones
	return format(queue).Level(level), queue.flush
}

// logQueue keeps requests from waiting for whoever reads the log. While too much is unwritten it drops lines, and says so
// afterwards.
type logQueue struct {
	to     io.Writer
	direct zerolog.Logger // writes to the same place, past the queue

	mu      sync.Mutex
	lines   []byte
	dropped int
	written chan struct{} // closes when the writing goroutine ends; nil while there is none
}

func (q *logQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) > maxUnwrittenLog {
		q.dropped++
		return len(line), nil
	}
	q.lines = append(q.lines, line...)
	if q.written == nil {
		q.written = make(chan struct{})
		go q.drain()
	}
	return len(line), nil
}

func (q *logQueue) drain() {
	for {
		lines, dropped := q.take()
		if lines == nil {
			return
		}
		_, err := q.to.Write(lines) // a broken log has nowhere to be reported
		if err == nil && dropped > 0 {
			q.direct.Warn().Int("lines", dropped).Msg("the log was not being read, and lines were dropped")
		}
		time.Sleep(logPause)
	}
}

// take empties the queue. If it was empty already, the caller has to end.
func (q *logQueue) take() (lines []byte, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, dropped = q.lines, q.dropped
	q.lines, q.dropped = nil, 0
	if lines == nil {
		close(q.written)
		q.written = nil
	}
	return lines, dropped
}

func (q *logQueue) flush() {
	q.mu.Lock()
	written := q.written
	q.mu.Unlock()
	if written == nil {
		return
	}
	select {
	case <-written:
	case <-time.After(logFlushTimeout):
	}
}
