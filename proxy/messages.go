package proxy

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/messages"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// countTokens answers without running a model. Clients count often, and each run would push their conversation out of
// the backend's cache.
func (x *exchange) countTokens() error {
	to := x.backendOfBody()
	return x.translateOrPass(to, "count_tokens", func() error {
		r, _, err := messages.Protocol{}.Decode(api.Incoming{Body: x.body, Header: x.header})
		if err != nil {
			return err
		}
		if routes := x.chains.routes; routes != nil && routes[r.Model] == nil {
			return routes.Unknown(r.ShortModel())
		}
		count := x.backendsCount(to, r)
		if count <= 0 {
			count = messages.EstimateTokens(r)
		}
		return x.writeJSON(map[string]int{"input_tokens": count})
	})
}

// backendsCount asks a known server's own route. It returns 0 if there is none, or if the count would miss the tools.
func (x *exchange) backendsCount(to *target, r *chat.Request) int {
	if to == nil {
		return 0
	}
	if kind := to.profiles.Kind(r.Header); kind == backend.Unknown || kind == backend.Ollama {
		return 0
	}
	if to.model != "" {
		r = r.ForModel(to.model)
	}
	if len(r.Tools) > 0 && to.profiles.Model(x.ctx, r).Profile().Support == backend.Dropped {
		return 0
	}
	status, body, err := to.client.Server(r.Header).Fetch(x.ctx, to.client.URL.API+"/messages/count_tokens", x.bodyFor(to))
	if err != nil || status != http.StatusOK {
		return 0
	}
	return int(gjson.GetBytes(body, "input_tokens").Int())
}

// anthropicModels answers /v1/models and /v1/models/NAME with the members of both OpenAI's and Anthropic's shape.
func (x *exchange) anthropicModels() error {
	to := x.chains.backends[""]
	if to != nil && to.translate == translateNever {
		return x.passThrough()
	}
	name, one := strings.CutPrefix(strings.TrimSuffix(string(x.http.Path()), "/"), "/v1/models/")
	var answer gjson.Result
	var err error
	if to == nil {
		answer, err = x.configuredModels(name, one)
	} else {
		answer, err = x.backendsModels(to, name, one)
	}
	if err != nil {
		return err
	}
	return x.writeJSON(messages.WithModelFields(answer))
}

// backendsModels asks for the client's own path and query. Where that fails, as most servers lack the route of one model,
// the plain list answers.
func (x *exchange) backendsModels(to *target, name string, one bool) (gjson.Result, error) {
	path, err := x.targetOn(to.client.URL)
	if err != nil {
		return gjson.Result{}, err
	}
	answer, err := x.fetchModels(to, path)
	if err == nil {
		return answer, nil
	}
	list, listErr := x.fetchModels(to, to.client.URL.API+"/models")
	if !one {
		return list, listErr
	}
	models := list.Get("data").Array()
	for _, model := range models {
		if model.Get("id").Str == name {
			return model, nil
		}
	}
	return answer, err
}
