package runner

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// What a backend does with the tools of a raw request.
const (
	toolsAccepted = "accepted"
	toolsRefused  = "refused"
	toolsDropped  = "dropped"
)

const lookupTimeout = 30 * time.Second // for a question that runs no model

// Connection is to a server that has been found to be up.
type Connection struct {
	// Raw, if set, gives the trial whose raw side stands for a job's, which is then not asked.
	Raw func(Job) results.Trial

	url       endpoint.URL
	key       string
	secrets   secret.Set
	timeout   time.Duration
	transport *http.Transport
	identity  backend.Identity
}

// Connect finds out which server is at address. timeout is the limit for one reply.
func Connect(ctx context.Context, address, key string, config *tls.Config, timeout time.Duration) (*Connection, error) {
	parsed, err := endpoint.Parse(address)
	if err != nil {
		return nil, err
	}
	c := &Connection{url: parsed, key: key, secrets: secret.New(key), timeout: timeout, transport: direct.Transport(config)}
	c.identity, err = c.server().Identify(ctx)
	if err != nil {
		return nil, c.unusable(err)
	}
	return c, nil
}

// Close releases any connection that was opened and never used.
func (c *Connection) Close() { c.transport.CloseIdleConnections() }

func (c *Connection) server() backend.Server {
	return direct.Client{URL: c.url, Transport: c.transport, Key: c.key, Timeout: min(lookupTimeout, c.timeout)}.Server()
}

func (c *Connection) unusable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, backend.ErrDenied) {
		err = fmt.Errorf("%w: give the right one with --backend-key", backend.ErrDenied)
	}
	if c.secrets.In(err.Error()) {
		err = errors.New(c.secrets.Hide(err.Error()))
	}
	return fmt.Errorf("cannot use the backend at %s: %w", c.url, err)
}

// Models returns the models that were asked for, or else the server's only one.
func (c *Connection) Models(ctx context.Context, asked []string) ([]string, error) {
	listed, err := c.server().Models(ctx)
	unlisted := slices.ContainsFunc(asked, func(name string) bool { return !slices.Contains(listed, name) })
	ignoresNames := len(listed) == 1 && c.identity.Kind == backend.LlamaCpp
	switch {
	case len(asked) > 1 && unlisted && ignoresNames:
		return nil, fmt.Errorf("this llama-server would answer every --model with %s, its only model: "+
			"run bench once for each server, with the same --out and --resume", listed[0])
	case len(asked) > 0:
		return asked, nil
	case err != nil:
		return nil, c.unusable(fmt.Errorf("its models cannot be listed (%w): check the URL, or give --model", err))
	case len(listed) == 0:
		return nil, c.unusable(errors.New("it lists no model: load one, or give --model"))
	case len(listed) > 1:
		return nil, fmt.Errorf("the backend has %d models; choose with --model, once for each: %.1000s", len(listed),
			strings.Join(listed, ", "))
	}
	return listed, nil
}

// Probe checks that a model answers at all, which also loads it, and finds out what becomes of its tools.
func (c *Connection) Probe(ctx context.Context, model string) (results.ServerInfo, error) {
	found := results.ServerInfo{
		URL: c.url.String(), Kind: string(c.identity.Kind), Version: c.identity.Version, Tools: toolsAccepted,
	}
	if err := c.alive(ctx, model); err != nil {
		return found, err
	}
	// A server that cannot be asked this shows what it does in the run.
	support, _ := c.server().Tools(ctx, c.identity.Kind, model)
	switch support {
	case backend.Dropped:
		found.Tools = toolsDropped
	case backend.Refused, backend.NeedsParser:
		found.Tools = toolsRefused
	case backend.Native:
	}
	return found, nil
}

// alive asks for one token, without tools.
func (c *Connection) alive(ctx context.Context, model string) error {
	hello := client.Request{Model: model, Messages: []task.Message{{Role: task.User, Content: "Hi"}}, MaxTokens: 1}
	reply, err := c.ask(ctx, c.client(), hello)
	switch {
	case err != nil || reply.Error == "":
		return err
	case reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden:
		return c.unusable(backend.ErrDenied)
	}
	return c.unusable(fmt.Errorf("%s does not answer a plain request: %s", model, reply.Error))
}

func (c *Connection) client() client.Client {
	return client.Client{URL: c.url.String(), Key: c.key, Transport: c.transport, Secrets: c.secrets}
}

// ask makes one request within the time limit.
func (c *Connection) ask(ctx context.Context, via client.Client, request client.Request) (task.Reply, error) {
	late := fmt.Errorf("a reply took more than %s: raise --timeout if the model is that slow", c.timeout)
	limited, cancel := context.WithTimeoutCause(ctx, c.timeout, late)
	defer cancel()
	reply, err := via.Ask(limited, request)
	if err != nil && ctx.Err() == nil {
		err = c.unusable(err)
	}
	return reply, err
}

// checkFailure tells a failed reply that is a result, such as a refusal of tools, from one that shows the backend to be
// down, such as a 503. Only the latter is an error.
func (c *Connection) checkFailure(ctx context.Context, model string, reply task.Reply) error {
	switch reply.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return c.unusable(fmt.Errorf("it answered %s", reply.Error))
	}
	if reply.Error == "" || refusesTools(reply) {
		return nil
	}
	return c.alive(ctx, model)
}

func refusesTools(reply task.Reply) bool {
	return backend.Refusal([]byte(reply.Error)) != backend.Native
}
