package backend

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

const inventedSyntax = "calls as a name and then JSON: @@use NAME @@args {...} @@end"

// inventedPrompt renders a request with calls in a syntax that no dialect has.
func inventedPrompt(request []byte) (prompt string) {
	for _, m := range gjson.GetBytes(request, "messages").Array() {
		prompt += "<|im_start|>" + m.Get("role").Str + "\n" + m.Get("content").Str
		for _, f := range m.Get("tool_calls.#.function").Array() {
			prompt += fmt.Sprintf("@@use %s @@args %s @@end", f.Get("name").Str, f.Get("arguments").Str)
		}
		prompt += "<|im_end|>\n"
	}
	return prompt + "<|im_start|>assistant\n"
}

// renderingOllama is an Ollama on which every model has that syntax. It notes the model of each rendering.
type renderingOllama struct {
	mu       sync.Mutex
	rendered []string
	status   atomic.Int64 // of a rendering, if not 200
}

func (o *renderingOllama) profiles(t *testing.T) *Profiles {
	b := NewProfiles(func(chat.Header) Server {
		return Server{Fetch: func(_ context.Context, path string, body []byte) (int, []byte, error) {
			switch path {
			case "/api/version":
				return http.StatusOK, []byte(`{"version":"1"}`), nil
			case "/api/show":
				return http.StatusOK, []byte(`{"capabilities":["tools"]}`), nil
			case "/models":
				return http.StatusOK, []byte(`{"data":[{"id":"asked"},{"id":"other"}]}`), nil
			case "/chat/completions":
				o.mu.Lock()
				defer o.mu.Unlock()
				o.rendered = append(o.rendered, gjson.GetBytes(body, "model").Str)
				reply := `{"_debug_info":{"rendered_template":` + chat.Quote(inventedPrompt(body)) + `}}`
				return max(int(o.status.Load()), http.StatusOK), []byte(reply), nil
			}
			return http.StatusNotFound, nil, nil
		}}
	}, zerolog.Nop())
	t.Cleanup(b.Close)
	return b
}

// syntax waits for the syntax of the model "asked", and returns it with the renderings that this took.
func (o *renderingOllama) syntax(b *Profiles) (described string, renderings []string) {
	r := &chat.Request{Model: "asked"}
	probe := b.Model(context.Background(), r).Syntax(r)
	<-probe.probed.done
	o.mu.Lock()
	defer o.mu.Unlock()
	renderings, o.rendered = o.rendered, nil
	return probe.Result(context.Background()).String(), renderings
}

func TestSyntaxIsDerivedOnceAndOnlyForAModelThatIsAskedFor(t *testing.T) {
	var server renderingOllama
	b := server.profiles(t)
	b.ProbeAtStart("", func(_ context.Context, r *chat.Request) *chat.Request { return r })
	<-b.Model(context.Background(), &chat.Request{Model: "other"}).probed.done
	described, renderings := server.syntax(b)
	if described != inventedSyntax || strings.Join(renderings, " ") != "asked asked asked asked asked" {
		t.Errorf("%q after renderings for %v", described, renderings)
	}
	if described, renderings = server.syntax(b); described != inventedSyntax || renderings != nil {
		t.Errorf("then %q after renderings for %v", described, renderings)
	}
}

func TestAFailedProbeOfTheSyntax(t *testing.T) {
	for status, want := range map[int64]struct {
		renderings int
		then       string
	}{
		http.StatusNotFound: {1, ""}, http.StatusInternalServerError: {3, ""},
		http.StatusUnauthorized: {1, inventedSyntax}, http.StatusServiceUnavailable: {1, inventedSyntax},
	} {
		var server renderingOllama
		b := server.profiles(t)
		server.status.Store(status)
		described, renderings := server.syntax(b)
		server.status.Store(0)
		if then, _ := server.syntax(b); described != "" || len(renderings) != want.renderings || then != want.then {
			t.Errorf("%d: %q after %d renderings, and %q for the next request", status, described, len(renderings), then)
		}
	}
}

func TestASyntaxOutlivesARenewalThatFails(t *testing.T) {
	var server renderingOllama
	var later atomic.Int64
	b := server.profiles(t)
	b.now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	server.syntax(b)
	later.Store(int64(lifetime))
	server.status.Store(http.StatusGatewayTimeout)
	if described, renderings := server.syntax(b); described != inventedSyntax || len(renderings) != 1 {
		t.Errorf("%q after renderings for %v", described, renderings)
	}
}
