// Package endpoint reads the URL of an OpenAI-compatible server as people type it.
package endpoint

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// URL locates a server. Root and API are escaped paths without a final slash.
type URL struct {
	Scheme string // "http" or "https"
	Host   string // as typed, with or without a port
	Root   string // where the server's own routes are, such as /props; usually empty
	API    string // where the OpenAI routes are; usually /v1
}

// userInfo also finds what url.Parse would take for a port or a path, as in http://me:12/34@host or http:/me:pw@host.
// Only a part of a path that begins with @, such as /@cf, is left alone.
var userInfo = regexp.MustCompile(`[^/]@`)

var errUserInfo = errors.New("the URL holds a user name or password: give the key with its own flag")

// Parse accepts host:port, a server's address, a base URL or the full URL of its chat route. No error repeats what was typed.
func Parse(typed string) (URL, error) {
	raw := strings.TrimSpace(typed)
	if raw == "" {
		return URL{}, errors.New("the URL is empty: give one such as http://127.0.0.1:8080")
	}
	if userInfo.MatchString(raw) {
		return URL{}, errUserInfo
	}
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil: // which is not repeated, since it quotes the URL
		return URL{}, errors.New("the URL cannot be read: give one such as http://127.0.0.1:8080")
	case u.User != nil:
		return URL{}, errUserInfo
	case u.RawQuery != "" || u.Fragment != "":
		return URL{}, errors.New("the URL has a query or fragment: give only the part before ? or #")
	case u.Scheme != "http" && u.Scheme != "https":
		return URL{}, errors.New("the URL must begin with http:// or https://")
	case u.Host == "":
		return URL{}, errors.New("the URL has no host")
	case u.Hostname() == "":
		u.Host = "127.0.0.1" + u.Host
	}
	api, wasChat := strings.CutSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/chat/completions")
	if strings.HasSuffix(api, "/v1/models") {
		api = strings.TrimSuffix(api, "/models")
	}
	if api == "" && !wasChat {
		api = "/v1"
	}
	return URL{Scheme: u.Scheme, Host: u.Host, Root: strings.TrimSuffix(api, "/v1"), API: api}, nil
}

// Origin is the scheme and host.
func (u URL) Origin() string { return u.Scheme + "://" + u.Host }

// String is the base URL that an OpenAI client takes.
func (u URL) String() string { return u.Origin() + u.API }

// ChatPath is the path of the chat route.
func (u URL) ChatPath() string { return u.API + "/chat/completions" }

// Hostname is the host without its port.
func (u URL) Hostname() string { return (&url.URL{Host: u.Host}).Hostname() }

// Address is the host and port to dial.
func (u URL) Address() string {
	port := (&url.URL{Host: u.Host}).Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return net.JoinHostPort(u.Hostname(), port)
}
