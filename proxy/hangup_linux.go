package proxy

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// hangUpPoller has the kernel report clients that close their side. That costs one call for each connection, where
// watching by reading costs a goroutine for each request: about 3 KiB for each open stream, and 6% more CPU time for a short
// request. A nil poller watches nothing.
type hangUpPoller struct {
	file *os.File // an epoll instance, which Go's own poller waits on
	raw  syscall.RawConn

	mu      sync.Mutex
	lastID  int32
	waiting map[int32]func()
}

func newHangUpPoller() *hangUpPoller {
	fd, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return nil
	}
	err = syscall.SetNonblock(fd, true)
	p := &hangUpPoller{file: os.NewFile(uintptr(fd), "epoll"), waiting: map[int32]func(){}}
	if err == nil {
		p.raw, err = p.file.SyscallConn()
	}
	// Deadlines work only on a file that Go's poller has accepted.
	if err != nil || p.file.SetReadDeadline(time.Time{}) != nil {
		p.close()
		return nil
	}
	go p.run()
	return p
}

func (p *hangUpPoller) run() {
	events := make([]syscall.EpollEvent, 64)
	_ = p.raw.Read(func(fd uintptr) (finished bool) { // returns when the file is closed
		for {
			n, err := syscall.EpollWait(int(fd), events, 0)
			if n <= 0 && !errors.Is(err, syscall.EINTR) {
				return false
			}
			for _, event := range events[:max(n, 0)] {
				if hungUp := p.remove(event.Fd); hungUp != nil {
					hungUp()
				}
			}
		}
	})
}

func (p *hangUpPoller) remove(id int32) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	hungUp := p.waiting[id]
	delete(p.waiting, id)
	return hungUp
}

// notify calls hungUp when the peer closes, unless forget is called first. forget is nil if conn cannot be watched.
func (p *hangUpPoller) notify(conn net.Conn, hungUp func()) (forget func()) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	socket, ok := conn.(*net.TCPConn)
	if p == nil || !ok {
		return nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}
	// Events carry an id and not the descriptor, whose number may be another connection's by the time they are read.
	p.mu.Lock()
	for p.lastID++; p.waiting[p.lastID] != nil; {
		p.lastID++
	}
	id := p.lastID
	p.waiting[id] = hungUp
	p.mu.Unlock()

	added := false
	_ = p.raw.Control(func(epoll uintptr) {
		_ = raw.Control(func(fd uintptr) {
			event := syscall.EpollEvent{Events: syscall.EPOLLRDHUP | syscall.EPOLLONESHOT, Fd: id}
			added = syscall.EpollCtl(int(epoll), syscall.EPOLL_CTL_ADD, int(fd), &event) == nil
		})
	})
	if !added {
		p.remove(id)
		return nil
	}
	return func() { p.remove(id) }
}

func (p *hangUpPoller) close() {
	if p != nil {
		_ = p.file.Close()
	}
}
