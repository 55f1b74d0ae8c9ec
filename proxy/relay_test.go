package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestLeakBecomesACall(t *testing.T) {
	p := proxyFor(t, replying(fake.Reply{Content: "<think>Hm.</think>One moment." + leakedCall}), Backend{})
	for _, path := range []string{"/v1/chat/completions", "/chat/completions", "/v1/chat/completions/", "//v1/chat/completions"} {
		bothWays(t, question, func(t *testing.T, body string) {
			got := p.do(http.MethodPost, path, body)
			got.is(t, calls("One moment.", weatherCall))
			equal(t, "reasoning", got.reasoning, "Hm.")
			equal(t, "report", got.report.Raw, `{"recovered":[{"name":"get_weather","dialect":"hermes","origin":"marked"}]}`)
		})
	}
}

func TestStreamHasTheOneShape(t *testing.T) {
	// No role, a changing id, everything in one delta, and text in the finish chunk.
	p := proxyFor(t, pushing(
		`data: {"id":"a","created":7,"model":"m","choices":[{"index":0,"delta":{"reasoning_content":"Hm.","content":"Hi.",`+
			`"tool_calls":[{"function":{"name":"set_timer","arguments":{"minutes":1}}},`+
			`{"function":{"name":"set_timer","arguments":{"minutes":2}}}]}}]}`+"\n\n",
		`data: {"id":"b","choices":[{"index":0,"delta":{"content":" Bye."},"finish_reason":"stop"}],"usage":{"total_tokens":3}}`+"\n\n",
		"data: [DONE]\n\n",
	), Backend{})
	got := p.ask(with(streamed, "stream_options", `{"include_usage":true}`))

	head := `data: {"id":"a","object":"chat.completion.chunk","created":7,"model":"m","choices":[`
	var want strings.Builder
	for _, delta := range []string{
		`"role":"assistant","content":""`, `"reasoning_content":"Hm."`, `"content":"Hi."`,
		`"tool_calls":[{"index":0,"id":"ID","type":"function","function":{"name":"set_timer","arguments":"{\"minutes\":1}"}}]`, ``,
		`"tool_calls":[{"index":1,"id":"ID","type":"function","function":{"name":"set_timer","arguments":"{\"minutes\":2}"}}]`, ``,
		`"content":" Bye."`,
	} {
		want.WriteString(head + `{"index":0,"delta":{` + delta + `},"finish_reason":null}]}` + "\n\n")
	}
	want.WriteString(head + `{"index":0,"delta":{},"finish_reason":"tool_calls"}]}` + "\n\n")
	want.WriteString(head + `],"usage":{"total_tokens":3}}` + "\n\ndata: [DONE]\n\n")
	raw := strings.ReplaceAll(got.raw, ": keep-alive\n\n", "")
	equal(t, "stream", regexp.MustCompile(`"id":"[a-zA-Z0-9]{9}"`).ReplaceAllString(raw, `"id":"ID"`), want.String())
}

func TestRequestReachesANativeBackendUnchanged(t *testing.T) {
	backend := replying(fake.Reply{Content: "Hello."})
	body := "{ \"model\":\"m\", \"top_k\": 1.50, \"tools\":[],\n\"messages\":[{\"role\":\"developer\",\"content\":null,\"x\":\"<\\u00e9\"}]}"
	proxyFor(t, backend, Backend{Retries: 1}).ask(body).is(t, says("Hello."))
	equal(t, "request", backend.last().Raw, body)
}

func TestUnknownFieldsSurvive(t *testing.T) {
	t.Run("unstreamed", func(t *testing.T) {
		body := `{"id":"a","timings":{"ms":` + "\n" + `1.50},"usage":{"x":1},` +
			`"choices":[{"index":0,"stop_reason":7,"logprobs":null,"finish_reason":"tool_calls","message":{"refusal":null,` +
			`"reasoning":"Hm.","tool_calls":[{"id":"k","extra_content":{"sig":"s"},"function":{"name":"set_timer","arguments":"{\"minutes\":1}"}}]}}]}`
		got := proxyFor(t, replying(fake.Reply{Status: 200, Content: body}), Backend{}).ask(question)
		contains(t, got.raw, `"timings":{"ms":1.50}`, `"usage":{"x":1}`, `"stop_reason":7`, `"logprobs":null`, `"refusal":null`,
			`"reasoning":"Hm."`, `"id":"k"`, `"extra_content":{"sig":"s"}`)
	})
	t.Run("streamed", func(t *testing.T) {
		got := proxyFor(t, pushing(
			`data: {"id":"","choices":[],"prompt_filter_results":[1]}`+"\n\n",
			`data: {"id":"a","choices":[{"index":0,"delta":{"content":"Hi","audio":{"id":"x"}},"logprobs":{"n":1}}]}`+"\n\n",
			`data: {"id":"a","choices":[{"index":0,"delta":{"content":" <"},"logprobs":{"n":2}}],"progress":3}`+"\n\n",
			`data: {"id":"a","choices":[{"index":0,"delta":{"content":"thi"},"logprobs":{"n":3}}]}`+"\n\n",
			`data: {"id":"a","choices":[{"index":0,"delta":{},"finish_reason":"stop","stop_reason":7}],"timings":{"ms":1}}`+"\n\n",
			`data: {"id":"a","choices":[],"usage":{"x":1},"cost":2}`+"\n\ndata: [DONE]\n\n",
		), Backend{}).ask(streamed)
		got.is(t, says("Hi <thi"))
		for _, field := range []string{`"prompt_filter_results":[1]`, `"audio":{"id":"x"}`, `{"n":1}`, `{"n":2}`, `{"n":3}`,
			`"progress":3`, `"stop_reason":7`, `"timings":{"ms":1}`, `"usage":{"x":1}`, `"cost":2`} {
			equal(t, field, strings.Count(got.raw, field), 1)
		}
	})
}

func TestChoicesAreParsedApart(t *testing.T) {
	second := func(event string) string { return strings.Replace(event, `"index":0`, `"index":1`, 1) }
	p := proxyFor(t, pushing(text(leakedCall[:20]), second(text("Just ")), text(leakedCall[20:]), second(text("prose.")),
		second(chunk("{}", `"stop"`)), ending), Backend{Retries: 1})
	bothWays(t, with(question, "n", "2"), func(t *testing.T, body string) {
		got := p.ask(body)
		got.is(t, calls("", weatherCall))
		var other result
		for _, event := range got.events {
			other.add(gjson.Parse(`{"choices":[` + with(event.Get("choices.#(index==1)").Raw, "index", "0") + `]}`))
		}
		other.is(t, says("Just prose."))
	})
}

func TestStructuredFragmentsAreAssembled(t *testing.T) {
	one, two := `set_timer{"minutes":1}`, `set_timer{"minutes":2}`
	for name, c := range map[string]struct {
		fragments []string
		want      []string
	}{
		"in pieces": {[]string{`{"index":0,"id":"a","function":{"name":"set_timer","arguments":""}}`,
			`{"index":0,"function":{"arguments":"{\"minu"}}`, `{"index":0,"function":{"arguments":"tes\":1}"}}`}, []string{one}},
		"interleaved": {[]string{`{"index":0,"function":{"name":"set_timer","arguments":"{\"minutes\":"}}`,
			`{"index":1,"function":{"name":"set_timer","arguments":"{\"minutes\":2}"}}`,
			`{"index":0,"function":{"arguments":"1}"}}`}, []string{one, two}},
		"name in pieces": {[]string{`{"index":0,"function":{"name":"set_"}}`,
			`{"index":0,"function":{"name":"timer","arguments":"{\"minutes\":1}"}}`}, []string{one}},
		"name in every piece": {[]string{`{"index":0,"id":"a","function":{"name":"set_timer","arguments":"{\"minutes\""}}`,
			`{"index":0,"id":"a","function":{"name":"set_timer","arguments":":1}"}}`,
			`{"index":0,"id":"a","function":{"name":"set_timer","arguments":""}}`}, []string{one}},
		"new id in every piece": {[]string{`{"index":0,"id":"a","function":{"name":"set_timer","arguments":"{\"minutes\""}}`,
			`{"index":0,"id":"b","function":{"arguments":":1}"}}`}, []string{one}},
		"same id and index": {[]string{`{"index":0,"id":"a","function":{"name":"set_timer","arguments":"{\"minutes\":1}"}}`,
			`{"index":0,"id":"a","function":{"name":"set_timer"}}`,
			`{"index":0,"function":{"arguments":"{\"minutes\":2}"}}`}, []string{one, two}},
		"announced with {}": {[]string{`{"index":3,"function":{"name":"set_timer","arguments":"{}"}}`,
			`{"index":3,"function":{"arguments":"{\"minutes\":1}"}}`}, []string{one}},
		"single quotes around a brace": {[]string{`{"function":{"name":"get_weather","arguments":"{'location': 'a}"}}`,
			`{"function":{"arguments":"b'}"}}`}, []string{`get_weather{"location":"a}b"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			var events []string
			for _, fragment := range c.fragments {
				events = append(events, chunk(`{"tool_calls":[`+fragment+`]}`, "null"))
			}
			proxyFor(t, pushing(append(events, ending)...), Backend{}).ask(streamed).is(t, calls("", c.want...))
		})
	}
}

func TestProseAndCallsGoOutBeforeTheBackendContinues(t *testing.T) {
	proceed := make(chan struct{})
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		for _, event := range []string{text("One"), text(leakedCall[:30]), text(leakedCall[30:]), ending} {
			push(w, event)
			<-proceed
		}
	}), Backend{Retries: 1}, func(s *running) { s.keepAlive = 5 * time.Millisecond })
	reply := p.open(http.MethodPost, "/v1/chat/completions", streamed)
	read := readUntil(t, reply, `"One"`)
	proceed <- struct{}{}
	read += readUntil(t, reply, ": keep-alive\n\n")
	proceed <- struct{}{}
	read += readUntil(t, reply, "get_weather")
	close(proceed)
	reply.finish(t, read).is(t, calls("One", weatherCall))
}

func TestHangUpClosesTheBackendsConnection(t *testing.T) { onEverySystem(t, testHangUp) }

func testHangUp(t *testing.T, system func(*running)) {
	for name, c := range map[string]struct {
		body    string
		events  []string
		endless bool
	}{
		"prefill":    {body: streamed},
		"streaming":  {body: streamed, events: []string{text("Hello")}, endless: true},
		"silent":     {body: streamed, events: []string{text("Hello")}},
		"unstreamed": {body: question},
	} {
		t.Run(name, func(t *testing.T) {
			arrived, closed := make(chan bool), make(chan bool)
			p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
				push(w, c.events...)
				close(arrived)
				for c.endless && r.Context().Err() == nil {
					push(w, text(" more"))
					time.Sleep(time.Millisecond)
				}
				<-r.Context().Done()
				close(closed)
			}), Backend{Retries: 1}, system)
			conn := p.dial(c.body)
			await(t, "the request", arrived)
			if c.events != nil {
				readUntil(t, conn, "Hello")
			}
			conn.Close()
			await(t, "the backend's connection to close", closed)
		})
	}
}

func TestInventedTurnCancelsTheBackend(t *testing.T) {
	closed := make(chan bool)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		push(w, text(leakedCall), text("\n<tool_response>\n31 degrees, and sunny\n</tool_response>\nIt is hot."))
		<-r.Context().Done()
		close(closed)
	}), Backend{})
	p.ask(streamed).is(t, calls("", weatherCall))
	await(t, "the backend's connection to close", closed)
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) { onEverySystem(t, testPipelining) }

func testPipelining(t *testing.T, system func(*running)) {
	second := make(chan bool)
	p := proxyFor(t, responding(func(request gjson.Result) fake.Reply {
		<-second
		return fake.Reply{Content: "for " + request.Get("model").Str, Piece: 100}
	}), Backend{}, system)
	conn := p.dial(with(streamed, "model", `"one"`))
	p.eventually("the first request", func() bool { return p.requests.used.Load() == 1 })
	_, _ = io.WriteString(conn, rawRequest(with(streamed, "model", `"two"`)))
	close(second)
	contains(t, readUntil(t, conn, "for two"), "for one")
}

func TestBackendErrorsSurvive(t *testing.T) {
	const body = `{"error":{"message":"slow down","type":"rate_limit","odd":1}}`
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, body)
	}), Backend{Retries: 1})
	bothWays(t, question, func(t *testing.T, request string) {
		got := p.ask(request)
		equal(t, "reply", []any{got.status, got.raw, got.header.Get("Retry-After")}, []any{429, body, "7"})
	})
}

func TestBadRequestsNameTheCause(t *testing.T) {
	backend := replying(fake.Reply{})
	p := proxyFor(t, backend, Backend{})
	for body, cause := range map[string]string{
		``:                                   "not valid JSON",
		`{"model":`:                          "not valid JSON",
		`[]`:                                 "must be a JSON object",
		`{"model":"m"}`:                      `no "messages"`,
		with(question, "messages", `"Hi"`):   `"messages" must be an array`,
		with(question, "stream", `"yes"`):    `"stream" must be true or false`,
		with(question, "n", `0`):             `"n" must be`,
		with(question, "tools", `{}`):        `"tools" must be an array`,
		with(question, "tools.1", `{"a":1}`): `"tools[1]" has no "function.name"`,
		with(question, "tool_choice", `{"function":{"name":"fly"}}`):               `names "fly"`,
		with(question, "x", strings.Repeat("[", 1<<20)+strings.Repeat("]", 1<<20)): "levels deep",
	} {
		got := p.ask(body)
		equal(t, cause, got.status, http.StatusBadRequest)
		contains(t, gjson.Get(got.raw, "error.message").Str, cause)
	}
	equal(t, "requests that reached the backend", len(backend.seen()), 0)
}

func TestHTTPSBackend(t *testing.T) {
	backend := httptest.NewUnstartedServer(replying(fake.Reply{Content: leakedCall}))
	backend.Config.ErrorLog = log.New(io.Discard, "", 0)
	backend.StartTLS()
	defer backend.Close()
	roots := x509.NewCertPool()
	roots.AddCert(backend.Certificate())
	trusting := serve(t, Config{Backend: Backend{URL: backend.URL, TLS: &tls.Config{RootCAs: roots}}})
	bothWays(t, question, func(t *testing.T, body string) { trusting.ask(body).is(t, calls("", weatherCall)) })

	got := serve(t, Config{Backend: Backend{URL: backend.URL}}).ask(question)
	equal(t, "status", got.status, http.StatusBadGateway)
	contains(t, got.raw, "certificate")
}
