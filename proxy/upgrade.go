package proxy

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// opensSocket reports whether a request asks for a WebSocket on the Responses route.
func opensSocket(ctx *fasthttp.RequestCtx, path string) bool {
	isRoute := ctx.IsGet() && strings.HasSuffix(path, responses.Protocol{}.Path())
	return isRoute && bytes.EqualFold(ctx.Request.Header.Peek("Upgrade"), []byte("websocket"))
}

// serveSocket answers a WebSocket's handshake, and then serves it until it closes. It stays within fasthttp's handler,
// so that the socket counts as a connection and a shutdown waits for it.
func (x *exchange) serveSocket() error {
	if x.site != ownSite && x.site != listedSite { // browsers let any page read from a socket, without asking first
		return originNotAllowed(&x.http.Request.Header, "this WebSocket")
	}
	header := withJSONBody(x.header).Without(func(name string) bool { return strings.HasPrefix(name, "Sec-Websocket-") })
	x.header = header
	if to := x.routing.backend(""); to != nil && x.backendKeepsRoute(to) {
		return notOnSocket()
	}
	batch := &batchWriter{to: x.conn}
	conn, err := x.acceptSocket(batch)
	if err != nil {
		return err
	}
	x.http.HijackSetNoResponse(true)
	x.http.Hijack(func(net.Conn) {}) // fasthttp is to write nothing more, and to close the connection

	// Each response takes its own share of the limits, and the routing that is current then. An idle socket must not
	// keep a replaced backend's connections and warming alive.
	x.release()
	x.routing.release()
	x.routing = nil

	s := &socket{opening: x, conn: conn, batch: batch, protocol: responses.Protocol{Store: x.server.store}.Socket(x.incoming())}
	s.serve()
	x.http.SetStatusCode(http.StatusSwitchingProtocols) // for the log
	return nil
}

// notOnSocket has the status at which Codex falls back to HTTP.
func notOnSocket() error {
	return chat.Errorf(http.StatusUpgradeRequired, "websocket_not_translated",
		"this backend's own Responses route is passed through, over HTTP only; --translate always serves the WebSocket")
}

// backendKeepsRoute reports whether requests over HTTP would go to the backend's own Responses route.
func (x *exchange) backendKeepsRoute(to *target) bool {
	route := x.protocol.Name()
	if x.surelyTranslates(to, route) {
		return false
	}
	if has, _ := to.own.recall(route); has || to.translate == translateNever {
		return true
	}
	empty := upstream.Request{
		Method: http.MethodPost, Target: to.client.URL.API + x.protocol.Path(), Header: x.header, Body: []byte("{}"),
	}
	response, err := to.client.Do(x.conn.ctx, empty)
	if err != nil {
		return false // each response will say what is wrong
	}
	defer response.Close()
	switch response.Status {
	case http.StatusOK, http.StatusBadRequest, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

func (x *exchange) acceptSocket(out io.Writer) (*websocket.Conn, error) {
	request := &http.Request{Method: http.MethodGet, ProtoMajor: 1, Header: http.Header{}}
	if x.http.Request.Header.IsHTTP11() {
		request.ProtoMinor = 1
	}
	for name, value := range x.http.Request.Header.All() {
		request.Header.Add(string(name), string(value))
	}
	// The origin has been checked more strictly than the library would, which is what this option skips.
	options := &websocket.AcceptOptions{InsecureSkipVerify: true}
	conn, err := websocket.Accept(&handshake{conn: x.conn, out: out, header: http.Header{}}, request, options)
	if err != nil {
		return nil, chat.BadRequest("%.300s", err)
	}
	conn.SetReadLimit(-1) // messages are held to the limits of requests as they are read
	return conn, nil
}

// handshake is the http.ResponseWriter that the library needs. It sends an acceptance, and leaves a refusal to the caller.
type handshake struct {
	conn   net.Conn
	out    io.Writer // to conn
	header http.Header
}

func (h *handshake) Header() http.Header         { return h.header }
func (h *handshake) WriteHeader(int)             {}
func (h *handshake) Write(p []byte) (int, error) { return len(p), nil }

func (h *handshake) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	_ = h.conn.SetReadDeadline(time.Time{}) // fails only on a closed connection, which the write reports
	buffered := bufio.NewReadWriter(bufio.NewReaderSize(h.conn, 512), bufio.NewWriter(h.out))
	fmt.Fprint(buffered, "HTTP/1.1 101 Switching Protocols\r\n")
	_ = h.header.Write(buffered) // Flush reports the first error
	fmt.Fprint(buffered, "\r\n")
	return h.conn, buffered, buffered.Flush()
}
