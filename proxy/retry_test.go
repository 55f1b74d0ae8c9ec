package proxy

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/schema"
)

const (
	junk          = "<tool_call>\n?! weather\n</tool_call>"
	misfit        = `<tool_call>{"name": "set_timer", "arguments": {"minutes": "five"}}</tool_call>`
	brokenTimer   = `<tool_call>{"name": "set_timer", "arguments": ?!}</tool_call>`
	brokenWeather = `<tool_call>{"name": "get_weather", "arguments": ?!}</tool_call>`
	callAsJSON    = `{"name": "get_weather", "arguments": {"location": "Tokyo"}}`
	declined      = `{"name": "no_tool", "arguments": {"reply": "Hello there."}}`
)

func TestRetries(t *testing.T) {
	say := func(content string) fake.Reply { return fake.Reply{Content: content} }
	required := with(question, "tool_choice", `"required"`)
	named := with(question, "tool_choice", `{"type":"function","function":{"name":"get_weather"}}`)
	const none, constrained, plain = "none", "under a schema", "without a schema"
	for name, c := range map[string]struct {
		body          string
		first, second fake.Reply
		retry         string
		want          outcome
	}{
		"unreadable":                {question, say("Wait." + junk), say(callAsJSON), constrained, calls("Wait.", weatherCall)},
		"misfit":                    {question, say(misfit), say(`{"name":"set_timer","arguments":{"minutes":5}}`), none, calls("", `set_timer{"minutes":"five"}`)},
		"misfit under required":     {required, say(misfit), say(callAsJSON), none, calls("", `set_timer{"minutes":"five"}`)},
		"the retry is a misfit":     {question, say(brokenTimer), say(misfit), constrained, calls("", `set_timer{"minutes":"five"}`)},
		"unreadable, then an error": {question, say(junk), refusal(500, "no"), constrained, says("")},
		"unreadable, then declined": {question, say(junk), say(declined), constrained, says("Hello there.")},
		"misfit among several":      {question, say(misfit + leakedCall), say(""), none, calls("", `set_timer{"minutes":"five"}`, weatherCall)},
		"junk after a greeting":     {question, say("Hi!" + junk), say(declined), constrained, says("Hi!")},
		"a bare opener after prose": {question, say("Hi!\n<tool_call>"), say(callAsJSON), none, says("Hi!\n")},
		"junk after a call":         {question, say(leakedCall + junk), say(""), none, calls("", weatherCall)},
		"retry names no tool":       {question, say("Hi!" + junk), say(`{"name":"fly","arguments":{}}`), constrained, says("Hi!")},
		"retry is cut off":          {question, say("Hi!" + junk), fake.Reply{Content: callAsJSON[:50], Finish: "length"}, constrained, says("Hi!")},
		"retry thinks first":        {question, say(junk), say("<think>Hm.</think>" + callAsJSON), constrained, calls("", weatherCall)},
		"required":                  {required, say("Sunny."), say(callAsJSON), constrained, calls("Sunny.", weatherCall)},
		"named":                     {named, say(`<tool_call>{"name":"set_timer","arguments":{"minutes":1}}</tool_call>`), say(callAsJSON), constrained, calls("", weatherCall)},
		"prose":                     {question, say("Sunny."), say(callAsJSON), none, says("Sunny.")},
		"empty list":                {question, say("[]"), say(callAsJSON), none, says("")},
		"client's token limit":      {with(required, "max_tokens", "9"), fake.Reply{Content: leakedCall[:50], Finish: "length"}, say(callAsJSON), none, outcome{Finish: "length"}},
		"filtered":                  {question, fake.Reply{Finish: "content_filter"}, say(callAsJSON), none, outcome{Finish: "content_filter"}},
		"nothing, then a call":      {question, say(""), say(leakedCall), plain, calls("", weatherCall)},
		"thoughts, then prose":      {question, say("<think>Hm.</think>"), say("Sunny."), plain, says("Sunny.")},
		"nothing twice":             {question, say(""), say(""), plain, says("")},
		"a call under none":         {with(question, "tool_choice", `"none"`), say(leakedCall), say("Sunny."), plain, says("Sunny.")},
		"an invented result":        {question, say("<tool_response>18 C</tool_response>"), say("Sunny."), plain, says("Sunny.")},
		"server's parser failed":    {question, refusal(500, "XML syntax error on line 1"), say(leakedCall), plain, calls("", weatherCall)},
		"it failed twice":           {question, refusal(500, "XML syntax error on line 1"), refusal(500, "other"), plain, outcome{Error: "XML syntax error on line 1"}},
		"another error":             {question, refusal(500, "out of memory"), say(leakedCall), none, outcome{Error: "out of memory"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := replying(c.first, c.second)
				proxyFor(t, backend, Backend{Retries: 1}).ask(body).is(t, c.want)
				retry := none
				if len(backend.seen()) > 1 {
					retry = map[bool]string{true: constrained, false: plain}[backend.last().Get("response_format").Exists()]
				}
				equal(t, "retry", retry, c.retry)
				equal(t, "at most one retry", len(backend.seen()) <= 2, true)
			})
		})
	}
}

func TestARetrysSchemaBindsTheFormAndNoValue(t *testing.T) {
	const limited = `{"type":"object","properties":{"minutes":{"type":"integer","maximum":50},` +
		`"label":{"enum":["tea"],"pattern":"^t"}},"required":["minutes","label"]}`
	timer := func(arguments string) string { return `{"name":"set_timer","arguments":` + arguments + `}` }
	for choice, admits := range map[string]map[string]bool{
		`"auto"`: {
			callAsJSON: true, declined: true, timer(`{"minutes":500}`): true, timer(`{"minutes":2.5,"label":"egg"}`): true,
			timer(`{}`): true, timer(`5`): false, `{"name":"fly","arguments":{}}`: false,
		},
		`"required"`: {callAsJSON: true, declined: false},
		`{"type":"function","function":{"name":"set_timer"}}`: {timer(`{}`): true, callAsJSON: false},
	} {
		backend := replying(fake.Reply{Content: junk})
		proxyFor(
			t,
			backend,
			Backend{Retries: 1},
		).ask(with(question, "tool_choice", choice, "tools.1.function.parameters", limited))
		sent := backend.last().Get("response_format.json_schema.schema").Raw
		for answer, want := range admits {
			equal(t, choice+" admits "+answer, schema.Check([]byte(sent), answer) == nil, want)
		}
	}
}

func TestARetryRepeatsNoCallThatHasItsResult(t *testing.T) {
	const done = `{"role":"user","content":"Weather?"},{"role":"assistant","tool_calls":[{"id":"c","type":"function",` +
		`"function":{"name":"get_weather","arguments":"{ \"location\": \"Tokyo\" }"}}]},{"role":"tool","content":"Rain."}`
	afterResult := with(question, "messages", "["+done+"]")
	askedAgain := with(question, "messages", "["+done+`,{"role":"user","content":"And now?"}]`)
	for name, c := range map[string]struct {
		body, first, second string
		retries             int
		want                outcome
	}{
		"after silence":           {afterResult, "", leakedCall, 1, says("")},
		"after a broken call":     {afterResult, brokenWeather, callAsJSON, 1, says("")},
		"and words follow":        {afterResult, "", leakedCall, 2, says("It rains.")},
		"other arguments":         {afterResult, "", strings.Replace(leakedCall, "Tokyo", "Oslo", 1), 1, calls("", osloCalled)},
		"the user has spoken":     {askedAgain, "", leakedCall, 1, calls("", weatherCall)},
		"the first reply is free": {afterResult, leakedCall, "", 1, calls("", weatherCall)},
	} {
		t.Run(name, func(t *testing.T) {
			backend := replying(fake.Reply{Content: c.first}, fake.Reply{Content: c.second}, fake.Reply{Content: "It rains."})
			proxyFor(t, backend, Backend{Retries: c.retries}).ask(c.body).is(t, c.want)
		})
	}
}

func TestALossIsHeardByDefault(t *testing.T) {
	const sorry = "Sorry, I could not do that."
	for name, c := range map[string]struct {
		body, first, second string
		want                outcome
	}{
		"after prose":           {question, "Okay." + brokenTimer, "", says("Okay. " + sorry)},
		"alone":                 {question, brokenTimer, "", says(sorry)},
		"beside another call":   {question, leakedCall + brokenTimer, "", calls("Sorry, I could not do all of that.", weatherCall)},
		"made good":             {question, brokenWeather, callAsJSON, calls("", weatherCall)},
		"only one is made good": {question, brokenWeather + brokenTimer, callAsJSON, calls("Sorry, I could not do all of that.", weatherCall)},
		"seen only by a retry":  {question, "", brokenTimer, says(sorry)},
		"no call was made":      {question, "", "", says("")},
		"none was needed":       {question, "[]", "", says("")},
		"JSON is awaited":       {with(question, "response_format.type", `"json_object"`), brokenTimer, "", says("")},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := replying(fake.Reply{Content: c.first}, fake.Reply{Content: c.second})
				serve(t, Config{Backend: Backend{URL: serveBackend(t, backend), Retries: 1}}).ask(body).is(t, c.want)
			})
		})
	}
}

func TestTheFallbackTextOfTheNameThatWasAskedForIsSaidOnce(t *testing.T) {
	losing := func(text string) Backend {
		return Backend{URL: serveBackend(t, member("Okay."+brokenTimer)), FallbackText: text}
	}
	p := serve(t, Config{
		Models: map[string]Backend{
			"a": losing("A?"), "b": losing(""), "down": {URL: serveBackend(t, dying()), Fallback: "a"},
		},
		Quorums: map[string]Quorum{
			"alone":  {Members: []string{"a", "b"}, FallbackText: "Pardon?"},
			"backed": {Members: []string{"a", "b"}, Fallback: "b", FallbackText: "Pardon?"},
		},
	})
	for name, want := range map[string]string{"down": "Okay. A?", "alone": "Okay. Pardon?", "backed": "Okay. Pardon?"} {
		p.ask(with(question, "model", `"`+name+`"`)).is(t, says(want))
	}
}

func TestNamedRetryOffersOnlyThatTool(t *testing.T) {
	backend := replying(fake.Reply{Content: "Sunny."})
	proxyFor(t, backend, Backend{Retries: 1}).ask(with(question, "tool_choice", `{"function":{"name":"set_timer"}}`))
	equal(t, "tools", backend.last().Get("tools.#.function.name").Raw, `["set_timer"]`)
}

func TestRawRetryReportsWhatWasSwallowed(t *testing.T) {
	got := proxyFor(t, replying(fake.Reply{}, fake.Reply{Content: junk}), Backend{Retries: 1}).ask(question)
	equal(t, "dropped", got.report.Get("dropped.#.reason").Raw, `["unreadable"]`)
}

func TestRetriesAreCountedAndUsageAddsUp(t *testing.T) {
	bothWays(t, with(question, "stream_options.include_usage", "true"), func(t *testing.T, body string) {
		got := proxyFor(t, replying(fake.Reply{Content: junk}, fake.Reply{Content: "{"}, fake.Reply{Content: callAsJSON}),
			Backend{Retries: 5}).ask(body)
		got.is(t, calls("", weatherCall))
		equal(t, "retries", got.report.Get("retries").Int(), 2)
		equal(t, "tokens", got.usage.Get("completion_tokens").Int(), int64(len(junk)/4+len(callAsJSON)/4+3))
	})
}

func TestRetryHasATimeLimit(t *testing.T) {
	var asked atomic.Int64
	proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, request gjson.Result) {
		if asked.Add(1) > 1 {
			<-r.Context().Done()
			return
		}
		fake.Reply{Content: "Wait." + junk}.Send(w, request)
	}), Backend{Retries: 3, RetryTimeout: 50 * time.Millisecond}).ask(streamed).is(t, says("Wait."))
}

func TestRawRetryAfterABrokenStreamRepeatsNoProse(t *testing.T) {
	var asked atomic.Int64
	backend := &script{ServeMux: chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		asked.Add(1)
		if request.Get("tool_choice").Str == "none" && request.Get("tools").Exists() {
			fake.Reply{Content: "One moment." + leakedCall}.Send(w, request)
			return
		}
		push(w, text("One moment."), `data: {"error":{"code":500,"message":"Failed to parse input at pos 22"}}`+"\n\n")
	})}
	proxyFor(t, asLlama(backend, rendersAll), Backend{Retries: 1}).ask(streamed).is(t, calls("One moment.", weatherCall))
	equal(t, "requests", asked.Load(), 2)
}

func TestOllamaSwallowedCallIsFetchedRaw(t *testing.T) {
	backend := asOllama(responding(func(request gjson.Result) fake.Reply {
		if request.Get("_debug_render_only").Bool() {
			return fake.Reply{Status: 200, Content: `{"_debug_info":{"rendered_template":"PROMPT"}}`}
		}
		return fake.Reply{}
	}), `["tools"]`).route("/api/generate", func(request gjson.Result) (int, string) {
		equal(t, "request", request.Get("[prompt,raw,options]").Raw, `["PROMPT",true,{"num_predict":50,"stop":["x"]}]`)
		return http.StatusOK, `{"response":"<|tool_call>call:get_weather{location:'Tokyo'}<tool_call|>","done_reason":"stop"}`
	})
	p := proxyFor(t, backend, Backend{Retries: 1})
	bothWays(t, with(question, "max_tokens", "50", "stop", `"x"`), func(t *testing.T, body string) {
		p.ask(body).is(t, calls("", weatherCall))
	})
}

func TestCallSwallowedAfterProseShowsInTheTokenCount(t *testing.T) {
	for tokens, want := range map[string]outcome{"4": says("One moment."), "25": calls("One moment.", weatherCall)} {
		backend := replying(
			fake.Reply{Status: 200, Content: `{"system_fingerprint":"fp_ollama","choices":[{"finish_reason":"stop",` +
				`"message":{"content":"One moment."}}],"usage":{"completion_tokens":` + tokens + `}}`},
			fake.Reply{Content: leakedCall},
		)
		got := proxyFor(t, backend, Backend{Retries: 1}).ask(question)
		got.is(t, want)
		equal(t, "usage", got.usage.Exists(), true)
	}
}

func TestFallbackText(t *testing.T) {
	for content, want := range map[string]outcome{junk: says("Sorry?"), "[]": says("Sorry?"), "Hi.": says("Hi."), leakedCall: calls("", weatherCall)} {
		p := proxyFor(t, replying(fake.Reply{Content: content}), Backend{Retries: 1, FallbackText: "Sorry?"})
		bothWays(t, question, func(t *testing.T, body string) { p.ask(body).is(t, want) })
	}
}

// inTurn gives each request to the next handler.
func inTurn(handlers ...http.Handler) http.Handler {
	var asked atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		handlers[asked.Add(1)-1].ServeHTTP(w, r)
	})
	return mux
}

func TestRetryThatBreaksMidway(t *testing.T) {
	for name, c := range map[string]struct {
		first  string
		second []string
		want   outcome
	}{
		"before it answers": {"Wait." + junk, []string{text(callAsJSON[:30])}, says("Wait.")},
		"after it spoke":    {"", []string{text("It is")}, outcome{Content: "It is", Error: "backend_unreachable"}},
		"after its call":    {"", []string{text(leakedCall)}, calls("", weatherCall)},
	} {
		t.Run(name, func(t *testing.T) {
			proxyFor(t, inTurn(member(c.first), dying(c.second...)), Backend{Retries: 1}).ask(streamed).is(t, c.want)
		})
	}
}
