package backend

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// OllamaChatPath is Ollama's own chat route, below the server's root.
const OllamaChatPath = "/api/chat"

// For returns the server as it must be asked on behalf of a request. Whatever then makes Ollama load the model carries
// the options and keep_alive of a client of its own API.
func (s Server) For(r *chat.Request) Server {
	s.native = r.Native
	return s
}

// LacksOllamaRoute reports whether an answer on one of Ollama's own routes means that there is no such route, as behind
// a gateway that passes on only OpenAI's. Ollama's 404 for an unknown model is {"error": "model 'x' not found"}.
func LacksOllamaRoute(status int, body []byte) bool {
	aboutModel := strings.HasPrefix(gjson.GetBytes(body, "error").Str, "model ")
	return status == http.StatusNotFound && !aboutModel || status == http.StatusMethodNotAllowed
}

// ForOllamaCompletions returns a request that was meant for Ollama's own route as its OpenAI route takes it.
func ForOllamaCompletions(r *chat.Request) *chat.Request {
	r, _ = prompt.Apply(r, prompt.ReasoningField)
	return r
}

// object is a JSON object that is being put together.
type object map[string]any

// raw is a value as it was written.
func raw(value gjson.Result) json.RawMessage { return chat.Bytes(value.Raw) }

// take sets a member, if the value exists.
func (o object) take(key string, value gjson.Result) {
	if value.Type != gjson.Null {
		o[key] = raw(value)
	}
}

func membersOf(value gjson.Result) object {
	o := object{}
	for key, member := range value.Map() {
		o[key] = raw(member)
	}
	return o
}

// OllamaRequest writes a chat request for Ollama's own route. It starts from what the client sent there, and the chat
// request overrides whatever it can say, since that is what the proxy edits.
func OllamaRequest(body []byte, native *chat.Native) ([]byte, error) {
	request, client := gjson.Parse(chat.View(body)).Map(), gjson.Parse(native.Body)
	out := membersOf(client)
	for _, key := range []string{"model", "tools", "logprobs", "top_logprobs", "_debug_render_only"} {
		delete(out, key)
		out.take(key, request[key])
	}
	out["stream"] = request["stream"].Bool()
	if request["messages"].Raw != native.Messages {
		out["messages"] = ollamaMessages(request["messages"])
	}
	out["options"] = overClientOptions(native, ollamaOptions(&chat.Request{Body: body}))

	delete(out, "format")
	if format := request["response_format"]; format.Get("type").Str == "json_object" {
		out["format"] = "json"
	} else {
		out.take("format", format.Get("json_schema.schema"))
	}
	switch effort := request["reasoning_effort"].Str; {
	case effort == "none":
		out["think"] = false
	case effort != "":
		out["think"] = effort
	case client.Get("think").Type == gjson.String: // a level that was refused
		delete(out, "think")
	}
	return json.Marshal(out)
}

// overClientOptions returns the client's options with these in place of its own.
func overClientOptions(native *chat.Native, options map[string]any) object {
	merged := membersOf(gjson.Get(native.Body, "options"))
	delete(merged, "stop") // it is among these, unless the request is a sample that no caller may shape
	maps.Copy(merged, options)
	return merged
}

// asClient makes a request to /api/generate keep the model loaded as the client has it.
func (s Server) asClient(request object, options map[string]any) object {
	request["options"] = options
	if s.native != nil {
		request["options"] = overClientOptions(s.native, options)
		for _, key := range []string{"keep_alive", "truncate", "shift"} {
			request.take(key, gjson.Get(s.native.Body, key))
		}
	}
	return request
}

// isNativeChat reports whether a request to this path must go to Ollama's own chat route instead.
func (s Server) isNativeChat(path string) bool {
	return s.native != nil && path == s.URL.ChatPath() && s.kind != nil && s.kind() == Ollama
}

// fetchNativeChat sends an unstreamed chat request of the proxy's own by the route that the client's requests take. The
// reply is that of OpenAI's route.
func (s Server) fetchNativeChat(ctx context.Context, path string, request []byte) (int, []byte, error) {
	// For a model that thinks "think": true is the default, and any other refuses it, which would spoil a shared finding.
	native := *s.native
	if gjson.Get(native.Body, "think").Type == gjson.True {
		native.Body, _ = sjson.Delete(native.Body, "think")
	}
	body, err := OllamaRequest(request, &native)
	if err != nil {
		return 0, nil, err
	}
	status, reply, err := s.Fetch(ctx, s.URL.Root+OllamaChatPath, body)
	switch {
	case err == nil && LacksOllamaRoute(status, reply):
		return s.Fetch(ctx, path, request)
	case err == nil && status == http.StatusOK && !gjson.GetBytes(reply, "_debug_info").Exists():
		reply, err = new(OllamaReply).Body(chat.View(reply))
	}
	return status, reply, err
}
