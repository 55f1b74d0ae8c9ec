package proxy

import (
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// inferenceRoute matches the routes of Ollama, llama-server, vLLM and the providers that only ask a model, or touch the
// caller's own responses. The routes that change a server are the longer list, and each release adds to them.
var inferenceRoute = regexp.MustCompile(`^(/v\d+)?/(` + strings.Join([]string{
	`(chat/completions|completions?|responses|messages|conversations)(/.*)?`,
	`api/(chat|generate|embed|embeddings|show)`,
	`embed|embeddings?|rerank|reranking|score|classify|pooling|moderations`,
	`tokenize|detokenize|apply-template|infill|generate|inference(/v1/generate)?|invocations|ping|streams/lookup|stream(/.*)?`,
	`audio/(speech|transcriptions|translations)|images/(generations|edits|variations)`,
}, "|") + `)/?$`)

// plainPath matches a path that every server reads alike: one without escapes, empty or dot segments, or parameters.
var plainPath = regexp.MustCompile(`^(/[\w:-][\w:.-]*)+/?$`)

// checkReadOnly refuses a request that may change the backend, such as Ollama's /api/pull, unless it comes with the
// operator's key or, where no key is needed, from this machine. A named key may only ask a model, since routes such as
// llama-server's /slots show other callers' requests. target is as it would be sent.
func (x *exchange) checkReadOnly(to *target, target string) error {
	base := to.client.URL
	if name := x.keyName(); name != "" {
		listsModels := x.asksForModels() && plainPath.MatchString(target)
		if listsModels || x.asksModel(base, target) && !x.keepsToOwnStore(to) {
			return nil
		}
		return chat.Errorf(http.StatusForbidden, "route_not_allowed",
			"the key %q may only ask models: %.16s %.80s needs --api-key", name, x.http.Method(), x.http.Path())
	}
	if x.key != nil || isFromThisMachine(x.http) || x.onlyReads(base, target) {
		return nil
	}
	return chat.Errorf(http.StatusForbidden, "route_not_allowed",
		"%.16s %.80s may change the backend, so without --api-key toolhoist passes it on only from a loopback address",
		x.http.Method(), x.http.Path())
}

func (x *exchange) onlyReads(base endpoint.URL, target string) bool {
	if x.http.IsGet() || x.http.IsHead() || x.http.IsOptions() {
		return !strings.HasSuffix(strings.ToLower(pathOf(x.http)), "/unload") // which llama-swap takes as a GET
	}
	return x.asksModel(base, target)
}

func (x *exchange) asksModel(base endpoint.URL, target string) bool {
	path, _, _ := strings.Cut(target, "?")
	route, isBelowAPI := strings.CutPrefix(path, base.API)
	if !isBelowAPI {
		route = strings.TrimPrefix(path, base.Root)
	}
	isProtocols := x.protocol != nil || x.side != nil && x.side.Answer != nil // these may have any prefix
	return plainPath.MatchString(route) && (isProtocols || inferenceRoute.MatchString(route))
}

// isFromThisMachine reports whether the peer is a loopback address, and so is every client that it says it speaks for. Those
// headers are believed because they can only take trust away.
func isFromThisMachine(ctx *fasthttp.RequestCtx) bool {
	if _, isUnix := ctx.RemoteAddr().(*net.UnixAddr); !isUnix && !ctx.RemoteIP().IsLoopback() {
		return false
	}
	for _, client := range forwardedClients(&ctx.Request.Header) {
		if !net.ParseIP(client).IsLoopback() && !net.ParseIP(hostName(client)).IsLoopback() {
			return false
		}
	}
	return true
}

var forwardedFor = regexp.MustCompile(`(?i)\bfor="?([^;,"]*)`)

// forwardedClients lists the addresses, with or without ports, that proxies in front have noted.
func forwardedClients(header *fasthttp.RequestHeader) (clients []string) {
	for _, name := range []string{"X-Forwarded-For", "X-Real-Ip"} {
		for _, list := range header.PeekAll(name) {
			clients = append(clients, strings.Fields(strings.ReplaceAll(string(list), ",", " "))...)
		}
	}
	for _, list := range header.PeekAll("Forwarded") {
		for _, match := range forwardedFor.FindAllSubmatch(list, -1) {
			clients = append(clients, string(match[1]))
		}
	}
	return clients
}
