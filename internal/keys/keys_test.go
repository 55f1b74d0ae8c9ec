package keys

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func setOf(text string, key Key, earlier *Set) (*Set, *Key) {
	set := &Set{}
	set.Add(text, key, earlier)
	return set, set.find(text)
}

// retryAfter is empty for a request that is let in.
func retryAfter(key *Key) string {
	refusal, refused := errors.AsType[*chat.Error](key.Begin())
	if !refused {
		key.End()
		return ""
	}
	return refusal.Header.Get("Retry-After")
}

func TestNoMinuteHoldsMoreThanTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, key := setOf("k", Key{Name: "rover", PerMinute: 2}, nil)
		began := time.Now()
		for _, step := range []struct {
			at   float64 // seconds
			want string
		}{{0, ""}, {20, ""}, {20, "40"}, {59.5, "1"}, {60, ""}, {60, "20"}, {80, ""}, {300, ""}, {300, ""}, {300, "60"}} {
			time.Sleep(time.Duration(step.at*float64(time.Second)) - time.Since(began))
			if got := retryAfter(key); got != step.want {
				t.Errorf("at %v s, Retry-After is %q, want %q", step.at, got, step.want)
			}
		}
	})
}

func TestUsageFollowsTheNameThroughAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before, old := setOf("old", Key{Name: "rover", PerMinute: 5}, nil)
		for range 3 {
			retryAfter(old)
			time.Sleep(10 * time.Second)
		}
		after, rotated := setOf("new", Key{Name: "rover", PerMinute: 1}, before)
		if got := retryAfter(rotated); got != "50" {
			t.Errorf("under a lowered limit, Retry-After is %q, want 50", got)
		}
		renamed, _ := setOf("old", Key{Name: "other"}, before)
		if after.Current(old) != nil || renamed.Current(old) != nil || before.Current(old) != old {
			t.Error("a key is current only with its text and its name")
		}
	})
}
