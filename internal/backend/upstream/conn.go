package upstream

import (
	"bufio"
	"net"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/quickconn"
)

const (
	smallBuffer = 512      // holds the event of one token
	largeBuffer = 16 << 10 // has to hold a reply's headers
)

var largeReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, largeBuffer) }}

// conn is a connection to the backend. It owns only a small buffer, and borrows a large one for headers and bursts,
// because thousands of streams wait for their next token at once.
type conn struct {
	socket
	reader *bufio.Reader
	large  *bufio.Reader
	burst  bool // the last read filled its buffer, so more is probably waiting

	idleFrom time.Time
}

func newConn(over net.Conn) *conn {
	c := &conn{socket: socket{Conn: quickconn.Wrap(over)}}
	c.reader = bufio.NewReaderSize(c, smallBuffer)
	return c
}

// borrow returns a large reader of the socket. Read drains what is left in it, and gives it back.
func (c *conn) borrow() *bufio.Reader {
	if c.large == nil {
		c.large = largeReaders.Get().(*bufio.Reader)
		c.large.Reset(&c.socket)
	}
	return c.large
}

func (c *conn) giveBackIfEmpty() {
	if c.large != nil && c.large.Buffered() == 0 {
		c.large.Reset(nil)
		largeReaders.Put(c.large)
		c.large = nil
	}
}

func (c *conn) Read(p []byte) (n int, err error) {
	c.giveBackIfEmpty()
	if c.large == nil && !c.burst {
		n, err = c.socket.Read(p)
	} else {
		n, err = c.borrow().Read(p)
	}
	c.burst = n == len(p)
	return n, err
}

// buffered is the number of bytes that have been read from the socket and not yet used.
func (c *conn) buffered() int {
	if c.large == nil {
		return c.reader.Buffered()
	}
	return c.reader.Buffered() + c.large.Buffered()
}

// socket gives up on silence.
type socket struct {
	net.Conn
	timeout  time.Duration
	deadline time.Time
	answered bool // a byte has arrived for the current request
	// beforeWait, if set, runs before each read, which is the only place that blocks.
	beforeWait func() error
}

func (s *socket) Read(p []byte) (int, error) {
	if s.beforeWait != nil {
		if err := s.beforeWait(); err != nil {
			return 0, err
		}
	}
	s.extendDeadline()
	n, err := s.Conn.Read(p)
	s.answered = s.answered || n > 0
	return n, err
}

// extendDeadline keeps the deadline at least the timeout away. It overshoots a little, so that it is seldom moved.
func (s *socket) extendDeadline() {
	if time.Until(s.deadline) < s.timeout {
		s.deadline = time.Now().Add(s.timeout + s.timeout/64)
		_ = s.SetDeadline(s.deadline) // fails only on a closed connection, which the next read reports
	}
}
