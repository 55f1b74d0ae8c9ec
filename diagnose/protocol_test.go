package diagnose

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/proxy"
)

func eachProtocol(t *testing.T, test func(t *testing.T, p *protocol)) {
	t.Helper()
	for _, p := range otherProtocols {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func TestEveryCheckRunsInEachProtocol(t *testing.T) {
	base, stop, err := loopback.Start(proxy.Backend{URL: serve(t, startBackend(healthy))})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	asChat := checksWith(
		reportOn(t, Options{URL: base, VoiceFirstWord: defaultMaxTime, VoiceReply: defaultMaxTime}),
		"raw",
		passed,
	)
	eachProtocol(t, func(t *testing.T, p *protocol) {
		report := reportOn(t, Options{URL: base, Protocol: p.name, VoiceFirstWord: defaultMaxTime, VoiceReply: defaultMaxTime})
		var want []string
		for _, name := range asChat {
			if !p.cannotSay(&check{name: name}) {
				want = append(want, name)
			}
		}
		if diff := cmp.Diff(want, checksWith(report, "raw", passed)); diff != "" || report.Get("protocol").Str != p.name {
			t.Errorf("the checks that passed (-want +got):\n%s\n%s", diff, report)
		}
	})
}

func TestARouteThatIsMissingIsAVerdictThatTheProxyFixes(t *testing.T) {
	url := serve(t, startBackend(healthy))
	eachProtocol(t, func(t *testing.T, p *protocol) {
		route := map[bool]string{true: "", false: "/v1"}[p.atRoot] + p.route
		report := reportOn(t, Options{URL: url + route, Quick: true})
		got := report.Get("[protocol,verdict,proxy_fixes,server_fix,serve_command]").Raw
		if want := fmt.Sprintf(`[%q,"no_route",true,"toolhoist serve --backend %s/v1"]`, p.name, url); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		contains(t, fmt.Sprint(checksWith(report, "proxied", passed)), "weather")
		own := map[string]string{"responses": `"max_output_tokens"`, "ollama": `"num_predict"`, "messages": `"input_schema"`}
		contains(t, report.Get("checks.0.curl").Str, url+route, own[p.name])
	})
}

func TestALeakOnTheClientsRouteAloneIsFound(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p *protocol) {
		leak := fmt.Sprintf(map[string]string{
			"responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":%q}]}]}`,
			"ollama":    `{"message":{"role":"assistant","content":%q},"done":true}`,
			"messages":  `{"content":[{"type":"text","text":%q}],"stop_reason":"end_turn"}`,
		}[p.name], hermesCall)
		url := serve(t, withRoute(startBackend(healthy), map[bool]string{true: "", false: "/v1"}[p.atRoot]+p.route, leak))
		if verdict := reportOn(t, Options{URL: url, Quick: true}).Get("verdict").Str; verdict != "ok" {
			t.Fatalf("chat completions: %s", verdict)
		}
		report := reportOn(t, Options{URL: url, Protocol: p.name, Quick: true})
		if got := report.Get("[verdict,dialect,proxy_fixes]").Raw; got != `["leak","hermes",true]` {
			t.Errorf("got %s in %s", got, report)
		}
		contains(t, report.Get("serve_command").Str, "--translate always")
	})
}

func TestAnUnknownProtocolOrOneAtOddsWithTheURLIsRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"must be chat, responses, ollama or messages": {URL: "localhost:1", Protocol: "anthropic"},
		"ends with /api/chat":                         {URL: "localhost:1/api/chat", Protocol: "chat"},
	} {
		contains(t, fmt.Sprint(run(t, options).err), want)
	}
}

// named makes an event stream in which each event is named for its type.
func named(events ...string) string {
	var stream strings.Builder
	for _, event := range events {
		kind, members, _ := strings.Cut(event, " ")
		fmt.Fprintf(&stream, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, strings.TrimSuffix(","+members, ","))
	}
	return stream.String()
}

func TestFlawsOfEachProtocolsStream(t *testing.T) {
	const (
		ollamaCall = `{"message":{"role":"assistant","tool_calls":[{"function":{"name":"a","arguments":{}}}]}}` + "\n"
		ollamaDone = `{"message":{"role":"assistant"},"done":true}` + "\n"
		textBlock  = `content_block_start "index":0,"content_block":{"type":"text"}`
		callBlock  = `content_block_start "index":1,"content_block":{"type":"tool_use","id":"c","name":"a"}`
		toolUse    = `message_delta "delta":{"stop_reason":"tool_use"}`
		added      = `response.output_item.added "output_index":0,"item":{"id":"m"}`
		callDone   = `response.output_item.done "item":{"id":"f","type":"function_call"}`
	)
	for _, c := range []struct{ route, stream, flaw string }{
		{"/api/chat", ollamaCall + ollamaDone, ""},
		{"/api/chat", "\n" + ollamaDone, "not JSON"},
		{"/api/chat", ollamaCall, "no line that is done"},
		{"/api/chat", ollamaCall + ollamaCall + ollamaDone, "call indexes"},
		{"/messages", named("message_start", textBlock, `content_block_stop "index":0`, callBlock, toolUse, "message_stop"), ""},
		{"/messages", named("message_start", textBlock, callBlock, toolUse, "message_stop"), "blocks overlap"},
		{"/messages", named("message_start", `content_block_delta "index":0`, "message_stop"), "has not started"},
		{"/messages", named("message_start", textBlock), "no message_stop"},
		{"/messages", named("message_start", `content_block_start "content_block":{"type":"thinking"}`,
			"content_block_stop", "message_stop"), "without a signature"},
		{"/responses", named("response.created", added, `response.output_text.delta "output_index":0,"item_id":"m"`,
			"response.completed"), ""},
		{"/responses", named("response.created", added, `response.output_text.delta "item_id":"m"`, "response.completed"),
			"its item's place"},
		{"/responses", named("response.created", added, added, "response.completed"), "output indexes"},
		{"/responses", named("response.created", callDone, "response.completed"), "never added"},
		{"/responses", named("response.created"), "no final event"},
	} {
		header := http.Header{
			"Content-Type": {map[bool]string{true: "application/x-ndjson", false: "text/event-stream"}[c.route == "/api/chat"]},
		}
		r := readReply(&direct.RoundTrip{URL: c.route, Status: http.StatusOK, Header: header, Body: []byte(c.stream)})
		if got := strings.Join(r.flaws, "; "); !strings.Contains(got, c.flaw) || c.flaw == "" && got != "" {
			t.Errorf("flaws %q, want %q, in:\n%s", got, c.flaw, c.stream)
		}
	}
}
