package diagnose

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/term"
)

const (
	defaultMaxTime = 2 * time.Minute
	connectTime    = 10 * time.Second // for the connection, and again for the TLS handshake
	maxBody        = 16 << 20
)

var errTooLong = errors.New("the reply is longer than 16 MiB")

// client makes plain HTTP requests, because an SDK would retry, follow redirects and mend what it reads.
type client struct {
	url     endpoint.URL
	key     string
	header  http.Header // without the key
	tls     *tls.Config
	http    *http.Client
	secrets secrets
	trace   io.Writer // nil unless verbose
}

func newClient(options Options, log io.Writer) (*client, error) {
	url, err := endpoint.Parse(options.URL)
	if err != nil {
		return nil, err
	}
	config, err := endpoint.TLS(options.CACert, options.Insecure)
	if err != nil {
		return nil, err
	}
	c := &client{url: url, key: strings.TrimSpace(options.Key), header: options.Header.Clone(), tls: config}
	if given := c.header.Get("Authorization"); given != "" { // as in curl, a header wins
		c.key = ""
		if scheme, token, _ := strings.Cut(given, " "); strings.EqualFold(scheme, "Bearer") {
			c.key = strings.TrimSpace(token)
			c.header.Del("Authorization")
		}
	}
	c.secrets = newSecrets(c.key, c.header)
	// No proxy from the environment and no redirects: the key goes to the given host alone.
	c.http = &http.Client{
		Timeout: cmp.Or(options.MaxTime, defaultMaxTime),
		Transport: &http.Transport{
			DialContext:     (&net.Dialer{Timeout: connectTime}).DialContext,
			TLSClientConfig: config.Clone(), TLSHandshakeTimeout: connectTime,
			DisableKeepAlives: true, // a server may close an idle connection just as it is used again
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if options.Verbose {
		c.trace = log
	}
	return c, nil
}

// via returns a client of the proxy at base, which holds the key itself.
func (c *client) via(base string) (*client, error) {
	url, err := endpoint.Parse(base)
	other := *c
	other.url, other.key = url, ""
	return &other, err
}

// exchange is one request and the bytes that answered it.
type exchange struct {
	url      string
	request  []byte
	status   int // zero if no answer came
	header   http.Header
	body     []byte
	arrivals []arrival
	err      error
}

// arrival says when the body had grown to a size.
type arrival struct {
	size  int
	after time.Duration
}

// arrived returns how long after the request the first size bytes of the body were in.
func (x *exchange) arrived(size int) time.Duration {
	at, _ := slices.BinarySearchFunc(x.arrivals, size, func(a arrival, size int) int { return a.size - size })
	return x.arrivals[min(at, len(x.arrivals)-1)].after
}

func (c *client) server() backend.Server {
	return backend.Server{URL: c.url, Fetch: func(ctx context.Context, path string, body []byte) (int, []byte, error) {
		x := c.send(ctx, path, body)
		return x.status, x.body, x.err
	}}
}

// send makes a GET request if body is nil, and else a POST.
func (c *client) send(ctx context.Context, path string, body []byte) *exchange {
	x := &exchange{url: c.url.Origin() + path, request: body}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, x.url, bytes.NewReader(body))
	if err != nil {
		x.err = err
		return x
	}
	request.Header.Set("User-Agent", "toolhoist-diagnose")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	maps.Copy(request.Header, c.header)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	c.show(">", method+" "+x.url, request.Header, body)

	start := time.Now()
	response, err := c.http.Do(request)
	if err != nil {
		x.err = err
		return x
	}
	defer response.Body.Close()
	x.status, x.header = response.StatusCode, response.Header
	x.receive(response.Body, start)
	c.show("<", response.Proto+" "+response.Status, x.header, c.secrets.withoutSplit(x))
	return x
}

func (x *exchange) receive(body io.Reader, start time.Time) {
	buffer := make([]byte, 32<<10)
	for len(x.body) <= maxBody {
		n, err := body.Read(buffer)
		x.body = append(x.body, buffer[:n]...)
		x.arrivals = append(x.arrivals, arrival{len(x.body), time.Since(start)})
		if err != nil {
			if !errors.Is(err, io.EOF) {
				x.err = err
			}
			return
		}
	}
	x.err = errTooLong
}

// show writes half of an exchange as curl -v does.
func (c *client) show(mark, first string, header http.Header, body []byte) {
	if c.trace == nil {
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s\n", mark, first)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			fmt.Fprintf(&text, "%s %s: %s\n", mark, name, value)
		}
	}
	fmt.Fprintf(&text, "%s\n", mark)
	if len(body) > 0 {
		fmt.Fprintf(&text, "%s\n\n", bytes.TrimRight(bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")), "\n"))
	}
	fmt.Fprint(c.trace, term.Safe(c.secrets.hide(text.String())))
}
