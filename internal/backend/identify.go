package backend

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"
)

// Identity says which server answered. Version is for people to read, and may be empty.
type Identity struct {
	Kind    Kind
	Version string
}

// ownRoutes are the routes by which servers give themselves away.
var ownRoutes = []struct {
	kind                 Kind
	path, proof, version string
}{
	{LlamaCpp, "/props", "[chat_template_caps,chat_template,build_info].0", "build_info"},
	{Ollama, "/api/version", "version", "version"},
	{VLLM, "/version", "version", "version"},
}

// kindByOwner goes by owned_by in the list of models.
var kindByOwner = map[string]Kind{
	"llamacpp": LlamaCpp, "llama-swap": LlamaSwap, "library": Ollama, "vllm": VLLM, "sglang": SGLang,
}

// Identify recognises the server. One that answers but is none of the known kinds is Unknown, with no error.
func (s Server) Identify(ctx context.Context) (Identity, error) {
	var obstacle error
	get := func(path string) (gjson.Result, error) {
		status, body, err := s.Fetch(ctx, path, nil)
		if blocked := obstacleOf(status); blocked != nil {
			obstacle = blocked
		}
		if status != http.StatusOK {
			return gjson.Result{}, err
		}
		return gjson.ParseBytes(body), err
	}
	found := Identity{Kind: Unknown}
	for _, route := range ownRoutes {
		reply, err := get(s.URL.Root + route.path)
		if err != nil {
			return found, err
		}
		// Another toolhoist answers Ollama's routes for the server behind it.
		if reply.Get(route.proof).Exists() && !reply.Get("toolhoist").Exists() {
			found = Identity{route.kind, reply.Get(route.version).String()}
			break
		}
	}
	// Other servers have routes of those names too, and a gateway may pass on only the OpenAI routes.
	models, err := get(s.URL.API + "/models")
	first := models.Get("data.0")
	owner, known := kindByOwner[first.Get("owned_by").Str]
	switch {
	case owner == LlamaSwap: // answers /api/version
		return Identity{LlamaSwap, found.Version}, nil
	case found.Kind == VLLM && first.Exists() && !first.Get("owned_by").Exists(): // LocalAI answers /version
		return Identity{Kind: Unknown}, nil
	case found.Kind != Unknown:
		return found, nil
	case known:
		return Identity{Kind: owner}, nil
	case err == nil && !models.Exists():
		return found, obstacle
	}
	return found, err
}
