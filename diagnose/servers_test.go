package diagnose

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestLeakedReasoningFailsACheck(t *testing.T) {
	url := serve(t, startBackend(func(request gjson.Result) fake.Reply {
		reply := healthy(request)
		if len(reply.Calls) > 0 && request.Get("messages.0.content").Str == weatherQuestion {
			reply.Content = "<think>Hm.</think>"
		}
		return reply
	}))
	for _, quick := range []bool{true, false} {
		report := reportOn(t, Options{URL: url, Quick: quick})
		if diff := cmp.Diff([]string{"reasoning_apart"}, checksWith(report, "raw", failed)); diff != "" {
			t.Errorf("failed checks (-want +got):\n%s", diff)
		}
		contains(t, report.Get("[verdict,proxy_fixes,summary]").Raw, `["ok",true,"These checks failed`)
	}
}

func TestFailOnAny(t *testing.T) {
	for name, c := range map[string]struct {
		server script
		works  bool
	}{
		"healthy":      {healthy, true},
		"a warning":    {when("Paris", calling("get_weather", `{"location":"Tokyo"}`)), true},
		"a later leak": {when("Paris", fake.Reply{Content: hermesCall}), false},
	} {
		url := serve(t, startBackend(c.server))
		lenient, strict := run(t, Options{URL: url}), run(t, Options{URL: url, FailOnAny: true})
		if !lenient.works || strict.works != c.works || strict.err != nil {
			t.Errorf("%s: works is %t, and with FailOnAny %t, %v", name, lenient.works, strict.works, strict.err)
		}
	}
}

func TestLookalikesGetNoOtherServersAdvice(t *testing.T) {
	with := func(route, models string) http.Handler {
		return withRoute(withRoute(startBackend(saying(hermesCall)), route, `{"version":"250"}`), "/v1/models", models)
	}
	for name, c := range map[string]struct {
		server       http.Handler
		kind, advice string
	}{
		"llama-swap": {with("/api/version", `{"data":[{"id":"m","owned_by":"llama-swap"}]}`), "llama-swap", "llama-swap's configuration"},
		"LocalAI":    {with("/version", `{"data":[{"id":"m"}]}`), "unknown", "not recognised"},
	} {
		report := reportOn(t, Options{URL: serve(t, c.server), Quick: true})
		if got := report.Get("backend").Str; got != c.kind {
			t.Errorf("%s is taken for %s", name, got)
		}
		contains(t, report.Get("server_fix.advice").Str, c.advice)
	}
}
