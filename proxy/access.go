package proxy

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// site is where a request comes from, by the headers that a browser sets and a page cannot change.
type site int

const (
	ownSite     site = iota // a client that is no web page, or a page that the proxy itself served
	listedSite              // a page of one of Config.AllowOrigins
	localSite               // a desktop app, or a page from the user's own machine
	foreignSite             // any other page
)

var (
	// appSchemes are the origins of desktop apps, which no web site can take. Ollama lets the same ones in.
	appSchemes = []string{"app", "file", "tauri", "vscode-file", "vscode-webview"}
	// containerHosts are the names under which a container reaches its host's loopback address. Nobody can register them.
	containerHosts = []string{"host.docker.internal", "host.containers.internal"}
)

// access keeps web pages away from a proxy that has no key. A browser lets any page send requests to any address, and a
// site can point its own name at this machine, which makes its pages same-origin. So both Origin and Host are checked.
type access struct {
	origins, hosts patterns
	anyOrigin      bool
	needsKey       func() bool // a reload may bring the first key
	listsHosts     bool        // then Host is checked on every address, as a container needs whose port is published on loopback
}

func newAccess(config *Config, needsKey func() bool) (*access, error) {
	a := &access{needsKey: needsKey}
	for _, typed := range config.AllowOrigins {
		origin := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(typed)), "/")
		scheme, host, _ := strings.Cut(origin, "://")
		switch {
		case origin == "":
		case origin == "*":
			a.anyOrigin = true
		case origin == "null":
			return nil, fmt.Errorf(`--allow-origin %s: any site can send that origin; give "*" if every site is meant`, origin)
		case host == "" || strings.ContainsAny(host, "/?#@ "):
			return nil, fmt.Errorf(
				"--allow-origin %q: give a scheme and a host with no path, such as https://app.example.com",
				typed,
			)
		default:
			defaultPort := map[string]string{"http": ":80", "https": ":443"}[scheme] // which browsers leave out
			a.origins.add(strings.TrimSuffix(origin, defaultPort))
		}
	}
	for _, typed := range config.AllowHosts {
		if strings.ContainsAny(strings.TrimSpace(typed), "/?#@ ") {
			return nil, fmt.Errorf("--allow-host %q: give only the name, such as robot.local", typed)
		}
		a.hosts.add(hostName(typed))
	}
	a.listsHosts = len(a.hosts) > 0
	machine, _ := os.Hostname() // empty on an error
	for _, name := range slices.Concat(config.InspectHosts, containerHosts, []string{machine}) {
		a.hosts.add(hostName(name))
	}
	return a, nil
}

// check returns the site of a request, and an error if that site may use no route. With a key, the key decides.
func (a *access) check(ctx *fasthttp.RequestCtx) (site, error) {
	header := &ctx.Request.Header
	from := a.siteOf(header)
	if a.needsKey() {
		return from, nil
	}
	onlyHostIsForeign := from == foreignSite && isSameOrigin(header)
	checksHost := a.listsHosts || onlyHostIsForeign || ctx.LocalIP().IsLoopback()
	switch {
	case checksHost && !a.isOwnHost(header):
		return foreignSite, hostNotAllowed(header)
	case from == foreignSite:
		return foreignSite, originNotAllowed(header, "toolhoist while it has no --api-key")
	}
	return from, nil
}

func (a *access) siteOf(header *fasthttp.RequestHeader) site {
	origin := strings.ToLower(string(header.Peek("Origin")))
	switch {
	case origin == "" && !isFromOtherOrigin(header):
		return ownSite
	case isSameOrigin(header) && (a.needsKey() || a.isOwnHost(header)):
		return ownSite
	case a.anyOrigin || a.origins.match(origin):
		return listedSite
	case a.needsKey(): // the backend says which other pages may read its replies
		return foreignSite
	case origin == "":
		// A page's fetch always names its origin, so one that does not is an app's. Images, scripts and frames name none.
		if string(header.Peek("Sec-Fetch-Mode")) == "cors" || followsLink(header) {
			return localSite
		}
	case isLocalOrigin(origin):
		return localSite
	}
	return foreignSite
}

func isFromOtherOrigin(header *fasthttp.RequestHeader) bool {
	relation := string(header.Peek("Sec-Fetch-Site"))
	return relation == "cross-site" || relation == "same-site"
}

// followsLink reports whether the browser is opening the address as a page of its own, which no other page can read.
func followsLink(header *fasthttp.RequestHeader) bool {
	return len(header.Peek("Origin")) == 0 && string(header.Peek("Sec-Fetch-Dest")) == "document"
}

func isSameOrigin(header *fasthttp.RequestHeader) bool {
	_, host, _ := strings.Cut(string(header.Peek("Origin")), "://")
	return host != "" && strings.EqualFold(host, string(header.Host()))
}

func isLocalOrigin(origin string) bool {
	scheme, host, isURL := strings.Cut(origin, "://")
	if scheme != "http" && scheme != "https" {
		return isURL && slices.Contains(appSchemes, scheme)
	}
	name := hostName(host)
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || address.IsUnspecified() || isLocalhost(name)
}

// isOwnHost reports whether the request's Host is one that no other site can point at this machine. Browsers always send one.
func (a *access) isOwnHost(header *fasthttp.RequestHeader) bool {
	name := hostName(chat.View(header.Host()))
	if name == "" || isLocalhost(name) {
		return true
	}
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || a.hosts.match(name)
}

func isLocalhost(name string) bool {
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// hostName reads "Robot.local.:8484" as "robot.local", and "[::1]:8484" as "::1".
func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: strings.TrimSpace(host)}).Hostname(), "."))
}

func hostNotAllowed(header *fasthttp.RequestHeader) error {
	return chat.Errorf(http.StatusForbidden, "host_not_allowed",
		"toolhoist does not answer under the name %.80q, which a web page may have pointed here: "+
			"if it is yours, list it with --allow-host",
		hostName(string(header.Host())))
}

func originNotAllowed(header *fasthttp.RequestHeader, what string) error {
	page := "another site"
	if origin := header.Peek("Origin"); len(origin) > 0 {
		page = fmt.Sprintf("the origin %.80q", origin)
	}
	return chat.Errorf(http.StatusForbidden, "origin_not_allowed",
		"a web page of %s cannot use %s: if you trust it, list its origin with --allow-origin", page, what)
}

// patterns are texts in which * stands for anything.
type patterns []*regexp.Regexp

func (p *patterns) add(pattern string) {
	if pattern != "" {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
		*p = append(*p, regexp.MustCompile("^"+strings.ReplaceAll(literal, `\*`, ".*")+"$"))
	}
}

func (p patterns) match(text string) bool {
	return slices.ContainsFunc(p, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}
