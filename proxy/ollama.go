package proxy

import (
	"io"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/ollama"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// ollamaChatOrLoad keeps a request without messages out of the chain, whose probes would undo an unloading.
func (x *exchange) ollamaChatOrLoad() error {
	if !ollama.OnlyLoads(x.body) {
		return x.serveChat()
	}
	return x.leaveToOllama(x.protocol.Name(), func() error {
		answer, model, err := ollama.Loaded(x.body)
		if err != nil {
			return err
		}
		if routes := x.chains.routes; routes != nil && routes[model] == nil {
			return routes.Unknown(model)
		}
		return x.writeJSON(answer)
	})
}

func (x *exchange) ollamaVersion() error {
	return x.leaveToOllama("version", func() error { return x.writeJSON(ollama.Version()) })
}

func (x *exchange) ollamaRunning() error {
	return x.leaveToOllama("ps", func() error { return x.writeJSON(ollama.Running()) })
}

func (x *exchange) ollamaTags() error {
	return x.leaveToOllama("tags", func() error {
		models, err := x.models()
		if err != nil {
			return err
		}
		return x.writeJSON(ollama.Tags(models))
	})
}

func (x *exchange) ollamaShow() error {
	return x.leaveToOllama("show", func() error {
		name, err := ollama.ShownModel(x.body)
		if err != nil {
			return err
		}
		models, err := x.models()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(models, func(model gjson.Result) bool { return model.Get("id").Str == name })
		only := x.chains.backends[""]
		takesAnyName := len(models) == 1 && only != nil && only.profiles.Kind(x.header) == backend.LlamaCpp
		if at < 0 && !takesAnyName {
			return chat.Errorf(http.StatusNotFound, "model_not_found", "model '%.128s' not found", name)
		}
		return x.writeJSON(ollama.Show(models[max(at, 0)]))
	})
}

// leaveToOllama passes a request on if the backend is Ollama, which knows better. For the others it is translateOrPass.
func (x *exchange) leaveToOllama(route string, translate func() error) error {
	to := x.backendOfBody()
	if to == nil || to.translate == translateNever || to.profiles.Kind(x.header) != backend.Ollama {
		return x.translateOrPass(to, route, translate)
	}
	response, err := x.forward(to, x.bodyFor(to))
	if err != nil {
		return err
	}
	if !meansNoRoute(response.Status) {
		return x.relayResponse(to, response)
	}
	defer response.Close()
	body, _ := io.ReadAll(io.LimitReader(response, smallBody)) // the status is answer enough
	if backend.LacksOllamaRoute(response.Status, body) {
		return translate()
	}
	return chat.BackendError(response.Status, body)
}
