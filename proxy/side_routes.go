package proxy

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/send"
)

// answerSideRoute lets the route's protocol answer, or the backend where that comes first.
func (x *exchange) answerSideRoute() error {
	route, to := x.side, x.backendOfBody()
	answer := func() error {
		body, err := route.Answer(x.incoming(), sideBackend{x, to})
		if err != nil {
			return err
		}
		return x.writeJSON(body)
	}
	switch mayTranslate := to != nil && to.translate != translateNever; {
	case mayTranslate && route.First == api.ProxyFirst:
		return answer()
	case mayTranslate && route.First == api.BackendFirst:
		return x.askBackendFirst(to, answer)
	case mayTranslate && route.First == api.OllamaFirst && to.profiles.Kind(x.header) == backend.Ollama:
		return x.leaveToOllama(to, answer)
	}
	return x.translateOrPass(to, route.Path, answer)
}

func (x *exchange) askBackendFirst(to *target, answer func() error) error {
	response, err := x.forward(to, x.bodyFor(to))
	if err != nil {
		return err
	}
	if !meansNoRoute(response.Status) {
		return x.relayResponse(to, response)
	}
	response.Close()
	return answer()
}

// leaveToOllama passes a request on, and runs answer only if a gateway in front of Ollama turns out to hide the route.
func (x *exchange) leaveToOllama(to *target, answer func() error) error {
	amends := x.side.Amend != nil && to.sender.Tools != send.ToolsNative
	if amends {
		x.header = x.header.Without(isAcceptEncoding)
	}
	response, err := x.forward(to, x.bodyFor(to))
	if err != nil {
		return err
	}
	if amends && response.Status == http.StatusOK {
		return x.relayAmended(response)
	}
	if !meansNoRoute(response.Status) {
		return x.relayResponse(to, response)
	}
	defer response.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Reply().Body, smallBody)) // the status is answer enough
	if backend.LacksOllamaRoute(response.Status, body) {
		return answer()
	}
	return chat.BackendError(response.Status, body)
}

func (x *exchange) relayAmended(response *upstream.Response) error {
	defer response.Close()
	reply := response.Reply()
	body, err := io.ReadAll(io.LimitReader(reply.Body, completions.MaxBody))
	if err != nil {
		return err
	}
	if !completions.IsJSON(body) {
		return chat.BadBackendReply("Ollama's answer on %s is not JSON of at most %d bytes", x.side.Path, completions.MaxBody)
	}
	copyHeader(x.http, reply.Header)
	x.http.SetBodyString(x.side.Amend(chat.View(body)))
	return nil
}

func isAcceptEncoding(name string) bool { return name == "Accept-Encoding" }

func (x *exchange) writeJSON(answer any) error {
	x.http.SetContentType("application/json")
	return json.NewEncoder(x.http).Encode(answer)
}

// sideBackend is the api.Backend of one request. to is nil if that names none of several models, or a quorum.
type sideBackend struct {
	x  *exchange
	to *target
}

func (b sideBackend) Kind() backend.Kind {
	if b.to == nil {
		return backend.Unknown
	}
	return b.to.profiles.Kind(b.x.header)
}

func (b sideBackend) CheckModel(name string) error { return b.x.checkModel(name) }

func (b sideBackend) Models() ([]gjson.Result, error) { return b.x.models() }

func (b sideBackend) ModelsAsAsked() (gjson.Result, error) { return b.x.modelsAsAsked() }

func (b sideBackend) DropsTools(r *chat.Request) bool {
	if b.to == nil || len(r.Tools) == 0 {
		return false
	}
	if b.to.model != "" {
		r = r.ForModel(b.to.model)
	}
	return b.to.profiles.Model(b.x.ctx, r).Profile().Support == backend.Dropped
}

func (b sideBackend) Post(path string) []byte {
	if b.to == nil {
		return nil
	}
	client := b.to.client
	status, body, err := client.Server(b.x.header).Fetch(b.x.ctx, client.URL.API+path, b.x.bodyFor(b.to))
	if err != nil || status != http.StatusOK {
		return nil
	}
	return body
}
