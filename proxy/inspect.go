package proxy

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/inspect"
	"github.com/toolhoist/toolhoist/internal/stage"
)

const inspectorPath = "/inspect"

// answerInspector answers the inspector's routes, and reports whether path is one. They are not logged or counted, since
// the page asks every second.
func (s *Server) answerInspector(ctx *fasthttp.RequestCtx, path []byte) bool {
	if s.inspector == nil {
		return false
	}
	rest, found := strings.CutPrefix(string(path), inspectorPath)
	if !found || rest != "" && rest[0] != '/' {
		return false
	}
	for _, field := range inspect.Header() {
		ctx.Response.Header.Set(field.Name, field.Value)
	}
	x := &exchange{server: s, http: ctx, header: upstream.EndToEnd(ctx.Request.Header.All())}
	if err := stage.Guard(&s.log, func() error { return x.inspect(rest) }); err != nil {
		x.fail(err)
		writeError(ctx, nil, x.failure)
	}
	if length := ctx.Request.Header.ContentLength(); length > 0 || length == -1 { // a body, which was not read
		ctx.SetConnectionClose()
	}
	return true
}

func (x *exchange) inspect(path string) error {
	if !x.http.IsGet() && !x.http.IsHead() {
		return chat.Errorf(http.StatusMethodNotAllowed, "invalid_request", "the inspector can only be read")
	}
	host := string(x.http.Request.Header.Host())
	if err := x.refuseOtherSites(host, path == ""); err != nil {
		return err
	}
	keyErr := x.checkKey()
	if path == "" {
		if keyErr != nil { // a browser cannot send the key when it opens the page, which holds no data and asks for it
			x.http.SetStatusCode(http.StatusUnauthorized)
		}
		x.http.SetContentType("text/html; charset=utf-8")
		x.http.Response.SetBodyRaw(inspect.Page())
		return nil
	}
	if keyErr != nil {
		return keyErr
	}
	query, err := url.ParseQuery(string(x.http.URI().QueryString()))
	if err != nil {
		return chat.BadRequest("the query is malformed: %v", err)
	}
	proxy := inspect.Proxy{URL: url.URL{Scheme: "http", Host: host}, NeedsKey: x.server.keyHash != nil}
	if x.http.IsTLS() || x.header.Get("X-Forwarded-Proto") == "https" {
		proxy.URL.Scheme = "https"
	}
	contentType, body, err := x.server.inspector.Answer(path, query, proxy)
	if err != nil {
		return err
	}
	x.http.SetContentType(contentType)
	x.http.Response.SetBodyRaw(body)
	return nil
}

// refuseOtherSites keeps out the pages of other origins, and those that have pointed a name of their own at this address.
func (x *exchange) refuseOtherSites(host string, isPage bool) error {
	name := strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
	_, err := netip.ParseAddr(name)
	isListed := slices.ContainsFunc(x.server.inspectHosts, func(listed string) bool {
		return strings.EqualFold((&url.URL{Host: strings.TrimSpace(listed)}).Hostname(), name)
	})
	if err != nil && name != "localhost" && !isListed {
		return chat.Errorf(http.StatusForbidden, "host_not_allowed",
			"the inspector answers only under an IP address, localhost, or a name given with --inspect-host")
	}
	origin, site := x.header.Get("Origin"), x.header.Get("Sec-Fetch-Site")
	_, originHost, _ := strings.Cut(origin, "://")
	isOwn := (origin == "" || strings.EqualFold(originHost, host)) && (site == "" || site == "none" || site == "same-origin")
	followsLink := isPage && origin == "" && x.header.Get("Sec-Fetch-Dest") == "document"
	if !isOwn && !followsLink {
		return chat.Errorf(http.StatusForbidden, "origin_not_allowed", "the inspector is closed to other sites' pages")
	}
	return nil
}
