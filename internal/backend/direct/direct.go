// Package direct asks a server with net/http, for the commands that judge one. It never retries, follows a redirect
// or repairs what it reads, and it shares no code with the proxy's own client, which those commands also judge.
package direct

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
)

const (
	connectTime = 10 * time.Second // for the connection, and again for the TLS handshake
	maxBody     = 16 << 20
)

var errTooLong = errors.New("the reply is longer than 16 MiB")

// Transport returns a transport that ignores the environment's proxy, so that a key goes to the given host alone.
// config may be nil.
func Transport(config *tls.Config) *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTime}).DialContext,
		TLSClientConfig:     config.Clone(),
		TLSHandshakeTimeout: connectTime,
		// llama-server can close a connection just as it is reused, which would pass for a server that is down.
		DisableKeepAlives: true,
	}
}

// Client makes requests of one server. URL and Transport must be set.
type Client struct {
	URL       endpoint.URL
	Transport http.RoundTripper
	Key       string        // sent as a bearer token
	Header    http.Header   // wins over the client's own headers
	Timeout   time.Duration // for a request and its whole answer; none if zero
	Tracer    Tracer
}

// Tracer is shown each request before it is sent, and each answer once it has been read.
type Tracer interface {
	Sending(request *http.Request, body []byte)
	Received(response *http.Response, trip *RoundTrip)
}

// Server returns the server, to be probed through this client.
func (c Client) Server() backend.Server { return backend.Server{URL: c.URL, Fetch: c.Fetch} }

// Fetch is a [backend.Fetch].
func (c Client) Fetch(ctx context.Context, path string, body []byte) (int, []byte, error) {
	trip := c.Send(ctx, path, body)
	return trip.Status, trip.Body, trip.Err
}

// Send makes a GET request if body is nil, and else a POST of JSON.
func (c Client) Send(ctx context.Context, path string, body []byte) *RoundTrip {
	trip := &RoundTrip{URL: c.URL.Origin() + path, Request: body}
	request, err := c.newRequest(ctx, trip.URL, body)
	if err != nil {
		trip.Err = err
		return trip
	}
	if c.Tracer != nil {
		c.Tracer.Sending(request, body)
	}
	client := http.Client{
		Transport: c.Transport, Timeout: c.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	start := time.Now()
	response, err := client.Do(request)
	if err != nil {
		trip.Err = err
		return trip
	}
	defer response.Body.Close()
	trip.Status, trip.Header = response.StatusCode, response.Header
	trip.Err = trip.readBody(response.Body, start)
	if c.Tracer != nil {
		c.Tracer.Received(response, trip)
	}
	return trip
}

func (c Client) newRequest(ctx context.Context, url string, body []byte) (*http.Request, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	maps.Copy(request.Header, c.Header)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// RoundTrip is one request and the bytes that answered it.
type RoundTrip struct {
	URL     string
	Request []byte
	Status  int // zero if no answer came
	Header  http.Header
	Body    []byte // as much as came, even beside an error
	Err     error

	Arrivals []Arrival // one for each read of the body
}

// Arrival says when the body had grown to a size.
type Arrival struct {
	Size  int
	After time.Duration
}

// Arrived returns how long after the request the first size bytes of the body were in.
func (t *RoundTrip) Arrived(size int) time.Duration {
	if len(t.Arrivals) == 0 {
		return 0
	}
	at, _ := slices.BinarySearchFunc(t.Arrivals, size, func(a Arrival, size int) int { return a.Size - size })
	return t.Arrivals[min(at, len(t.Arrivals)-1)].After
}

func (t *RoundTrip) readBody(body io.Reader, start time.Time) error {
	buffer := make([]byte, 32<<10)
	for len(t.Body) <= maxBody {
		n, err := body.Read(buffer)
		t.Body = append(t.Body, buffer[:n]...)
		t.Arrivals = append(t.Arrivals, Arrival{len(t.Body), time.Since(start)})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errTooLong
}
