package proxy

import (
	"bytes"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/keys"
)

// Key is one caller's key, with what it may use. It can only ask models, and its limits count within one process. The tags
// declare its keys in the config file, as Backend's do.
type Key struct {
	Secret            string   `key:"key" placeholder:"KEY" help:"What the client sends as its API key."`
	Models            []string `key:"models" placeholder:"[NAME, ...]" help:"The models and quorums that it may ask for. Unless set, all of them."`
	MaxRequests       int      `key:"max_requests" placeholder:"N" help:"How many of its requests may be open at once. Unless set, there is no limit."`
	RequestsPerMinute int      `key:"requests_per_minute" placeholder:"N" help:"How many requests it may make in any 60 seconds. Unless set, there is no limit."`
}

// buildKeys returns nil if no key is needed. Once one has been, one always is, so that revoking the last opens nothing.
func buildKeys(config *Config, earlier *keys.Set) (*keys.Set, error) {
	if config.APIKey == "" && config.Keys == nil && earlier == nil {
		return nil, nil
	}
	set := &keys.Set{}
	if config.APIKey != "" {
		set.Add(config.APIKey, keys.Key{}, earlier)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Keys)) {
		k := config.Keys[name]
		if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, fmt.Errorf("the name of the key %q must not be empty or hold control characters", name)
		}
		if mistake := k.mistake(config); mistake != nil {
			return nil, &KeyError{name, mistake.Setting, mistake.Problem}
		}
		key := keys.Key{Name: name, Models: slices.Clone(k.Models), MaxOpen: k.MaxRequests, PerMinute: k.RequestsPerMinute}
		switch taken := set.Add(k.Secret, key, earlier); {
		case taken == nil:
		case taken.Name == "":
			return nil, &KeyError{name, "key", "it is the same as --api-key"}
		default:
			return nil, &KeyError{name, "key", fmt.Sprintf("it is the same as that of %q", taken.Name)}
		}
	}
	return set, nil
}

// needsKey reports whether callers must show a key.
func (s *Server) needsKey() bool { return s.keys.Load() != nil }

// keyName is empty for the operator's key, and where no key is needed. Those callers may see and do everything.
func (x *exchange) keyName() string {
	if x.key == nil {
		return ""
	}
	return x.key.Name
}

// checkKey demands one of the proxy's keys, and then takes every header and parameter that holds it out of the request.
// Another value in x-api-key goes on, since it may be a gateway's own key.
func (x *exchange) checkKey() error {
	set := x.server.keys.Load()
	if set == nil || x.isPreflight() {
		return nil
	}
	x.key = set.ShownIn(x.header)
	if x.key == nil {
		x.http.Response.Header.Set("WWW-Authenticate", "Bearer")
		return chat.Errorf(http.StatusUnauthorized, "invalid_api_key",
			"the API key is missing or wrong: send it as Authorization: Bearer KEY, or as x-api-key: KEY")
	}
	x.header = slices.DeleteFunc(x.header, func(field chat.HeaderField) bool {
		return field.Name == "Authorization" || x.key.In(field.Value) || set.Has(field.Value)
	})
	if x.query != "" {
		x.query = strings.Join(slices.DeleteFunc(strings.Split(x.query, "&"), func(parameter string) bool {
			unescaped, _ := url.QueryUnescape(parameter) // empty if it is malformed
			return x.key.In(parameter) || x.key.In(unescaped)
		}), "&")
	}
	return nil
}

var errRevoked = chat.Errorf(http.StatusUnauthorized, "invalid_api_key", "the key that opened this socket is no longer valid")

// renewKey takes the key of a socket's handshake as the configuration has it now.
func (x *exchange) renewKey() error {
	set := x.server.keys.Load()
	if set == nil {
		return nil
	}
	current := set.Current(x.key)
	if current == nil {
		return errRevoked
	}
	x.key = current
	return nil
}

// keepToKeysModels refuses a request that names a model which its key may not use. It also leaves the exchange only the
// key's models, so that no route can reach or list another.
func (x *exchange) keepToKeysModels() error {
	if x.key == nil || x.key.Models == nil {
		return nil
	}
	if x.namesModelAmbiguously() {
		return chat.BadRequest(`the request must name its "model" once, in lower case`)
	}
	name, _ := x.namedModel()
	if x.asksForModels() {
		_, name, _ = strings.Cut(pathOf(x.http), "/models/")
	}
	all := x.routing
	x.routing = all.only(x.key.Models)
	if all.routes[name] != nil && x.routing.routes[name] == nil {
		return chat.Errorf(http.StatusForbidden, "model_not_allowed",
			"the key %q may not use the model %q; its models are %s", x.key.Name, name, strings.Join(x.key.Models, ", "))
	}
	return nil
}

// namesModelAmbiguously reports whether a backend could read another model in the body than the proxy does. Most take the
// last of two, and Ollama takes "Model" too, and reads JSON whatever the content type says.
func (x *exchange) namesModelAmbiguously() bool {
	var names []string
	if _, parameters, _ := mime.ParseMediaType(x.header.Get("Content-Type")); parameters["boundary"] != "" {
		if !bytes.HasPrefix(bytes.TrimSpace(x.body), []byte("--")) {
			return len(x.body) > 0
		}
		for part := range formParts(x.body, parameters["boundary"]) {
			names = append(names, part.FormName())
		}
	} else if completions.IsJSON(x.body) {
		for name := range gjson.Parse(chat.View(x.body)).Keys() {
			names = append(names, name.Str)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(name, "model") })
	return len(names) > 1 || len(names) == 1 && names[0] != "model"
}
