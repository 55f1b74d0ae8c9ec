//go:build e2e

package e2e_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// wire is a response as it was sent, for what an SDK hides.
type wire struct {
	status int
	body   string
}

// send posts the agent's next request with further fields, given as pairs of a path and JSON, and begins the response.
func (a *agent) send(t *testing.T, url string, fields ...string) *http.Response {
	t.Helper()
	body, err := json.Marshal(a.request)
	if err == nil {
		body, err = sjson.SetBytes(body, "stream", a.streamed)
	}
	for i := 0; err == nil && i < len(fields); i += 2 {
		body, err = sjson.SetRawBytes(body, fields[i], []byte(fields[i+1]))
	}
	if err != nil {
		t.Fatal(err)
	}
	return open(t, http.MethodPost, url+"/v1/chat/completions", body)
}

func open(t *testing.T, method, url string, body []byte) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func readAll(t *testing.T, response *http.Response) wire {
	t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return wire{response.StatusCode, string(body)}
}

// exchange asks once, without include_usage.
func exchange(t *testing.T, url string, streamed bool, fields ...string) wire {
	t.Helper()
	return readAll(t, newAgent(url, streamed).send(t, url, fields...)) //nolint:bodyclose // readAll does
}

// get joins a field over all of a response's chunks.
func (w wire) get(path string) (joined string) {
	for line := range strings.Lines(w.body) {
		joined += gjson.Get(strings.TrimPrefix(line, "data: "), path).String()
	}
	return joined
}

func (w wire) message(path string) string { return w.get("choices.0.[delta,message].0." + path) }

func (w wire) reasoning() string { return w.message("reasoning_content") + w.message("reasoning") }

func (w wire) expect(t *testing.T, want received) {
	t.Helper()
	call := w.message("tool_calls.0.function.name") + gjson.Get(w.message("tool_calls.0.function.arguments"), "@ugly").Raw
	text, finish := strings.TrimSpace(w.message("content")), w.get("choices.0.finish_reason")
	if text != want.Text || call != strings.Join(want.Calls, "") || finish != want.Finish {
		t.Fatalf("got %q, call %q and %q, want %+v, from status %d:\n%s", text, call, finish, want, w.status, w.body)
	}
}

func (w wire) expectField(t *testing.T, path, want string) {
	t.Helper()
	if got := w.get(path); got != want {
		t.Errorf("%s is %q, want %q, in:\n%s", path, got, want, w.body)
	}
}

func (w wire) expectRefusal(t *testing.T, words string) {
	t.Helper()
	if !strings.Contains(w.get("error.message"), words) {
		t.Fatalf("want an error with %q, got status %d:\n%s", words, w.status, w.body)
	}
}
