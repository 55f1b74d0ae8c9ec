//go:build !slim

package proxy

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const (
	callersTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan   = "00f067aa0ba902b7"
	callersParent = "00-" + callersTrace + "-" + callersSpan + "-01"
)

// traced is a proxy whose spans a test reads.
type traced struct {
	*running
	recorder *tracetest.SpanRecorder
}

func serveTraced(t *testing.T, config Config) traced {
	t.Helper()
	recorder := tracetest.NewSpanRecorder()
	config.Traces = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	return traced{serve(t, config), recorder}
}

// span is one that has ended, with its attributes and those of its events as texts.
type span struct {
	sdktrace.ReadOnlySpan
	has map[string]string
}

// spans waits for that many to end, and returns them in the order in which they began.
func (p traced) spans(want int) (spans []span) {
	p.t.Helper()
	p.eventually("the spans to end", func() bool { return len(p.recorder.Ended()) >= want })
	equal(p.t, "spans", len(p.recorder.Started()), want)
	for _, s := range p.recorder.Started() {
		attributes, has := s.Attributes(), map[string]string{}
		for _, event := range s.Events() {
			attributes = slices.Concat(attributes, event.Attributes)
		}
		for _, attribute := range attributes {
			has[string(attribute.Key)] = attribute.Value.String()
		}
		spans = append(spans, span{s, has})
	}
	return spans
}

func (s span) shows(t *testing.T, want map[string]string) {
	t.Helper()
	for key, value := range want {
		equal(t, key, s.has[key], value)
	}
}

func TestARetriedTurnIsASpanWithAChildForEachAttempt(t *testing.T) {
	bothWays(t, with(question, "temperature", "0.5"), func(t *testing.T, body string) {
		var log, parents sink
		script := replying(
			fake.Reply{Content: "Secret prose.<tool_call>\n?!\n</tool_call>"},
			fake.Reply{Content: `<tool_call>{'name': 'get_weather', 'arguments': {'location': 'Tokyo'}}</tool_call>`},
		)
		config := withKeys(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(&parents, r.Header["Traceparent"], r.Header["Tracestate"])
			script.ServeHTTP(w, r)
		}), Key{})
		config.Models["m"], config.Log = Backend{URL: config.Models["m"].URL, Model: "real", Retries: 1}, zerolog.New(&log)
		p := serveTraced(t, config)
		p.ask(body, append([]string{"Traceparent", callersParent, "Tracestate", "a=b"}, asRover...)...)

		spans := p.spans(3)
		turn := spans[0]
		equal(t, "the turn", []string{turn.Name(), turn.Parent().TraceID().String(), turn.Parent().SpanID().String()},
			[]string{"chat m", callersTrace, callersSpan})
		turn.shows(t, map[string]string{
			"toolhoist.key": "rover", "toolhoist.dialects": `["hermes"]`, "toolhoist.drops": `["unreadable"]`,
			"toolhoist.retries": "1", "gen_ai.tool.name": "get_weather", "gen_ai.response.finish_reasons": `["tool_calls"]`,
		})
		word, call := gjson.Parse(turn.has["toolhoist.time_to_first_word"]), gjson.Parse(turn.has["toolhoist.time_to_first_call"])
		if word.Num <= 0 || call.Num < word.Num || turn.has["toolhoist.repairs"] == "" {
			t.Errorf("the times or the repairs are missing from %v", turn.has)
		}
		for i, purpose := range []string{"first", "under_schema"} {
			attempt := spans[1+i]
			equal(t, "parent", attempt.Parent().SpanID(), turn.SpanContext().SpanID())
			attempt.shows(t, map[string]string{
				"toolhoist.purpose": purpose, "gen_ai.operation.name": "chat", "gen_ai.request.model": "real",
				"gen_ai.request.temperature": "0.5", "server.address": "127.0.0.1", "error.type": "",
			})
			contains(t, parents.String(), fmt.Sprintf("[00-%s-%s-01] [a=b]", callersTrace, attempt.SpanContext().SpanID()))
		}
		lacks(t, strings.ToLower(fmt.Sprint(spans[0].has, spans[1].has, spans[2].has)), "secret", "tokyo")
		p.eventually("the log", func() bool { return strings.Contains(log.String(), `"trace_id":"`+callersTrace) })
	})
}

func TestSpansShowFailuresWithoutTheirMessages(t *testing.T) {
	p := serveTraced(t, withKeys(t, replying(refusal(http.StatusInternalServerError, "Secret quote.")), Key{}))
	p.ask(question) // a stranger's
	p.ask(with(question, "model", `"big"`), asRover...)
	p.ask(question, asRover...)
	p.ask(with(question, "model", "\"\xff"+strings.Repeat("é", 200)+`"`), asDrone...)
	spans := p.spans(4)
	for i, want := range []struct {
		kind string
		code codes.Code
	}{{"model_not_allowed", codes.Unset}, {"backend_error", codes.Error}, {"backend_error", codes.Error}} {
		equal(t, "failure", []any{spans[i].has["error.type"], spans[i].Status().Code}, []any{want.kind, want.code})
		lacks(t, fmt.Sprint(spans[i].has, spans[i].Status()), "Secret")
	}
	if text := spans[3].Name() + fmt.Sprint(spans[3].has); !utf8.ValidString(text) {
		t.Errorf("an exporter could not send %q", text)
	}
}

func TestEverySpanOfAQuorumEnds(t *testing.T) {
	slow := newStuck()
	late := chatOnly(func(w http.ResponseWriter, _ *http.Request, body gjson.Result) {
		<-slow.asked
		fake.Reply{Content: leakedCall}.Send(w, body)
	})
	p := serveTraced(t, Config{
		Models:  map[string]Backend{"a": {URL: serveBackend(t, late)}, "b": {URL: serveBackend(t, slow)}},
		Quorums: map[string]Quorum{"m": {Members: []string{"a", "b"}, Need: 1}},
	})
	p.ask(question).is(t, calls("", weatherCall))
	cancelled := map[string]string{}
	for _, attempt := range p.spans(3)[1:] {
		cancelled[attempt.has["toolhoist.model"]] = attempt.has["toolhoist.cancelled"]
	}
	equal(t, "cancelled", cancelled, map[string]string{"a": "", "b": "true"})
}

func TestEachResponseOnASocketIsATurnAndTheCallerDecidesOnSampling(t *testing.T) {
	p := serveTraced(t, Config{Backend: Backend{URL: serveBackend(t, member("Hi."))}})
	p.ask(question, "Traceparent", strings.TrimSuffix(callersParent, "1")+"0")
	c, _ := p.trySocket("Traceparent", callersParent)
	for range 2 {
		c.create()
		c.next("completed")
	}
	for _, s := range p.spans(4) {
		equal(t, "trace", s.SpanContext().TraceID().String(), callersTrace)
	}
}

func TestSpansHoldTheConversationWhenAskedTo(t *testing.T) {
	bothWays(t, question, func(t *testing.T, body string) {
		p := serveTraced(t, Config{Backend: Backend{URL: serveBackend(t, member("Well."+leakedCall))}, TraceContent: true})
		p.ask(with(body, "messages", `[{"role":"system","content":"`+strings.Repeat("é", 1<<20)+`"},
			{"role":"user","content":[{"type":"text","text":"Look."},{"type":"image_url","image_url":{"url":"data:,"}}]},
			{"role":"assistant","content":null,"tool_calls":[{"id":"1","function":{"name":"set_timer","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"1","content":"Set."}]`))
		spans := p.spans(2)
		input := spans[0].has["gen_ai.input.messages"]
		equal(t, "bounded", gjson.Valid(input) && len(input) < 20<<10, true)
		contains(t, input, `{"role":"user","parts":[{"type":"text","content":"Look."},{"type":"image_url"}]},`+
			`{"role":"assistant","parts":[{"type":"tool_call","id":"1","name":"set_timer","arguments":"{}"}]},`+
			`{"role":"tool","parts":[{"type":"tool_call_response","id":"1","response":"Set."}]}]`)
		said := func(s span) string {
			return gjson.Get(s.has["gen_ai.output.messages"], "0.parts.#.[content,name].0").String()
		}
		equal(t, "delivered", said(spans[0]), `["Well.","get_weather"]`)
		equal(t, "raw", gjson.Get(said(spans[1]), "0").Str, "Well."+leakedCall)
	})
}
