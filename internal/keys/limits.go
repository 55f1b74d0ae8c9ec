package keys

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// usage is what a key has asked of this process. It outlives a reload.
type usage struct {
	mu     sync.Mutex
	open   int
	starts []time.Time // of the last minute's requests, oldest first; a token bucket would let twice the limit into a minute
}

// Begin counts a request, which End must follow. Past a limit it counts nothing, and returns a 429 that says when to retry.
func (k *Key) Begin() error {
	u := k.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	now := time.Now()
	for len(u.starts) > 0 && now.Sub(u.starts[0]) >= time.Minute {
		u.starts = u.starts[1:]
	}
	if k.PerMinute > 0 && len(u.starts) >= k.PerMinute {
		room := u.starts[len(u.starts)-k.PerMinute].Add(time.Minute)
		return k.tooMany("requests_per_minute", k.PerMinute, room.Sub(now))
	}
	if k.MaxOpen > 0 && u.open >= k.MaxOpen {
		return k.tooMany("max_requests", k.MaxOpen, time.Second)
	}
	u.open++
	if k.PerMinute > 0 {
		u.starts = append(u.starts, now)
	}
	return nil
}

// End says that a request is no longer open.
func (k *Key) End() {
	k.usage.mu.Lock()
	defer k.usage.mu.Unlock()
	k.usage.open--
}

func (k *Key) tooMany(setting string, limit int, wait time.Duration) error {
	seconds := strconv.Itoa(int(math.Ceil(wait.Seconds())))
	refusal := chat.Errorf(http.StatusTooManyRequests, "rate_limit_exceeded",
		"the key %q has reached its %s of %d: try again in %ss", k.Name, setting, limit, seconds)
	refusal.Header = chat.Header{{Name: "Retry-After", Value: seconds}}
	return refusal
}
