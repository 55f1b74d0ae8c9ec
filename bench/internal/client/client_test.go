package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
)

var (
	ignoreTimes = cmpopts.IgnoreFields(task.Reply{}, "Seconds", "FirstToken", "FirstWord", "FirstCall")
	dimRequest  = Request{
		Model: "m", Messages: []task.Message{{Role: task.User, Content: "Dim it."}},
		Tools: []task.Tool{{Name: "dim", Parameters: []byte(`{"properties":{"z":{},"a":{}}}`)}},
	}
)

const (
	hiChunk   = `data: {"choices":[{"delta":{"reasoning_content":"Hm.","content":"Hi"}}]}` + "\n\n"
	stopChunk = `data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}` + "\n\n"
)

// answering starts a server that gives every request this answer, and returns its base URL.
func answering(t *testing.T, status int, body string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestAReplyCostsAllOfTheProxysAttempts(t *testing.T) {
	const sum = `data: {"choices":[{"delta":{}}],"toolhoist":{"usage":{"prompt_tokens":13,"completion_tokens":2}}}` + "\n\n"
	got, err := Client{URL: answering(t, http.StatusOK, hiChunk+sum+stopChunk)}.Ask(t.Context(), dimRequest)
	if err != nil || got.PromptTokens != 13 {
		t.Errorf("got %d tokens, %v; want 13", got.PromptTokens, err)
	}
}

func TestAFailedReplyIsAResult(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   task.Reply
	}{
		{200, hiChunk + stopChunk, task.Reply{Content: "Hi", Reasoning: "Hm.", Finish: "stop", PromptTokens: 7, CompletionTokens: 2}},
		{200, hiChunk, task.Reply{Content: "Hi", Reasoning: "Hm.", Error: "the stream ended without a finish reason"}},
		{400, `{"error":{"message":"no tools"}}`, task.Reply{Status: 400, Error: "400: no tools"}},
	} {
		got, err := Client{URL: answering(t, c.status, c.body)}.Ask(t.Context(), dimRequest)
		if diff := cmp.Diff(c.want, got, ignoreTimes); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", c.body, err, diff)
		}
	}
}

func TestParametersKeepTheirOrder(t *testing.T) {
	if body := string(dimRequest.Body()); !strings.Contains(body, `{"z":{},"a":{}}`) {
		t.Errorf("the request is %s", body)
	}
}

func TestTheTapReadsEachShapeOfReply(t *testing.T) {
	for name, c := range map[string]struct {
		path, request, answer string
		want                  []task.Reply
		isRaw                 bool
	}{
		"the client's own request": {
			"/v1/chat/completions", string(dimRequest.Body()), hiChunk + stopChunk,
			[]task.Reply{{Content: "Hi", Reasoning: "Hm.", Finish: "stop", PromptTokens: 7, CompletionTokens: 2}}, true,
		},
		"a retry": {
			"/v1/chat/completions", `{"seed":1}`,
			`{"choices":[{"message":{"tool_calls":[{"function":{"name":"dim","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
			[]task.Reply{{Calls: []task.Call{{Name: "dim", Arguments: "{}"}}, Finish: "stop"}}, false,
		},
		"Ollama's raw text": {
			"/api/generate", `{"options":{"seed":1}}`,
			`{"response":"dim(\"é\")\n","done_reason":"length","prompt_eval_count":9,"eval_count":5}`,
			[]task.Reply{{Content: "dim(\"é\")\n", Finish: "length", PromptTokens: 9, CompletionTokens: 5}}, false,
		},
		"a probe": {"/v1/chat/completions", `{"max_tokens":1}`, hiChunk + stopChunk, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			target, err := endpoint.Parse(answering(t, http.StatusOK, c.answer))
			if err != nil {
				t.Fatal(err)
			}
			tap, err := StartTap(target, http.DefaultTransport)
			if err != nil {
				t.Fatal(err)
			}
			defer tap.Stop()
			url := strings.TrimSuffix(tap.URL, target.ChatPath()) + c.path
			response, err := http.Post(url, "application/json", strings.NewReader(c.request))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if passed, _ := io.ReadAll(response.Body); string(passed) != c.answer {
				t.Errorf("it passed on %s", passed)
			}
			got, err := tap.Take(t.Context(), dimRequest)
			if diff := cmp.Diff(c.want, got.Replies, ignoreTimes); err != nil || diff != "" || (got.Raw != nil) != c.isRaw {
				t.Errorf("%v, with the raw reply %v (-want +got):\n%s", err, got.Raw, diff)
			}
		})
	}
}

func TestThePlayerFollowsItsMode(t *testing.T) {
	player, err := StartPlayer()
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	for strict, want := range map[bool]int{false: 1, true: 0} {
		var mode Mode
		mode.Proxy.Strict = strict
		got, err := player.Play(t.Context(), dimRequest, mode, task.Reply{Content: "dim(z=1)", Finish: "stop"})
		if err != nil || got.Error != "" || len(got.Calls) != want {
			t.Errorf("strict %v: got %+v, %v; want %d calls", strict, got, err, want)
		}
	}
}
