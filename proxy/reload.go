package proxy

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/route"
)

// Reload takes Backend, Models, Quorums, Keys and Record from config; the other settings stay as New got them. Open requests
// finish as they began. A server that has needed a key goes on needing one. If config has a mistake, nothing changes.
func (s *Server) Reload(config Config) error {
	s.live.reloading.Lock()
	defer s.live.reloading.Unlock()
	if s.live.stopped {
		return errors.New("the server has shut down")
	}
	old := s.live.current // only Reload changes it
	next := *old.config
	next.Backend, next.Models, next.Quorums, next.Record = config.Backend, config.Models, config.Quorums, config.Record
	next.Keys = config.Keys
	callers, err := buildKeys(&next, s.keys.Load())
	if err != nil {
		return err
	}
	built, err := buildRouting(&next, old)
	if err != nil {
		return err
	}
	built.retain()
	if s.live.started {
		built.start()
	}
	s.keys.Store(callers)
	s.live.mu.Lock()
	s.live.current = built
	s.live.mu.Unlock()
	old.release()
	return nil
}

// liveRouting holds the routing that new requests get.
type liveRouting struct {
	mu      sync.RWMutex
	current *routing

	reloading        sync.Mutex
	started, stopped bool
}

// acquire returns the current routing, which stays usable until it is released.
func (l *liveRouting) acquire() *routing {
	l.mu.RLock()
	defer l.mu.RUnlock()
	l.current.users.Add(1)
	return l.current
}

func (l *liveRouting) start() {
	l.reloading.Lock()
	defer l.reloading.Unlock()
	if !l.started {
		l.started = true
		l.current.start()
	}
}

func (l *liveRouting) stop() {
	l.reloading.Lock()
	defer l.reloading.Unlock()
	if !l.stopped {
		l.stopped = true
		l.current.close()
	}
}

// retain counts the server as the routing's first user, and the routing as a user of each connection.
func (c *routing) retain() {
	c.users.Add(1)
	for _, to := range c.targets() {
		to.users.Add(1)
	}
}

func (c *routing) release() {
	if whole := cmp.Or(c.whole, c); whole.users.Add(-1) == 0 {
		whole.close()
	}
}

// start begins what runs in the background, and close ends it.
func (c *routing) start() {
	for _, to := range c.targets() {
		to.firstProbe.Do(func() { to.profiles.ProbeAtStart(to.model, to.sender.WithThinking) })
		to.warmer.start()
		if len(to.among.all) > 1 {
			to.health.Poll()
		}
	}
}

func (c *routing) close() {
	for _, to := range c.targets() {
		to.warmer.stop()
		if to.users.Add(-1) == 0 {
			to.profiles.Close()
			to.health.Close()
			to.client.Close()
		}
	}
}

// cooldown is the pause between two probes of a backend that has failed. Tests change it.
var cooldown = 5 * time.Second

// connection is a backend's sockets and what has been learnt of it. It outlives a reload that leaves the backend alone,
// since some things, such as an open think block, can be learnt only at the cost of a reply.
type connection struct {
	client   *upstream.Client
	profiles *backend.Profiles
	own      ownRoutes
	health   *route.Health

	// What /readyz last saw: when the backend took its key, and the status of its list of models then.
	keyAccepted   time.Time
	listingStatus int

	settings   Backend
	users      atomic.Int64
	firstProbe sync.Once
}

func (c *routing) connect(name string, url endpoint.URL, b Backend, log zerolog.Logger) *connection {
	for _, old := range cmp.Or(c.earlier[name], &replicas{}).all {
		was := &old.settings
		isAskedAlike := was.Model == b.Model && was.Key == b.Key && was.TLS == b.TLS && was.Timeout == b.Timeout
		if old.client.URL == url && isAskedAlike {
			return old.connection
		}
	}
	client := upstream.New(url, b.Key, b.TLS, cmp.Or(b.Timeout, 10*time.Minute))
	return &connection{
		client: client, profiles: backend.NewProfiles(client.Server, log),
		health: route.NewHealth(client.Server(nil), cooldown, log), settings: b,
	}
}
