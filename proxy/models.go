package proxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// checkModel refuses a name that the configuration lacks. A single backend takes any.
func (x *exchange) checkModel(name string) error {
	if routes := x.routing.routes; routes != nil && routes[name] == nil {
		return routes.Unknown(name[:min(len(name), 128)])
	}
	return nil
}

// models returns the entries of /v1/models: the configured names, or else the one backend's.
func (x *exchange) models() ([]gjson.Result, error) {
	var list gjson.Result
	var err error
	if only := x.routing.backend(""); only != nil {
		list, err = x.fetchModels(only, only.client.URL.API+"/models")
	} else {
		list, err = x.configuredModels("")
	}
	return list.Get("data").Array(), err
}

// modelsAsAsked answers a request for /models or /models/NAME. A single backend is asked for the client's own path and query.
// Where that fails, as most servers lack the route of one model, its plain list answers.
func (x *exchange) modelsAsAsked() (gjson.Result, error) {
	_, name, _ := strings.Cut(pathOf(x.http), "/models/")
	only := x.routing.backend("")
	if only == nil {
		return x.configuredModels(name)
	}
	path, err := x.targetOn(only.client.URL)
	if err != nil {
		return gjson.Result{}, err
	}
	answer, err := x.fetchModels(only, path)
	if err == nil {
		return answer, nil
	}
	list, listErr := x.fetchModels(only, only.client.URL.API+"/models")
	if name == "" {
		return list, listErr
	}
	for _, model := range list.Get("data").Array() {
		if model.Get("id").Str == name {
			return model, nil
		}
	}
	return answer, err
}

// configuredModels describes the configured model of that name as /v1/models does, or all of them if the name is empty.
func (x *exchange) configuredModels(name string) (gjson.Result, error) {
	describe := func(name string) any {
		return map[string]any{"id": name, "object": "model", "created": 0, "owned_by": "toolhoist"}
	}
	answer := describe(name)
	if name == "" {
		var list []any
		for _, name := range x.routing.routes.Names() {
			list = append(list, describe(name))
		}
		answer = map[string]any{"object": "list", "data": list}
	} else if err := x.checkModel(name); err != nil {
		return gjson.Result{}, err
	}
	encoded, err := json.Marshal(answer)
	return gjson.ParseBytes(encoded), err
}

// fetchModels gets a list of models, or one entry. A key in x-api-key is also tried as the bearer token that most want.
func (x *exchange) fetchModels(to *target, path string) (gjson.Result, error) {
	header := slices.Clone(x.header).Without(isAcceptEncoding)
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
