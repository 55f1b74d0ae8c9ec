package proxy

import "net"

// streamUnchunked writes a streamed reply for an HTTP/1.0 client, such as nginx by default. That version has no chunks,
// which fasthttp would send all the same, so the end of the body is the end of the connection.
func (x *exchange) streamUnchunked() {
	response := &x.http.Response
	body := response.BodyStream().(*streamedBody)
	defer body.Close()
	x.http.HijackSetNoResponse(true)
	x.http.Hijack(func(net.Conn) {}) // fasthttp closes the connection once this returns
	response.Header.Del("Transfer-Encoding")
	response.Header.SetConnectionClose()
	if _, err := x.conn.Write(response.Header.Header()); err != nil {
		x.fail(err)
		return
	}
	_, _ = body.WriteTo(x.conn) // which notes a failure itself
}
