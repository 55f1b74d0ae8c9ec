// Package voice holds the times that a live voice agent can wait, which diagnose and bench both judge by.
package voice

import (
	"cmp"
	"errors"
	"time"
)

// Limits are also the flags of both commands. A zero stands for the default.
type Limits struct {
	FirstWord time.Duration `name:"voice-first-word" placeholder:"400ms" help:"The longest wait for a reply's first spoken word."`
	Reply     time.Duration `name:"voice-reply" placeholder:"5s" help:"The longest that a whole reply may take."`
}

// Filled returns the limits with the default for each that is zero.
func (l Limits) Filled() Limits {
	return Limits{cmp.Or(l.FirstWord, 400*time.Millisecond), cmp.Or(l.Reply, 5*time.Second)}
}

// Check refuses limits that nothing could meet.
func (l Limits) Check() error {
	if l.FirstWord < 0 || l.Reply < 0 {
		return errors.New("--voice-first-word and --voice-reply cannot be negative")
	}
	return nil
}
