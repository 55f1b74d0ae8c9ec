package proxy

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// apiKey is the key that clients must show.
type apiKey struct {
	hash   [sha256.Size]byte // comparing hashes hides the key's length
	secret secret.Set        // searched for only once a client has shown the key, since that is not in constant time
}

// newAPIKey returns nil for an empty key.
func newAPIKey(key string) *apiKey {
	if key == "" {
		return nil
	}
	return &apiKey{sha256.Sum256([]byte(key)), secret.New(key)}
}

func (k *apiKey) is(text string) bool {
	got := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return subtle.ConstantTimeCompare(got[:], k.hash[:]) == 1
}

// isShownIn reports whether a header presents the key, as the clients of OpenAI, Anthropic or Azure do.
func (k *apiKey) isShownIn(field chat.HeaderField) bool {
	switch field.Name {
	case "Authorization":
		scheme, token, _ := strings.Cut(field.Value, " ")
		return k.is(token) && strings.EqualFold(scheme, "Bearer")
	case chat.APIKeyHeader, "Api-Key":
		return k.is(field.Value)
	}
	return false
}

// checkKey demands the proxy's key, and then takes every header and parameter that holds it out of the request. Another
// value in x-api-key goes on, since it may be a gateway's own key.
func (x *exchange) checkKey() error {
	key := x.server.key
	if key == nil || x.isPreflight() {
		return nil
	}
	if !slices.ContainsFunc(x.header, key.isShownIn) {
		x.http.Response.Header.Set("WWW-Authenticate", "Bearer")
		return chat.Errorf(http.StatusUnauthorized, "invalid_api_key",
			"the API key is missing or wrong: send it as Authorization: Bearer KEY, or as x-api-key: KEY")
	}
	x.header = slices.DeleteFunc(x.header, func(field chat.HeaderField) bool {
		return field.Name == "Authorization" || key.secret.In(field.Value)
	})
	if x.query != "" {
		x.query = strings.Join(slices.DeleteFunc(strings.Split(x.query, "&"), func(parameter string) bool {
			unescaped, _ := url.QueryUnescape(parameter) // empty if it is malformed
			return key.secret.In(parameter) || key.secret.In(unescaped)
		}), "&")
	}
	return nil
}

// serverOf returns the origin of the server that a client means its credentials for when it asks for a model. For a quorum
// that is the one server of all its members. It is empty if there is none.
func (c *routing) serverOf(model string) (origin string) {
	if to := c.backends[model]; to != nil {
		return to.client.URL.Origin()
	}
	for i, member := range c.config.Quorums[model].Members {
		if own := c.serverOf(member); i == 0 {
			origin = own
		} else if own != origin {
			return ""
		}
	}
	return origin
}
