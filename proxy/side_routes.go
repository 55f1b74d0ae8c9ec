package proxy

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/messages"
	"github.com/toolhoist/toolhoist/internal/api/ollama"
)

// sideRoute is what a protocol's clients ask beside a chat reply, such as the list of models.
type sideRoute struct {
	method, suffix string
	protocol       api.Protocol // whose shape the errors have
	answer         func(*exchange) error
}

var (
	sideRoutes = []*sideRoute{
		{http.MethodPost, "/api/chat", ollama.Protocol{}, (*exchange).ollamaChatOrLoad},
		{http.MethodPost, "/api/show", ollama.Protocol{}, (*exchange).ollamaShow},
		{http.MethodGet, "/api/tags", ollama.Protocol{}, (*exchange).ollamaTags},
		{http.MethodGet, "/api/ps", ollama.Protocol{}, (*exchange).ollamaRunning},
		{http.MethodGet, "/api/version", ollama.Protocol{}, (*exchange).ollamaVersion},
		{http.MethodPost, "/v1/messages/count_tokens", messages.Protocol{}, (*exchange).countTokens},
	}
	// anthropicModels shares its path with OpenAI's list. Only a header tells the two apart.
	anthropicModels = &sideRoute{protocol: messages.Protocol{}, answer: (*exchange).anthropicModels}
)

// sideRouteOf returns the side route of a request, or nil.
func sideRouteOf(ctx *fasthttp.RequestCtx, path []byte) *sideRoute {
	for _, route := range sideRoutes {
		if string(ctx.Method()) == route.method && bytes.HasSuffix(path, []byte(route.suffix)) {
			return route
		}
	}
	aboutModels := string(path) == "/v1/models" || bytes.HasPrefix(path, []byte("/v1/models/"))
	if aboutModels && ctx.IsGet() && ctx.Request.Header.Peek("Anthropic-Version") != nil {
		return anthropicModels
	}
	return nil
}

// errorProtocol is the protocol whose shape an error must have, or nil.
func (x *exchange) errorProtocol() api.Protocol {
	if x.side != nil {
		return x.side.protocol
	}
	return x.protocol
}

func (x *exchange) writeJSON(answer any) error {
	x.http.SetContentType("application/json")
	return json.NewEncoder(x.http).Encode(answer)
}
