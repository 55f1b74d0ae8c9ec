package cli

import (
	"os"
	"runtime/debug"
)

// limitHeap has the collector work harder as the heap nears the budget, where it would otherwise let it grow to twice
// that. The limit is soft, and leaves room for the open streams and the stored responses.
// GOMEMLIMIT overrides it.
func (c *serveCommand) limitHeap() {
	const perStream = 128 << 10
	rest := max(128, int64(c.StoreMB)) << 20
	if os.Getenv("GOMEMLIMIT") == "" && c.MaxBufferedMB > 0 && c.MaxRequests > 0 {
		debug.SetMemoryLimit(max(c.MaxBufferedMB<<20, int64(c.MaxRequests)*perStream) + rest)
	}
}
