package diagnose

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/term"
)

const defaultMaxTime = 2 * time.Minute

// client makes plain HTTP requests, because an SDK would retry, follow redirects and mend what it reads.
type client struct {
	direct.Client
	protocol    *protocol
	givenHeader http.Header // the operator's, without a bearer token
	tls         *tls.Config
	secrets     secrets
}

func newClient(options Options, log io.Writer) (*client, error) {
	protocol, url, err := chooseProtocol(options.Protocol, options.URL)
	if err != nil {
		return nil, err
	}
	config, err := endpoint.TLS(options.CACert, options.Insecure)
	if err != nil {
		return nil, err
	}
	key, given := credentials(options)
	c := &client{protocol: protocol, givenHeader: given, tls: config, secrets: newSecrets(key, given)}
	c.Client = direct.Client{
		URL: url, Key: key, Header: http.Header{"User-Agent": {"toolhoist-diagnose"}},
		Transport: direct.Transport(config), Timeout: cmp.Or(options.MaxTime, defaultMaxTime),
	}
	maps.Copy(c.Header, given)
	if options.Verbose {
		c.Tracer = tracer{log, c.secrets}
	}
	return c, nil
}

// credentials returns the bearer token and the other headers. As in curl, -H "Authorization: ..." wins over --key.
func credentials(options Options) (key string, header http.Header) {
	header = options.Header.Clone()
	given := header.Get("Authorization")
	if given == "" {
		return strings.TrimSpace(options.Key), header
	}
	scheme, token, _ := strings.Cut(given, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", header
	}
	header.Del("Authorization")
	return strings.TrimSpace(token), header
}

// via returns a client of the proxy at base, which holds the key itself.
func (c *client) via(base string) (*client, error) {
	url, err := endpoint.Parse(base)
	other := *c
	other.URL, other.Key = url, ""
	return &other, err
}

// tracer writes each request and its answer to the log, as curl -v does, with the secrets hidden.
type tracer struct {
	log     io.Writer
	secrets secrets
}

func (t tracer) Sending(request *http.Request, body []byte) {
	t.show(">", request.Method+" "+request.URL.String(), request.Header, body)
}

func (t tracer) Received(response *http.Response, trip *direct.RoundTrip) {
	t.show("<", response.Proto+" "+response.Status, trip.Header, t.secrets.withoutSplit(trip))
}

func (t tracer) show(mark, first string, header http.Header, body []byte) {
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
	fmt.Fprint(t.log, term.Safe(t.secrets.Hide(text.String())))
}
