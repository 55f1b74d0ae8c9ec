package proxy

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/settings"
)

// urls reads the one URL, or those of the replicas.
func (b *Backend) urls() ([]endpoint.URL, error) {
	listed := settings.Names(b.URL)
	if len(listed) == 0 {
		listed = []string{""} // for the error that says so
	}
	var urls []endpoint.URL
	for _, typed := range listed {
		url, err := endpoint.Parse(typed)
		if err != nil {
			return nil, err
		}
		if slices.Contains(urls, url) {
			return nil, errors.New("it lists a server twice")
		}
		urls = append(urls, url)
	}
	return urls, nil
}

// replicas are the backends behind one model's name. Package route chooses among them for a turn, and the methods here for
// every other request.
type replicas struct {
	all   []*target
	turns atomic.Uint32 // of the requests that any of them may take
}

// firstAlive returns the first backend, counting from one of them, that does not count as dead. Failing that, it is that one.
func (r *replicas) firstAlive(from int) *target {
	for i := range r.all {
		if to := r.all[(from+i)%len(r.all)]; !to.health.Dead() {
			return to
		}
	}
	return r.all[from%len(r.all)]
}

// statelessRoute matches the routes that leave nothing on a server for a later request, not even a cached prompt.
var statelessRoute = regexp.MustCompile(
	`/(embed|embeddings?|rerank|reranking|score|classify|pooling|moderations|(audio|images)/\w+)$`,
)

// spread returns each backend in turn for a route that keeps no state, and otherwise the given one.
func (r *replicas) spread(path string, otherwise *target) *target {
	if len(r.all) == 1 || !statelessRoute.MatchString(path) {
		return otherwise
	}
	return r.firstAlive(int(r.turns.Add(1) % uint32(len(r.all))))
}

// origins lists the servers, with spaces between.
func (r *replicas) origins() string {
	var origins []string
	for _, to := range r.all {
		origins = append(origins, to.client.URL.Origin())
	}
	slices.Sort(origins)
	return strings.Join(origins, " ")
}
