package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
)

// healthCommand exists for images that have no curl.
type healthCommand struct {
	URL     string `arg:"" optional:"" help:"The proxy's address; by default that of --listen."`
	Listen  string `default:"127.0.0.1:8484" placeholder:"ADDRESS" help:"Where serve listens."`
	TLSCert string `name:"tls-cert" placeholder:"FILE" help:"If set, as for serve, ask over HTTPS."`
	Ready   bool   `help:"Ask /readyz, which checks the backends, in place of /healthz."`
}

func (c *healthCommand) Run(ctx context.Context, streams *Streams) error {
	if c.URL == "" {
		c.URL = c.ownURL()
	}
	url, err := endpoint.Parse(c.URL)
	if err != nil {
		return err
	}
	// No key is sent and nothing secret comes back, and a certificate seldom names the loopback address.
	client := upstream.New(url, "", &tls.Config{InsecureSkipVerify: true}, 5*time.Second)
	defer client.Close()
	route := "/healthz"
	if c.Ready {
		route = "/readyz"
	}
	status, _, err := client.Server(nil).Fetch(ctx, route, nil)
	switch {
	case err != nil:
		return fmt.Errorf("%w: no answer from %s", errFault, url.Origin()+route)
	case status != http.StatusOK:
		return fmt.Errorf("%w: %s answered %d", errFault, url.Origin()+route, status)
	}
	_, err = fmt.Fprintln(streams.Out, "ok")
	return err
}

func (c *healthCommand) ownURL() string {
	address := listenAddress(c.Listen)
	host, port, err := net.SplitHostPort(address)
	allAddresses := host == "" || net.ParseIP(host).IsUnspecified() // :8484 or 0.0.0.0:8484
	if err == nil && allAddresses {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	if c.TLSCert != "" {
		return "https://" + address
	}
	return address
}
