//go:build !slim

package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestDiagnoseFlagsAndExitCodes(t *testing.T) {
	const call = `{"index":0,"id":"a","type":"function",` +
		`"function":{"name":"get_weather","arguments":"{\"location\":\"Tokyo\"}"}}`
	const request = "\uFEFF" +
		`{"messages":[{"role":"user","content":"Hi"}],"tools":[{"function":{"name":"get_weather"}}]}`
	healthy := fake.Backend{Models: []string{"tiny"}, Respond: func(gjson.Result) fake.Reply {
		return fake.Reply{Calls: []json.RawMessage{[]byte(call)}, Finish: "tool_calls"}
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right-key" && r.Header.Get("X-Pass") != "a, b" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		healthy.ServeHTTP(w, r)
	}))
	defer server.Close()
	// The proxy's variables must not send its keys to whatever URL is being tested.
	t.Setenv("TOOLHOIST_API_KEY", "right-key")
	t.Setenv("TOOLHOIST_BACKEND_KEY", "right-key")
	t.Setenv("MY_KEY", "right-key")

	for _, test := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{server.URL, "--key", "right-key"}, 0, "Verdict: ok"},
		{[]string{server.URL, "--api-key-env", "MY_KEY", "--json", "-m", "30.5"}, 0, `"verdict": "ok"`},
		{[]string{server.URL, "-H", "X-Pass: a, b", "-d", "@-", "--max-time", "1m"}, 0, "your request"},
		{[]string{server.URL, "--key-env", "MY_KEY", "-v"}, 0, "> Authorization: Bearer [hidden]"},
		{[]string{"--demo"}, 1, "Verdict: leak"},
		{[]string{server.URL}, 2, "wants a key"},
		{[]string{}, 2, "give the server's URL"},
		{[]string{server.URL, "--key-env", "right-key"}, 2, "without $"},
		{[]string{server.URL, "-H", "Bearer right-key"}, 2, "header 1 is not"},
		{[]string{server.URL, "-m", "0"}, 2, "--max-time must"},
		{[]string{server.URL, "-d", "request.json"}, 2, "@ and the name"},
		{[]string{server.URL, "-d", "@" + t.TempDir() + "/none.json"}, 2, "cannot read the request"},
		{[]string{server.URL, "--all", "--model", "tiny"}, 2, "not both"},
	} {
		var out strings.Builder
		args := append([]string{"diagnose", "--quick"}, test.args...)
		code := Main(t.Context(), args, &Streams{In: strings.NewReader(request), Out: &out, Err: &out})
		if code != test.code || !strings.Contains(out.String(), test.says) || strings.Contains(out.String(), "right-key") {
			t.Errorf("%q: exit %d, want %d and %q, and no key:\n%s", test.args, code, test.code, test.says, &out)
		}
	}
}
