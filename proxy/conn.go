package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolhoist/toolhoist/internal/quickconn"
)

const (
	maxReadAhead = 64 << 10 // of pipelined requests, while a reply is watched
	writePiece   = 256 << 10
	lingerTime   = 5 * time.Second
)

// watchedListener accepts clientConns, and enters each in the server's set.
type watchedListener struct {
	net.Listener
	server  *Server
	hangUps *hangUpPoller
}

func (l watchedListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &clientConn{Conn: quickconn.Wrap(socket), server: l.server}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.forget = l.hangUps.notify(socket, c.hungUp)
	l.server.conns.add(c)
	return c, nil
}

// stop ends the watching too, which Close must leave running for the requests that are draining.
func (l watchedListener) stop() {
	_ = l.Close()
	l.hangUps.close()
}

// clientConn adds what fasthttp lacks: it notices a hang-up during a request, and gives up on a client that stops reading.
type clientConn struct {
	net.Conn
	server *Server

	ctx    context.Context // ends when the client hangs up or stops reading, or with errDrainEnded
	cancel context.CancelCauseFunc
	forget func() // set if the kernel reports the hang-up; otherwise a goroutine reads during each request
	// successor, if set, takes the connection over when fasthttp closes it.
	successor func()

	watcher  sync.WaitGroup
	ahead    []byte // what the watcher read, which belongs to the next request
	deadline time.Time
	unread   atomic.Bool // a request was refused before its body was read
}

func (c *clientConn) hungUp() { c.cancel(nil) }

// isInterrupted reports whether it was the end of a drain that ended ctx.
func (c *clientConn) isInterrupted() bool { return errors.Is(context.Cause(c.ctx), errDrainEnded) }

func (c *clientConn) Read(p []byte) (int, error) {
	if len(c.ahead) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.ahead)
	c.ahead = c.ahead[n:]
	return n, nil
}

func (c *clientConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if limit := c.server.writeTimeout; time.Until(c.deadline) < limit {
			c.deadline = time.Now().Add(limit + limit/8) // overshooting spares most writes this call
			_ = c.SetWriteDeadline(c.deadline)           // fails only on a closed connection, which the write reports
		}
		var n int
		n, err = c.Conn.Write(p[written:min(len(p), written+writePiece)])
		written += n
	}
	if err != nil {
		c.hungUp()
	}
	return written, err
}

// watch makes sure that ctx ends if the client leaves before unwatch is called. Nothing else may read meanwhile.
func (c *clientConn) watch() {
	if c.forget != nil {
		return
	}
	_ = c.SetReadDeadline(time.Time{})
	c.watcher.Go(func() {
		for buf := make([]byte, 16); len(c.ahead) < maxReadAhead; {
			n, err := c.Conn.Read(buf)
			c.ahead = append(c.ahead, buf[:n]...)
			if err != nil {
				if !errors.Is(err, os.ErrDeadlineExceeded) {
					c.hungUp()
				}
				return
			}
		}
	})
}

// unwatch leaves a deadline in the past; fasthttp sets its own before it reads again.
func (c *clientConn) unwatch() {
	if c.forget == nil {
		_ = c.SetReadDeadline(time.Unix(1, 0))
		c.watcher.Wait()
	}
}

func (c *clientConn) Close() error {
	if successor := c.successor; successor != nil {
		c.successor = nil
		go successor()
		return nil
	}
	// Closing with bytes unread resets the connection, and a client that is still sending would never see the refusal.
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.unread.Swap(false) && half.CloseWrite() == nil {
		_ = c.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	c.server.conns.remove(c)
	return c.cut()
}

func (c *clientConn) cut() error {
	c.hungUp()
	if c.forget != nil {
		c.forget()
	}
	return c.Conn.Close()
}

// connSet holds what has to be closed when a shutdown runs out of time, or comes before fasthttp has begun to serve.
type connSet struct {
	mu        sync.Mutex
	conns     map[*clientConn]struct{}
	listeners []watchedListener
	closed    bool
}

func (s *connSet) listenOn(listener watchedListener) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
	return !s.closed
}

func (s *connSet) add(c *clientConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns == nil {
		s.conns = map[*clientConn]struct{}{}
	}
	s.conns[c] = struct{}{}
}

func (s *connSet) remove(c *clientConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

var errDrainEnded = errors.New("the drain has ended")

// interruptAll ends every request, and leaves its connection open for the error.
func (s *connSet) interruptAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		c.cancel(errDrainEnded)
	}
}

func (s *connSet) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, listener := range s.listeners {
		listener.stop()
	}
	for c := range s.conns {
		_ = c.cut()
	}
}
