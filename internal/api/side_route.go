package api

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// SideRouter is a Protocol whose clients ask for more than chat replies.
type SideRouter interface {
	// SideRoutes is called once. The first route that matches a request has it.
	SideRoutes() []SideRoute
}

// SideRoute is one such request, as for the list of models. Its errors have its protocol's shape.
type SideRoute struct {
	Method string
	// Path is the end of the request's path, or its beginning if it ends in a slash. A slash alone is the root.
	Path string
	// Pattern, if set, takes the place of Path, for a route with an id in it.
	Pattern *regexp.Regexp
	// Header, if set, names a header that the request must have.
	Header string
	// When, if set, picks the requests that Answer is for. The others are served as if the route were not listed.
	When func(body []byte) bool
	// First says who answers when both the proxy and the backend could.
	First Precedence
	// Answer returns what is sent as JSON, or a *chat.Error. If it is nil, the route always passes through.
	Answer func(in Incoming, from Backend) (any, error)
	// Amend, if set, edits the JSON of Ollama's own answer, where the proxy gives tools to a model that lacks them.
	Amend func(answer string) string
}

// Matches reports whether a request has the route's method and path.
func (r *SideRoute) Matches(method, path string) bool {
	if method != r.Method {
		return false
	}
	if r.Pattern != nil {
		return r.Pattern.MatchString(path)
	}
	if r.Path == "/" {
		return path == ""
	}
	if strings.HasSuffix(r.Path, "/") {
		return strings.HasPrefix(path, r.Path)
	}
	return strings.HasSuffix(path, r.Path)
}

// Answers reports whether Answer is for a request that matches.
func (r *SideRoute) Answers(body []byte) bool {
	return r.Answer != nil && (r.When == nil || r.When(body))
}

// Precedence is who answers a side route. With --translate never, it is always the backend.
type Precedence int

const (
	// ProviderFirst leaves the route to a backend of no known kind that has it, as with the chat route.
	ProviderFirst Precedence = iota
	// OllamaFirst leaves it to Ollama as well.
	OllamaFirst
	// BackendFirst leaves it to any backend, and answers only if that finds nothing.
	BackendFirst
	// ProxyFirst leaves it to none.
	ProxyFirst
)

// Backend is what a side route may ask about the server behind a request, under that request's headers.
type Backend interface {
	// Kind is backend.Unknown unless the request has one server, of a known kind.
	Kind() backend.Kind
	// CheckModel refuses a name that the configuration lacks. A single backend takes any.
	CheckModel(name string) error
	// Models returns the entries of /v1/models.
	Models() ([]gjson.Result, error)
	// ModelsAsAsked returns the list or the one entry that the request's own path asks for, in OpenAI's shape.
	ModelsAsAsked() (gjson.Result, error)
	// DropsTools reports whether the server would leave a request's tools out of the prompt.
	DropsTools(r *chat.Request) bool
	// Post sends the request's body to a path below the server's base URL. It returns nil unless that succeeds.
	Post(path string) []byte
}
