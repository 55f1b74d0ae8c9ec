package store

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"golang.org/x/sync/singleflight"

	"github.com/toolhoist/toolhoist/internal/secret"
)

//go:embed server.lua
var scriptSource string

const (
	keyPrefix = "{toolhoist}"
	// serverTimeout is how long a request waits for a server that has stopped answering.
	serverTimeout = 3 * time.Second
)

// server is a store on Valkey or Redis, which replicas share. server.lua has its logic and its format.
type server struct {
	limits   Limits
	options  valkey.ClientOption
	password secret.Set
	script   *valkey.Lua
	size     atomic.Int64

	client     atomic.Pointer[valkey.Client] // nil until the server has first been reached
	connecting singleflight.Group
}

// parseURL never quotes the address. The library's own errors do, and a password with a slash in it is read as a path.
func parseURL(address string) (valkey.ClientOption, error) {
	parsed, err := url.Parse(address)
	isWhole := err == nil && parsed.Host != "" && !strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@")
	if isWhole {
		if options, err := valkey.ParseURL(address); err == nil {
			return options, nil
		}
	}
	return valkey.ClientOption{}, errors.New("it must be memory, a file with no colon in its path, or " +
		"redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], with rediss:// for TLS and the password percent-encoded")
}

func openServer(address string, limits Limits) (Store, error) {
	options, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	options.DisableCache = true
	options.PipelineMultiplex = -1 // one connection
	options.Dialer.Timeout = cmp.Or(options.Dialer.Timeout, serverTimeout)
	options.RetryDelay = func(attempts int, _ valkey.Completed, _ error) time.Duration {
		if attempts > 1 { // once is for a connection that the server closed while it was idle
			return -1
		}
		return 0
	}
	return &server{
		limits: limits, options: options, password: secret.New(options.Password),
		script: valkey.NewLuaScriptRetryable(scriptSource),
	}, nil
}

func (s *server) Put(owner string, r Record) error {
	arguments := []string{r.ID, r.Parent, strconv.FormatInt(r.size(), 10)}
	for part, content := range r.Parts {
		arguments = append(arguments, string(part), valkey.BinaryString(content))
	}
	switch status, _, err := s.run("put", owner, arguments...); status {
	case "no parent":
		return ErrNoParent
	case "too large":
		return ErrTooLarge
	default:
		return err
	}
}

func (s *server) Get(owner string, q Query) (map[string]Record, error) {
	q.IDs, q.Parts = append([]string{}, q.IDs...), append([]Part{}, q.Parts...) // so that neither is null
	query, _ := json.Marshal(q)
	_, result, err := s.run("get", owner, string(query))
	if err != nil {
		return nil, err
	}
	rows, err := result.ToArray()
	records := make(map[string]Record, len(rows))
	for _, row := range rows {
		fields, _ := row.AsStrSlice()
		if len(fields) != 2+len(q.Parts) {
			return nil, errors.New("the server's reply is not a record")
		}
		r := Record{ID: fields[0], Parent: fields[1], Parts: make(map[Part][]byte, len(q.Parts))}
		for i, part := range q.Parts {
			r.Parts[part] = []byte(fields[2+i])
		}
		records[r.ID] = r
	}
	return records, err
}

func (s *server) Delete(owner, id string) (bool, error) {
	status, _, err := s.run("delete", owner, id)
	return status == "ok", err
}

func (s *server) Check() error {
	_, _, err := s.run("check", "")
	return err
}

func (s *server) Size() int64 { return s.size.Load() }

func (s *server) Close() error {
	if client := s.client.Load(); client != nil {
		(*client).Close()
	}
	return nil
}

// run runs one operation of the script. The status is empty if there is an error.
func (s *server) run(operation, owner string, arguments ...string) (status string, result valkey.ValkeyMessage, err error) {
	settings := []string{
		strconv.Itoa(version), strconv.FormatInt(s.limits.Bytes, 10),
		strconv.FormatInt(max(s.limits.Lifetime.Milliseconds(), 1), 10), operation, owner,
	}
	reply, err := s.exec(slices.Concat(settings, arguments))
	if err == nil && len(reply) != 3 {
		err = errors.New("its reply is not the script's")
	}
	if err != nil { // a server that does not know a command quotes its arguments
		return "", result, fmt.Errorf("%s: %s", s.options.InitAddress[0], s.password.Hide(err.Error()))
	}
	status, _ = reply[0].ToString()
	if status == "other format" {
		found, _ := reply[2].ToString()
		return "", result, fmt.Errorf("%s: %w", s.options.InitAddress[0], otherFormat(found))
	}
	size, _ := reply[1].AsInt64()
	s.size.Store(size)
	return status, reply[2], nil
}

func (s *server) exec(arguments []string) ([]valkey.ValkeyMessage, error) {
	ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
	defer cancel()
	if s.client.Load() == nil {
		if _, err, _ := s.connecting.Do("", s.connect); err != nil {
			return nil, err
		}
	}
	return s.script.Exec(ctx, *s.client.Load(), []string{keyPrefix}, arguments).ToArray()
}

// connect makes the client, which afterwards reconnects by itself.
func (s *server) connect() (any, error) {
	if s.client.Load() != nil {
		return nil, nil
	}
	client, err := valkey.NewClient(s.options)
	if err == nil {
		s.client.Store(&client)
	}
	return nil, err
}
