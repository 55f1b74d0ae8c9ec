package proxy

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// checkKey looks for the proxy's key in a bearer token or in x-api-key, and keeps it from the backend. Another value in
// x-api-key goes on, since it may be a gateway's own key.
func (x *exchange) checkKey() error {
	want := x.server.keyHash
	if want == nil || x.isPreflight() {
		return nil
	}
	isKey := func(text string) bool {
		got := sha256.Sum256([]byte(strings.TrimSpace(text))) // hashes hide the key's length
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	hasKey := func(field chat.HeaderField) bool { return field.Name == chat.APIKeyHeader && isKey(field.Value) }
	scheme, token, _ := strings.Cut(string(x.http.Request.Header.Peek("Authorization")), " ")
	asBearer := isKey(token) && strings.EqualFold(scheme, "Bearer")
	if !asBearer && !slices.ContainsFunc(x.header, hasKey) {
		x.http.Response.Header.Set("WWW-Authenticate", "Bearer")
		return chat.Errorf(http.StatusUnauthorized, "invalid_api_key",
			"the API key is missing or wrong: send it as Authorization: Bearer KEY, or as x-api-key: KEY")
	}
	x.header = slices.DeleteFunc(x.header, func(field chat.HeaderField) bool {
		return field.Name == "Authorization" || hasKey(field)
	})
	return nil
}
