package proxy

import (
	"bytes"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
)

// The values of Backend.Translate.
const (
	translateAuto   = "auto"
	translateAlways = "always"
	translateNever  = "never"
)

// routeLifetime is how long it is remembered that a backend has a route, or lacks it.
const routeLifetime = 5 * time.Minute

// ownRoutes remembers which routes a backend of no known kind has itself. The names are the proxy's, so they are few.
type ownRoutes struct{ seen sync.Map }

// knownRoute is what was last seen of one route, and until when that is believed.
type knownRoute struct {
	has     bool
	expires time.Time
}

func (o *ownRoutes) remember(route string, has bool) {
	o.seen.Store(route, knownRoute{has, time.Now().Add(routeLifetime)})
}

func (o *ownRoutes) recall(route string) (has, known bool) {
	value, _ := o.seen.Load(route)
	last, _ := value.(knownRoute)
	known = time.Now().Before(last.expires)
	return known && last.has, known
}

// serveChat answers a request on one of the chat routes.
func (x *exchange) serveChat() error {
	x.beginTrace()
	if _, isHub := x.protocol.(completions.Protocol); isHub {
		return x.relayChat()
	}
	to := x.backendOfBody()
	if to != nil && to.translate == translateAuto && !x.keepsToOwnStore(to) && x.needsBackendsRoute() {
		x.protocol = nil
		return x.passThrough()
	}
	return x.translateOrPass(to, x.protocol.Name(), x.relayChat)
}

// backendOfBody returns the one backend, or else that of the body's model. It is nil for a quorum or an unknown name.
func (x *exchange) backendOfBody() *target {
	if only := x.routing.backend(""); only != nil {
		return only
	}
	name, _ := x.namedModel()
	return x.routing.backend(name)
}

// bodyFor returns the request's body with the model under the name that its backend knows.
func (x *exchange) bodyFor(to *target) []byte {
	name, rename := x.namedModel()
	if name == "" || name == to.model || x.routing.routes == nil {
		return x.body
	}
	return rename(to.model)
}

func (x *exchange) needsBackendsRoute() bool {
	if x.isCompressed() {
		return true
	}
	partial, ok := x.protocol.(api.Partial)
	return ok && partial.NeedsBackend(x.body)
}

// translateOrPass runs translate, unless the backend is to answer the route itself. A provider's own route has things
// that a translation would lose, such as hosted tools, while the known servers' routes leak.
func (x *exchange) translateOrPass(to *target, route string, translate func() error) error {
	if to == nil || x.surelyTranslates(to, route) {
		return translate()
	}
	response, err := x.forward(to, x.bodyFor(to))
	if err != nil {
		return err
	}
	if to.translate == translateAuto && x.showsNoRoute(to, route, response.Status) {
		response.Close()
		return translate()
	}
	x.protocol = nil
	return x.relayResponse(to, response)
}

// surelyTranslates reports whether a route is translated without first trying the backend's own.
func (x *exchange) surelyTranslates(to *target, route string) bool {
	if to.translate != translateAuto {
		return to.translate == translateAlways
	}
	if to.failsOver || x.keepsToOwnStore(to) { // only a translated request can do those
		return true
	}
	if has, known := to.own.recall(route); known {
		return !has
	}
	return to.profiles.Kind(x.header) != backend.Unknown
}

// providersState matches the routes on which a provider keeps conversations.
var providersState = regexp.MustCompile(`/(responses|conversations)(/|$)`)

// keepsToOwnStore reports whether a request must stay away from what a provider stores. The provider sees one key for all
// callers, and would give one named key's responses to another.
func (x *exchange) keepsToOwnStore(to *target) bool {
	return x.keyName() != "" && to.translate != translateNever && providersState.MatchString(pathOf(x.http))
}

// showsNoRoute reads the status of a request that was passed on. A 404 may be about a model or an item that the request
// names, so it counts only if a request that names nothing gets one too.
func (x *exchange) showsNoRoute(to *target, route string, status int) bool {
	has, _ := to.own.recall(route)
	if !has && status < http.StatusMultipleChoices { // not renewed, or a server that was once mistaken would stay so
		to.own.remember(route, true)
	}
	if has || !meansNoRoute(status) {
		return false
	}
	if len(x.body) > 0 {
		response, err := x.forward(to, []byte("{}"))
		if err != nil {
			return false
		}
		defer response.Close()
		if !meansNoRoute(response.Status) {
			return false
		}
	}
	to.own.remember(route, false)
	return true
}

func meansNoRoute(status int) bool {
	return status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
}

// withoutReply matches the routes that take tools and ask no model, such as /tokenize and /v1/responses/input_tokens.
var withoutReply = regexp.MustCompile(`(tokenize|tokens|apply-template)/?$`)

// warnIfUnparsed says, once for each backend, that a model was given tools on a route whose reply is not read.
func (x *exchange) warnIfUnparsed(to *target, response *upstream.Response) {
	if to.warned.Load() || response.Status != http.StatusOK || !bytes.Contains(x.body, []byte(`"tools"`)) {
		return
	}
	path := x.http.Path()
	if completions.CheckRequest(x.body) != nil || !gjson.GetBytes(x.body, "tools.0").Exists() || withoutReply.Match(path) {
		return
	}
	if !to.warned.Swap(true) {
		x.server.log.Warn().Bytes("path", path[:min(len(path), 256)]).Str("translate", to.translate).
			Msg("a request with tools passed through unparsed, so calls that leak on this route stay in the text; " +
				"--translate always parses Responses, Messages and /api/chat")
	}
}
