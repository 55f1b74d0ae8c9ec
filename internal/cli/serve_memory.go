package cli

import (
	"os"
	"runtime/debug"
)

// limitHeap has the collector work harder as the heap nears the budget, where it would otherwise let it grow to twice
// that. The limit is soft, and leaves room for the open streams themselves. GOMEMLIMIT overrides it.
func (c *serveCommand) limitHeap() {
	const rest, perStream = 128 << 20, 128 << 10
	if os.Getenv("GOMEMLIMIT") == "" && c.MaxBufferedMB > 0 && c.MaxRequests > 0 {
		debug.SetMemoryLimit(max(c.MaxBufferedMB<<20, int64(c.MaxRequests)*perStream) + rest)
	}
}
