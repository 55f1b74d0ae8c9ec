package proxy

import (
	"bytes"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
)

// chatRoutes are the POST routes that go through the chain, by the end of their path, so that any prefix may stand
// before it. Every other route passes through.
var chatRoutes = []struct {
	suffix   []byte
	protocol api.Protocol
}{
	{[]byte("/chat/completions"), completions.Protocol{}},
}

// protocolOf returns the protocol of a POST route, or nil.
func protocolOf(path []byte) api.Protocol {
	for _, route := range chatRoutes {
		if bytes.HasSuffix(path, route.suffix) {
			return route.protocol
		}
	}
	return nil
}
