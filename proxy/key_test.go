package proxy

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const backendKey = "sk-5f0c2a9e7b3d41c8/a6e0d2b4"

// quotingItsKey holds the ways in which a backend may repeat its key.
var quotingItsKey = map[string]func(w http.ResponseWriter, key string){
	"in a refusal": func(w http.ResponseWriter, key string) {
		w.Header().Set("WWW-Authenticate", "Bearer token="+key)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"wrong key %s","key":"%s"}}`, key, strings.ReplaceAll(key, "/", `\/`))
	},
	"cut short": func(w http.ResponseWriter, key string) {
		http.Error(w, "wrong key "+key[:18]+"...", http.StatusBadRequest)
	},
	"compressed": func(w http.ResponseWriter, key string) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusInternalServerError)
		packed := gzip.NewWriter(w)
		fmt.Fprintf(packed, `{"error":"wrong key %s"}`, key)
		_ = packed.Close()
	},
	"in a redirect": func(w http.ResponseWriter, key string) {
		w.Header().Set("Location", "/login?key="+key)
		w.WriteHeader(http.StatusFound)
		fmt.Fprint(w, "see /login?key="+key)
	},
	"under status 200": func(w http.ResponseWriter, key string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"error":{"message":"wrong key %s"}}`, key)
	},
	"in two pieces of a stream": func(w http.ResponseWriter, key string) {
		push(w, text("Hello"), `data: {"error":{"message":"wrong key `+key[:9], key[9:]+"\"}}\n\n")
	},
	"in an event of its own kind": func(w http.ResponseWriter, key string) {
		push(w, text("Hello"), "event: error\n", `data: {"message":"wrong key `+key+"\"}\n\n")
	},
}

func TestTheBackendsKeyIsHiddenInItsErrors(t *testing.T) {
	messagesQuestion := with(question, "max_tokens", "9", "tools", "[]")
	requests := map[string]string{
		"/v1/chat/completions": question, "/v1/responses": responsesQuestion, "/v1/messages": messagesQuestion,
		"/api/chat": question, "/v1/completions": question,
	}
	for name, answer := range quotingItsKey {
		t.Run(name, func(t *testing.T) {
			url := serveBackend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			}))
			for _, translate := range []string{"always", "never"} {
				var seen sink
				p := serve(t, Config{
					Log: zerolog.New(&seen), Record: &seen, Inspect: true,
					Backend: Backend{URL: url, Key: backendKey, Translate: translate},
				})
				p.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
				show := func(got result) { fmt.Fprintln(&seen, got.header, got.raw) }
				for path, body := range requests {
					show(p.do(http.MethodPost, path, with(body, "stream", "false")))
					show(p.do(http.MethodPost, path, with(body, "stream", "true")))
				}
				for _, path := range []string{"/api/tags", "/v1/models", "/inspect/requests", "/inspect/requests/1"} {
					show(p.do(http.MethodGet, path, "", "Anthropic-Version", "1"))
				}
				contains(t, seen.String(), "[hidden]")
				lacks(t, seen.String(), backendKey[3:9], backendKey[20:])
			}
		})
	}
}

func TestAModelMaySayAWordThatIsTheKey(t *testing.T) {
	const said = `Run ollama list. It prints {"error": "none"} for ollama.`
	p := proxyFor(t, member(said), Backend{Key: "ollama"})
	bothWays(t, question, func(t *testing.T, body string) { p.ask(body).is(t, says(said)) })
}

func TestTheProxysKeyIsNeverPassedOn(t *testing.T) {
	const key = "front/key+1"
	p := serve(t, Config{APIKey: key, Backend: Backend{URL: serveBackend(t, mirror)}})
	for _, path := range []string{"/v1/chat/completions", "/v1/embeddings", "/v1/messages"} {
		for _, shown := range [][]string{{"Authorization", "Bearer " + key}, {"X-Api-Key", key}, {"Api-Key", key}} {
			header := append(
				[]string{"Api-Key", key, "X-Goog-Api-Key", key, "Cookie", "a=" + key, "X-Gateway", "its own"},
				shown...)
			got := p.do(http.MethodPost, path+"?key=front%2fkey%2b1&api-version=1&token="+key, question, header...)
			contains(t, got.raw, path+"?api-version=1 ", "X-Gateway: its own")
			lacks(t, got.raw, "front")
		}
	}
}

// witness is a backend that writes down the query and headers of all that it is sent, probes included.
type witness struct {
	sink
	url string
}

func newWitness(t *testing.T, reply func(model string) fake.Reply) *witness {
	t.Helper()
	seen := &witness{}
	chat := responding(func(request gjson.Result) fake.Reply { return reply(request.Get("model").Str) })
	seen.url = serveBackend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(seen, fmt.Sprintln(r.URL.RawQuery, r.Header))
		chat.ServeHTTP(w, r)
	}))
	return seen
}

func TestACallersCredentialsGoOnlyToTheServerThatItNamed(t *testing.T) {
	credentials := []string{"Authorization", "Bearer mine-1", "X-Api-Key", "mine-2", "Api-Key", "mine-3", "Cookie", "a=mine-4",
		"X-Any-Name", "mine-5", "X-Request-Id", "r1"}
	reply := func(model string) fake.Reply {
		if model == "failing" {
			return refusal(http.StatusInternalServerError, "no")
		}
		return fake.Reply{Content: leakedCall}
	}
	for model, want := range map[string]struct{ here, elsewhere string }{
		"falls-away": {"credentials", "none"}, "falls-away-to-key": {"credentials", "none"}, "falls-here": {"credentials", ""},
		"far": {"", "credentials"}, "mixed": {"none", "none"}, "together": {"credentials", ""},
	} {
		for _, path := range []string{"/v1/chat/completions", "/api/chat"} {
			here, elsewhere := newWitness(t, reply), newWitness(t, reply)
			p := serve(t, Config{
				Models: map[string]Backend{
					"a": {URL: here.url}, "b": {URL: here.url}, "far": {URL: elsewhere.url, Translate: "always"},
					"keyed":             {URL: elsewhere.url, Key: "its-own"},
					"falls-away":        {URL: here.url, Model: "failing", Fallback: "far"},
					"falls-away-to-key": {URL: here.url, Model: "failing", Fallback: "keyed"},
					"falls-here":        {URL: here.url, Model: "failing", Fallback: "a"},
				},
				Quorums: map[string]Quorum{"mixed": {Members: []string{"a", "far"}}, "together": {Members: []string{"a", "b"}}},
			})
			got := p.do(http.MethodPost, path+"?key=mine-6", with(question, "model", `"`+model+`"`), credentials...)
			contains(t, got.raw, "get_weather")
			for server, want := range map[*witness]string{here: want.here, elsewhere: want.elsewhere} {
				equal(t, model+" asks the server", strings.Contains(server.String(), "r1"), want != "")
				if want == "credentials" {
					contains(t, server.String(), "mine-1", "mine-3", "mine-4", "mine-5")
				} else {
					lacks(t, server.String(), "mine")
				}
				lacks(t, strings.ToLower(server.String()), "addressee")
			}
		}
	}
}
