package ollama

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// apiVersion is that of the Ollama whose API this is. Clients read it to learn which features they may use.
const apiVersion = "0.24.0"

// Answer is the JSON of one of the routes below.
type Answer = map[string]any

// Version answers /api/version. The second member keeps a prober from taking the proxy for Ollama.
func Version() Answer { return Answer{"version": apiVersion, "toolhoist": true} }

// Running answers /api/ps. Other servers do not say what they have loaded.
func Running() Answer { return Answer{"models": []Answer{}, "toolhoist": true} }

// Tags answers /api/tags from the entries of /v1/models.
func Tags(models []gjson.Result) Answer {
	list := []Answer{}
	for _, model := range models {
		name := model.Get("id").String()
		digest := sha256.Sum256([]byte(name)) // clients tell models apart by it
		list = append(list, Answer{
			"name": name, "model": name, "modified_at": translate.Created(model), "size": model.Get("meta.size").Int(),
			"digest": hex.EncodeToString(digest[:]), "details": details(),
		})
	}
	return Answer{"models": list, "toolhoist": true}
}

// Show answers /api/show from an entry of /v1/models. Through the proxy every model takes tools.
func Show(model gjson.Result) Answer {
	info := Answer{"general.architecture": "unknown", "general.basename": model.Get("id").String()}
	if length := model.Get("[max_model_len,meta.n_ctx,context_length].0").Int(); length > 0 {
		info["unknown.context_length"] = length // clients look for it under the architecture's name
	}
	return Answer{
		"modelfile": "", "template": "", "details": details(), "model_info": info, "modified_at": translate.Created(model),
		"capabilities": []string{"completion", "tools"},
	}
}

func details() Answer {
	return Answer{
		"parent_model": "", "format": "", "family": "", "families": []string{}, "parameter_size": "", "quantization_level": "",
	}
}

// ShownModel reads the model of a request to /api/show, where some clients, such as `ollama show`, call it "name".
func ShownModel(body []byte) (string, error) {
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

// OnlyLoads reports whether a request to /api/chat has no messages, which asks for the model to be loaded or unloaded.
func OnlyLoads(body []byte) bool {
	messages := gjson.Get(chat.View(body), "messages")
	none := messages.Type == gjson.Null || messages.IsArray() && !messages.Get("0").Exists()
	return none && completions.CheckRequest(body) == nil
}

// Loaded answers such a request for a backend that loads its models itself. It also returns the model's name.
func Loaded(body []byte) (Answer, string, error) {
	root, err := translate.Parse(body)
	if err != nil {
		return nil, "", err
	}
	model, reason := root.Get("model").Need().Text(), "load"
	if isZero(gjson.Parse(root.Get("keep_alive").Raw())) {
		reason = "unload"
	}
	return Answer{
		"model": model, "created_at": time.Now().UTC(), "message": Answer{"role": "assistant", "content": ""},
		"done": true, "done_reason": reason,
	}, model, root.Err()
}

// isZero reads a duration as Ollama does: a number of seconds, or text such as "0s".
func isZero(duration gjson.Result) bool {
	if duration.Type == gjson.Number {
		return duration.Num == 0
	}
	length, err := time.ParseDuration(duration.Str)
	return err == nil && length == 0
}
