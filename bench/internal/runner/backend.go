package runner

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
)

// What a backend does with the tools of a raw request.
const (
	toolsAccepted = "accepted"
	toolsRefused  = "refused"
	toolsDropped  = "dropped"
)

const (
	lookupTimeout = 30 * time.Second // for a question that runs no model
	maxLookup     = 16 << 20
)

// Backend is a server that has been found to be up.
type Backend struct {
	url       endpoint.URL
	key       string
	timeout   time.Duration
	transport *http.Transport
	identity  backend.Identity
}

// Connect finds out which server is at address. timeout is the limit for one reply.
func Connect(ctx context.Context, address, key string, config *tls.Config, timeout time.Duration) (*Backend, error) {
	parsed, err := endpoint.Parse(address)
	if err != nil {
		return nil, err
	}
	// llama-server can close a connection just as it is reused, which would pass for a backend that is down.
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	b := &Backend{url: parsed, key: key, timeout: timeout, transport: transport}
	if b.identity, err = b.server().Identify(ctx); err != nil {
		return nil, b.unusable(err)
	}
	return b, nil
}

// Close releases any connection that was opened and never used.
func (b *Backend) Close() { b.transport.CloseIdleConnections() }

func (b *Backend) server() backend.Server { return backend.Server{URL: b.url, Fetch: b.fetch} }

func (b *Backend) fetch(ctx context.Context, path string, body []byte) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, min(lookupTimeout, b.timeout))
	defer cancel()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, b.url.Origin()+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if b.key != "" {
		request.Header.Set("Authorization", "Bearer "+b.key)
	}
	response, err := b.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxLookup))
	return response.StatusCode, reply, err
}

func (b *Backend) unusable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, backend.ErrDenied) {
		err = fmt.Errorf("%w: give the right one with --backend-key", backend.ErrDenied)
	}
	return fmt.Errorf("cannot use the backend at %s: %w", b.url, err)
}

// Models returns the models that were asked for, or else the server's only one.
func (b *Backend) Models(ctx context.Context, asked []string) ([]string, error) {
	listed, err := b.server().Models(ctx)
	unlisted := slices.ContainsFunc(asked, func(name string) bool { return !slices.Contains(listed, name) })
	switch {
	case len(asked) > 1 && unlisted && len(listed) == 1 && b.identity.Kind == backend.LlamaCpp:
		return nil, fmt.Errorf("this llama-server would answer every --model with %s, its only model: "+
			"run bench once for each server, with the same --out and --resume", listed[0])
	case len(asked) > 0:
		return asked, nil
	case err != nil:
		return nil, b.unusable(fmt.Errorf("its models cannot be listed (%w): check the URL, or give --model", err))
	case len(listed) == 0:
		return nil, b.unusable(errors.New("it lists no model: load one, or give --model"))
	case len(listed) > 1:
		return nil, fmt.Errorf("the backend has %d models; choose with --model, once for each: %.1000s", len(listed),
			strings.Join(listed, ", "))
	}
	return listed, nil
}

// Probe checks that a model answers at all, which also loads it, and finds out what becomes of its tools.
func (b *Backend) Probe(ctx context.Context, model string) (results.Backend, error) {
	found := results.Backend{
		URL: b.url.String(), Kind: string(b.identity.Kind), Version: b.identity.Version, Tools: toolsAccepted,
	}
	if err := b.alive(ctx, model); err != nil {
		return found, err
	}
	// A server that cannot be asked this shows what it does in the run.
	switch support, _ := b.server().Tools(ctx, b.identity.Kind, model); support {
	case backend.Dropped:
		found.Tools = toolsDropped
	case backend.Refused, backend.NeedsParser:
		found.Tools = toolsRefused
	case backend.Native:
	}
	return found, nil
}

// alive asks for one token, without tools.
func (b *Backend) alive(ctx context.Context, model string) error {
	hello := client.Request{Model: model, Messages: []task.Message{{Role: task.User, Content: "Hi"}}, MaxTokens: 1}
	reply, err := b.ask(ctx, b.client(), hello)
	switch {
	case err != nil || reply.Error == "":
		return err
	case reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden:
		return b.unusable(backend.ErrDenied)
	}
	return b.unusable(fmt.Errorf("%s does not answer a plain request: %s", model, reply.Error))
}

func (b *Backend) client() client.Client {
	return client.Client{URL: b.url.String(), Key: b.key, Transport: b.transport}
}

// ask makes one request within the time limit.
func (b *Backend) ask(ctx context.Context, c client.Client, request client.Request) (task.Reply, error) {
	late := fmt.Errorf("a reply took more than %s: raise --timeout if the model is that slow", b.timeout)
	limited, cancel := context.WithTimeoutCause(ctx, b.timeout, late)
	defer cancel()
	reply, err := c.Ask(limited, request)
	if err != nil && ctx.Err() == nil {
		err = b.unusable(err)
	}
	return reply, err
}

// vet tells a failed reply that is a result, such as a refusal of tools, from one that shows the backend to be down.
func (b *Backend) vet(ctx context.Context, model string, reply task.Reply) error {
	switch reply.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return b.unusable(fmt.Errorf("it answered %s", reply.Error))
	}
	if reply.Error == "" || refusesTools(reply) {
		return nil
	}
	return b.alive(ctx, model)
}

func refusesTools(reply task.Reply) bool {
	return backend.Refusal([]byte(reply.Error)) != backend.Native
}
