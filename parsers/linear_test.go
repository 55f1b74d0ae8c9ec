package parsers_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/parsers"
)

// cost streams a reply, and returns the bytes that were passed and those that were allocated, each for one of its own.
func cost(reply []byte) (passed, allocated float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := parsers.NewScanner(offered(), discard)
	for at := 0; at < len(reply); at += 16 {
		s.Write(parsers.Content, reply[at:min(at+16, len(reply))])
	}
	s.Close(parsers.Stopped)
	runtime.ReadMemStats(&after)
	size := float64(len(reply))
	return float64(s.Work()) / size, float64(after.TotalAlloc-before.TotalAlloc) / size
}

// TestWorkIsLinear counts work instead of timing it. If it were quadratic, a byte of a text four times as long would
// cost four times as much. Allocation stands for the copying that the cursor does not see.
func TestWorkIsLinear(t *testing.T) {
	const size, mostGrowth, mostPasses = 30_000, 2, 100
	for name, text := range hostile {
		t.Run(name, func(t *testing.T) {
			reply := func(size int) []byte { return []byte(text[0] + strings.Repeat(text[1], size/len(text[1]))) }
			shortPassed, shortAllocated := cost(reply(size))
			passed, allocated := cost(reply(4 * size))
			t.Logf("for each byte: %.1f then %.1f passes, %.0f then %.0f bytes", shortPassed, passed, shortAllocated, allocated)
			if passed < 1 || passed > mostPasses || passed > mostGrowth*shortPassed {
				t.Error("the passes are out of bounds")
			}
			if allocated > mostGrowth*max(shortAllocated, 1) {
				t.Error("allocation grows faster than the text")
			}
		})
	}
}
