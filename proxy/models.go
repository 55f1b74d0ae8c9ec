package proxy

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// models returns the entries of /v1/models: the configured names, or else the one backend's.
func (x *exchange) models() ([]gjson.Result, error) {
	var list gjson.Result
	var err error
	if only := x.chains.backends[""]; only != nil {
		list, err = x.fetchModels(only, only.client.URL.API+"/models")
	} else {
		list, err = x.configuredModels("", false)
	}
	return list.Get("data").Array(), err
}

// configuredModels describes every model of the config file as /v1/models does, or only the one with that name.
func (x *exchange) configuredModels(name string, one bool) (gjson.Result, error) {
	routes := x.chains.routes
	describe := func(name string) any {
		return map[string]any{"id": name, "object": "model", "created": 0, "owned_by": "toolhoist"}
	}
	var list []any
	for _, name := range routes.Names() {
		list = append(list, describe(name))
	}
	var answer any = map[string]any{"object": "list", "data": list}
	if one {
		if routes[name] == nil {
			return gjson.Result{}, routes.Unknown(name)
		}
		answer = describe(name)
	}
	encoded, err := json.Marshal(answer)
	return gjson.ParseBytes(encoded), err
}

// fetchModels gets a list of models, or one entry. A key in x-api-key is also tried as the bearer token that most want.
func (x *exchange) fetchModels(to *target, path string) (gjson.Result, error) {
	header := slices.Clone(x.header).Without(func(name string) bool { return name == "Accept-Encoding" })
	status, body, err := to.client.Server(header).Fetch(x.ctx, path, nil)
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	if withBearer := header.WithBearer(); denied && len(withBearer) > len(header) {
		status, body, err = to.client.Server(withBearer).Fetch(x.ctx, path, nil)
	}
	answer := gjson.ParseBytes(body)
	switch {
	case err != nil:
		return gjson.Result{}, err
	case status >= http.StatusBadRequest:
		return gjson.Result{}, chat.BackendError(status, body)
	case !gjson.ValidBytes(body) || !answer.Get("data").IsArray() && !answer.Get("id").Exists():
		return gjson.Result{}, chat.BadBackendReply("the backend at %s does not list its models in JSON", to.client.URL)
	}
	return answer, nil
}
