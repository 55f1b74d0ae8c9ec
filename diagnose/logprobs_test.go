package diagnose

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestFalseLogprobsAreNamedWithTheirCure(t *testing.T) {
	for name, c := range map[string]struct {
		owner        string
		sampler      fake.Sampler
		detail, cure string
	}{
		"true ones": {owner: "sglang"},
		"drafts":    {"llamacpp", fake.Sampler{Drafts: true}, "falsified by draft tokens", "--spec-type none"},
		"logits":    {"vllm", fake.Sampler{Logits: true}, "falsified by logits", "--logprobs-mode raw_logprobs"},
		"SGLang": {"sglang", fake.Sampler{Tempers: true, Masks: true},
			"falsified by the temperature and a grammar's mask", "SGLANG_RETURN_ORIGINAL_LOGPROB=1"},
	} {
		t.Run(name, func(t *testing.T) {
			c.sampler.Script = func(gjson.Result) []string { return []string{"one", " two"} }
			url := serve(t, withRoute(c.sampler, "/v1/models", `{"data":[{"id":"m","owned_by":"`+c.owner+`"}]}`))
			report := reportOn(t, Options{URL: url})
			found, want := report.Get(`checks.#(name=="logprobs").raw`), warned
			if c.detail == "" {
				want = passed
			}
			if found.Get("status").Str != string(want) || found.Get("detail").Str != c.detail {
				t.Errorf("got %s, want %s %q", found, want, c.detail)
			}
			if c.cure != "" {
				contains(t, run(t, Options{URL: url}).out, "Under --min-confidence:", c.cure)
			}
		})
	}
}

func TestRefusalsThatAreNotAboutJinja(t *testing.T) {
	for advice, respond := range map[string]script{
		`put each "pattern" between ^ and $`: func(request gjson.Result) fake.Reply {
			if request.Get("tools").Exists() {
				return failing(400, "Failed to initialize samplers: failed to parse grammar")
			}
			return fake.Reply{Content: hermesCall}
		},
		"Upgrade it": func(request gjson.Result) fake.Reply {
			if request.Get("tools").Exists() && request.Get("stream").Bool() {
				return failing(500, "Cannot use tools with stream")
			}
			return healthy(request)
		},
	} {
		url := serve(t, withRoute(startBackend(respond), "/props", `{"build_info":"b1"}`))
		report := reportOn(t, Options{URL: url, Quick: true})
		contains(t, report.Get("server_fix.advice").Str, advice)
		if !report.Get("proxy_fixes").Bool() || strings.Contains(report.Raw, "jinja") {
			t.Errorf("the proxy has to fix it, and no flag does:\n%s", report.Raw)
		}
	}
}
