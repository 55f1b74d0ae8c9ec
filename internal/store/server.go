package store

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/toolhoist/toolhoist/internal/secret"
)

//go:embed server.lua
var scriptSource string

const (
	keyPrefix = "{toolhoist}"
	// serverTimeout is how long a request waits for a server that has stopped answering.
	serverTimeout  = 3 * time.Second
	maxConnections = 16
)

// server is a store on Valkey or Redis, which replicas share. server.lua has its logic and its format.
//
// The client is redigo because the linker keeps every method of valkey-go's builder of commands, which takes 12 MB.
type server struct {
	limits Limits
	place
	pool   *redis.Pool
	script *redis.Script
	size   atomic.Int64
}

// place is what a URL says.
type place struct {
	address  string
	options  []redis.DialOption
	password secret.Set
}

var errAddress = errors.New("it must be memory, a file with no colon in its path, or " +
	"redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], with rediss:// for TLS and the password percent-encoded")

// parseURL never quotes the address, as the library's own does: a password with a slash in it is read as a path.
func parseURL(address string) (place, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		return place{}, errAddress
	}
	database, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(u.Path, "/"), "0"))
	if err != nil || !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, u.Scheme) {
		return place{}, errAddress
	}
	user := u.User.Username()
	password, hasBoth := u.User.Password()
	if !hasBoth { // as redis-cli reads redis://PASSWORD@HOST
		user, password = "", user
	}
	return place{
		address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379")), password: secret.New(password),
		options: []redis.DialOption{
			redis.DialUsername(user), redis.DialPassword(password), redis.DialDatabase(database),
			redis.DialUseTLS(u.Scheme == "rediss" || u.Scheme == "valkeys"), redis.DialTLSHandshakeTimeout(serverTimeout),
			redis.DialReadTimeout(serverTimeout), redis.DialWriteTimeout(serverTimeout),
		},
	}, nil
}

func openServer(address string, limits Limits) (Store, error) {
	to, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	pool := &redis.Pool{
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialContext(ctx, "tcp", to.address, to.options...)
		},
		MaxActive: maxConnections, MaxIdle: maxConnections, Wait: true,
		IdleTimeout: time.Minute, // before a firewall forgets the connection without a word
	}
	return &server{limits: limits, place: to, pool: pool, script: redis.NewScript(1, scriptSource)}, nil
}

func (s *server) Put(owner string, r Record) error {
	arguments := []any{r.ID, r.Parent, r.size()}
	for part, content := range r.Parts {
		arguments = append(arguments, string(part), content)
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
	_, result, err := s.run("get", owner, query)
	rows, err := redis.Values(result, err)
	records := make(map[string]Record, len(rows))
	for _, row := range rows {
		fields, _ := redis.ByteSlices(row, nil)
		if len(fields) != 2+len(q.Parts) {
			return nil, errors.New("the server's reply is not a record")
		}
		r := Record{ID: string(fields[0]), Parent: string(fields[1]), Parts: make(map[Part][]byte, len(q.Parts))}
		for i, part := range q.Parts {
			r.Parts[part] = fields[2+i]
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

func (s *server) String() string { return "the server at " + s.address }
func (s *server) Size() int64    { return s.size.Load() }
func (s *server) Close() error   { return s.pool.Close() }

// run runs one operation of the script. The status is empty if there is an error.
func (s *server) run(operation, owner string, arguments ...any) (status string, result any, err error) {
	settings := []any{keyPrefix, version, s.limits.Bytes, max(s.limits.Lifetime.Milliseconds(), 1), operation, owner}
	var size int64
	reply, err := redis.Values(s.exec(slices.Concat(settings, arguments)))
	if err == nil {
		_, err = redis.Scan(reply, &status, &size, &result)
	}
	if status == "other format" {
		found, _ := redis.String(result, nil)
		err = otherFormat(found)
	}
	if err != nil { // a server that does not know a command quotes its arguments
		return "", nil, fmt.Errorf("%s: %s", s.address, s.password.Hide(err.Error()))
	}
	s.size.Store(size)
	return status, result, nil
}

// exec tries the next connection if one turns out to be closed, as every idle one is after the server has restarted. No
// operation does harm if it runs twice.
func (s *server) exec(arguments []any) (reply any, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
	defer cancel()
	for range maxConnections + 1 {
		var conn redis.Conn
		if conn, err = s.pool.GetContext(ctx); err != nil {
			return nil, err
		}
		reply, err = s.script.Do(conn, arguments...)
		wasClosed := conn.Err() != nil && !errors.Is(err, os.ErrDeadlineExceeded)
		_ = conn.Close() // which gives it back to the pool
		if !wasClosed {
			break
		}
	}
	return reply, err
}
