package proxy

import (
	"bytes"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/messages"
	"github.com/toolhoist/toolhoist/internal/api/ollama"
	"github.com/toolhoist/toolhoist/internal/api/responses"
)

var responsesSuffix = []byte("/responses")

type chatRoute struct {
	suffix   []byte
	protocol api.Protocol
}

// chatRoutes are the POST routes that go through the chain, by the end of their path, so that any prefix may stand
// before it. Every other route passes through.
func (s *Server) chatRoutes() []chatRoute {
	return []chatRoute{
		{[]byte("/chat/completions"), completions.Protocol{}},
		{responsesSuffix, responses.Protocol{Store: s.store}},
		{[]byte("/api/chat"), ollama.Protocol{}},
		{[]byte("/v1/messages"), messages.Protocol{}},
	}
}

// protocolOf returns the protocol of a POST route, or nil.
func (s *Server) protocolOf(path []byte) api.Protocol {
	for _, route := range s.routes {
		if bytes.HasSuffix(path, route.suffix) {
			return route.protocol
		}
	}
	return nil
}
