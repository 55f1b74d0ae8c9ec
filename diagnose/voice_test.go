package diagnose

import (
	"testing"
	"time"
)

func TestVoiceLimitsCanBeSet(t *testing.T) {
	url := serve(t, startBackend(healthy))
	for _, c := range []struct {
		firstWord, reply time.Duration
		want             string
	}{{time.Hour, time.Hour, "pass"}, {time.Nanosecond, time.Hour, "warn"}, {time.Hour, time.Nanosecond, "warn"}} {
		report := reportOn(t, Options{URL: url, VoiceFirstWord: c.firstWord, VoiceReply: c.reply})
		if check := report.Get(`checks.#(name=="first_token")`); check.Get("raw.status").Str != c.want {
			t.Errorf("%+v: got %s", c, check)
		}
	}
}
