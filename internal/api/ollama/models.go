package ollama

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// apiVersion is that of the Ollama whose API this is. Clients read it to learn which features they may use.
const apiVersion = "0.24.0"

// object is the JSON of one of the routes below. Its member "toolhoist" keeps a prober from taking the proxy for Ollama.
type object = map[string]any

// SideRoutes implements api.SideRouter. A chat request without messages is one, since probing its model would undo an unloading.
func (Protocol) SideRoutes() []api.SideRoute {
	return []api.SideRoute{
		{Method: http.MethodPost, Path: "/api/chat", First: api.OllamaFirst, When: onlyLoads, Answer: load},
		{Method: http.MethodPost, Path: "/api/show", First: api.OllamaFirst, Answer: show, Amend: withTools},
		{Method: http.MethodGet, Path: "/api/tags", First: api.OllamaFirst, Answer: tags, Amend: eachWithTools},
		{Method: http.MethodHead, Path: "/", Answer: version}, // Ollama's own client begins with it
		{Method: http.MethodGet, Path: "/api/ps", First: api.OllamaFirst, Answer: running},
		{Method: http.MethodGet, Path: "/api/version", First: api.OllamaFirst, Answer: version},
		// These pass through. They are listed so that Ollama's clients can read the proxy's refusal.
		{Method: http.MethodPost, Path: "/api/generate"},
		{Method: http.MethodPost, Path: "/api/embed"},
		{Method: http.MethodPost, Path: "/api/embeddings"},
		{Method: http.MethodPost, Path: "/api/pull"},
		{Method: http.MethodPost, Path: "/api/push"},
		{Method: http.MethodPost, Path: "/api/create"},
		{Method: http.MethodPost, Path: "/api/copy"},
		{Method: http.MethodPost, Path: "/api/blobs/"},
		{Method: http.MethodDelete, Path: "/api/delete"},
	}
}

func version(api.Incoming, api.Backend) (any, error) {
	return object{"version": apiVersion, "toolhoist": true}, nil
}

// running lists no model, since other servers do not say what they have loaded.
func running(api.Incoming, api.Backend) (any, error) {
	return object{"models": []object{}, "toolhoist": true}, nil
}

func tags(_ api.Incoming, from api.Backend) (any, error) {
	models, err := from.Models()
	list := []object{}
	for _, model := range models {
		name := model.Get("id").String()
		digest := sha256.Sum256([]byte(name)) // clients tell models apart by it
		list = append(list, object{
			"name": name, "model": name, "modified_at": translate.Created(model), "size": model.Get("meta.size").Int(),
			"digest": hex.EncodeToString(digest[:]), "details": details(),
		})
	}
	return object{"models": list, "toolhoist": true}, err
}

func show(in api.Incoming, from api.Backend) (any, error) {
	name, err := shownModel(in.Body)
	if err != nil {
		return nil, err
	}
	models, err := from.Models()
	if err != nil {
		return nil, err
	}
	takesAnyName := len(models) == 1 && from.Kind() == backend.LlamaCpp
	for _, model := range models {
		if takesAnyName || model.Get("id").Str == name {
			return describe(model), nil
		}
	}
	return nil, chat.Errorf(http.StatusNotFound, "model_not_found", "model '%.128s' not found", name)
}

// describe turns an entry of /v1/models into an answer of /api/show. Through the proxy every model takes tools.
func describe(model gjson.Result) object {
	info := object{"general.architecture": "unknown", "general.basename": model.Get("id").String()}
	if length := model.Get("[max_model_len,meta.n_ctx,context_length].0").Int(); length > 0 {
		info["unknown.context_length"] = length // clients look for it under the architecture's name
	}
	return object{
		"modelfile": "", "template": "", "details": details(), "model_info": info, "modified_at": translate.Created(model),
		"capabilities": []string{"completion", "tools"},
	}
}

// withTools adds that capability to Ollama's description of a model that can chat, or clients would never offer any.
func withTools(model string) string {
	can := gjson.Get(model, "capabilities")
	if !can.Get(`#(=="completion")`).Exists() || can.Get(`#(=="tools")`).Exists() {
		return model
	}
	model, _ = sjson.Set(model, "capabilities.-1", "tools") // it is an array, so this cannot fail
	return model
}

// eachWithTools does so in the list of models, where later versions of Ollama have capabilities too.
func eachWithTools(list string) string {
	models := gjson.Get(list, "models")
	if !models.IsArray() {
		return list
	}
	var entries []string
	for _, model := range models.Array() {
		entries = append(entries, withTools(model.Raw))
	}
	list, _ = sjson.SetRaw(list, "models", "["+strings.Join(entries, ",")+"]")
	return list
}

func details() object {
	return object{
		"parent_model": "", "format": "", "family": "", "families": []string{}, "parameter_size": "", "quantization_level": "",
	}
}

// shownModel reads the model of a request to /api/show, where some clients, such as `ollama show`, call it "name".
func shownModel(body []byte) (string, error) {
	root, err := translate.Parse(body)
	if err != nil {
		return "", err
	}
	model := root.Get("model")
	if model.Text() == "" && root.Get("name").Exists() {
		model = root.Get("name")
	}
	name := model.Need().Text()
	return name, root.Err()
}

// onlyLoads reports whether a request to /api/chat has no messages, which asks for the model to be loaded or unloaded.
func onlyLoads(body []byte) bool {
	if gjson.Get(chat.View(body), "messages.0").Exists() { // which reads no further than the first
		return false
	}
	messages := gjson.Get(chat.View(body), "messages")
	none := messages.Type == gjson.Null || messages.IsArray()
	return none && completions.CheckRequest(body) == nil
}

// load answers such a request for a backend that loads its models itself.
func load(in api.Incoming, from api.Backend) (any, error) {
	root, err := translate.Parse(in.Body)
	if err != nil {
		return nil, err
	}
	model, reason := root.Get("model").Need().Text(), "load"
	if isZero(gjson.Parse(root.Get("keep_alive").Raw())) {
		reason = "unload"
	}
	return object{
		"model": model, "created_at": time.Now().UTC(), "message": object{"role": "assistant", "content": ""},
		"done": true, "done_reason": reason,
	}, cmp.Or(root.Err(), from.CheckModel(model))
}

// isZero reads a duration as Ollama does: a number of seconds, or text such as "0s".
func isZero(duration gjson.Result) bool {
	if duration.Type == gjson.Number {
		return duration.Num == 0
	}
	length, err := time.ParseDuration(duration.Str)
	return err == nil && length == 0
}
