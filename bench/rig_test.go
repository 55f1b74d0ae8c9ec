package bench

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

const lampSuite = `
surfaces:
  - name: lamp
    persona: You are a lamp.
    tools:
      - {name: dim, parameters: {type: object, properties: {level: {type: number}}, required: [level]}}
    scenarios:
      - {id: one, user: Level 1, tool: dim, arguments: {level: 1}}
      - {id: two, user: Level 2, tool: dim, arguments: {level: 2}}
      - {id: three, user: Level 3, tool: dim, arguments: {level: 3}}
      - {id: hello, user: Hello, tool: none}
`

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// level is the level that the user last asked for, or "".
func level(request gjson.Result) string {
	asked := request.Get(`messages.#(role=="user")#|@reverse|0.content`).String()
	if at := strings.LastIndex(asked, "Level "); at >= 0 {
		return asked[at+len("Level "):][:1]
	}
	return ""
}

// leaks always knows the right call, and writes it as text.
func leaks(request gjson.Result) fake.Reply {
	if level(request) == "" {
		return fake.Reply{Content: "Hello."}
	}
	return fake.Reply{Content: `<tool_call>{"name": "dim", "arguments": {"level": ` + level(request) + `}}</tool_call>`}
}

// scripted is a backend with one model, which keeps the requests of tasks.
type scripted struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []gjson.Result
}

// serve answers the routes in pages with their text, and chat requests with respond.
func serve(t *testing.T, respond func(gjson.Result) fake.Reply, pages map[string]string) *scripted {
	t.Helper()
	s := &scripted{}
	backend := fake.Backend{Models: []string{"m"}, Respond: func(request gjson.Result) fake.Reply {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if request.Get("seed").Exists() && request.Get("max_tokens").Int() > 1 { // no probe
			s.requests = append(s.requests, request)
		}
		return respond(request)
	}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, found := pages[r.URL.Path]; found {
			_, _ = io.WriteString(w, page)
			return
		}
		backend.ServeHTTP(sniffed{w}, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// sniffed labels a body that is given whole as a stream, if it is one.
type sniffed struct{ http.ResponseWriter }

func (w sniffed) WriteHeader(status int) {
	if status != http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w sniffed) Write(p []byte) (int, error) {
	if bytes.HasPrefix(p, []byte("data: ")) {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	return w.ResponseWriter.Write(p)
}

// sent returns one field of each request of a task so far, and forgets the requests.
func (s *scripted) sent(path string) (values []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, request := range s.requests {
		values = append(values, request.Get(path).String())
	}
	s.requests = nil
	return values
}

func (s *scripted) options(t *testing.T) Options {
	t.Helper()
	suite := writeFile(t, "lamp.yaml", lampSuite)
	return Options{Backend: s.URL, Suite: suite, Out: t.TempDir(), Proxy: proxy.Backend{Retries: 1}}
}

func mustRun(t *testing.T, o Options) *results.Results {
	t.Helper()
	o.JSON = true
	var out bytes.Buffer
	if err := Run(t.Context(), o, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	r, err := results.Parse(out.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func mustFail(t *testing.T, o Options, want string) {
	t.Helper()
	var out bytes.Buffer
	if err := Run(t.Context(), o, &out, io.Discard); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
		t.Errorf("got the error %v and the output %q, want only an error with %q", err, out.String(), want)
	}
}

func saved(t *testing.T, folder string) *results.Results {
	t.Helper()
	r, err := results.Read(filepath.Join(folder, resultsFile))
	if err != nil {
		t.Fatal(err)
	}
	return r
}
