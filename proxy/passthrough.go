package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// smallBody is the size up to which a reply of known length is sent whole, so that it keeps its Content-Length.
const smallBody = 16 << 10

// passThrough relays a request that is no turn of a chat, without reading the reply.
func (x *exchange) passThrough() error {
	if x.http.IsConnect() {
		return chat.Errorf(http.StatusMethodNotAllowed, "invalid_request", "toolhoist is not a forward proxy")
	}
	to := x.routing.backend("")
	if to == nil {
		if x.asksForModels() {
			return x.listModels()
		}
		var err error
		if to, err = x.chooseBackend(); err != nil {
			return err
		}
	}
	response, err := x.forward(to.among.spread(pathOf(x.http), to), x.body)
	if err != nil {
		return err
	}
	return x.relayResponse(to, response)
}

// forward sends a body under the client's own method, path and headers. If the backend is down, it tries the other replicas.
func (x *exchange) forward(to *target, body []byte) (*upstream.Response, error) {
	response, err := x.forwardTo(to, body)
	for _, other := range to.among.all {
		if other != to && turn.FailureReason(err) == turn.Down {
			response, err = x.forwardTo(other, body)
		}
	}
	return response, err
}

func (x *exchange) forwardTo(to *target, body []byte) (*upstream.Response, error) {
	path, err := x.targetOn(to.client.URL)
	if err != nil {
		return nil, err
	}
	if err := x.checkReadOnly(to, path); err != nil {
		return nil, err
	}
	return to.client.Do(x.ctx, upstream.Request{Method: string(x.http.Method()), Target: path, Header: x.header, Body: body})
}

func (x *exchange) relayResponse(to *target, response *upstream.Response) error {
	x.warnIfUnparsed(to, response)
	reply := response.Reply()
	switch length := reply.Length; {
	case x.http.IsHead():
		x.http.Response.Header.SetContentLength(length)
		defer response.Close()
	case length >= 0 && length <= smallBody:
		defer response.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil {
			return err
		}
		x.http.Response.SetBodyRaw(body)
	default:
		x.http.Response.ImmediateHeaderFlush = true
		x.stream(func(w io.Writer) error {
			_, err := io.CopyBuffer(w, reply.Body, make([]byte, smallBody))
			return err
		}, response.Close)
	}
	x.http.SetStatusCode(response.Status)
	copyHeader(x.http, reply.Header)
	return nil
}

// targetOn maps the request's path onto the backend's, byte for byte. A host in the request line is ignored.
func (x *exchange) targetOn(base endpoint.URL) (string, error) {
	target := string(x.http.Request.Header.RequestURI())
	if !strings.HasPrefix(target, "/") {
		target = string(x.http.URI().RequestURI())
	}
	path, _, _ := strings.Cut(target, "?")
	target = path
	if x.query != "" {
		target += "?" + x.query
	}
	if base.Root != "" {
		if plain, err := url.PathUnescape(path); err != nil || slices.Contains(strings.Split(plain, "/"), "..") {
			return "", chat.BadRequest("the path must stay below the backend's prefix")
		}
		if strings.HasPrefix(target, base.Root+"/") && !strings.HasPrefix(target, "/v1/") {
			return target, nil
		}
	}
	if rest, versioned := strings.CutPrefix(target, "/v1/"); versioned {
		return base.API + "/" + rest, nil
	}
	return base.Root + target, nil
}

// chooseBackend finds the backend of the model that the body names, and gives the model that backend's name for it.
func (x *exchange) chooseBackend() (*target, error) {
	routes := x.routing.routes
	name, rename := x.namedModel()
	to := x.routing.backend(name)
	switch {
	case name == "":
		return nil, chat.Errorf(http.StatusNotFound, "model_not_found",
			`with several models, this route needs a "model" in its body: one of %s`, strings.Join(routes.Names(), ", "))
	case routes[name] == nil:
		return nil, routes.Unknown(name)
	case to == nil:
		return nil, chat.BadRequest("%q is a quorum, which answers only the chat routes", name)
	case to.model != name:
		x.body = rename(to.model)
	}
	return to, nil
}

// namedModel reads the model of a JSON or multipart body, and gives a function that returns the body with another.
func (x *exchange) namedModel() (name string, rename func(string) []byte) {
	_, parameters, _ := mime.ParseMediaType(x.header.Get("Content-Type"))
	if boundary := parameters["boundary"]; boundary != "" {
		for part := range formParts(x.body, boundary) {
			if part.FormName() == "model" {
				value, _ := io.ReadAll(io.LimitReader(part, 1024))
				field := func(model string) []byte { return []byte("\r\n\r\n" + model + "\r\n--" + boundary) }
				rename = func(model string) []byte { return bytes.Replace(x.body, field(string(value)), field(model), 1) }
				return string(value), rename
			}
		}
	}
	if completions.CheckRequest(x.body) != nil {
		return "", nil
	}
	return gjson.GetBytes(x.body, "model").Str, func(model string) []byte {
		renamed, _ := sjson.SetBytes(x.body, "model", model) // the body has this key
		return renamed
	}
}

// formParts yields the parts of a multipart body, as far as it can be read.
func formParts(body []byte, boundary string) iter.Seq[*multipart.Part] {
	return func(yield func(*multipart.Part) bool) {
		parts := multipart.NewReader(bytes.NewReader(body), boundary)
		for {
			part, err := parts.NextRawPart()
			if err != nil || !yield(part) {
				return
			}
		}
	}
}

func (x *exchange) asksForModels() bool {
	return x.http.IsGet() && strings.HasPrefix(strings.TrimPrefix(pathOf(x.http), "/v1")+"/", "/models/")
}

func (x *exchange) listModels() error {
	answer, err := x.modelsAsAsked()
	if err != nil {
		return err
	}
	return x.writeJSON(json.RawMessage(answer.Raw))
}
