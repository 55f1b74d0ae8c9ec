package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// protocol is a way for clients to ask. The checks are written as chat completions, and a protocol rewrites each request
// and reads its reply. None of this is shared with the proxy's codecs, which it judges.
type protocol struct {
	name, title    string
	route          string // below the API's base, or below the server's root if atRoot
	atRoot         bool
	version        string // of Anthropic's API, which wants it in a header
	thinkingSwitch string // the field that switches thinking off
	noToolChoice   bool

	write      func(request gjson.Result) object
	readBody   func(r *reply, body gjson.Result) (isReply bool)
	readStream func(r *reply)
}

// object is a JSON object that is being written.
type object = map[string]any

var (
	chatProtocol = &protocol{name: "chat", title: "chat completions", route: "/chat/completions"}
	// otherProtocols are those that a request has to be rewritten for.
	otherProtocols = []*protocol{
		{name: "responses", title: "Responses", route: "/responses", thinkingSwitch: "reasoning.effort",
			write: writeResponses, readBody: readResponsesBody, readStream: readResponsesStream},
		{name: "ollama", title: "Ollama's API", route: "/api/chat", atRoot: true, thinkingSwitch: "think", noToolChoice: true,
			write: writeOllama, readBody: readOllamaBody, readStream: readOllamaStream},
		{name: "messages", title: "Messages", route: "/messages", version: "2023-06-01", thinkingSwitch: "thinking",
			write: writeMessages, readBody: readMessagesBody, readStream: readMessagesStream},
	}
)

// protocolAt returns the protocol whose route a URL ends with, or else chat completions.
func protocolAt(url string) *protocol {
	for _, p := range otherProtocols {
		if strings.HasSuffix(url, p.route) {
			return p
		}
	}
	return chatProtocol
}

// chooseProtocol reads the protocol's name and the URL, which may end with the protocol's route and so name it too.
func chooseProtocol(name, typed string) (*protocol, endpoint.URL, error) {
	typed = strings.TrimRight(strings.TrimSpace(typed), "/")
	chosen := protocolAt(typed)
	if chosen != chatProtocol {
		typed = strings.TrimSuffix(typed, chosen.route)
		if cmp.Or(name, chosen.name) != chosen.name {
			return nil, endpoint.URL{}, fmt.Errorf("the URL ends with %s, which is not the route of --protocol %.40s",
				chosen.route, name)
		}
		if chosen.atRoot {
			typed += "/v1"
		}
	}
	for _, p := range otherProtocols {
		if p.name == name {
			chosen = p
		}
	}
	if cmp.Or(name, chosen.name) != chosen.name {
		return nil, endpoint.URL{}, fmt.Errorf("the protocol must be chat, responses, ollama or messages, not %.40q", name)
	}
	url, err := endpoint.Parse(typed)
	return chosen, url, err
}

func (p *protocol) path(url endpoint.URL) string {
	if p.atRoot {
		return url.Root + p.route
	}
	return url.API + p.route
}

// body returns a chat request as this protocol sends it.
func (p *protocol) body(request []byte) []byte {
	if p.write == nil {
		return request
	}
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)                           // the body is also printed, in a curl command
	_ = encoder.Encode(p.write(gjson.ParseBytes(request))) // made of the parts of valid JSON
	return []byte(strings.TrimSpace(body.String()))
}

// ask sends a chat request in the client's protocol. The reply keeps the request in the form that the checks read.
func (c *client) ask(ctx context.Context, request []byte) *reply {
	p, sender := c.protocol, c.Client
	if p.version != "" && c.Header.Get("Anthropic-Version") == "" {
		sender.Header = c.Header.Clone()
		sender.Header.Set("Anthropic-Version", p.version)
	}
	trip := sender.Send(ctx, p.path(c.URL), p.body(request))
	trip.Request = request
	return readReply(trip)
}

// read fills in a reply that has a good status.
func (p *protocol) read(r *reply) {
	switch {
	case isStream(r.RoundTrip):
		p.readStream(r)
	case !gjson.ValidBytes(r.Body) || !p.readBody(r, gjson.ParseBytes(r.Body)):
		r.failure, r.notChat = cmp.Or(chat.ErrorMessage(r.Body), "no body"), r.Err == nil
	}
}

// cannotSay reports whether a check is about something that the protocol has no field for.
func (p *protocol) cannotSay(c *check) bool {
	return p.noToolChoice && strings.HasPrefix(c.name, "tool_choice")
}

// copyFields copies those of a request's fields that it has, under the same names.
func copyFields(to object, request gjson.Result, fields ...string) object {
	for _, field := range fields {
		if value := request.Get(field); value.Type != gjson.Null {
			to[field] = json.RawMessage(value.Raw)
		}
	}
	return to
}

// argumentsOf returns an earlier call's arguments as an object.
func argumentsOf(call gjson.Result) json.RawMessage {
	arguments := call.Get("function.arguments").String()
	if !gjson.Valid(arguments) || !gjson.Parse(arguments).IsObject() {
		return json.RawMessage("{}")
	}
	return json.RawMessage(arguments)
}

// imagesOf returns the URLs of a message's images.
func imagesOf(message gjson.Result) (urls []string) {
	for _, url := range message.Get("content.#.image_url.url").Array() {
		urls = append(urls, url.Str)
	}
	return urls
}

func (r *reply) setUsage(prompt, completion int64) {
	r.usage = gjson.Parse(fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d}`, prompt, completion))
}

// arrived notes when the stream first had a token, and first had text or a call. end is a place in the body.
func (r *reply) arrived(end int) {
	if r.content != "" || len(r.calls) > 0 {
		r.firstAnswer = cmp.Or(r.firstAnswer, r.Arrived(end))
	}
	if r.firstAnswer != 0 || r.reasoning != "" {
		r.firstToken = cmp.Or(r.firstToken, r.Arrived(end))
	}
}

// whole returns the flaws of a stream, unless it broke, which the check that made the request reports.
func (s *shape) whole(r *reply) []string {
	if r.failure != "" || r.Err != nil {
		return nil
	}
	return s.flaws
}

// lacksRoute reports whether the first request failed only because the server does not have the protocol's route.
func (m *modelTest) lacksRoute(first *direct.RoundTrip) bool {
	absent := first.Status == http.StatusNotFound || first.Status == http.StatusMethodNotAllowed
	server := m.target.client
	if server.protocol == chatProtocol || !absent {
		return false
	}
	control := server.Send(m.ctx, server.URL.ChatPath(), capped(withoutTools(first.Request), 1))
	return control.Status == http.StatusOK
}

// translation is the proxy's setting under which it parses the protocol. By default it leaves a provider's route alone.
func (m *modelTest) translation() string {
	if m.target.client.protocol != chatProtocol && m.target.identity.Kind == backend.Unknown && !m.noRoute {
		return "always"
	}
	return ""
}

// explainProtocol corrects what a report would say of chat completions.
func (m *modelTest) explainProtocol(r *report) {
	p := m.target.client.protocol
	if p.atRoot || p.version != "" { // these clients add the whole path themselves
		r.proxySummary = strings.Replace(r.proxySummary, ":8484/v1:", ":8484:", 1)
	}
	if m.noRoute {
		r.Verdict, r.ServerFix = verdictNoRoute, nil
		r.Summary = fmt.Sprintf("It has chat completions, but not %s, which clients of %s use:",
			p.path(m.target.client.URL), p.title)
		r.Checks[0].Raw.Detail = "there is no such route"
	}
}
