package diagnose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const hermesCall = `<tool_call>{"name": "get_weather", "arguments": {"location": "Tokyo"}}</tool_call>`

type script = func(request gjson.Result) fake.Reply

func structured(index int, name, arguments string) json.RawMessage {
	return fmt.Appendf(nil, `{"index":%d,"id":"call_%[1]d","type":"function","function":{"name":%q,"arguments":%s}}`,
		index, name, gjson.AppendJSONString(nil, arguments))
}

func calling(name, arguments string) fake.Reply {
	return fake.Reply{Calls: []json.RawMessage{structured(0, name, arguments)}, Finish: "tool_calls"}
}

// healthy is a capable model behind a server that parses.
func healthy(request gjson.Result) fake.Reply {
	if request.Get("max_tokens").Int() < 100 {
		return fake.Reply{Finish: "length"}
	}
	prose, calls := demoAnswer(request)
	reply := fake.Reply{Content: prose}
	for i, c := range calls {
		reply.Calls, reply.Finish = append(reply.Calls, structured(i, c.name, c.arguments)), "tool_calls"
	}
	return reply
}

func always(reply fake.Reply) script { return func(gjson.Result) fake.Reply { return reply } }

func saying(content string) script { return always(fake.Reply{Content: content}) }

func failing(status int, message string) fake.Reply {
	return fake.Reply{Status: status, Content: string(set([]byte("{}"), "error.message", message))}
}

// when answers with reply if the request's text holds cue, and otherwise as the healthy server does.
func when(cue string, reply fake.Reply) script {
	return func(request gjson.Result) fake.Reply {
		if strings.Contains(request.Raw, cue) {
			return reply
		}
		return healthy(request)
	}
}

func startBackend(respond script) fake.Backend {
	return fake.Backend{Models: []string{"tiny"}, Respond: respond}
}

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// withRoute adds a route with a fixed answer in front of a handler.
func withRoute(next http.Handler, path, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			next.ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, body)
	})
}

type output struct {
	works    bool
	err      error
	out, log string
}

func run(t *testing.T, options Options) output {
	t.Helper()
	var out, log bytes.Buffer
	works, err := Run(t.Context(), options, &out, &log)
	return output{works, err, out.String(), log.String()}
}

// reportOn returns the JSON report.
func reportOn(t *testing.T, options Options) gjson.Result {
	t.Helper()
	options.JSON = true
	got := run(t, options)
	if got.err != nil || !gjson.Valid(got.out) {
		t.Fatalf("no report: %v\n%s", got.err, got.out)
	}
	report := gjson.Parse(got.out)
	verdict := report.Get("verdict")
	if verdict.Exists() && got.works != (verdict.Str == "ok") {
		t.Errorf("works = %v with the verdict %s", got.works, verdict)
	}
	return report
}

// checksWith names the checks that have a status on one side.
func checksWith(report gjson.Result, side string, want status) (names []string) {
	for _, row := range report.Get("checks").Array() {
		if row.Get(side+".status").Str == string(want) {
			names = append(names, row.Get("name").Str)
		}
	}
	return names
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
