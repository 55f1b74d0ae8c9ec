package upstream

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

const (
	dialTimeout = 10 * time.Second
	maxIdle     = 256
	idleTimeout = 30 * time.Second
)

// pool keeps idle connections. fasthttp's own cannot cancel a dial, so a hang-up would wait for it.
type pool struct {
	address string
	tls     *tls.Config // nil for plain HTTP

	mu     sync.Mutex
	idle   []*conn // the longest idle first
	sweep  *time.Timer
	closed bool
}

func (p *pool) dial(ctx context.Context) (*conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := dialer.DialContext
	if p.tls != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: p.tls}).DialContext
	}
	socket, err := dial(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

// take returns the connection that was used last, or nil.
func (p *pool) take() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return c
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) >= maxIdle {
		_ = c.Close()
		return
	}
	c.idleFrom = time.Now()
	p.idle = append(p.idle, c)
	if p.sweep == nil {
		p.sweep = time.AfterFunc(idleTimeout, func() { p.closeIdle(idleTimeout) })
	}
}

// closeIdle closes the connections that have been idle for at least age.
func (p *pool) closeIdle(age time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 && time.Since(p.idle[0].idleFrom) >= age {
		_ = p.idle[0].Close()
		p.idle[0], p.idle = nil, p.idle[1:]
	}
	switch {
	case p.sweep == nil:
	case len(p.idle) > 0:
		p.sweep.Reset(idleTimeout)
	default:
		p.sweep.Stop()
		p.sweep = nil
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.closeIdle(0)
}
