package quickconn

import (
	"bytes"
	"io"
	"net"
	"syscall"
	"testing"
	"time"
)

// echo returns a connection whose other end sends back what it gets. Both ends are wrapped.
func echo(tb testing.TB, wrap func(net.Conn) net.Conn) net.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { near.Close() })
	accepted, err := listener.Accept()
	if err != nil {
		tb.Fatal(err)
	}
	go func() {
		defer accepted.Close()
		far := struct{ io.ReadWriter }{wrap(accepted)} // hides splice
		_, _ = io.Copy(far, far)
	}()
	return wrap(near)
}

func TestMoreThanOneTransferArrivesWhole(t *testing.T) {
	conn, sent := echo(t, Wrap), bytes.Repeat([]byte("0123456789"), maxTransfer)
	go func() {
		_, _ = conn.Write(sent)
		_ = conn.(*quick).CloseWrite()
	}()
	got, err := io.ReadAll(conn)
	if err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("%d of %d bytes came back, error %v", len(got), len(sent), err)
	}
}

// BenchmarkPacedToken reports the process's CPU time for a token that comes after a pause, with and without Wrap.
func BenchmarkPacedToken(b *testing.B) {
	cpu := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for name, wrap := range map[string]func(net.Conn) net.Conn{"plain": func(c net.Conn) net.Conn { return c }, "quick": Wrap} {
		b.Run(name, func(b *testing.B) {
			conn, token, before := echo(b, wrap), make([]byte, 200), cpu()
			for b.Loop() {
				time.Sleep(time.Millisecond)
				_, _ = conn.Write(token) // the read fails too
				if _, err := io.ReadFull(conn, token); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpu()-before)/float64(b.N), "CPU-ns/op")
		})
	}
}
