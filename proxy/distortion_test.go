package proxy

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// The doubts at which a sampler's model is sure of each token, and would rather have written another.
const sure, unsure = -9, 1

// gated starts a proxy with a minimum of confidence before a sampler, which goes by an owner's name in its list of models.
// Unless the sampler has a script, its model calls get_weather, in JSON alone under a schema.
func gated(t *testing.T, owner string, sampler fake.Sampler, settings Backend) (*running, *sink) {
	t.Helper()
	if sampler.Script == nil {
		sampler.Script = func(gjson.Result) []string { return strings.Split(osloAsText, "|") }
	}
	backend := &script{ServeMux: http.NewServeMux()}
	backend.route("/v1/models", fixed(`{"data":[{"id":"m","owned_by":"`+owner+`"}]}`)).Handle("/v1/chat/completions", sampler)
	settings.URL, settings.MinConfidence, settings.NoFallbackText = serveBackend(t, backend), 0.7, true
	log := &sink{}
	return serve(t, Config{Backend: settings, Log: zerolog.New(log)}), log
}

func TestNoCallPassesOnFalseLogprobs(t *testing.T) {
	for name, c := range map[string]struct {
		owner   string
		sampler fake.Sampler
		body    string
		cure    string
	}{
		"draft tokens":        {"llamacpp", fake.Sampler{Drafts: true, Doubt: sure}, askWeather, "--spec-type none"},
		"logits":              {"vllm", fake.Sampler{Logits: true, Doubt: unsure}, askWeather, "--logprobs-mode raw_logprobs"},
		"default temperature": {"sglang", fake.Sampler{Tempers: true, Doubt: sure}, askWeather, "SGLANG_RETURN_ORIGINAL_LOGPROB=1"},
		"low temperature, behind a gateway": {
			"gateway", fake.Sampler{Tempers: true, Doubt: -1}, with(askWeather, "temperature", "0.1"), "report raw logprobs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, log := gated(t, c.owner, c.sampler, Backend{})
			for range 2 {
				got := p.ask(c.body)
				got.is(t, says(""))
				contains(t, got.raw, `"false_logprobs"`)
				lacks(t, got.raw, "probability")
			}
			equal(t, "warnings with the cure", strings.Count(log.String(), c.cure), 1)
		})
	}
}

func TestTrueLogprobsPassACall(t *testing.T) {
	for name, c := range map[string]struct {
		owner   string
		sampler fake.Sampler
		body    string
	}{
		"SGLang once it is cured": {"sglang", fake.Sampler{Masks: true}, with(askWeather, "temperature", "0.2")},
		"SGLang at 1":             {"sglang", fake.Sampler{Tempers: true}, with(askWeather, "temperature", "1")},
		"SGLang at 0":             {"sglang", fake.Sampler{Tempers: true}, with(askWeather, "temperature", "0")},
		"vLLM without a grammar":  {"vllm", fake.Sampler{Masks: true}, askWeather},
	} {
		c.sampler.Doubt = sure
		p, log := gated(t, c.owner, c.sampler, Backend{})
		t.Run(name, func(t *testing.T) { p.ask(c.body).is(t, calls("", osloCalled)) })
		lacks(t, log.String(), "withholding")
	}
}

// Under the mask, each of these calls would look certain.
func TestACallIsMeasuredWithoutTheGrammarThatWouldMaskIt(t *testing.T) {
	brokenAtFirst := func(request gjson.Result) []string {
		if strings.Contains(request.Get("messages").Raw, "JSON object only") {
			return strings.Split(osloForced, "|")
		}
		return []string{`<tool_call>{"name": "get_weather", "arguments": {"location" 7 7 ?}}</tool_call>`}
	}
	for name, c := range map[string]struct {
		body   string
		script func(gjson.Result) []string
	}{
		"required":      {body: with(askWeather, "tool_choice", `"required"`)},
		"a strict tool": {body: with(askWeather, "tools.0.function.strict", "true")},
		"a retry":       {askWeather, brokenAtFirst},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := gated(t, "vllm", fake.Sampler{Masks: true, Doubt: sure, Script: c.script}, Backend{Retries: 1})
			got := p.ask(c.body)
			got.is(t, calls("", osloCalled))
			contains(t, got.raw, "no_grammar")

			p, _ = gated(t, "vllm", fake.Sampler{Masks: true, Doubt: unsure, Script: c.script}, Backend{Retries: 1})
			got = p.ask(c.body)
			equal(t, "calls", got.Calls, nil)
			contains(t, got.raw, `"delivered":false`)
		})
	}
}

func TestAFollowUpDoesWithoutAGrammarThatMasks(t *testing.T) {
	for _, masks := range []bool{false, true} {
		var probes atomic.Int32
		talksFirst := func(request gjson.Result) []string {
			if request.Get("top_logprobs").Int() > 1 {
				probes.Add(1)
			}
			if strings.Contains(request.Raw, "JSON list of calls") {
				return strings.Split(osloForced, "|")
			}
			return []string{"It is sunny."}
		}
		p, _ := gated(t, "gateway", fake.Sampler{Masks: masks, Doubt: sure, Script: talksFirst}, Backend{FollowUp: "all"})
		if masks { // the first follow-up finds that out
			p.ask(askWeather).is(t, says("It is sunny."))
		}
		for range 2 {
			got := p.ask(askWeather)
			got.is(t, calls("", osloCalled))
			equal(t, "no grammar", strings.Contains(got.raw, "no_grammar"), masks)
		}
		equal(t, "probes", probes.Load(), 3)
	}
}
