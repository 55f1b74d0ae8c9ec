package proxy

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend"
)

// acceptanceLifetime is how long a backend is believed to take its key, since each check is a bad request in its log.
const acceptanceLifetime = 30 * time.Second

// checkBackends asks every backend, and says what can still be answered.
func (c *routing) checkBackends() status {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	var (
		checks sync.WaitGroup
		mu     sync.Mutex
	)
	up, refused := map[string]int{}, map[string]bool{}
	for name, to := range c.targets() {
		checks.Go(func() {
			err := to.check(ctx)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				up[name]++
			} else if errors.Is(err, backend.ErrDenied) {
				refused[name] = true
			}
		})
	}
	checks.Wait()

	var answer status
	for _, name := range slices.Sorted(maps.Keys(c.backends)) {
		if up[name] == 0 {
			answer.Down = append(answer.Down, name)
		} else if up[name] < len(c.backends[name].all) {
			answer.ReplicaDown = append(answer.ReplicaDown, name)
		}
	}
	answer.Status, answer.KeyRefused = c.readiness(answer.Down), slices.Sorted(maps.Keys(refused))
	if c.routes != nil {
		return answer
	}
	if answer.Status == statusDown && len(refused) > 0 { // a single backend has no name to list
		return status{Status: statusKeyRefused}
	}
	return status{Status: answer.Status}
}

// check returns nil for a backend that is up and takes its key. Without a key of its own, a refusal counts as up, since each
// client brings one. Checks do not overlap.
func (to *connection) check(ctx context.Context) error {
	server := to.client.Server(nil)
	code, _, err := server.Fetch(ctx, server.URL.API+"/models", nil)
	if err != nil || code >= http.StatusInternalServerError {
		to.keyAccepted = time.Time{} // it may come back with another
		return backend.ErrNotReady
	}
	isBelieved := code == to.listingStatus && time.Since(to.keyAccepted) < acceptanceLifetime
	if to.settings.Key == "" || isBelieved {
		return nil
	}
	if server.RefusesKey(ctx) {
		to.keyAccepted = time.Time{}
		return backend.ErrDenied
	}
	to.keyAccepted, to.listingStatus = time.Now(), code
	return nil
}

// readiness judges by the names that are not just another's fallback or member. The proxy stays in service while it can
// answer any of them, since its other replicas have the same backends and could do no better.
func (c *routing) readiness(down []string) string {
	names := []string{""}
	if c.routes != nil {
		names = slices.DeleteFunc(c.routes.Names(), func(name string) bool { return c.referred[name] })
	}
	lost := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.config.canAnswer(name, down) })
	switch len(lost) {
	case 0:
		return statusOK
	case len(names):
		return statusDown
	}
	return statusDegraded
}

// canAnswer reports whether a name is served although the backends of some models are down.
func (c *Config) canAnswer(name string, down []string) bool {
	q, isQuorum := c.Quorums[name]
	switch {
	case !isQuorum:
		fallback := c.Models[name].Fallback
		return !slices.Contains(down, name) || fallback != "" && c.canAnswer(fallback, down)
	case q.Fallback != "": // it takes every turn that the members leave
		return c.canAnswer(q.Fallback, down)
	}
	up := slices.DeleteFunc(slices.Clone(q.Members), func(member string) bool { return !c.canAnswer(member, down) })
	return len(up) >= q.need()
}
