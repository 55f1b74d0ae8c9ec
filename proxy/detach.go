package proxy

import (
	"net"
	"strconv"
	"sync"
	"time"
)

// manyRequests is how many must be open for a chat stream to be detached. Tests change it.
var manyRequests int64 = 256

// detach takes a chat stream and its connection from fasthttp, and writes it on a new goroutine. While a stream waits, fasthttp
// would hold the request, two buffers, and a stack that has grown for the turn's start: half of all that the stream costs. The
// price is that the connection is not kept alive, so it is paid only when many are open.
func (x *exchange) detach() {
	response := &x.http.Response
	body := response.BodyStream().(*streamedBody)
	moved := *body
	body.release = nil // fasthttp closes the one that it has
	response.Header.SetConnectionClose()
	head := append([]byte(nil), response.Header.Header()...)
	x.http.HijackSetNoResponse(true)
	x.http.Hijack(func(net.Conn) {})
	x.http = nil

	conn, detached := x.conn, &x.server.detached
	detached.Add(1)
	conn.successor = func() {
		defer detached.Add(-1)
		defer conn.Close()
		defer moved.Close()
		conn.deadline = time.Time{} // fasthttp has cleared it
		chunks := &chunkWriter{conn: conn, head: head}
		if _, err := moved.WriteTo(chunks); err == nil {
			_ = chunks.write(nil) // without this last one, the client can tell that the stream was cut
		}
	}
}

var chunkBuffers = sync.Pool{New: func() any { return new([]byte) }}

// maxJoined is the longest chunk that is copied, so as to go out in one packet with its frame.
const maxJoined = 64 << 10

// chunkWriter writes a response in HTTP's chunked coding, the head together with the first chunk.
type chunkWriter struct {
	conn net.Conn
	head []byte
}

func (w *chunkWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		chunk := p[written:min(len(p), written+maxJoined)]
		if err = w.write(chunk); err == nil {
			written += len(chunk)
		}
	}
	return written, err
}

func (w *chunkWriter) write(chunk []byte) error {
	buffer := chunkBuffers.Get().(*[]byte)
	defer chunkBuffers.Put(buffer)
	framed := strconv.AppendInt(append((*buffer)[:0], w.head...), int64(len(chunk)), 16)
	*buffer, w.head = append(append(append(framed, "\r\n"...), chunk...), "\r\n"...), nil
	_, err := w.conn.Write(*buffer)
	return err
}
