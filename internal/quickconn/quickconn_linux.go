package quickconn

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// Wrap returns a TCP connection in its quick form, and any other as it is. One goroutine may read while one writes.
func Wrap(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &quick{Conn: tcp, raw: raw, reading: transfer{call: syscall.SYS_READ}, writing: transfer{call: syscall.SYS_WRITE}}
	c.tryRead, c.tryWrite = c.reading.try, c.writing.try
	return c
}

type quick struct {
	net.Conn
	raw               syscall.RawConn
	reading, writing  transfer
	tryRead, tryWrite func(fd uintptr) bool // bound once, so that no call allocates
}

// maxTransfer keeps one call short, since the garbage collector has to wait for it.
const maxTransfer = 256 << 10

type transfer struct {
	call  uintptr
	buf   []byte
	n     int
	errno syscall.Errno
}

func (t *transfer) try(fd uintptr) (done bool) {
	for {
		n, _, errno := syscall.RawSyscall(t.call, fd, uintptr(unsafe.Pointer(&t.buf[0])), uintptr(min(len(t.buf), maxTransfer)))
		t.n, t.errno = int(n), errno
		if errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) result(op string, err error) (int, error) {
	t.buf = nil
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: op, Net: "tcp", Err: os.NewSyscallError(op, t.errno)}
	}
	if err != nil {
		return 0, err
	}
	return t.n, nil
}

func (c *quick) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c.reading.buf = p
	n, err := c.reading.result("read", c.raw.Read(c.tryRead))
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *quick) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		c.writing.buf = p[written:]
		n, err = c.writing.result("write", c.raw.Write(c.tryWrite))
		written += n
	}
	return written, err
}

// CloseWrite shuts down the sending side.
func (c *quick) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }
