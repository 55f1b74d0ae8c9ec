package proxy

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
)

const preflightTimeout = 5 * time.Second

// isPreflight reports whether a browser asks if a page of another origin may send a request. It never sends a key with that.
func (x *exchange) isPreflight() bool {
	asks := x.http.IsOptions() && x.header.Get("Origin") != "" && x.header.Get("Access-Control-Request-Method") != ""
	return asks && !hasBody(x.http)
}

func hasBody(ctx *fasthttp.RequestCtx) bool {
	const chunked = -1
	length := ctx.Request.Header.ContentLength()
	return length > 0 || length == chunked
}

// allowReading tells the browser that a page which the proxy has let in may read the reply, whatever the backend said.
func (a *access) allowReading(ctx *fasthttp.RequestCtx, from site) {
	if from != listedSite && from != localSite || len(ctx.Request.Header.Peek("Origin")) == 0 {
		return
	}
	header := &ctx.Response.Header
	for _, name := range []string{"Allow-Origin", "Allow-Credentials", "Expose-Headers"} {
		header.Del("Access-Control-" + name) // a browser refuses a reply that has one twice
	}
	header.Add("Vary", "Origin")
	header.Set("Access-Control-Expose-Headers", "*, Retry-After, "+requestIDHeader)
	if a.anyOrigin { // then no page gets to use the cookies that the browser has for a gateway in front
		header.Set("Access-Control-Allow-Origin", "*")
		return
	}
	header.SetBytesV("Access-Control-Allow-Origin", ctx.Request.Header.Peek("Origin"))
	header.Set("Access-Control-Allow-Credentials", "true")
}

func isAboutOrigins(name string) bool {
	return name == "Origin" || strings.HasPrefix(name, "Access-Control-")
}

// answerPreflight allows whatever a page that the proxy has let in asks for. Any other gets here only if there is a key.
func (x *exchange) answerPreflight() error {
	if x.site == foreignSite {
		return x.relayPreflight()
	}
	header := &x.http.Response.Header
	header.Set("Access-Control-Max-Age", "600")
	for asked, allowed := range map[string]string{"Method": "Methods", "Headers": "Headers", "Private-Network": "Private-Network"} {
		if value := x.header.Get("Access-Control-Request-" + asked); value != "" {
			header.Set("Access-Control-Allow-"+allowed, value)
		}
	}
	x.http.SetStatusCode(http.StatusNoContent)
	return nil
}

// relayPreflight leaves the decision to the backends. A preflight names no model, so all of them have to allow the origin.
// Since it needs no key, none is sent on, and nothing but the decision comes back.
func (x *exchange) relayPreflight() error {
	x.query = "" // it may hold the key
	origin, asked := x.header.Get("Origin"), map[string]bool{}
	var allowed chat.Header
	for _, to := range x.routing.targets() {
		if asked[to.client.URL.String()] {
			continue
		}
		asked[to.client.URL.String()] = true
		answer, err := x.askPreflight(to)
		if err != nil {
			continue // it answers nothing now, and its fallback has to stay within reach
		}
		if open := answer.Get("Access-Control-Allow-Origin"); open != origin && open != "*" {
			return chat.Errorf(http.StatusForbidden, "origin_not_allowed",
				"the backend does not allow requests from this origin: if you trust it, list it with --allow-origin")
		}
		allowed = answer
	}
	if allowed == nil {
		return chat.Errorf(http.StatusBadGateway, chat.CodeUnreachable, "no backend can be reached")
	}
	copyHeader(x.http, allowed)
	x.http.Response.Header.Add("Vary", "Origin")
	x.http.SetStatusCode(http.StatusNoContent)
	return nil
}

// askPreflight returns the backend's Access-Control headers, or none if it refuses.
func (x *exchange) askPreflight(to *target) (chat.Header, error) {
	path, err := x.targetOn(to.client.URL)
	if err != nil {
		return nil, nil // a path that leaves the backend's prefix is open to nobody
	}
	if x.server.routes.protocolOf(pathOf(x.http)) != nil { // the backend may lack the route of a protocol that is translated
		path = to.client.URL.ChatPath()
	}
	client := to.client.Anonymous(preflightTimeout)
	defer client.Close()
	ctx, cancel := context.WithTimeout(x.ctx, preflightTimeout)
	defer cancel()
	others := func(name string) bool { return !isAboutOrigins(name) }
	header := slices.Clone(x.header).Without(others)
	response, err := client.Do(ctx, upstream.Request{Method: http.MethodOptions, Target: path, Header: header})
	if err != nil {
		return nil, err
	}
	defer response.Close()
	if response.Status/100 != 2 {
		return nil, nil
	}
	return response.Header().Without(others), nil
}
