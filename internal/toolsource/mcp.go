package toolsource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-shellwords"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/toollist"
)

// server is an MCP server that has not been connected to yet.
type server struct {
	name      string // for messages, so without a password, a query or arguments
	transport mcp.Transport
	secrets   []string
	stderr    tail
}

func (o Options) servers() (servers []*server, err error) {
	for _, address := range o.MCP {
		s, err := serverAt(address, o.MCPKey)
		if err != nil {
			return nil, err
		}
		servers = append(servers, s)
	}
	for _, command := range o.MCPCommand {
		s, err := serverOf(command)
		if err != nil {
			return nil, err
		}
		servers = append(servers, s)
	}
	return servers, nil
}

func serverAt(typed, key string) (*server, error) {
	if !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return nil, errors.New("--mcp takes a URL such as localhost:8000/mcp; to start a server, use --mcp-command")
	}
	password, _ := address.User.Password()
	s := &server{name: address.Scheme + "://" + address.Host + address.Path, secrets: []string{key, password, address.RawQuery}}
	client := &http.Client{Transport: bearer{address.Host, key}}
	s.transport = &mcp.StreamableClientTransport{Endpoint: typed, HTTPClient: client, DisableStandaloneSSE: true}
	if strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/sse") { // where the transport of 2024 is served
		s.transport = &mcp.SSEClientTransport{Endpoint: typed, HTTPClient: client}
	}
	return s, nil
}

// bearer sends a key to one host.
type bearer struct{ host, key string }

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if b.key != "" && r.URL.Host == b.host {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.key)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// serverOf splits a command as a shell would, and runs no shell.
func serverOf(command string) (*server, error) {
	parser := shellwords.NewParser()
	variables, words, err := parser.ParseWithEnvs(command)
	if err != nil || len(words) == 0 || parser.Position >= 0 {
		return nil, errors.New("--mcp-command takes one program with its arguments, and closed quotes; " +
			"for pipes or && write sh -c '...'")
	}
	s := &server{name: "the MCP server " + words[0]}
	process := exec.Command(words[0], words[1:]...)
	process.Env, process.Stderr = append(os.Environ(), variables...), &s.stderr
	process.WaitDelay = time.Second // a child of its own may keep stderr open
	s.transport = &mcp.CommandTransport{Command: process, TerminateDuration: 2 * time.Second}
	return s, nil
}

// list asks for every page of tools, and leaves nothing running.
func (s *server) list(ctx context.Context, timeout time.Duration) (toollist.List, error) {
	timeout = cmp.Or(timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	list, err := s.ask(ctx)
	if err == nil {
		return list, nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it had not listed its tools after %s, which is --mcp-timeout", timeout)
	}
	if said := s.stderr.String(); said != "" {
		err = fmt.Errorf("%w\nIts last output was:\n%s", err, said)
	}
	return list, settings.Hide(err, s.secrets...)
}

func (s *server) ask(ctx context.Context) (list toollist.List, err error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "toolhoist", Version: "1"}, nil).Connect(ctx, s.transport, nil)
	if err != nil {
		return list, err
	}
	defer session.Close()
	var cursors []string
	for cursor := ""; !slices.Contains(cursors, cursor); {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return list, err
		}
		for _, t := range page.Tools {
			list.Tools = append(list.Tools, toolOf(t))
		}
		if page.NextCursor == "" {
			return list, nil
		}
		cursors, cursor = append(cursors, cursor), page.NextCursor
	}
	return list, errors.New("its pages of tools go round in a circle")
}

func toolOf(t *mcp.Tool) toollist.Tool {
	converted := toollist.Tool{
		Name: t.Name, Description: cmp.Or(t.Description, t.Title), ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
	}
	if schema, ok := t.InputSchema.(map[string]any); ok {
		converted.Parameters = json.RawMessage(ordered(schema, nil))
	}
	return converted
}

// ordered writes decoded JSON with the keys in first at its front. The SDK forgets the order of a schema's properties, which
// a model follows, but "required" still has it for those that matter most.
func ordered(value any, first []any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, ordered(item, nil))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		rank := func(key string) uint { return uint(slices.Index(first, any(key))) } // -1 comes last
		byRank := func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byRank) {
			var required []any
			if key == "properties" {
				required, _ = value["required"].([]any)
			}
			parts = append(parts, ordered(key, nil)+":"+ordered(value[key], required))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 2000
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(more), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.TrimSpace(string(t.text))
}
