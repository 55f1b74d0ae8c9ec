package stage

import (
	"sync"
	"time"
)

// errorsInARow make a backend count as dead. One 500 may be the fault of one request, and must not turn the others away.
const errorsInARow = 3

// Breaker remembers that a backend is dead, so that callers need not each wait to find out.
type Breaker struct {
	mu      sync.Mutex
	errors  int
	retryAt time.Time // zero while the backend is alive
}

// allow reports whether to ask the backend. While it is dead, one request in each cooldown tries it.
func (b *Breaker) allow(cooldown time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.retryAt.IsZero() {
		return true
	}
	now := time.Now()
	if now.Before(b.retryAt) {
		return false
	}
	b.retryAt = now.Add(cooldown)
	return true
}

// note takes the reason for a failure, and reports whether the backend has just come to count as dead.
func (b *Breaker) note(reason string, cooldown time.Duration) (died bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch reason {
	case reasonDown, reasonSilent:
	case reasonError:
		b.errors++
		if b.errors < errorsInARow {
			return false
		}
	default: // a refusal is a sign of life
		b.errors, b.retryAt = 0, time.Time{}
		return false
	}
	died = b.retryAt.IsZero()
	b.retryAt = time.Now().Add(cooldown)
	return died
}

// recovered notes an answer, and reports whether the backend had counted as dead.
func (b *Breaker) recovered() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	wasDead := !b.retryAt.IsZero()
	b.errors, b.retryAt = 0, time.Time{}
	return wasDead
}
