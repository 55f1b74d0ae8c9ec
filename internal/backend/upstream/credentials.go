package upstream

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// addresseeField notes in a list of headers which server they were written for. No client can send a header of this name,
// and it is never sent on.
const addresseeField = ":addressee"

// MeantFor returns a caller's headers with a note that they were written for the servers at some origins, with spaces
// between. Any other server that gets the request, as a fallback does, gets it without the caller's credentials, and can set
// no cookie, which the caller would send to those.
func MeantFor(origins string, header chat.Header) chat.Header {
	return append(slices.Clip(header), chat.HeaderField{Name: addresseeField, Value: origins})
}

// isStranger reports whether headers were written for a server other than this one.
func (c *Client) isStranger(header chat.Header) bool {
	isOwn := func(origin string) bool { return strings.EqualFold(origin, c.URL.Origin()) }
	return slices.ContainsFunc(header, func(field chat.HeaderField) bool {
		return field.Name == addresseeField && !slices.ContainsFunc(strings.Fields(field.Value), isOwn)
	})
}

// isPublic reports whether any server may see a header. These are listed, since a credential can have any name.
func isPublic(name string) bool {
	switch name {
	case "Accept", "Accept-Language", "Content-Type", "Origin", "Traceparent", "Tracestate", "User-Agent", "X-Request-Id":
		return true
	}
	return false
}

// publicTarget leaves of a target's query only the version that Azure needs.
func publicTarget(target string) string {
	path, query, _ := strings.Cut(target, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if strings.HasPrefix(parameter, "api-version=") {
			return path + "?" + parameter
		}
	}
	return path
}
