package proxy

import (
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/messages"
	"github.com/toolhoist/toolhoist/internal/api/ollama"
	"github.com/toolhoist/toolhoist/internal/api/responses"
)

// protocols lists what clients may speak. Each names its own routes, and every other route passes through.
func protocols(store *responses.Store) []api.Protocol {
	return []api.Protocol{
		completions.Protocol{},
		responses.Protocol{Store: store},
		ollama.Protocol{},
		messages.Protocol{},
	}
}

// sideRoute is a side route with the protocol whose shape its errors have.
type sideRoute struct {
	api.SideRoute
	protocol api.Protocol
}

// routeTable finds the route of a request. Paths are matched by their ends, so that any prefix may stand before them.
type routeTable struct {
	protocols []api.Protocol
	sides     []*sideRoute
}

func newRouteTable(protocols []api.Protocol) routeTable {
	table := routeTable{protocols: protocols}
	for _, protocol := range protocols {
		if lister, ok := protocol.(api.SideRouter); ok {
			for _, route := range lister.SideRoutes() {
				table.sides = append(table.sides, &sideRoute{route, protocol})
			}
		}
	}
	return table
}

// protocolOf returns the protocol whose chat route a path is, or nil.
func (t *routeTable) protocolOf(path string) api.Protocol {
	for _, protocol := range t.protocols {
		if strings.HasSuffix(path, protocol.Path()) {
			return protocol
		}
	}
	return nil
}

// sideRouteOf returns the side route of a request, or nil.
func (t *routeTable) sideRouteOf(header *fasthttp.RequestHeader, path string) *sideRoute {
	method := string(header.Method())
	for _, route := range t.sides {
		if route.Matches(method, path) && (route.Header == "" || header.Peek(route.Header) != nil) {
			return route
		}
	}
	return nil
}
