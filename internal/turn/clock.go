package turn

import (
	"context"
	"time"
)

// clock cancels an attempt unless it is stopped in time. A nil clock is no limit. It is not safe for concurrent use.
type clock struct {
	cancel context.CancelCauseFunc
	cause  error
	left   time.Duration // when it was last resumed
	since  time.Time
	timer  *time.Timer // nil while it is not running
	done   bool
}

// startClock returns a context that ends with cause once the clock has run for limit.
func startClock(ctx context.Context, limit time.Duration, cause error) (context.Context, *clock) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &clock{cancel: cancel, cause: cause, left: limit}
	c.resume()
	return ctx, c
}

func (c *clock) running() bool { return c != nil && c.timer != nil }

func (c *clock) resume() {
	if c != nil && c.timer == nil && !c.done {
		c.since, c.timer = time.Now(), time.AfterFunc(c.left, func() { c.cancel(c.cause) })
	}
}

// pause reports whether there is time left.
func (c *clock) pause() (inTime bool) {
	if !c.running() {
		return true
	}
	inTime = c.timer.Stop()
	if !inTime {
		c.cancel(c.cause) // the timer's own call may not have run yet
	}
	c.timer, c.left = nil, c.left-time.Since(c.since)
	return inTime
}

// stop is pause for good.
func (c *clock) stop() (inTime bool) {
	c.done = true
	return c.pause()
}

func (c *clock) release() {
	if c != nil {
		c.stop()
		c.cancel(nil)
	}
}
