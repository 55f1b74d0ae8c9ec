package diagnose

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// blind is a server whose template has no tools: it counts and reads only the messages.
func blind(request gjson.Result, w http.ResponseWriter) {
	reply := fake.Reply{Content: "I cannot look that up."}
	if strings.Contains(request.Get("messages.0.content").Str, "get_weather") {
		reply.Content = hermesCall
	}
	reply.Send(w, gjson.ParseBytes(withoutTools([]byte(request.Raw))))
}

func chatHandler(answer func(gjson.Result, http.ResponseWriter)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			startBackend(nil).ServeHTTP(w, r)
			return
		}
		var body json.RawMessage
		_ = json.NewDecoder(r.Body).Decode(&body)
		answer(gjson.ParseBytes(body), w)
	})
}

func refusing(status int, message string) script {
	return func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() {
			return failing(status, message)
		}
		return fake.Reply{Content: hermesCall}
	}
}

func TestVerdicts(t *testing.T) {
	type result struct {
		Verdict, AtFault, Dialect string
		ProxyFixes, Serve         bool
	}
	leak := func(dialect string) result { return result{"leak", "server", dialect, true, true} }
	objectArguments := `{"index":0,"id":"a","type":"function",` +
		`"function":{"name":"get_weather","arguments":{"location":"Tokyo"}}}`
	for name, test := range map[string]struct {
		server http.Handler
		want   result
		says   string
	}{
		"healthy":                  {startBackend(healthy), result{Verdict: "ok"}, "No check failed"},
		"demo":                     {demoBackend(), leak("hermes"), "<tool_call>"},
		"one leak to any question": {startBackend(saying("<think>Hm.</think>" + hermesCall)), leak("hermes"), "All "},
		"gemma": {startBackend(saying(`<|tool_call>call:get_weather{location:<|"|>Tokyo<|"|>}<tool_call|>`)),
			leak("gemma4"), "--tool-call-parser gemma4 --reasoning-parser gemma4"},
		"call in the reasoning": {startBackend(always(fake.Reply{Reasoning: "I need it.\n" + hermesCall})),
			leak("hermes"), "left it in the reasoning"},
		"healthy only unstreamed": {startBackend(func(request gjson.Result) fake.Reply {
			if request.Get("stream").Bool() {
				return demoBackend().Respond(request)
			}
			return healthy(request)
		}), leak("hermes"), "only streamed"},
		"prompt opens the reasoning": {startBackend(saying("I need it.\n</think>\n" + hermesCall)),
			leak("hermes"), "--think-open"},
		"refused in known words": {startBackend(refusing(400, "tiny does not support tools")),
			result{"refused", "server", "", true, true}, "does not support tools"},
		"refused in other words": {startBackend(refusing(422, "extra field")),
			result{"refused", "server", "", true, true}, "HTTP 422: extra field"},
		"dropped by an unknown server": {chatHandler(blind),
			result{"tools_dropped", "server", "", true, true}, "--tools prompt"},
		"narration": {startBackend(saying("Let me check the weather.")),
			result{Verdict: "no_call", AtFault: "model"}, "no proxy will help. Use a model"},
		"a quoted call is no leak": {startBackend(saying("Write `" + hermesCall + "` for that.")),
			result{Verdict: "no_call", AtFault: "model"}, "no proxy will help"},
		"endless reasoning": {startBackend(always(fake.Reply{Reasoning: "Hm, hm", Finish: "length"})),
			result{Verdict: "no_call", AtFault: "unknown"}, "--max-tokens"},
		"unknown syntax": {startBackend(saying(`<|invoke|>get_weather<|with|>Tokyo`)),
			result{Verdict: "malformed", AtFault: "unknown"}, "did not fix"},
		"arguments as an object": {startBackend(always(fake.Reply{Calls: []json.RawMessage{[]byte(objectArguments)}})),
			result{"malformed", "server", "", false, true}, "not as a JSON string"},
		"arguments that do not fit": {startBackend(always(calling("get_weather", `{"city":"Tokyo"}`))),
			result{Verdict: "malformed", AtFault: "model"}, "do not fit"},
		"the server's parser fails": {startBackend(always(failing(500, "Failed to parse input at pos 3: x"))),
			result{Verdict: "malformed", AtFault: "server"}, "Failed to parse"},
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{URL: serve(t, test.server)}
			report := reportOn(t, options)
			got := result{report.Get("verdict").Str, report.Get("at_fault").Str, report.Get("dialect").Str,
				report.Get("proxy_fixes").Bool(), report.Get("serve_command").Exists()}
			text := run(t, options).out
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s\n%s", diff, text)
			}
			contains(t, text, test.says)
		})
	}
}

func TestAParserFailureIsNotARefusal(t *testing.T) {
	for _, message := range []string{"Failed to parse tool call arguments as JSON", "tool call parsing failed"} {
		url := serve(t, startBackend(refusing(500, message)))
		report := reportOn(t, Options{URL: url, Quick: true})
		got := report.Get("[verdict,at_fault]").Array()
		if got[0].Str != "malformed" || got[1].Str != "server" || !report.Get("server_fix").Exists() {
			t.Errorf("%s: want malformed, the server at fault and a fix:\n%s", message, report)
		}
	}
}

func TestBrokenArgumentsInTheHistoryAreNotAParserFailure(t *testing.T) {
	url := serve(t, startBackend(always(failing(500, "Failed to parse tool call arguments as JSON"))))
	sound := chatRequest(weatherQuestion, ","+toolResult, "", weatherTool)
	contains(t, run(t, Options{URL: url, Request: sound, Quick: true}).out, "Verdict: malformed")

	damaged := set(sound, "messages.1.tool_calls.0.function.arguments", `{"location":`)
	got := run(t, Options{URL: url, Request: damaged, Quick: true})
	if got.err == nil || !strings.Contains(got.err.Error(), "fails with or without tools") {
		t.Errorf("err = %v, want the request to be blamed\n%s", got.err, got.out)
	}
}

func TestEachCheckFailsForItsOwnFault(t *testing.T) {
	weather := calling("get_weather", `{"location":"Tokyo"}`)
	for want, respond := range map[string]script{
		"":                     healthy,
		"no_arguments":         when(`"What time is it?"`, calling("get_time", "")),
		"nested_unicode":       when("book_table", calling("book_table", `{"booking":"{\"seats\":2}"}`)),
		"marker_in_string":     when("save_note", calling("save_note", `{"text":"End with `)),
		"tool_choice_named":    when(`"tool_choice":{`, calling("get_time", "{}")),
		"tool_choice_required": when(`"tool_choice":"required"`, fake.Reply{Content: "Hello."}),
		"tool_choice_none":     when(`"tool_choice":"none"`, weather),
		"parallel":             when("Paris", fake.Reply{Content: hermesCall, Calls: weather.Calls}),
		"greeting":             when("Hello!", fake.Reply{Content: "Hello!<|im_end|>"}),
		"reasoning":            when("capital", fake.Reply{Content: "<think>Tokyo.</think>", Calls: weather.Calls}),
		"tool_result":          when("drizzle", failing(400, "Conversation roles must alternate")),
		"cut_off stream_shape": func(request gjson.Result) fake.Reply {
			if request.Get("max_tokens").Int() < 100 {
				return fake.Reply{Calls: calling("get_weather", `{"location":"Tok"}`).Calls, Finish: "length"}
			}
			return healthy(request)
		},
		"stream_shape": when("Paris", fake.Reply{Calls: []json.RawMessage{
			structured(1, "get_weather", `{"location":"Tokyo"}`), structured(2, "get_weather", `{"location":"Paris"}`),
		}}),
		"parallel modes_agree": func(request gjson.Result) fake.Reply {
			if request.Get("stream").Bool() {
				return when("Paris", failing(400, "no tools in a stream"))(request)
			}
			return healthy(request)
		},
	} {
		t.Run(want, func(t *testing.T) {
			report := reportOn(t, Options{URL: serve(t, startBackend(respond))})
			got := strings.Join(checksWith(report, "raw", failed), " ")
			if got != want || report.Get("verdict").Str != "ok" {
				t.Errorf("failed: %q, want %q and the verdict ok\n%s", got, want, report)
			}
			curls := len(report.Get("checks.#.curl").Array())
			if curls != len(strings.Fields(want)) {
				t.Errorf("%d curl commands for the failed checks %q", curls, want)
			}
		})
	}
}

func TestAModelsSlipIsAWarningAndNeedsNoProxy(t *testing.T) {
	report := reportOn(t, Options{URL: serve(t, startBackend(when("Paris", calling("get_weather", `{"location":"Tokyo"}`))))})
	got := report.Get(`checks.#(name=="parallel").raw.status`).Str
	if got != "warn" {
		t.Errorf("parallel: %s, want warn", got)
	}
	if report.Get("proxy_fixes").Bool() || len(report.Get("checks.#.proxied").Array()) > 0 {
		t.Errorf("the proxy was tried:\n%s", report)
	}
}

func TestAPartialFixIsNotClaimedAsWhole(t *testing.T) {
	options := Options{URL: serve(t, startBackend(func(request gjson.Result) fake.Reply {
		if strings.Contains(request.Raw, "book_table") {
			return failing(500, "out of memory")
		}
		return demoBackend().Respond(request)
	}))}
	report := reportOn(t, options)
	if report.Get("proxy_fixes").Bool() {
		t.Errorf("proxy_fixes is true:\n%s", report)
	}
	contains(t, run(t, options).out, "but not: nested, Unicode.", "toolhoist serve --backend")
}

func TestVLLMWithoutAParserIsToldTheOneForItsDialect(t *testing.T) {
	server := startBackend(func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() && request.Get("tool_choice").Str != "none" {
			return failing(400, `"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`)
		}
		return fake.Reply{Content: "<tool_call>\n<function=get_weather>\n<parameter=location>\nTokyo\n</parameter>\n" +
			"</function>\n</tool_call>"}
	})
	report := reportOn(t, Options{URL: serve(t, withRoute(server, "/version", `{"version":"0.35.0"}`)), Quick: true})
	want := `["refused","vllm","qwen-xml",true,["--enable-auto-tool-choice --tool-call-parser qwen3_coder"]]`
	got := report.Get("[verdict,backend,dialect,proxy_fixes,server_fix.lines]|@ugly").Raw
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAModelThatReasonsAtLengthGetsALargerCap(t *testing.T) {
	report := reportOn(t, Options{URL: serve(t, startBackend(func(request gjson.Result) fake.Reply {
		reply := healthy(request)
		switch {
		case request.Get("chat_template_kwargs").Exists():
			return failing(400, "unknown field")
		case request.Get("reasoning_effort").Str == "none":
			return reply
		case request.Get("max_tokens").Int() < 1000:
			reply = fake.Reply{Finish: "length"}
		}
		reply.Reasoning = "Hm."
		return reply
	}))})
	want := `["ok","with reasoning_effort"]`
	got := report.Get(`[verdict,checks.#(name=="thinking_off").raw.detail]`).Raw
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryRequestHasATokenCap(t *testing.T) {
	own := `{"messages":[{"role":"user","content":"weather"}],"tools":[` + weatherTool + `]`
	for _, request := range [][]byte{nil, []byte(own + "}"), []byte(own + `,"max_tokens":-1}`)} {
		var seen atomic.Int32
		reportOn(t, Options{Request: request, URL: serve(t, startBackend(func(request gjson.Result) fake.Reply {
			seen.Add(1)
			limit := request.Get("max_tokens").Int()
			if limit < 1 || limit > reasoningCap {
				t.Errorf("no cap in %s", request)
			}
			return demoBackend().Respond(request)
		}))})
		if seen.Load() < 4 {
			t.Errorf("only %d requests came", seen.Load())
		}
	}
}

func TestFieldsThatAHostedModelRejectsAreLeftOut(t *testing.T) {
	report := reportOn(t, Options{Quick: true, URL: serve(t, startBackend(func(request gjson.Result) fake.Reply {
		switch {
		case request.Get("max_tokens").Exists():
			return failing(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
		case request.Get("temperature").Exists():
			return failing(400, "Unsupported value: 'temperature' does not support 0 with this model.")
		case request.Get("max_completion_tokens").Int() != plainCap:
			t.Errorf("no cap in %s", request)
		}
		return calling("get_weather", `{"location":"Tokyo"}`)
	}))})
	got := report.Get("[verdict,checks.#.name]|@ugly").Raw
	if got != `["ok",["weather"]]` {
		t.Errorf("got %s", got)
	}
}

func TestTheOperatorsRequestDecides(t *testing.T) {
	request := []byte(`{"model": "mine", "seed": 7, "stream": true, "stream_options": {"include_usage": true},
		"messages": [{"role": "user", "content": "Lights on"}],
		"tools": [{"type": "function", "function": {"name": "lights"}}]}`)
	report := reportOn(t, Options{Request: request, URL: serve(t, startBackend(func(request gjson.Result) fake.Reply {
		lostFields := strings.Contains(request.Raw, "Lights on") && request.Get("[model,seed]").Raw != `["mine",7]`
		strayOptions := request.Get("stream_options").Exists() && !request.Get("stream").Bool()
		if lostFields || strayOptions {
			t.Errorf("the request was changed: %s", request)
		}
		return fake.Reply{Content: `<tool_call>{"name": "lights", "arguments": {}}</tool_call>`}
	}))})
	want := `["leak",true,["request","tools_in_prompt","modes_agree","stream_shape"]]`
	got := report.Get("[verdict,proxy_fixes,checks.#.name]|@ugly").Raw
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAllGoesOnPastAModelThatCannotBeTested(t *testing.T) {
	server := fake.Backend{Models: []string{"good", "embedder", "leaky"}, Respond: func(request gjson.Result) fake.Reply {
		return map[string]script{
			"good": healthy, "embedder": always(failing(400, "does not support chat")), "leaky": saying(hermesCall),
		}[request.Get("model").Str](request)
	}}
	options := Options{URL: serve(t, server), All: true, Quick: true}
	report := reportOn(t, options)
	verdicts := report.Get("models.#.[model,verdict]|@ugly").Raw
	if verdicts != `[["good","ok"],["embedder"],["leaky","leak"]]` {
		t.Errorf("got %s", verdicts)
	}
	got := run(t, options)
	if got.works || got.err != nil {
		t.Errorf("works = %v, err = %v; want a fault", got.works, got.err)
	}
	contains(t, got.out, "does not support chat", "ok - good not tested - embedder leak yes leaky")
}
