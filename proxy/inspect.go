package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
	"github.com/toolhoist/toolhoist/internal/inspect"
)

const inspectorPath = "/inspect"

// answerInspector answers the inspector's routes, and reports whether path is one. They are not logged or counted, since
// the page asks every second.
func (s *Server) answerInspector(ctx *fasthttp.RequestCtx, path string, from site) bool {
	if s.inspector == nil {
		return false
	}
	rest, found := strings.CutPrefix(path, inspectorPath)
	if !found || rest != "" && rest[0] != '/' {
		return false
	}
	for _, field := range inspect.Header() {
		ctx.Response.Header.Set(field.Name, field.Value)
	}
	x := &exchange{server: s, http: ctx, conn: ctx.Conn().(*clientConn), site: from}
	x.header = upstream.EndToEnd(ctx.Request.Header.All())
	if err := guard.Run(&s.log, func() error { return x.inspect(rest) }); err != nil {
		x.fail(err)
		writeError(ctx, nil, x.failure)
	}
	if hasBody(ctx) { // which was not read
		ctx.SetConnectionClose()
	}
	return true
}

func (x *exchange) inspect(path string) error {
	if !x.http.IsGet() && !x.http.IsHead() {
		return chat.Errorf(http.StatusMethodNotAllowed, "invalid_request", "the inspector can only be read")
	}
	// It shows conversations, so it is for its own page alone, and checks the host with a key or without.
	header := &x.http.Request.Header
	if !x.server.access.isOwnHost(header) {
		return hostNotAllowed(header)
	}
	if opensPage := path == "" && followsLink(header); x.site != ownSite && !opensPage {
		return chat.Errorf(http.StatusForbidden, "origin_not_allowed", "the inspector is closed to other sites' pages")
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
	proxy := inspect.Proxy{URL: url.URL{Scheme: "http", Host: string(header.Host())}, NeedsKey: x.server.needsKey()}
	proxy.Viewer = x.keyName()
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

// keyHeaders names the headers in which the client has sent a key for the backend, which a saved curl has to send again.
func (x *exchange) keyHeaders() []string {
	names := []string{"Authorization", chat.APIKeyHeader, "Api-Key"}
	return slices.DeleteFunc(names, func(name string) bool { return x.header.Get(name) == "" })
}
